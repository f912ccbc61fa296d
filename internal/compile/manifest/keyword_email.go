package manifest

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/typed"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

func init() {
	register(&Keyword{
		StringType: "email",
		Keys:       []string{"domains"},
		Families:   []rule.Type{rule.String},
		Examples:   [][]string{{"domains: [b]", "domains: [b, '*.b']", "domains: ['*']"}},
		TestValues: []string{`"a@b"`, `"a@a.b"`, `"a@a.c"`},
		order:      stringTypeOrder + 2,
		compile: func(c compiler, spec *RuleSpec) rule.Constraint {
			return Email{typed.Email{Domains: parseEntries(c, spec.Domains, typed.ParseDomain)}}
		},
	})
}

// Email is `type: email`, with `domains`. The zero value takes an address at any domain.
type Email struct{ typed.Email }

func (Email) stringType() TypeName { return "email" }

// Check implements rule.Constraint.
func (e Email) Check(value jsonval.Value, _ rule.Environment) rule.Failure {
	text, _ := value.(string)
	return failureOf(e.Email.Check(text))
}

// Model implements rule.Constraint.
func (e Email) Model(jsonval.Object) rule.Model { return modelOf(e.Language(), e.Examples()) }

// Entries implements rule.Constraint.
func (e Email) Entries() []rule.Entry {
	return withList(typeEntry(e.stringType()), "domains", e.Domains)
}

// Describe implements rule.Constraint.
func (e Email) Describe(_ rule.Type, code func(string) string) rule.Description {
	sentence := "It must be one email address, with no display name"
	if e.Domains != nil {
		sentence += ", at " + describeHosts(e.Domains, code)
	}
	return rule.Description{Sentences: []string{sentence + "."}}
}
