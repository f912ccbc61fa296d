package ide

import (
	"slices"
	"strings"
	"unicode"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

func isAnchorRune(r rune) bool { return !unicode.IsSpace(r) && !strings.ContainsRune(`*,[]{}"'`, r) }

// completeAlias offers the anchors whose values end before the cursor. Those that stand at a place of the same kind come first.
func (s *structured) completeAlias(c syntax.Cursor) (offers []Completion, isAlias bool) {
	word := wordAround(s.file, c.Offset, isAnchorRune)
	star := word.Start - len("*")
	if star < 0 || s.file.Text[star] != '*' || s.root.IsJSON() || c.Side == syntax.Nowhere || isInsideText(c, star) {
		return nil, false
	}
	here, isTaken := s.format.SlotAt(c.Path), map[string]bool{}
	var anchored []syntax.Pair
	fits := map[*syntax.Node]bool{}
	s.walk(source.Span{End: star}, func(entry syntax.Pair, slot shape.Slot) {
		if anchor, has := entry.Value.Anchor(); has && anchor.End < star {
			anchored, fits[entry.Value] = append(anchored, entry), slot.Type == here.Type
		}
	})
	var others []Completion
	// Of two anchors with one name, an alias means the later.
	for _, entry := range slices.Backward(anchored) {
		anchor, _ := entry.Value.Anchor()
		name := anchor.In(s.file.Text)
		isAround := entry.Value.Span().End > star || slices.ContainsFunc(c.Path, func(outer syntax.Pair) bool { return outer.Value == entry.Value })
		offer := Completion{Label: name, Filter: name, Kind: KindVariable, Edit: diag.Edit{Span: word, Text: name}}
		offer.Detail = render.Shortened(strings.Join(strings.Fields(entry.Value.Written()), " "), maxDetail)
		switch {
		case isTaken[name], isAround:
		case fits[entry.Value]:
			offers = append(offers, offer)
		default:
			others = append(others, offer)
		}
		isTaken[name] = true
	}
	return append(offers, others...), true
}
