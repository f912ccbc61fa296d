package ide

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// held is a string in a manifest, with its `holds` tag.
type held struct {
	node  *syntax.Node
	holds string
	// owner is the name of the tool, the prompt or the named rule that has it, or "".
	owner string
}

// eachEntry visits all the entries of a file, through aliases and merge keys. path ends in the entry, and is reused.
func eachEntry(m *manifest.Manifest, visit func(path []syntax.Pair, slot shape.Slot)) {
	var path []syntax.Pair
	var descend func(n *syntax.Node, slot shape.Slot)
	enter := func(entry syntax.Pair, parent shape.Slot) {
		slot := parent.Child(entry)
		path = append(path, entry)
		visit(path, slot)
		descend(entry.Value.Resolve(), slot)
		path = path[:len(path)-1]
	}
	descend = func(n *syntax.Node, slot shape.Slot) {
		for _, entry := range n.Entries() {
			enter(entry, slot)
		}
		for _, item := range n.Items {
			enter(syntax.Pair{Value: item}, slot)
		}
	}
	descend(m.Root, shape.Slot{Type: m.Format.Root})
}

// stringsHolding reads the trees of a manifest and of the files that it includes, and so finds strings in half-typed entries too.
// One that stands in place of its list counts as an item.
func stringsHolding(m *manifest.Manifest, tags ...string) (found []held) {
	for _, file := range m.Files() {
		eachEntry(file, func(path []syntax.Pair, slot shape.Slot) {
			n := path[len(path)-1].Value.Resolve()
			if slot.Key == nil || !n.IsScalar() || n.IsEmpty() || !slices.Contains(tags, slot.Key.Holds) {
				return
			}
			each := held{node: n, holds: slot.Key.Holds}
			if len(path) > 1 && path[1].Key != nil {
				each.owner = path[1].Key.Text
			}
			found = append(found, each)
		})
	}
	return found
}

// meantOtherwise finds one of some strings that an alias also puts where none of the tags apply. It may be nil.
func meantOtherwise(m *manifest.Manifest, isAmong map[*syntax.Node]bool, tags ...string) (found *syntax.Node) {
	for _, file := range m.Files() {
		eachEntry(file, func(path []syntax.Pair, slot shape.Slot) {
			entry := path[len(path)-1]
			if entry.Key != nil && isAmong[entry.Key.Resolve()] {
				found = entry.Key.Resolve()
			}
			if n := entry.Value.Resolve(); isAmong[n] && (slot.Key == nil || !slices.Contains(tags, slot.Key.Holds)) {
				found = n
			}
		})
	}
	return found
}

// itemsOf are the items of a list in a mapping, through aliases. The mapping may be nil.
func itemsOf(mapping *syntax.Node, key string) (items []*syntax.Node) {
	if mapping == nil || mapping.Lookup(key) == nil {
		return nil
	}
	for _, item := range mapping.Lookup(key).Items {
		items = append(items, item.Resolve())
	}
	return items
}

// isKey reports whether a path has an entry with that key at an index.
func isKey(path []syntax.Pair, index int, key string) bool {
	return index < len(path) && path[index].Key != nil && path[index].Key.Text == key
}
