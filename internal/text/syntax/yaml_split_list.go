package syntax

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// brokenList reads a top-level block list of mappings, which failed as a whole, item by item. One test's error then stays in that test.
// It gives nil if the list is of another kind, or if no item has an error by itself.
func (s *splitter) brokenList(first line, end int) *Node {
	isItem := func(l line) bool { return l.content == l.start+first.indent && startsWithWord(s.text[l.content:], "-") }
	if first.start >= end || !isItem(first) {
		return nil
	}
	var chunks []*chunk
	for start, at := first.start, first; start < end; {
		at, _ = s.nextContent(nextLine(s.text, at.content))
		if at.start >= end || isItem(at) {
			chunks = append(chunks, parseWhole(s.text[start:min(at.start, end)], start))
			start = at.start
		}
	}
	hasFailed := func(c *chunk) bool { return c.failure != nil }
	isMapping := func(c *chunk) bool { return len(c.root.Items) == 1 && c.root.Items[0].Kind == Map }
	isOdd := func(c *chunk) bool { return c.failure == nil && len(c.root.Items) != 1 }
	if !slices.ContainsFunc(chunks, hasFailed) || !slices.ContainsFunc(chunks, isMapping) || slices.ContainsFunc(chunks, isOdd) {
		return nil
	}
	n := &Node{Kind: List, Style: Block, chunk: s.whole, span: source.Span{Start: first.content, End: len(strings.TrimRight(s.text[:end], whiteSpace))}}
	for _, c := range chunks {
		c.file = s.resolver.file
		s.resolver.reportErrors(c)
		if c.failure == nil {
			n.Items = append(n.Items, c.root.Items[0])
		} else {
			n.Items = append(n.Items, c.brokenAt(trimmed(c.text, source.Span{End: len(c.text)})))
		}
	}
	s.resolver.current = &dependencies{}
	s.resolver.walk(n)
	return n
}
