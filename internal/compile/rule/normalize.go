package rule

import (
	"reflect"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Normalizer is a Constraint that knows which strings name the same thing, so that a limit's `by` gives them one total.
type Normalizer interface {
	Constraint
	// Normalize takes a value that passes.
	Normalize(value string) string
}

// Normalize spells a value as the first of the rule's types that takes it does. Any other value stays as it is.
func (r *Rule) Normalize(value jsonval.Value, task jsonval.Object) jsonval.Value {
	text, isString := value.(string)
	for _, alternative := range r.Alternatives() {
		if n := Get[Normalizer](alternative); isString && n != nil && n.Check(text, Environment{Task: task}) == (Failure{}) {
			return n.Normalize(text)
		}
	}
	return value
}

// NormalizesAs reports whether r gives one spelling to all the values that another rule does. False is always safe.
func (r *Rule) NormalizesAs(other *Rule) bool {
	typesOf := func(r *Rule) (types []reflect.Type) {
		for _, alternative := range r.Alternatives() {
			types = append(types, reflect.TypeOf(Get[Normalizer](alternative)))
		}
		return slices.Compact(types)
	}
	// In a union of several types, an edit to one alternative can pass a value on to another.
	others := typesOf(other)
	return slices.Equal(others, []reflect.Type{nil}) || slices.Equal(others, typesOf(r)) && (len(others) == 1 || Equal(r, other))
}
