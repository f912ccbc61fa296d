package syntax

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// finishMap computes the entries and the size of a mapping whose keys and values are resolved.
func (r *resolver) finishMap(n *Node) {
	if r.stopped {
		return
	}
	size := expandedSize{nodes: 1, depth: 1}
	if slices.ContainsFunc(n.Pairs, isIndirect) {
		r.expand(n, &size)
	} else {
		r.markDuplicates(n.Pairs)
	}
	for _, pair := range n.Entries() {
		size.add(pair.Key.expandedSize)
		size.add(pair.Value.expandedSize)
		if !r.withinLimits(size, pair.Key) {
			return
		}
	}
	n.expandedSize = size
}

func isIndirect(pair Pair) bool { return pair.Key.Kind == Alias || isMergeKey(pair.Key) }

func isMergeKey(key *Node) bool { return key.Kind == String && key.Style == Plain && key.Text == "<<" }

// expand resolves keys that are aliases, and puts in what the merge key brings.
// A written key wins over a merged one, and an earlier source over a later one.
func (r *resolver) expand(n *Node, size *expandedSize) {
	var written, merges, merged []Pair
	for _, pair := range n.Pairs {
		key := pair.Key.Resolve()
		switch {
		case isMergeKey(pair.Key):
			merges = append(merges, pair)
		case key.IsScalar():
			written = append(written, Pair{Key: pair.Key.asKey(), Value: pair.Value})
		default:
			n.Uncertain = true
			if key.Kind != Broken {
				r.report(diag.Errorf(diag.Syntax, pair.Key.Span(), "a key must be a name, but this alias stands for %s", key.Kind))
			}
		}
	}
	r.markDuplicates(written)
	r.markDuplicates(merges)
	taken := make(map[string]bool, len(written))
	for _, pair := range written {
		taken[pair.Key.Text] = true
	}
	for _, from := range r.mergeSources(n, merges) {
		for _, pair := range from.Entries() {
			if taken[pair.Key.Text] {
				size.nodes++ // an overridden key still takes time, so it counts towards the limit
				continue
			}
			taken[pair.Key.Text] = true
			merged = append(merged, pair)
		}
	}
	extra := n.ownExtras()
	extra.entries, extra.isExpanded = slices.Concat(merged, written), true
}

// asKey is the scalar that a key stands for, at the key's own place.
func (n *Node) asKey() *Node {
	if n.Kind != Alias {
		return n
	}
	return &Node{Kind: String, Text: n.Resolve().Text, chunk: n.chunk, span: n.span, inFlow: n.inFlow, expandedSize: n.expandedSize}
}

func (r *resolver) mergeSources(n *Node, merges []Pair) []*Node {
	var sources []*Node
	for _, merge := range merges {
		candidates := []*Node{merge.Value}
		if list := merge.Value.Resolve(); list.Kind == List {
			candidates = list.Items
		}
		for _, candidate := range candidates {
			from := candidate.Resolve()
			n.Uncertain = n.Uncertain || from.Uncertain || from.Kind != Map
			if from.Kind == Map {
				sources = append(sources, from)
			} else if from.Kind != Broken {
				r.report(diag.Errorf(diag.WrongType, Pair{Key: merge.Key, Value: candidate}.ValueSpan(),
					"the merge key << takes a mapping or a list of mappings, as in `<<: *name`, not %s", from.Kind))
			}
		}
	}
	return sources
}

func (r *resolver) markDuplicates(pairs []Pair) {
	first := make(map[string]*Node, len(pairs))
	for i, pair := range pairs {
		earlier, duplicate := first[pair.Key.Text]
		pairs[i].Duplicate = duplicate
		if !duplicate {
			first[pair.Key.Text] = pair.Key
			continue
		}
		d := diag.Errorf(diag.DuplicateKey, pair.Key.Span(), "the key %s appears twice in this mapping", diag.Quote(pair.Key.Text))
		if isMergeKey(pair.Key) {
			d.Message += "; to merge several, list them: `<<: [*a, *b]`"
		}
		r.report(d.WithRelated(earlier.Span(), "the first is here"))
	}
}
