package syntax

import "slices"

// splitMapping is a mapping that is being put together from chunks.
type splitMapping struct {
	*Node
	// soles is how many of its entries are the sole one of their chunk, and size is that of the mapping with only those.
	soles int
	size  Size
}

func (s *splitter) newMapping(entries int) *splitMapping {
	n := &Node{Kind: Map, Style: Block, chunk: s.whole, Pairs: slices.Grow([]Pair(nil), entries)}
	return &splitMapping{Node: n, size: Size{Nodes: 1, Depth: 1}}
}

// add gives n the pairs of a chunk.
func (s *splitter) add(n *splitMapping, c *chunk) {
	s.resolver.resolveEntries(c)
	if len(n.Pairs) == cap(n.Pairs) {
		n.Pairs = slices.Grow(n.Pairs, len(n.Pairs)) // append would grow a long slice in many small steps
	}
	if c.sole.Key != nil {
		n.Pairs, n.soles, n.size = append(n.Pairs, c.sole), n.soles+1, n.size.Plus(c.soleSize.size())
	} else {
		n.Pairs, n.Uncertain = append(n.Pairs, c.root.Pairs...), n.Uncertain || c.root.Uncertain
	}
}

// section reads the value of a top-level key, and returns the line after it. Most edits leave all its keys as they were,
// and those need then not be searched for duplicates again.
func (s *splitter) section(key string, first line, parent int) (*Node, line) {
	if s.isFirstVersion {
		s.readAhead(first)
	}
	earlier := s.wasDistinct[key]
	n := s.newMapping(len(earlier))
	next := s.fill(n, first, parent)
	hasSameKey := func(a, b Pair) bool { return a.Key == b.Key || a.Key.Text == b.Key.Text }
	if n.soles == len(n.Pairs) && !n.Uncertain && n.size.Excess() == "" && slices.EqualFunc(earlier, n.Pairs, hasSameKey) {
		n.expandedSize = expandedSize{nodes: int32(n.size.Nodes), text: int32(n.size.Text), depth: int32(n.size.Depth)}
		s.parser.distinct[key] = n.Pairs
		return n.Node, next
	}
	reported := len(s.resolver.diagnostics)
	s.resolver.finishMap(n.Node)
	if !s.resolver.stopped && len(s.resolver.diagnostics) == reported && !n.extras().isExpanded {
		s.parser.distinct[key] = n.Pairs
	}
	return n.Node, next
}
