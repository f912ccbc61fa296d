package manifest

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/pattern"
)

func init() {
	register(&Keyword{
		Keys:       []string{"pattern"},
		Families:   []rule.Type{rule.String},
		Examples:   [][]string{{"pattern: 'a|b'", "pattern: '[ab]b?'", "pattern: 'a*'", "pattern: '.b'"}},
		TestValues: []string{`""`, `"a"`, `"b"`, `"c"`, `"aa"`, `"ab"`, `"bb"`},
		order:      40,
		compile: func(c compiler, spec *RuleSpec) rule.Constraint {
			if parsed := c.pattern(spec.Pattern); parsed != nil {
				return Pattern{parsed}
			}
			return nil
		},
	})
}

// Pattern is `pattern`.
type Pattern struct{ *pattern.Pattern }

// PatternOf is a rule's `pattern`, or nil.
func PatternOf(r *rule.Rule) *pattern.Pattern { return rule.Get[Pattern](r).Pattern }

// Check implements rule.Constraint.
func (p Pattern) Check(value jsonval.Value, _ rule.Environment) rule.Failure {
	if text, _ := value.(string); !p.Matches(text) {
		return rule.Invalid("the whole value must match `pattern`, and it does not")
	}
	return rule.Failure{}
}

// Model implements rule.Constraint.
func (p Pattern) Model(jsonval.Object) rule.Model {
	return rule.Model{Match: []rule.Language{{Text: p.String()}}}
}

// Entries implements rule.Constraint.
func (p Pattern) Entries() []rule.Entry { return []rule.Entry{{Key: "pattern", Value: p.String()}} }

// Describe implements rule.Constraint.
func (p Pattern) Describe(_ rule.Type, code func(string) string) rule.Description {
	return rule.Description{Sentences: []string{"All of it must match " + code(p.String()) + "."}}
}
