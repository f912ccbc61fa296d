package lsp

import (
	"context"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/ide"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func runTests(title string, of uri.URI) protocol.Command {
	argument, _ := protocol.Marshal(of) // it is a string
	return protocol.Command{Title: title, Command: testCommand, Arguments: []protocol.LSPAny{argument}}
}

func (s *server) CodeLens(ctx context.Context, params *protocol.CodeLensParams) ([]protocol.CodeLens, error) {
	s.awaitScans()
	lenses := []protocol.CodeLens{}
	if d, ok := s.serve(params.TextDocument); ok {
		for _, lens := range d.Lenses() {
			lenses = append(lenses, protocol.CodeLens{Range: d.rangeOf(lens.Span), Command: runTests(lens.Title, params.TextDocument.URI)})
		}
		lenses = append(lenses, s.followedLenses(ctx, d, source.Span{End: len(d.file.Text)}, true)...)
	}
	return lenses, nil
}

// laterLenses have their places, and get their texts from a follower. build reads nothing from the workspace. Either function may be nil.
type laterLenses struct {
	nextRound func() <-chan struct{}
	build     func() []protocol.CodeLens
}

// followedLenses are those that followers give for the lines of a span. If it waits, it must be the last step of a request.
func (s *server) followedLenses(ctx context.Context, d served, within source.Span, waits bool) (lenses []protocol.CodeLens) {
	all := []laterLenses{s.captureLenses(d, within), s.changeLenses(d, within)}
	var rounds []<-chan struct{}
	for _, later := range all {
		if waits && later.nextRound != nil {
			rounds = append(rounds, later.nextRound())
		}
	}
	s.awaitRounds(ctx, rounds...)
	for _, later := range all {
		if later.build != nil {
			lenses = append(lenses, later.build()...)
		}
	}
	return lenses
}

// showText is the command of a lens that has more to say than its title has room for.
func showText(title, text string) protocol.Command {
	argument, _ := protocol.Marshal(text) // it is a string
	return protocol.Command{Title: inert.Replace(title), Command: changeCommand, Arguments: []protocol.LSPAny{argument}}
}

func (s *server) refreshLenses() {
	signal(s.head.wake)
	signal(s.captures.wake)
	if s.hasLenses && s.client.refreshesLenses && s.phase == running {
		s.ask(protocol.MethodWorkspaceCodeLensRefresh, nil)
	}
}

func (s *server) test(ctx context.Context, path string) (protocol.LSPAny, error) {
	s.awaitScans()
	summary, passed := ide.TestSummary(s.workspace, path)
	message := &protocol.ShowMessageParams{Type: protocol.MessageTypeWarning, Message: summary}
	if passed {
		message.Type = protocol.MessageTypeInfo
	}
	if err := s.conn.Notify(ctx, protocol.MethodWindowShowMessage, message); err != nil {
		return nil, err
	}
	return protocol.Marshal(summary)
}
