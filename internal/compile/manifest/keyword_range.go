package manifest

import (
	"fmt"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
)

func init() {
	register(&Keyword{
		Keys:       []string{"min", "max"},
		Families:   []rule.Type{rule.Number},
		Examples:   [][]string{{"min: 2", "min: 0.5", "min: 0"}, {"max: 1", "max: 1.5", "max: 2"}},
		TestValues: []string{"-1", "0", "0.5", "1", "1.25", "2", "3"},
		order:      30,
		compile: func(_ compiler, spec *RuleSpec) rule.Constraint {
			return Range{Min: bound(spec.Min), Max: bound(spec.Max)}
		},
		advise: func(key string, typ rule.Type) string {
			if typ != rule.String && typ != rule.Array {
				return ""
			}
			return "; for a length, write `" + key + "_len`"
		},
	})
}

// Range is `min` and `max`.
type Range struct{ Min, Max *jsonval.Number }

func bound(field *shape.Field[jsonval.Number]) *jsonval.Number {
	if !field.HasValue() {
		return nil
	}
	return new(field.Value)
}

// Check implements rule.Constraint.
func (r Range) Check(value jsonval.Value, _ rule.Environment) rule.Failure {
	number, _ := value.(jsonval.Number)
	switch {
	case r.Min != nil && r.Min.Exceeds(number):
		return rule.Invalid("it is below min")
	case r.Max != nil && number.Exceeds(*r.Max):
		return rule.Invalid("it is above max")
	}
	return rule.Failure{}
}

// Model implements rule.Constraint.
func (r Range) Model(jsonval.Object) rule.Model { return rule.Model{Min: r.Min, Max: r.Max} }

// Entries implements rule.Constraint.
func (r Range) Entries() (entries []rule.Entry) {
	if r.Min != nil {
		entries = append(entries, rule.Entry{Key: "min", Value: *r.Min})
	}
	if r.Max != nil {
		entries = append(entries, rule.Entry{Key: "max", Value: *r.Max})
	}
	return entries
}

// Describe implements rule.Constraint.
func (r Range) Describe(rule.Type, func(string) string) rule.Description {
	switch {
	case r.Min != nil && r.Max != nil:
		return rule.Description{Phrase: fmt.Sprintf("from %v to %v", *r.Min, *r.Max)}
	case r.Min != nil:
		return rule.Description{Phrase: fmt.Sprintf("of at least %v", *r.Min)}
	case r.Max != nil:
		return rule.Description{Phrase: fmt.Sprintf("of at most %v", *r.Max)}
	}
	return rule.Description{}
}
