package manifest

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// cache has what the tools or the named rules were compiled to, in the order of their entries. Places live in syntax nodes, which move with the text.
type cache[T any] []compiled[T]

// compiled is a tool or a named rule, with all that it was made from.
type compiled[T any] struct {
	value    T
	key      *syntax.Node
	revision int
	uses     []Use
	// measured counts each use as the rule that it stands for.
	measured
	// isReusable: it has no error, and each of its uses has a target.
	isReusable bool
}

func compileEntry[T any](c compiler, entry syntax.Pair, compile func(compiler, syntax.Pair) T) compiled[T] {
	result, reported := compiled[T]{key: entry.Key, revision: entry.Key.Revision()}, c.ReportCount
	c.uses = &result.uses
	result.value = compile(c, entry)
	result.measured = measured{entry.Value.Resolve(), sizeWithUses(entry.Value, result.uses)}
	result.isReusable = c.ReportCount == reported && !entry.Duplicate && !slices.ContainsFunc(result.uses, func(use Use) bool { return use.Target == nil })
	return result
}

// align moves each result to the index that its entry now has. An edit leaves most of them in their places, before it and after it.
func (k *cache[T]) align(entries []syntax.Pair) {
	kept := *k
	start, oldEnd, end := 0, len(kept), len(entries)
	for start < min(oldEnd, end) && kept[start].key == entries[start].Key {
		start++
	}
	for start < min(oldEnd, end) && kept[oldEnd-1].key == entries[end-1].Key {
		oldEnd, end = oldEnd-1, end-1
	}
	places := make(map[*syntax.Node]int, oldEnd-start)
	for i := start; i < oldEnd; i++ {
		places[kept[i].key] = i
	}
	moved := make([]compiled[T], end-start)
	for i, entry := range entries[start:end] {
		if place, isKept := places[entry.Key]; isKept {
			moved[i] = kept[place]
		}
	}
	*k = slices.Replace(kept, start, oldEnd, moved...)
}

// update compiles the entry again, unless its text and the rules that it uses are unchanged.
func (kept *compiled[T]) update(c compiler, entry syntax.Pair, compile func(compiler, syntax.Pair) T) T {
	isStale := func(use Use) bool { return c.scope.lookup(use.Node.Text) != use.Target }
	if !kept.isReusable || entry.Duplicate || kept.revision != entry.Key.Revision() || slices.ContainsFunc(kept.uses, isStale) {
		*kept = compileEntry(c, entry, compile)
	}
	*c.uses = append(*c.uses, kept.uses...)
	return kept.value
}

func (k cache[T]) appendSizes(sizes []measured) []measured {
	for i := range k {
		sizes = append(sizes, k[i].measured)
	}
	return sizes
}
