package manifest

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

func init() {
	register(&Keyword{
		Keys: []string{"enum", "const"},
		Examples: [][]string{{
			"enum: [a]", "enum: [a, b]", "enum: [1, a, null]", "enum: [true, false]", "enum: [[], [1], {}]", "enum: [{ x: 1 }, {}]",
		}, {"const: a", "const: 1"}},
		TestValues: []string{`"a"`, `"b"`, `1`, `[1]`, `{"x": 1}`},
		order:      10,
		compile:    compileListed,
	})
}

// Listed is `const` and `enum`. Each is nil if it is not written.
type Listed struct {
	Const *jsonval.Value
	Enum  jsonval.Array
}

func compileListed(_ compiler, spec *RuleSpec) rule.Constraint {
	var l Listed
	if spec.Enum.HasValue() {
		l.Enum = spec.Enum.Node.Value().(jsonval.Array)
	}
	if spec.Const.HasValue() {
		l.Const = new(spec.Const.Value.JSON)
	}
	return l
}

// Check implements rule.Constraint.
func (l Listed) Check(value jsonval.Value, _ rule.Environment) rule.Failure {
	switch {
	case l.Const != nil && !jsonval.Equal(*l.Const, value):
		return rule.Invalid("it is not the value of const")
	case l.Enum != nil && !jsonval.Contains(l.Enum, value):
		return rule.Invalid("it is not in enum")
	}
	return rule.Failure{}
}

// Model implements rule.Constraint.
func (l Listed) Model(jsonval.Object) rule.Model {
	if l.Const != nil {
		return rule.Model{Values: jsonval.Array{*l.Const}, Examples: l.Enum}
	}
	return rule.Model{Values: l.Enum}
}

// Entries implements rule.Constraint.
func (l Listed) Entries() (entries []rule.Entry) {
	if l.Const != nil {
		entries = append(entries, rule.Entry{Key: "const", Value: *l.Const})
	}
	if l.Enum != nil {
		entries = append(entries, rule.Entry{Key: "enum", Value: l.Enum})
	}
	return entries
}

// Describe implements rule.Constraint.
func (l Listed) Describe(_ rule.Type, code func(string) string) (d rule.Description) {
	mustBe := func(values ...jsonval.Value) {
		shown := make([]string, len(values))
		for i, value := range values {
			shown[i] = code(string(jsonval.Canonical(value)))
		}
		d.Sentences = append(d.Sentences, "It must be "+diag.List(shown, "or")+".")
	}
	if l.Const != nil {
		mustBe(*l.Const)
	}
	if l.Enum != nil {
		mustBe(l.Enum...)
	}
	return d
}
