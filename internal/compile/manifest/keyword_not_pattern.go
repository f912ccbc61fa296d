package manifest

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/pattern"
)

func init() {
	register(&Keyword{
		Keys:       []string{"not_pattern"},
		Families:   []rule.Type{rule.String},
		Examples:   [][]string{{"not_pattern: a", "not_pattern: ab"}},
		TestValues: []string{`"a"`, `"ab"`},
		order:      50,
		compile: func(c compiler, spec *RuleSpec) rule.Constraint {
			if parsed := c.pattern(spec.NotPattern); parsed != nil {
				return NotPattern{parsed}
			}
			return nil
		},
	})
}

// NotPattern is `not_pattern`.
type NotPattern struct{ *pattern.Pattern }

// Check implements rule.Constraint.
func (p NotPattern) Check(value jsonval.Value, _ rule.Environment) rule.Failure {
	if text, _ := value.(string); p.FoundIn(text) {
		return rule.Invalid("it contains a match of not_pattern")
	}
	return rule.Failure{}
}

// Model implements rule.Constraint.
func (p NotPattern) Model(jsonval.Object) rule.Model {
	return rule.Model{Avoid: []rule.Language{{Text: p.String(), IsSearch: true}}}
}

// Entries implements rule.Constraint.
func (p NotPattern) Entries() []rule.Entry {
	return []rule.Entry{{Key: "not_pattern", Value: p.String()}}
}

// Describe implements rule.Constraint.
func (p NotPattern) Describe(_ rule.Type, code func(string) string) rule.Description {
	return rule.Description{Sentences: []string{"No part of it may match " + code(p.String()) + "."}}
}
