package syntax

import (
	"sort"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Side is the part of an entry that a cursor is at.
type Side uint8

// The sides.
const (
	// Nowhere is in a comment, or where nothing can be written.
	Nowhere Side = iota
	AtKey
	AtValue
)

// Cursor is an offset's place in a tree.
type Cursor struct {
	Offset int
	Side   Side
	// Path leads from the root to the value, or to the mapping of the key. An item has no Key, and merge keys are left out.
	Path []Pair
	// Parent is the mapping of the key, or the collection that holds the value. It is nil at the root's own value.
	Parent *Node
	// Node is the key or the value. It is nil between two entries, and may be empty.
	Node *Node
	// InHeader means that the key is part of a TOML table's header.
	InHeader bool
}

// CursorAt finds an offset of file in the tree under root. It follows no alias.
func CursorAt(file *source.File, root *Node, offset int) Cursor {
	c, text := Cursor{Offset: offset, Side: AtValue, Node: root}, file.Text
	if root.IsTOML() && root.Kind == Map {
		c = tomlCursor(file, root, offset)
		if c.Side != AtValue || c.Node.Style != Flow {
			return c
		}
	}
	passed := 0 // the end of the last thing before the cursor
	for c.Side == AtValue && c.Node != nil && c.Node.holds(offset) {
		c.Parent, c.Node = c.Node, nil
		entry, found := c.Parent.entryBefore(offset)
		if found {
			passed = entry.startNode().Span().End
			if end := entry.Value.Span().End; end <= offset {
				passed = max(passed, end)
			}
		}
		switch {
		case found && entry.Key != nil && offset <= entry.Key.Span().End:
			c.Side, c.Node = AtKey, entry.Key
		case found && entry.reaches(file, c.Parent, offset):
			c.Node = entry.Value
			if entry.Key == nil || !isMergeKey(entry.Key) || entry.Value.Kind != Map {
				c.Path = append(c.Path, entry)
			}
		case c.Parent.Kind == Map:
			c.Side = AtKey
		case c.Parent.Style == Flow:
			c.Path = append(c.Path, Pair{})
		default:
			c.Side = Nowhere
		}
	}
	if !c.IsOn() && !root.IsTOML() && strings.Contains(text[min(max(passed, file.Line(file.LineOf(offset)).Start), offset):offset], "#") {
		c.Side = Nowhere
	}
	return c
}

// IsOn reports whether the cursor touches its Node.
func (c Cursor) IsOn() bool { return c.Node != nil && c.Node.Span().Touches(c.Offset) }

func (n *Node) holds(offset int) bool {
	if n.Kind != Map && n.Kind != List {
		return false
	}
	return n.Style == Block || n.Span().Start < offset && (n.Unclosed() || offset < n.Span().End)
}

func (n *Node) entryCount() int { return len(n.Pairs) + len(n.Items) }

// entryAt is a mapping's pair as written, or a list's item as a pair with no Key.
func (n *Node) entryAt(index int) Pair {
	if n.Kind == Map {
		return n.Pairs[index]
	}
	return Pair{Value: n.Items[index]}
}

func (n *Node) entryBefore(offset int) (Pair, bool) {
	after := sort.Search(n.entryCount(), func(i int) bool { return n.entryAt(i).startNode().Span().Start > offset })
	if after == 0 {
		return Pair{}, false
	}
	if after > 1 && n.entryAt(after-2).startNode().Unclosed() && n.entryAt(after-2).startNode().Span().End == offset {
		after-- // a quote has just been opened, right before the next entry
	}
	return n.entryAt(after - 1), true
}

func (p Pair) startNode() *Node {
	if p.Key != nil {
		return p.Key
	}
	return p.Value
}

// Span is the entry from its key to the end of its value.
func (p Pair) Span() source.Span {
	span := p.startNode().Span()
	span.End = max(span.End, p.Value.Span().End)
	return span
}

// reaches reports whether what is typed at offset, past the entry's key, becomes a part of its value.
func (p Pair) reaches(file *source.File, parent *Node, offset int) bool {
	end, start := p.Value.Span().End, p.startNode().Span().Start
	sameLine := file.LineOf(offset) == file.LineOf(end)
	switch {
	case offset <= end:
		return true
	case parent.Style == Flow && p.Value.holds(offset):
		return true
	case parent.Style == Flow:
		isOpen := p.Value.Unclosed() || p.Value.Style == Plain && !p.Value.IsJSON()
		return !strings.Contains(file.Text[end:offset], ",") && (p.Value.IsEmpty() && p.Key != nil && end > p.Key.Span().End || sameLine && isOpen)
	}
	// An item starts after its dash, where its keys line up.
	indent := file.Position(offset, source.Bytes).Column - file.Position(start, source.Bytes).Column
	return sameLine || indent > 0 || indent == 0 && p.Key == nil && p.Value.Kind == Map
}

// TextBefore is the part of a scalar's Text before offset, with any gap from its end up to there.
// It is not ok where what is typed would stand outside of the scalar.
func (n *Node) TextBefore(file *source.File, offset int) (before string, ok bool) {
	span := n.Span()
	if n.Style == SingleQuoted || n.Style == DoubleQuoted {
		span = n.content().Shift(n.chunk.start)
	}
	switch {
	case !n.IsScalar(), offset < span.Start, n.Style == Block && file.LineOf(offset) == file.LineOf(span.Start):
		return "", false
	case offset > span.End && n.Style == Block:
		return strings.TrimRight(n.Text, "\n") + " ", true
	case offset > span.End:
		return n.Text + file.Text[span.End:offset], (n.Unclosed() || n.Style == Plain) && file.LineOf(offset) == file.LineOf(span.End)
	}
	return n.Text[:sort.Search(len(n.Text), func(i int) bool { return n.Locate(source.Span{Start: i, End: i + 1}).End > offset })], true
}

// Aliases lists the aliases that are written under n.
func (n *Node) Aliases() (aliases []*Node) {
	var visit func(*Node)
	visit = func(n *Node) {
		if n.Kind == Alias {
			aliases = append(aliases, n)
		}
		for _, item := range n.Items {
			visit(item)
		}
		for _, pair := range n.Pairs {
			visit(pair.Key)
			visit(pair.Value)
		}
	}
	visit(n)
	return aliases
}

// Anchor is the place of the name of n's anchor, if it has one.
func (n *Node) Anchor() (source.Span, bool) {
	return source.Span{End: len(n.anchor())}.Shift(n.chunk.start + int(n.extras().anchorStart)), n.anchor() != ""
}

// Merges reports whether a merge key gives the mapping an entry of that name, even one that is overridden.
func (n *Node) Merges(name string) bool {
	for _, pair := range n.Pairs {
		if !isMergeKey(pair.Key) {
			continue
		}
		for _, from := range append([]*Node{pair.Value}, pair.Value.Resolve().Items...) {
			if _, has := from.Resolve().Entry(name); has {
				return true
			}
		}
	}
	return false
}

// Entry is a mapping's first entry of that name.
func (n *Node) Entry(name string) (Pair, bool) {
	for _, entry := range n.Entries() {
		if entry.Key.Text == name {
			return entry, true
		}
	}
	return Pair{}, false
}

// Lookup follows keys down from a mapping, through aliases. It gives nil where one is missing.
func (n *Node) Lookup(names ...string) *Node {
	for _, name := range names {
		entry, has := n.Entry(name)
		if !has {
			return nil
		}
		n = entry.Value.Resolve()
	}
	return n
}

// IsMerge reports whether the pair's key is <<.
func (p Pair) IsMerge() bool { return p.Key != nil && isMergeKey(p.Key) }
