package rule

import (
	"maps"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Watch holds the names that a condition, a template or a policy reads in an object. A rule guards only the names that it lists,
// so without this a call could show one value as `o.amount` and give the server another as `o.Amount`.
type Watch struct {
	rule    *Rule
	members map[string]*Watch
	// unlisted holds the Fold of each of the members that rule does not list.
	unlisted map[string]bool
}

// Watch is for paths into the values of r.
func (r *Rule) Watch(paths [][]string) *Watch {
	root := newWatch(r)
	for _, path := range paths {
		w := root
		for _, name := range path {
			w = w.add(name)
		}
	}
	return root
}

func newWatch(r *Rule) *Watch {
	return &Watch{rule: r, members: map[string]*Watch{}, unlisted: map[string]bool{}}
}

func (w *Watch) add(name string) *Watch {
	if w.members[name] != nil {
		return w.members[name]
	}
	member := w.rule.Member(name)
	if member == nil {
		member = &Rule{}
		w.unlisted[Fold(name)] = true
	}
	w.members[name] = newWatch(member)
	return w.members[name]
}

// Lookalike gives the path of the first object with a member that is neither listed nor read, but that a server could take for one that is read.
func (w *Watch) Lookalike(value jsonval.Value) (path []string, found bool) {
	object, isObject := value.(jsonval.Object)
	if !isObject {
		return nil, false
	}
	if len(w.unlisted) > 0 {
		for name := range object {
			if w.members[name] == nil && w.rule.Member(name) == nil && w.unlisted[Fold(name)] {
				return nil, true
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(w.members)) {
		if below, found := w.members[name].Lookalike(object[name]); found {
			return append([]string{name}, below...), true
		}
	}
	return nil, false
}
