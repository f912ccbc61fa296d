package rule

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Constraint is a compiled keyword, or a few that belong together. Package manifest has a file for each.
type Constraint interface {
	// Check judges a value that is of the rule's type. It gives the zero Failure if the value passes,
	// and the reason TaskContextMissing if it needs something that the task context lacks.
	Check(value jsonval.Value, env Environment) Failure
	// Model says which values pass in a task context or, if task is nil, what holds in all of them.
	Model(task jsonval.Object) Model
	// Entries are the keys and values that compile to it. Two constraints with equal entries must be equal.
	Entries() []Entry
	// Describe words it for a rule of a type. code turns text into Markdown code.
	Describe(typ Type, code func(string) string) Description
}

// Implier is an inexact Constraint that can compare itself with another. It lets `diff` rule out one direction of a change.
type Implier interface {
	// Implies reports whether all that passes this constraint passes other, in every task context. False is always safe.
	Implies(other Constraint) bool
}

// Failure is why a value does not pass a constraint.
type Failure struct {
	Reason Reason
	// Why goes into the gate's log, so it holds nothing of the value.
	Why string
}

// Invalid is the Failure of most constraints.
func Invalid(why string) Failure { return Failure{Reason: ArgumentInvalid, Why: why} }

// Entry is one key of a rule, with its value.
type Entry struct {
	Key   string
	Value jsonval.Value
}

// Description is a constraint in Markdown, for a hover.
type Description struct {
	// Phrase follows the type, as "of at most 5 characters" follows "a string".
	Phrase string
	// Sentences stand on their own.
	Sentences []string
}

// Get is the rule's constraint of a Go type, or the zero value.
func Get[C Constraint](r *Rule) C {
	for _, constraint := range r.Constraints {
		if wanted, is := constraint.(C); is {
			return wanted
		}
	}
	return *new(C)
}

// Without gives a copy of r that lacks its constraint of a Go type.
func Without[C Constraint](r *Rule) *Rule {
	changed := *r
	changed.Constraints = slices.DeleteFunc(slices.Clone(r.Constraints), func(constraint Constraint) bool {
		_, is := constraint.(C)
		return is
	})
	return &changed
}

// Implies reports whether all that passes a is known to pass b.
func Implies(a, b Constraint) bool {
	implier, canCompare := a.(Implier)
	return sameConstraint(a, b) || canCompare && implier.Implies(b)
}
