package syntax

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// jsonSplitter reads JSON that has a syntax error again, entry by entry, as its indentation shows them.
// One tool's error then stays in that tool, and hides no other's.
type jsonSplitter struct {
	whole    *chunk
	failures []diag.Diagnostic
	// uncertain are the objects in which a key could not be read.
	uncertain []*Node
}

// The root and its sections, such as `tools`, are split. What lies deeper is read whole.
const splitDepth = 2

// splitJSON gives nil where the layout does not show which entry has the error.
func splitJSON(r *resolver, whole *chunk) *Document {
	if whole.failure == nil || whole.failure.Code != diag.Syntax {
		return nil
	}
	whole.file = r.file
	s := &jsonSplitter{whole: whole}
	root := s.collection(trimmed(whole.text, source.Span{End: len(whole.text)}), 1)
	if root == nil || s.failures == nil {
		return nil
	}
	for _, failed := range s.failures {
		r.report(failed)
	}
	r.current = &dependencies{}
	r.walk(root)
	for _, n := range s.uncertain {
		n.Uncertain = true
	}
	return r.document(root)
}

func trimmed(text string, span source.Span) source.Span {
	span.End = span.Start + len(strings.TrimRight(span.In(text), whiteSpace))
	span.Start = min(skipSpace(text, span.Start), span.End)
	return span
}

// entriesIn cuts a collection whose brackets each end or start a line, and whose entries are indented alike. It gives nil for any other.
func (s *jsonSplitter) entriesIn(span source.Span) (entries []source.Span) {
	text := s.whole.text
	if span.Len() < 2 || closerOf[text[span.Start]] != text[span.End-1] || restOfLine(text, span.Start).Len() > 1 {
		return nil
	}
	last := lineAt(text, span.End-1).Start
	outer, inner := indentAt(text, last), -1
	if last+outer != span.End-1 || outer != indentAt(text, lineAt(text, span.Start).Start) {
		return nil
	}
	for at := nextLine(text, span.Start); at < last; at = nextLine(text, at) {
		indent := indentAt(text, at)
		line := restOfLine(text, at+indent)
		if inner < 0 && line.Len() > 0 {
			inner = indent
		}
		switch {
		case line.Len() == 0:
		case indent <= outer || indent < inner:
			return nil
		case entries == nil || indent == inner && !s.continues(entries[len(entries)-1], line):
			entries = append(entries, line)
		default:
			entries[len(entries)-1].End = line.End
		}
	}
	// Where one entry closes what another has opened, the indentation does not show the nesting.
	isOpen := false
	for _, entry := range entries {
		bare := jsonString().ReplaceAllString(entry.In(text), "")
		opened := strings.Count(bare, "{") + strings.Count(bare, "[") - strings.Count(bare, "}") - strings.Count(bare, "]")
		if isOpen && opened < 0 {
			return nil
		}
		isOpen = isOpen || opened > 0
	}
	return entries
}

func (s *jsonSplitter) continues(entry, line source.Span) bool {
	last, first := s.whole.text[entry.End-1], s.whole.text[line.Start]
	return strings.IndexByte(",:]}", first) >= 0 || last == ':' && (first == '{' || first == '[')
}

// collection gives nil, and reports nothing, if the text cannot be cut, or if the fault may lie in how it is cut.
func (s *jsonSplitter) collection(span source.Span, depth int) *Node {
	entries, text := s.entriesIn(span), s.whole.text
	if entries == nil {
		return nil
	}
	n, before := &Node{Kind: List, Style: Flow, inFlow: true, chunk: s.whole, span: span}, *s
	if text[span.Start] == '{' {
		n.Kind = Map
	}
	for i, entry := range entries {
		hasComma, reported := text[entry.End-1] == ',', len(s.failures)
		comma := oneByte(entry.End - 1)
		if hasComma {
			entry = trimmed(text, source.Span{Start: entry.Start, End: comma.Start})
		}
		s.add(n, entry, depth)
		switch isLast := i == len(entries)-1; {
		case len(s.failures) > reported || hasComma != isLast:
		case depth < splitDepth:
			*s = before
			return nil
		case hasComma:
			s.failures = append(s.failures, needlessComma(comma).Diagnostic)
		default:
			missing := failf(comma, "a comma is missing after this entry").withFix("add the comma", diag.Edit{Span: source.At(entry.End), Text: ","})
			s.failures = append(s.failures, missing.Diagnostic)
		}
	}
	// An error that comes after the first one of the whole text would be a product of the cuts.
	if len(before.failures) == 0 && len(s.failures) > 0 && s.failures[0].Span.Start > s.whole.failure.Span.End && !s.isUnclosed() {
		*s = before
		return nil
	}
	return n
}

// isUnclosed reports whether the whole text's error is about an opening bracket, which an entry far below may have left open.
func (s *jsonSplitter) isUnclosed() bool {
	return slices.Contains([]string{"{", "["}, s.whole.failure.Span.In(s.whole.text))
}

const jsonStringForm = `"(?:[^"\\\n]|\\.)*"`

var (
	jsonString = lazy.Regexp(jsonStringForm)
	jsonKey    = lazy.Regexp(`^(` + jsonStringForm + `)\s*:`)
)

func (s *jsonSplitter) add(n *Node, entry source.Span, depth int) {
	text, opener := s.whole.text, s.whole.text[n.span.Start]
	// In brackets, a line with several entries can be read too.
	c := readJSON(string(opener) + entry.In(text) + string(closerOf[opener]))
	c.file, c.start = s.whole.file, entry.Start-1
	if c.failure == nil && entry.Len() > 0 {
		n.Pairs, n.Items = append(n.Pairs, c.root.Pairs...), append(n.Items, c.root.Items...)
		return
	}
	reported := len(s.failures)
	s.addBroken(n, entry, depth)
	if len(s.failures) == reported+1 && c.failure != nil && strings.HasPrefix(text[s.failures[reported].Span.Start:], ",") {
		// The first value is whole, so the error is in an entry after it.
		if inner := c.failure.Shift(c.start); entry.Covers(inner.Span) {
			s.failures[reported] = inner
		}
	}
	if c.failure != nil && entry.Covers(c.failure.Span.Shift(c.start)) && followsEntry().MatchString(restOfLine(text, entry.Start).In(text)) {
		s.uncertain = append(s.uncertain, n)
	}
}

// A line with a second key.
var followsEntry = lazy.Regexp(`:.*` + jsonStringForm + `\s*:`)

func (s *jsonSplitter) addBroken(n *Node, entry source.Span, depth int) {
	text := s.whole.text
	if n.Kind == List {
		n.Items = append(n.Items, s.value(entry, entry, depth))
		return
	}
	found := jsonKey().FindStringSubmatchIndex(entry.In(text))
	if found == nil {
		s.fail(entry, failf(restOfLine(text, entry.Start), `a key in straight double quotes must stand here, and then a colon and its value`).Diagnostic)
		s.uncertain = append(s.uncertain, n)
		return
	}
	key := s.value(source.Span{Start: entry.Start, End: entry.Start + found[3]}, entry, splitDepth)
	if key.Kind == Broken {
		s.uncertain = append(s.uncertain, n)
		return
	}
	n.Pairs = append(n.Pairs, Pair{Key: key, Value: s.value(trimmed(text, source.Span{Start: entry.Start + found[1], End: entry.End}), entry, depth)})
}

func (s *jsonSplitter) value(span, entry source.Span, depth int) *Node {
	if span.Len() == 0 {
		s.fail(entry, failf(restOfLine(s.whole.text, entry.Start), "a value is missing here").Diagnostic)
		return s.whole.brokenAt(span)
	}
	c := readJSON(span.In(s.whole.text))
	c.file, c.start = s.whole.file, span.Start
	if c.failure == nil {
		return c.root
	}
	if depth < splitDepth {
		if n := s.collection(span, depth+1); n != nil {
			return n
		}
	}
	s.fail(entry, c.failure.Shift(c.start))
	return s.whole.brokenAt(span)
}

// fail prefers the whole text's error if that is in the entry, since it was found with all that stands around it.
func (s *jsonSplitter) fail(entry source.Span, own diag.Diagnostic) {
	if entry.Covers(s.whole.failure.Span) {
		own = s.whole.failure.Diagnostic
	}
	s.failures = append(s.failures, own)
}
