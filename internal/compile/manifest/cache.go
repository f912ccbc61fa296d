package manifest

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// cache holds the tools or the named rules that have no errors, by their keys. Places live in syntax nodes, which move with the text.
type cache[T any] struct{ entries map[*syntax.Node]compiled[T] }

// compiled is a tool or a named rule, with all that it was made from.
type compiled[T any] struct {
	value    T
	revision int
	uses     []Use
	// size counts each use as the rule that it stands for.
	size syntax.Size
	// isReusable: it has no error, and each of its uses has a target.
	isReusable bool
}

func compileEntry[T any](c compiler, entry syntax.Pair, compile func(compiler, syntax.Pair) T) compiled[T] {
	result, reported := compiled[T]{revision: entry.Key.Revision()}, c.ReportCount
	c.uses = &result.uses
	result.value = compile(c, entry)
	result.size = sizeWithUses(entry.Value, result.uses)
	result.isReusable = c.ReportCount == reported && !entry.Duplicate && !slices.ContainsFunc(result.uses, func(use Use) bool { return use.Target == nil })
	return result
}

// compile reuses an earlier result if the entry's text and the rules that it uses are unchanged.
func (k *cache[T]) compile(c compiler, entry syntax.Pair, compile func(compiler, syntax.Pair) T) T {
	result, isKept := k.entries[entry.Key]
	isStale := func(use Use) bool { return c.scope.lookup(use.Node.Text) != use.Target }
	if !isKept || entry.Duplicate || result.revision != entry.Key.Revision() || slices.ContainsFunc(result.uses, isStale) {
		result = compileEntry(c, entry, compile)
		k.put(entry, result)
	}
	*c.uses = append(*c.uses, result.uses...)
	c.scope.sizes = append(c.scope.sizes, measured{entry.Value.Resolve(), result.size})
	return result.value
}

func (k *cache[T]) isEmpty() bool { return k.entries == nil }

func (k *cache[T]) put(entry syntax.Pair, result compiled[T]) {
	if k.entries == nil {
		k.entries = map[*syntax.Node]compiled[T]{}
	}
	if result.isReusable {
		k.entries[entry.Key] = result
	}
}

// prune drops the old versions, of which each edit leaves one behind, once there are many.
func (k *cache[T]) prune(current []syntax.Pair) {
	if len(k.entries) <= len(current)+len(current)/8 {
		return
	}
	kept := make(map[*syntax.Node]compiled[T], len(current))
	for _, entry := range current {
		if result, isKept := k.entries[entry.Key]; isKept {
			kept[entry.Key] = result
		}
	}
	k.entries = kept
}
