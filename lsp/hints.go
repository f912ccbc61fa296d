package lsp

import (
	"context"
	"slices"

	"go.lsp.dev/protocol"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/ide"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func (s *server) InlayHint(_ context.Context, params *protocol.InlayHintParams) ([]protocol.InlayHint, error) {
	hints := []protocol.InlayHint{}
	d, ok := s.serve(params.TextDocument)
	if !ok {
		return hints, nil
	}
	within, all := d.span(params.Range), allHints(d.Document)
	if open, isOpen := s.open[d.file.Path]; isOpen {
		open.hints = &all
		s.open[d.file.Path] = open
	}
	for _, hint := range all {
		if within.Touches(hint.Offset) {
			hints = append(hints, protocol.InlayHint{
				Position: d.position(hint.Offset), Label: protocol.String(hint.Label), Tooltip: markdown(hint.Why), PaddingLeft: new(true),
			})
		}
	}
	return hints, nil
}

func allHints(d ide.Document) []ide.Hint { return d.Hints(source.Span{End: len(d.File().Text)}) }

// refreshHints is for a file whose hints another file has changed. After an edit to the file itself, an editor asks again by itself.
func (s *server) refreshHints() {
	if !s.client.refreshesHints || s.phase != running {
		return
	}
	isStale := false
	for path, open := range s.open {
		if open.hints == nil {
			continue
		}
		if d := ide.Open(s.workspace, path); d == nil || !slices.Equal(allHints(d), *open.hints) {
			open.hints, isStale = nil, true
			s.open[path] = open
		}
	}
	if isStale {
		s.ask(protocol.MethodWorkspaceInlayHintRefresh, nil)
	}
}
