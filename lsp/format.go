package lsp

import (
	"context"
	"errors"

	"go.lsp.dev/protocol"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/yamlfmt"
)

// Formatting ignores the client's options, since there is one layout. It gives no error, which would interrupt each save of a broken file.
func (s *server) Formatting(_ context.Context, params *protocol.DocumentFormattingParams) ([]protocol.TextEdit, error) {
	edits := []protocol.TextEdit{}
	d, ok := s.serve(params.TextDocument)
	if !ok || !s.workspace.Kind(d.file.Path).Formats() {
		return edits, nil
	}
	result, err := yamlfmt.Format(d.file)
	if err != nil && !errors.As(err, new(yamlfmt.SyntaxError)) {
		s.log.Error("a file is left unformatted", "path", d.file.Path, "error", err)
	}
	return append(edits, d.edits(result.Edits)...), nil
}
