package ide

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// completeTOMLKey offers a table's keys, and the headers of the tables that are missing.
func (s *structured) completeTOMLKey(c syntax.Cursor, t *shape.Type) (offers []Completion) {
	span, isFlow := typing{Cursor: c, file: s.file}.written(), c.Parent.Layout().Flow
	rest := strings.TrimSpace(s.file.Text[span.End:max(s.file.Line(s.file.LineOf(span.End)).End, span.End)])
	isWritten, endsLine := c.Node != nil && (strings.HasPrefix(rest, "=") || strings.HasPrefix(rest, ".")), rest == "" || rest[0] == '#'
	before, after := commasAround(s.file, c.Parent, span)
	for _, key := range s.absentKeys(t, c.Parent, c.Node, c.InHeader) {
		offer := Completion{Label: key.Name, Filter: key.Name, Kind: KindKey, Detail: takes(key), Doc: s.format.Doc(key), Edit: diag.Edit{Span: span, Text: key.Name}}
		isTable := key.Type.Kind == shape.KindRecord
		switch {
		case c.InHeader && !isTable, !c.InHeader && !isWritten && !isFlow && !endsLine:
			continue
		case c.InHeader && !strings.HasPrefix(rest, "]") && !strings.HasPrefix(rest, "."):
			offer.Edit.Text += "]"
		case c.InHeader, isWritten:
		case isTable && key.Or == "" && t == s.format.Root && s.root.EndsSection(c.Offset):
			continue // it is offered below, as a header
		default:
			offer.Edit.Text, offer.Also = key.Name+" = "+after, before
		}
		offers = append(offers, offer)
	}
	if c.InHeader || isFlow || !endsLine || !startsLine(s.file, span.Start) || !s.root.EndsSection(c.Offset) {
		return offers
	}
	return append(offers, s.tableOffers(span, c.Node)...)
}

// absentKeys leaves out the entry that is being typed. In a header, a table that is there may still lead to one inside it.
func (s *structured) absentKeys(t *shape.Type, table, typed *syntax.Node, inHeader bool) []*shape.Key {
	if t == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(t.Keys), func(key *shape.Key) bool {
		entry, has := table.Entry(key.Name)
		return has && entry.Key != typed && !(inHeader && key.Or != "" && entry.Value.Kind == syntax.Map && len(entry.Value.Pairs) == 0)
	})
}

// tableOffers write a whole table, with an example of each key that it needs.
func (s *structured) tableOffers(span source.Span, typed *syntax.Node) (offers []Completion) {
	for _, key := range s.absentKeys(s.format.Root, s.root, typed, false) {
		if key.Type.Kind != shape.KindRecord || key.Or != "" {
			continue
		}
		lines := []string{"[" + key.Name + "]"}
		for _, inner := range key.Type.Keys {
			lines = append(lines, inner.Name+" = "+inner.Example)
		}
		offers = append(offers, Completion{
			Label: key.Name, Filter: key.Name, Kind: KindSnippet, Detail: "a whole table", Doc: s.format.Doc(key),
			Edit: diag.Edit{Span: span, Text: strings.Join(lines, s.file.Newline())},
		})
	}
	return offers
}
