package syntax

import (
	"slices"
	"sort"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// IsTOML reports whether n is in a TOML file.
func (n *Node) IsTOML() bool { return n.chunk.toml }

// statementsBefore are those that start by offset.
func (c *chunk) statementsBefore(offset int) []statement {
	return c.statements[:sort.Search(len(c.statements), func(i int) bool { return c.statements[i].span.Start > offset })]
}

// tomlCursor finds an offset among the statements, since a table's parts need not stand together.
// At a value it stops, and leaves what is inside to the search that all formats share.
func tomlCursor(file *source.File, root *Node, offset int) Cursor {
	c, before := Cursor{Offset: offset, Side: AtKey, Parent: root}, root.chunk.statementsBefore(offset)
	enter := func(path []Pair) {
		c.Path = slices.Clip(path)
		if len(path) > 0 {
			c.Parent = path[len(path)-1].Value
		}
	}
	if slices.ContainsFunc(root.chunk.comments, func(comment source.Span) bool {
		return comment.Start < offset && file.LineOf(comment.Start) == file.LineOf(offset)
	}) {
		return Cursor{Offset: offset}
	}
	if len(before) == 0 {
		return c
	}
	s := before[len(before)-1]
	if value := s.path[len(s.path)-1].Value; file.LineOf(offset) > file.LineOf(s.span.End) && !(value.Unclosed() && value.Kind == List) {
		if s.isHeader {
			enter(s.path)
		} else {
			enter(s.path[:len(s.path)-len(s.keys)])
		}
		return c
	}
	for i, key := range s.keys {
		if key.span.Touches(offset) && len(s.path) >= len(s.keys) {
			enter(s.path[:len(s.path)-len(s.keys)+i])
			c.Node, c.InHeader = key, s.isHeader
			return c
		}
	}
	value := s.path[len(s.path)-1].Value
	if s.isHeader || offset < value.span.Start && !strings.Contains(file.Text[s.keys[len(s.keys)-1].span.End:max(offset, s.keys[len(s.keys)-1].span.End)], "=") ||
		value.span.Start == s.keys[len(s.keys)-1].span.End {
		return Cursor{Offset: offset}
	}
	enter(s.path[:len(s.path)-1])
	c.Side, c.Path, c.Node = AtValue, slices.Clip(s.path), value
	return c
}

// EndsSection reports whether a header could stand at offset without taking keys from the table before it.
func (n *Node) EndsSection(offset int) bool {
	rest := n.chunk.statements[len(n.chunk.statementsBefore(offset)):]
	return len(rest) == 0 || rest[0].isHeader
}

// Sections are a TOML file's headers, each with the statements under it.
func (n *Node) Sections() (sections []source.Span) {
	for _, s := range n.chunk.statements {
		if s.isHeader {
			sections = append(sections, s.span)
		} else if len(sections) > 0 {
			sections[len(sections)-1].End = s.span.End
		}
	}
	return sections
}

// AppendTOML adds lines such as `a = 1` to a table, in the way that its other keys are written.
// The table must have a header or a key of its own, or else be the root.
func (n *Node) AppendTOML(file *source.File, lines ...string) diag.Edit {
	switch {
	case n.Style == Flow && len(n.Pairs) == 0:
		return diag.Edit{Span: source.At(n.span.Start + len("{")), Text: " " + strings.Join(lines, ", ") + " "}
	case n.Style == Flow:
		return diag.Edit{Span: source.At(n.Pairs[len(n.Pairs)-1].Span().End), Text: ", " + strings.Join(lines, ", ")}
	case n.inFlow:
		prefix := ", " + file.Text[n.chunk.dottedStart(n):n.Pairs[0].Key.span.Start]
		return diag.Edit{Span: source.At(n.span.End), Text: prefix + strings.Join(lines, prefix)}
	}
	for _, s := range slices.Backward(n.chunk.statements) {
		// depth is that of n's keys in the path, and first that of the statement's.
		depth, first := slices.IndexFunc(s.path, func(pair Pair) bool { return pair.Value == n })+1, len(s.path)-len(s.keys)
		if s.path == nil || depth == 0 && n != n.chunk.root || s.isHeader && depth != len(s.path) || !s.isHeader && depth < first {
			continue
		}
		prefix, upTo := file.Newline(), s.span.Start
		if !s.isHeader {
			upTo = s.keys[depth-first].span.Start
		}
		prefix += file.Text[file.Line(file.LineOf(s.span.Start)).Start:upTo]
		return diag.Edit{Span: source.At(file.Line(file.LineOf(s.span.End)).End), Text: prefix + strings.Join(lines, prefix)}
	}
	return diag.Edit{Text: strings.Join(lines, file.Newline()) + file.Newline()}
}

// dottedStart is where the dotted key starts that made a table inside an inline one.
func (c *chunk) dottedStart(n *Node) int {
	return skipSpace(c.text, strings.LastIndexAny(c.text[:n.span.Start], "{,\n")+1)
}

// RemoveTOML takes an entry of a table out, and gives its text. A comment after it goes too only if withComment is set.
func (p Pair) RemoveTOML(file *source.File, withComment bool) (edit diag.Edit, text string) {
	span := p.Span()
	if p.Key.inFlow {
		span.Start = p.Key.chunk.dottedStart(p.Key)
		text = span.In(file.Text)
		if before := strings.TrimRight(file.Text[:span.Start], whiteSpace); strings.HasSuffix(before, ",") {
			span.Start = len(before) - 1
		} else if after := skipSpace(file.Text, span.End); file.Text[after] == ',' {
			span.End = after + 1
		}
		return diag.Edit{Span: span}, text
	}
	line := restOfLine(file.Text, span.End)
	text, span.Start = span.To(line).In(file.Text), file.Line(file.LineOf(span.Start)).Start
	span.End = skipSpace(file.Text, span.End)
	if withComment || line.Len() == 0 {
		span.End = nextLine(file.Text, line.End)
	}
	return diag.Edit{Span: span}, text
}
