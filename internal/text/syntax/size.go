package syntax

import "fmt"

// Size is how much a value holds once its aliases are expanded.
type Size struct{ Nodes, Text, Depth int }

// Size is the size of n and all that is in it.
func (n *Node) Size() Size { return n.expandedSize.size() }

func (e *expandedSize) size() Size {
	return Size{Nodes: int(e.nodes), Text: int(e.text), Depth: int(e.depth)}
}

// SizeWith is the size that n would have if some of the nodes in it were replaced by values of the given sizes.
func (n *Node) SizeWith(replaced map[*Node]Size) Size {
	n = n.Resolve()
	if size, isReplaced := replaced[n]; isReplaced {
		return size
	}
	if n.Kind != List && n.Kind != Map {
		return n.Size()
	}
	size := Size{Nodes: 1, Depth: 1}
	add := func(child Size) {
		child.Depth++
		size = size.Plus(child)
	}
	for _, item := range n.Items {
		add(item.SizeWith(replaced))
	}
	for _, entry := range n.Entries() {
		add(entry.Key.Size())
		add(entry.Value.SizeWith(replaced))
	}
	return size
}

// Plus is the size of two values side by side.
func (s Size) Plus(other Size) Size {
	return Size{Nodes: s.Nodes + other.Nodes, Text: s.Text + other.Text, Depth: max(s.Depth, other.Depth)}
}

// Excess says which limit of a document s is past, or is "" if it is within them all.
func (s Size) Excess() string {
	switch {
	case s.Nodes > maxNodes:
		return "more than 1,000,000 keys and values"
	case s.Text > maxText:
		return fmt.Sprintf("more than %d MiB of text", maxText>>20)
	case s.Depth > maxDepth:
		return fmt.Sprintf("more than %d levels of lists and mappings", maxDepth)
	}
	return ""
}
