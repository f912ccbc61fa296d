package lsp

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/change"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/replay"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

const serverName = "cloakpipe"

type phase int

const (
	starting phase = iota
	running
	shutDown
)

type server struct {
	protocol.UnimplementedServer

	// lifetime ends with Serve. Work that outlives a message runs under it.
	lifetime context.Context
	conn     jsonrpc2.Conn
	version  string
	log      *slog.Logger
	exited   chan struct{}
	// changed wakes the publisher. It holds one signal, so a burst of edits is compiled once.
	changed chan struct{}

	mu        sync.Mutex
	phase     phase
	client    client
	workspace *workspace.Workspace
	open      map[string]document
	spellings map[string]uri.URI
	shown     map[string]listing
	// edited are the open files that have changed since all diagnostics were last gathered.
	edited map[string]bool
	// fromIncluders has, for each open rules file, the diagnostics that only the manifests that include it can show.
	fromIncluders map[string]diag.Report
	// hasLenses is true if an open file has tests, whose results an edit elsewhere may change.
	hasLenses bool
	// scans are the folder scans under way. Each function waits for its scan, and gives the result.
	scans []func() []workspace.Found
	// roots are the workspace folders.
	roots  []string
	survey surveyState
	// head compares manifests with git's HEAD, and captures replays their captured calls.
	head     *follower[[]change.Change]
	captures *follower[*replay.Tally]
	// editCount tells a follower, without the lock, that its work is out of date.
	editCount atomic.Int64
	// gaps has the marks of what no test covers, by open file. It is nil until the user asks for them.
	gaps map[string]diag.Report
	// mayFocus is true while one of focusedMethods is served.
	mayFocus bool
	// unsaved has the path that stands for each buffer that has no file yet.
	unsaved map[uri.URI]string
	// explanations has the link for each code that has been shown. It is "" where the page could not be written.
	explanations map[diag.Code]uri.URI
}

func newServer(lifetime context.Context, conn jsonrpc2.Conn, options Options) *server {
	s := &server{
		lifetime: lifetime, conn: conn, version: options.Version, log: cmp.Or(options.Log, slog.New(slog.DiscardHandler)),
		exited: make(chan struct{}, 1), changed: make(chan struct{}, 1),
		workspace: workspace.New(disk.FS), open: map[string]document{}, spellings: map[string]uri.URI{}, shown: map[string]listing{},
		edited: map[string]bool{}, fromIncluders: map[string]diag.Report{},
		unsaved: map[uri.URI]string{}, explanations: map[diag.Code]uri.URI{},
	}
	s.workspace.KeepLastResults()
	s.survey, s.head, s.captures = newSurveyState(s), newHeadFollower(s), newCapturesFollower(s)
	return s
}

func (s *server) Initialize(_ context.Context, params *protocol.InitializeParams) (*protocol.InitializeResult, error) {
	s.phase, s.client = running, clientFrom(params.Capabilities)
	s.client.endsNewFiles = params.ClientInfo.Name == "Neovim"
	folders, _ := params.WorkspaceFolders.Get()
	if root := params.RootURI; len(folders) == 0 && root != nil { //nolint:staticcheck // older clients send only this
		folders = []protocol.WorkspaceFolder{{URI: *root}}
	}
	s.addRoots(folders)
	capabilities := protocol.ServerCapabilities{
		PositionEncoding: protocol.PositionEncodingKindUTF16,
		TextDocumentSync: &protocol.TextDocumentSyncOptions{
			OpenClose: new(true), Change: new(protocol.TextDocumentSyncKindIncremental), Save: protocol.Boolean(true),
		},
		CompletionProvider: &protocol.CompletionOptions{TriggerCharacters: []string{".", "{", "(", "[", `"`, "'", "@", "*"}},
		HoverProvider:      protocol.Boolean(true), DefinitionProvider: protocol.Boolean(true), ReferencesProvider: protocol.Boolean(true),
		DocumentHighlightProvider: protocol.Boolean(true), DocumentLinkProvider: &protocol.DocumentLinkOptions{},
		DocumentSymbolProvider: protocol.Boolean(true), WorkspaceSymbolProvider: protocol.Boolean(true),
		FoldingRangeProvider: protocol.Boolean(true), InlayHintProvider: protocol.Boolean(true),
		RenameProvider:         &protocol.RenameOptions{PrepareProvider: new(true)},
		CodeActionProvider:     &protocol.CodeActionOptions{CodeActionKinds: append([]protocol.CodeActionKind{protocol.CodeActionKindQuickFix, protocol.CodeActionKindSourceFixAll}, refactoringKinds...)},
		CodeLensProvider:       &protocol.CodeLensOptions{},
		SemanticTokensProvider: &protocol.SemanticTokensOptions{Legend: tokenLegend(), Full: protocol.Boolean(true), Range: protocol.Boolean(true)},
		ExecuteCommandProvider: protocol.ExecuteCommandOptions{Commands: []string{digestCommand, testCommand, addTestsCommand, gapsCommand, changeCommand, applyCommand}},
		Workspace: &protocol.WorkspaceOptions{
			WorkspaceFolders: &protocol.WorkspaceFoldersServerCapabilities{Supported: new(true), ChangeNotifications: protocol.Boolean(true)},
		},
	}
	capabilities.DocumentFormattingProvider = protocol.Boolean(true)
	s.client.fitOffer(&capabilities)
	return &protocol.InitializeResult{
		Capabilities: capabilities,
		ServerInfo:   protocol.ServerInfo{Name: serverName, Version: protocol.NewOptional(s.version)},
	}, nil
}

func (s *server) Initialized(context.Context, *protocol.InitializedParams) error {
	s.survey.start()
	if !s.client.watches {
		return nil
	}
	watched, err := protocol.Marshal(&protocol.DidChangeWatchedFilesRegistrationOptions{
		// A policy may have any name, and a folder that is moved is one event, with none for its files.
		Watchers: []protocol.FileSystemWatcher{{GlobPattern: protocol.Pattern("**/*")}},
	})
	if err != nil {
		return err
	}
	s.ask(protocol.MethodClientRegisterCapability, &protocol.RegistrationParams{Registrations: []protocol.Registration{
		{ID: "watch", Method: protocol.MethodWorkspaceDidChangeWatchedFiles, RegisterOptions: watched},
	}})
	return nil
}

// ask sends the client a request without waiting: its answer comes through the loop that runs the caller.
func (s *server) ask(method string, params any) {
	go func() {
		if _, err := s.conn.Call(s.lifetime, method, params, nil); err != nil {
			s.log.Debug("the client refused a request", "method", method, "error", err)
		}
	}()
}

func (s *server) Shutdown(context.Context) error {
	s.phase = shutDown
	return nil
}

func (s *server) Exit(context.Context) error {
	signal(s.exited)
	return nil
}

func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}
