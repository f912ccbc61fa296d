package manifest

import (
	"fmt"
	"unicode/utf8"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
)

func init() {
	register(&Keyword{
		Keys:       []string{"min_len", "max_len"},
		Families:   []rule.Type{rule.String, rule.Array},
		Examples:   [][]string{{"min_len: 2", "min_len: 1"}, {"max_len: 1", "max_len: 2", "max_len: 0"}},
		TestValues: []string{`""`, `"a"`, `"aa"`, `"aaa"`, `[]`, `[1]`, `[1, 1]`},
		order:      20,
		compile: func(_ compiler, spec *RuleSpec) rule.Constraint {
			return Length{Min: count(spec.MinLen), Max: count(spec.MaxLen)}
		},
	})
}

// Length is `min_len` and `max_len`. They count a string's code points, an array's items or, in the legacy format, an object's members.
type Length struct{ Min, Max *int }

func count(field *shape.Field[shape.Count]) *int {
	if !field.HasValue() {
		return nil
	}
	return new(int(field.Value))
}

// Check implements rule.Constraint.
func (l Length) Check(value jsonval.Value, _ rule.Environment) rule.Failure {
	text, _ := value.(string)
	items, _ := value.(jsonval.Array)
	members, _ := value.(jsonval.Object)
	length := utf8.RuneCountInString(text) + len(items) + len(members)
	switch {
	case l.Min != nil && length < *l.Min:
		return rule.Invalid("it is shorter than min_len")
	case l.Max != nil && length > *l.Max:
		return rule.Invalid("it is longer than max_len")
	}
	return rule.Failure{}
}

// Model implements rule.Constraint.
func (l Length) Model(jsonval.Object) rule.Model { return rule.Model{MinLen: l.Min, MaxLen: l.Max} }

// Entries implements rule.Constraint.
func (l Length) Entries() (entries []rule.Entry) {
	if l.Min != nil {
		entries = append(entries, rule.Entry{Key: "min_len", Value: jsonval.FromFloat(float64(*l.Min))})
	}
	if l.Max != nil {
		entries = append(entries, rule.Entry{Key: "max_len", Value: jsonval.FromFloat(float64(*l.Max))})
	}
	return entries
}

var lengthUnits = map[rule.Type]string{rule.String: " characters", rule.Array: " items", rule.Object: " members"}

// Describe implements rule.Constraint.
func (l Length) Describe(typ rule.Type, _ func(string) string) rule.Description {
	switch {
	case l.Min != nil && l.Max != nil:
		return rule.Description{Phrase: fmt.Sprintf("of %d to %d%s", *l.Min, *l.Max, lengthUnits[typ])}
	case l.Min != nil:
		return rule.Description{Phrase: fmt.Sprintf("of at least %d%s", *l.Min, lengthUnits[typ])}
	case l.Max != nil:
		return rule.Description{Phrase: fmt.Sprintf("of at most %d%s", *l.Max, lengthUnits[typ])}
	}
	return rule.Description{}
}
