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
		lenses = append(lenses, s.changeLenses(ctx, d, source.Span{End: len(d.file.Text)}, true)...)
	}
	return lenses, nil
}

func (s *server) refreshLenses() {
	signal(s.head.wake)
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
