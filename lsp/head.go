package lsp

import (
	"slices"

	"go.lsp.dev/protocol"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/ide"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/compare"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/gitrev"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/change"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func newHeadFollower(s *server) *follower[[]change.Change] {
	return newFollower(s, "the comparison with HEAD", func() job[[]change.Change] { return compare.NewWithHead().Changes })
}

// changeLenses say how the tools on the lines of a span differ from git's HEAD.
func (s *server) changeLenses(d served, within source.Span) (later laterLenses) {
	tools := ide.ToolsAt(d.Document, within)
	placeOfOthers, showsOthers := ide.PlaceOfOtherTools(d.Document, within)
	if tools == nil && !showsOthers || s.open[d.file.Path].file == nil || gitrev.TopOf(d.file.Path) == "" {
		return later
	}
	own, manifests := tools, s.head.follow(d)
	if showsOthers && within.End-within.Start < len(d.file.Text) {
		own = ide.ToolsAt(d.Document, source.Span{End: len(d.file.Text)})
	}
	return laterLenses{nextRound: s.head.nextRound, build: func() (lenses []protocol.CodeLens) {
		var others []change.Change
		for _, path := range manifests {
			others = append(others, s.head.results[path]...)
		}
		byTool := map[string][]change.Change{}
		for _, each := range others {
			byTool[each.Tool] = append(byTool[each.Tool], each)
		}
		for _, tool := range tools {
			if changes := byTool[tool.Name]; changes != nil {
				lenses = append(lenses, protocol.CodeLens{Range: d.rangeOf(tool.Span), Command: showChanges(changes, false)})
			}
		}
		for _, tool := range own {
			delete(byTool, tool.Name)
		}
		others = slices.DeleteFunc(others, func(each change.Change) bool { return byTool[each.Tool] == nil })
		if showsOthers && len(others) > 0 {
			lenses = append(lenses, protocol.CodeLens{Range: d.rangeOf(placeOfOthers), Command: showChanges(others, true)})
		}
		return lenses
	}}
}

func showChanges(changes []change.Change, namesTool bool) protocol.Command {
	return showText(render.ChangesInBrief(changes, namesTool), render.ChangesInSentences(changes))
}
