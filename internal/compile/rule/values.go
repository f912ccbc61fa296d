package rule

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// TypeOf is a value's type. A number's is Number, whole or not.
func TypeOf(value jsonval.Value) Type {
	switch value.(type) {
	case string:
		return String
	case bool:
		return Boolean
	case jsonval.Number:
		return Number
	case jsonval.Array:
		return Array
	case jsonval.Object:
		return Object
	default:
		return Null
	}
}

func (t Type) takes(value jsonval.Value) bool {
	number, isNumber := value.(jsonval.Number)
	return t == Any || t == TypeOf(value) || t == Integer && isNumber && number.IsWhole()
}

// types are those of the values that may pass, null aside. Nil stands for any.
func (r *Rule) types() (types []Type) {
	switch {
	case r.AnyOf != nil:
		return r.typesOfAlternatives()
	case r.Type == Integer:
		return []Type{Number}
	case r.Type != Any:
		return []Type{r.Type}
	}
	for _, value := range r.Values() {
		if !slices.Contains(types, TypeOf(value)) {
			types = append(types, TypeOf(value))
		}
	}
	return types
}

func (r *Rule) typesOfAlternatives() (types []Type) {
	for _, alternative := range r.AnyOf {
		own := alternative.types()
		if own == nil {
			return nil
		}
		types = append(types, own...)
	}
	slices.Sort(types)
	return slices.Compact(types)
}

// CanBe reports whether the rule's type and listed values leave room for a type, as TypeOf gives them.
func (r *Rule) CanBe(typ Type) bool {
	types := r.types()
	return types == nil || slices.Contains(types, typ)
}

// IsAlwaysLike reports whether all that passes is of value's type.
func (r *Rule) IsAlwaysLike(value jsonval.Value) bool {
	return !r.IsNullable() && slices.Equal(r.types(), []Type{TypeOf(value)})
}

// IsSingle reports whether neither the rule nor one of its alternatives is for an object or an array.
func (r *Rule) IsSingle() bool {
	return r.Type != Object && r.Type != Array && !slices.ContainsFunc(r.AnyOf, func(alternative *Rule) bool { return !alternative.IsSingle() })
}
