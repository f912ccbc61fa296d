package rule

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Model is what the engine in internal/prove knows of a constraint. A value that passes meets all that the model says and,
// unless it IsInexact, a value that meets all of it passes. The zero Model lets every value pass.
type Model struct {
	// Values, if there are any, are the only ones that can pass.
	Values jsonval.Array
	// A string must be in all of Match, and in none of Avoid.
	Match, Avoid []Language
	// MinLen and MaxLen bound a string's code points or an array's items.
	MinLen, MaxLen *int
	// Min and Max bound a number.
	Min, Max *jsonval.Number

	// IsInexact: the check asks for more than the model says. The engine then allows for either verdict on any value.
	// For a nil task, the model of a constraint that reads the task context is inexact.
	IsInexact bool
	// Examples are more values to try in the search for a witness.
	Examples jsonval.Array
	// TaskExamples are what to put in the task context in that search.
	TaskExamples []TaskExample
}

// Language is the strings that a regular expression in RE2 syntax matches.
type Language struct {
	Text string
	// IsSearch: it may match any part of a string, and not only the whole.
	IsSearch bool
}

// TaskExample is a path into the task context, with a value of each kind that a constraint tells apart.
type TaskExample struct {
	Path   []string
	Values jsonval.Array
}

// Model joins those of the rule's own constraints.
func (r *Rule) Model(task jsonval.Object) (all Model) {
	for _, constraint := range r.Constraints {
		one := constraint.Model(task)
		all.add(&one)
	}
	return all
}

// Values are the only ones that can pass, null aside, or nil if the rule lists none.
func (r *Rule) Values() jsonval.Array {
	if r.AnyOf == nil {
		return r.Model(nil).Values
	}
	var all jsonval.Array
	for _, alternative := range r.AnyOf {
		values := alternative.Values()
		if values == nil {
			return nil
		}
		all = append(all, values...)
	}
	return all
}

func (m *Model) add(other *Model) {
	if m.Values == nil {
		m.Values = other.Values
	} else if other.Values != nil {
		m.Values = slices.DeleteFunc(slices.Clone(m.Values), func(value jsonval.Value) bool { return !jsonval.Contains(other.Values, value) })
	}
	m.Match = joined(m.Match, other.Match)
	m.Avoid = joined(m.Avoid, other.Avoid)
	m.MinLen = tighter(m.MinLen, other.MinLen, func(a, b int) bool { return a > b })
	m.MaxLen = tighter(m.MaxLen, other.MaxLen, func(a, b int) bool { return a < b })
	m.Min = tighter(m.Min, other.Min, jsonval.Number.Exceeds)
	m.Max = tighter(m.Max, other.Max, func(a, b jsonval.Number) bool { return b.Exceeds(a) })
	m.IsInexact = m.IsInexact || other.IsInexact
	m.Examples = joined(m.Examples, other.Examples)
	m.TaskExamples = joined(m.TaskExamples, other.TaskExamples)
}

// joined copies nothing in the usual case, where only one constraint has such a list.
func joined[S ~[]E, E any](a, b S) S {
	if len(a) == 0 {
		return slices.Clip(b)
	}
	return append(slices.Clip(a), b...)
}

func tighter[T any](a, b *T, isTighter func(a, b T) bool) *T {
	if b == nil || a != nil && isTighter(*a, *b) {
		return a
	}
	return b
}
