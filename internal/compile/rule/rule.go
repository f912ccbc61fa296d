// Package rule holds a compiled argument rule, and checks values against it.
package rule

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/pattern"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// Type is the JSON type that a rule takes.
type Type string

// The types. Null is for formats that compile to these rules: a manifest says `nullable`.
const (
	Any     Type = ""
	String  Type = "string"
	Number  Type = "number"
	Integer Type = "integer"
	Boolean Type = "boolean"
	Object  Type = "object"
	Array   Type = "array"
	Null    Type = "null"
)

// Rule says which values pass. A tool's arguments are one Object rule.
type Rule struct {
	// Key is where the rule is named, and Key.Text its part of a refusal's path.
	Key *syntax.Node
	// Written is the mapping of its keywords, or nil. Rules that share an anchor share it.
	Written *syntax.Node
	// Type is as written, or as the keywords imply.
	Type     Type
	Required bool
	Nullable bool
	// Constraints are its other keywords, in the order in which they are checked.
	Constraints []Constraint
	Items       *Rule
	// Members are sorted by name. Open lets others through, unless they fold to the name of one.
	Members []*Rule
	Open    bool
	// TakesLookalikes lets those through too. It is for a claim, which describes calls and guards no server.
	TakesLookalikes bool
	// Others is what each of those must pass, or nil if they are unchecked.
	Others *Rule
	// AnyOf makes the rule a union: a value must pass one of these. A union has no Type, and no keywords of its own.
	AnyOf []*Rule
	// Context holds paths into the task context.
	Context   [][]string
	OrPattern *pattern.Pattern
	// Sources are the entries of `one_of_result`. HasSources says that this rule, or one inside it, has any.
	Sources    []Source
	HasSources bool
	// IsBoundWhole: an array in the task context is one value, as in the legacy format.
	IsBoundWhole bool
	// Hint is the author's sentence for the model, or "". It restricts nothing, so Equal ignores it.
	Hint string

	// UncertainType: an error in the rule leaves its type or its members open.
	UncertainType bool
	// Uncertain: one of its own keywords has an error, so it may not be what its author means.
	Uncertain bool
}

// Member is the rule for a member that an object lists, or nil. For a union, it is made from those of the alternatives.
func (r *Rule) Member(name string) *Rule {
	if r.AnyOf != nil && r.lists(name) {
		return r.ForMember(name)
	}
	i, found := slices.BinarySearchFunc(r.Members, name, func(member *Rule, name string) int { return strings.Compare(member.Key.Text, name) })
	if !found {
		return nil
	}
	return r.Members[i]
}

// InFileOrder is each Member, as they are written.
func (r *Rule) InFileOrder() []*Rule {
	members := r.Members
	if r.AnyOf != nil {
		for _, name := range r.MemberNames() {
			members = append(members, r.Member(name))
		}
	}
	return slices.SortedFunc(slices.Values(members), func(a, b *Rule) int { return cmp.Compare(a.Key.Span().Start, b.Key.Span().Start) })
}

// Inner are the rules that stand directly inside r.
func (r *Rule) Inner() []*Rule {
	return slices.DeleteFunc(slices.Concat(r.Members, []*Rule{r.Items, r.Others}, r.AnyOf), func(inner *Rule) bool { return inner == nil })
}

// Follow goes down a path as far as its names are listed, or have a rule under `additional_properties`.
// It returns the last rule on the way, and how many names led there.
func (r *Rule) Follow(path []string) (last *Rule, depth int) {
	for depth, name := range path {
		member := r.ForMember(name)
		if member == nil || member == Anything {
			return r, depth
		}
		r = member
	}
	return r, len(path)
}

// At is the rule that a path leads to, or nil if not all of it is declared.
func (r *Rule) At(path []string) *Rule {
	if last, depth := r.Follow(path); depth == len(path) {
		return last
	}
	return nil
}

// HintAt is the hint of the last rule on a path that has one.
func (r *Rule) HintAt(path []string) string {
	if len(path) == 0 || r.ForMember(path[0]) == nil {
		return r.Hint
	}
	return cmp.Or(r.ForMember(path[0]).HintAt(path[1:]), r.Hint)
}

// TakesAnyMember reports whether a value may hold members that the rule does not list.
func (r *Rule) TakesAnyMember() bool {
	if r.AnyOf != nil {
		return slices.ContainsFunc(r.AnyOf, func(alternative *Rule) bool { return alternative.TakesAnyMember() && alternative.CanBe(Object) })
	}
	return r.Open || r.Type == Any
}
