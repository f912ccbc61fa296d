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
	// Members are sorted by name. Open lets others through, unchecked, unless they fold to the name of one.
	Members []*Rule
	Open    bool
	// Context holds paths into the task context.
	Context   [][]string
	OrPattern *pattern.Pattern
	// IsBoundWhole: an array in the task context is one value, as in the legacy format.
	IsBoundWhole bool
	// Hint is the author's sentence for the model, or "". It restricts nothing, so Equal ignores it.
	Hint string

	// UncertainType: an error in the rule leaves its type or its members open.
	UncertainType bool
	// Uncertain: one of its own keywords has an error, so it may not be what its author means.
	Uncertain bool
}

// Member is the rule for an object's member, or nil.
func (r *Rule) Member(name string) *Rule {
	i, found := slices.BinarySearchFunc(r.Members, name, func(member *Rule, name string) int { return strings.Compare(member.Key.Text, name) })
	if !found {
		return nil
	}
	return r.Members[i]
}

// InFileOrder is a copy of Members, as they are written.
func (r *Rule) InFileOrder() []*Rule {
	return slices.SortedFunc(slices.Values(r.Members), func(a, b *Rule) int { return cmp.Compare(a.Key.Span().Start, b.Key.Span().Start) })
}

// Follow goes down a path as far as its names are declared. It returns the last rule on the way, and how many names led there.
func (r *Rule) Follow(path []string) (last *Rule, depth int) {
	for depth, name := range path {
		member := r.Member(name)
		if member == nil {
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
	if len(path) == 0 || r.Member(path[0]) == nil {
		return r.Hint
	}
	return cmp.Or(r.Member(path[0]).HintAt(path[1:]), r.Hint)
}

// TakesAnyMember reports whether a value may hold members that the rule does not list.
func (r *Rule) TakesAnyMember() bool { return r.Open || r.Type == Any }
