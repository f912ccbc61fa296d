package ide

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

const oneLevel = "  "

// copier writes entries of a tree again, for another place or style. It keeps their quotes and, in block style, their comments.
type copier struct {
	*refactorer
	// expandsAliases is for a place where their anchors may be unknown, and dropsAnchors for text that also stays where it was.
	expandsAliases, dropsAnchors bool
	// unfolded are flow collections that are to be written in block style.
	unfolded []*syntax.Node
}

func (c copier) isJSON() bool { return c.manifest.Root.IsJSON() }

func (c copier) entriesOf(n *syntax.Node) []syntax.Pair {
	if c.expandsAliases && n.Kind == syntax.Map {
		return n.Entries()
	}
	return writtenEntries(n)
}

// enter gives the node to write for n, the copier for what is in it, and its anchor followed by a space.
func (c copier) enter(n *syntax.Node) (*syntax.Node, copier, string) {
	if c.expandsAliases && (n.Kind == syntax.Alias || slices.ContainsFunc(n.Pairs, syntax.Pair.IsMerge)) {
		n, c.dropsAnchors = n.Resolve(), true
	}
	if name, has := n.Anchor(); has && !c.dropsAnchors {
		return n, c, "&" + name.In(n.File().Text) + " "
	}
	return n, c, ""
}

func (c copier) braced(entries []syntax.Pair) string {
	if len(entries) == 0 {
		return "{}"
	}
	return "{ " + c.inOneLine(entries) + " }"
}

func (c copier) inOneLine(entries []syntax.Pair) string {
	written := make([]string, len(entries))
	for i, entry := range entries {
		if entry.Key != nil {
			written[i] = c.key(entry.Key, true) + " "
		}
		written[i] += c.value(entry.Value, true)
	}
	return strings.Join(written, ", ")
}

// key includes the colon.
func (c copier) key(n *syntax.Node, inFlow bool) string {
	switch {
	case c.isJSON():
		return syntax.Layout{JSON: true}.Spell(n.Resolve().Text) + ":"
	case n.Kind == syntax.Alias && !c.expandsAliases:
		return n.Written() + " :"
	}
	return c.value(n, inFlow) + ":"
}

// value is on one line.
func (c copier) value(n *syntax.Node, inFlow bool) string {
	n, c, anchor := c.enter(n)
	switch {
	case n.Kind == syntax.Map:
		return anchor + c.braced(c.entriesOf(n))
	case n.Kind == syntax.List:
		return anchor + "[" + c.inOneLine(c.entriesOf(n)) + "]"
	case n.Kind == syntax.Alias, n.IsJSON() == c.isJSON() && canStayAsWritten(n, inFlow):
		return anchor + n.Written()
	case n.Kind == syntax.String:
		return anchor + syntax.Layout{JSON: c.isJSON(), Flow: inFlow}.Spell(n.Text)
	}
	return anchor + string(jsonval.Exact(n.Value()))
}

// canStayAsWritten is false for a scalar of several lines, one that needs its tag, and one that would need quotes in brackets.
func canStayAsWritten(n *syntax.Node, inFlow bool) bool {
	switch {
	case n.IsEmpty() || n.Style == syntax.Block || strings.Contains(n.Written(), "\n"):
		return false
	case n.Style != syntax.Plain:
		return n.Kind == syntax.String
	}
	return syntax.PlainKind(n.Text) == n.Kind && (!inFlow || n.Layout().Flow || !strings.ContainsAny(n.Text, ",[]{}:?"))
}

// lines writes entries in block style, with no indentation of their own.
func (c copier) lines(entries []syntax.Pair) (lines []string) {
	for _, entry := range entries {
		lines = append(lines, c.commentsOf(entry.Value, syntax.Above)...)
		head := "-"
		if entry.Key != nil {
			head = c.key(entry.Key, false)
		}
		note := c.noteOf(entry.Value)
		if n, inner, anchor := c.enter(entry.Value); len(inner.entriesOf(n)) > 0 && (n.Style == syntax.Block || slices.Contains(c.unfolded, n)) {
			lines = append(lines, nested(strings.TrimSpace(head+" "+anchor)+note, inner.lines(inner.entriesOf(n)))...)
		} else {
			lines = append(lines, head+" "+c.value(entry.Value, false)+note)
		}
	}
	return lines
}

// nested puts lines under a key, or beside a dash.
func nested(head string, inner []string) []string {
	lines := []string{head}
	for _, line := range inner {
		lines = append(lines, oneLevel+line)
	}
	if head == "-" {
		lines = lines[1:]
		lines[0] = "- " + inner[0]
	}
	return lines
}

// commentsOf are those of the entry whose value is n.
func (r *refactorer) commentsOf(n *syntax.Node, placement syntax.Placement) (texts []string) {
	for _, c := range r.comments {
		if c.Placement == placement && n.File() == r.file && c.Entry.Value != nil && c.Entry.Value.Span() == n.Span() {
			texts = append(texts, c.Span.In(r.file.Text))
		}
	}
	return texts
}

// noteOf is the comment at the end of an entry's line, after a space, or "".
func (r *refactorer) noteOf(n *syntax.Node) string {
	if notes := r.commentsOf(n, syntax.EndOfLine); notes != nil {
		return " " + notes[0]
	}
	return ""
}

// replace gives a value other entries. Its key, its anchor and the comment on its line stay.
func (c copier) replace(at step, entries []syntax.Pair, inBlock bool) diag.Edit {
	if at.parent.Layout().Flow {
		return diag.Edit{Span: at.Value.Span(), Text: c.braced(entries)}
	}
	span, note := c.surroundings(at.Value), c.noteOf(at.Value)
	if !inBlock {
		return diag.Edit{Span: span, Text: " " + c.braced(entries) + note}
	}
	newline, first := c.newlineIn(at.parent)+oneLevel, " "
	if _, hasAnchor := at.Value.Anchor(); at.Key != nil || hasAnchor || note != "" {
		first = note + newline
	}
	return diag.Edit{Span: span, Text: first + strings.Join(c.lines(entries), newline)}
}

// surroundings is a value's span with the white space and comments before it, and the comment after it.
func (r *refactorer) surroundings(n *syntax.Node) source.Span {
	span, text := n.Span(), r.file.Text
	trimmed := func(end int) int { return len(strings.TrimRight(text[:end], " \t\r\n")) }
	span.Start = trimmed(span.Start)
	for _, c := range slices.Backward(r.comments) {
		if c.Span.End == span.Start {
			span.Start = trimmed(c.Span.Start)
		} else if c.Span.Start >= span.End && strings.Trim(text[span.End:c.Span.Start], " \t") == "" {
			span.End = c.Span.End
		}
	}
	return span
}

// newlineIn starts a line in the column of a block collection's entries.
func (r *refactorer) newlineIn(collection *syntax.Node) string {
	return r.newlineAt(collection.Span().Start)
}

func (r *refactorer) newlineAt(offset int) string {
	before := r.file.Text[r.file.Line(r.file.LineOf(offset)).Start:offset]
	if !startsLine(r.file, offset) {
		before = strings.Repeat(" ", len(before))
	}
	return r.file.Newline() + before
}
