package rule

import (
	"cmp"
	"maps"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Watch holds the names that a condition, a template or a policy reads in an object. A rule guards only the names that it lists,
// so without this a call could show one value as `o.amount` and give the server another as `o.Amount`.
type Watch struct {
	rule    *Rule
	members map[string]*Watch
	// unlisted holds, by their Fold, those of the members that rule does not guard itself.
	unlisted map[string]string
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

// Guards reports whether the rules themselves refuse a look-alike of each name on a path.
// In a union, one alternative may list a name while another lets its look-alike through.
func (r *Rule) Guards(path []string) bool {
	for _, name := range path {
		member := r.Member(name)
		if member == nil || r.AnyOf != nil && r.TakesUnlisted(name) {
			return false
		}
		r = member
	}
	return true
}

func newWatch(r *Rule) *Watch {
	return &Watch{rule: r, members: map[string]*Watch{}, unlisted: map[string]string{}}
}

func (w *Watch) add(name string) *Watch {
	if w.members[name] != nil {
		return w.members[name]
	}
	if !w.rule.Guards([]string{name}) {
		w.unlisted[Fold(name)] = name
	}
	w.members[name] = newWatch(cmp.Or(w.rule.ForMember(name), Anything))
	return w.members[name]
}

// Lookalike is a member that is neither listed nor read, but that a server could take for one that is read.
type Lookalike struct {
	// Path leads to the object that has it.
	Path []string
	// Name is the caller's, and TakenFor the manifest's or the policy's.
	Name, TakenFor string
}

// Lookalike gives the first in a value, or nil.
func (w *Watch) Lookalike(value jsonval.Value) (first *Lookalike) {
	object, isObject := value.(jsonval.Object)
	if !isObject {
		return nil
	}
	if len(w.unlisted) > 0 {
		for name := range object {
			if w.members[name] != nil || w.rule.lists(name) || first != nil && first.Name < name {
				continue
			}
			if read, isAlike := w.unlisted[Fold(name)]; isAlike {
				first = &Lookalike{Name: name, TakenFor: read}
			}
		}
	}
	if first != nil {
		return first
	}
	for _, name := range slices.Sorted(maps.Keys(w.members)) {
		if below := w.members[name].Lookalike(object[name]); below != nil {
			below.Path = append([]string{name}, below.Path...)
			return below
		}
	}
	return nil
}

// String names both members, for an author.
func (l *Lookalike) String() string {
	return "the member " + diag.Quote(l.Name) + ", which a server could take for " + diag.Quote(l.TakenFor)
}
