package manifest

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/typed"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

func init() {
	register(&Keyword{
		StringType: "command",
		Keys:       []string{"commands"},
		Families:   []rule.Type{rule.String},
		Examples:   [][]string{{"commands: [a b]", "commands: ['a *']", "commands: [a, a -b]"}},
		TestValues: []string{`"a"`, `"a b"`, `"a -b"`},
		needs:      "commands",
		order:      stringTypeOrder + 3,
		compile: func(c compiler, spec *RuleSpec) rule.Constraint {
			if lines := parseEntries(c, spec.Commands, typed.ParseCommandLine); lines != nil {
				return Command{typed.Command{Lines: lines}}
			}
			return nil
		},
	})
}

// Command is `type: command`, with `commands`.
type Command struct{ typed.Command }

func (Command) stringType() TypeName { return "command" }

// Check implements rule.Constraint.
func (c Command) Check(value jsonval.Value, _ rule.Environment) rule.Failure {
	text, _ := value.(string)
	return failureOf(c.Command.Check(text))
}

// Model implements rule.Constraint.
func (c Command) Model(jsonval.Object) rule.Model { return modelOf(c.Language(), c.Examples()) }

// Entries implements rule.Constraint.
func (c Command) Entries() []rule.Entry {
	return withList(typeEntry(c.stringType()), "commands", c.Lines)
}

// Describe implements rule.Constraint.
func (c Command) Describe(_ rule.Type, code func(string) string) rule.Description {
	sentences := []string{"It must be the command " + alternatives(c.Lines, code) + ", word for word."}
	if slices.ContainsFunc(c.Lines, func(line typed.CommandLine) bool { return strings.HasSuffix(line.String(), "*") }) {
		sentences = append(sentences, "A `*` stands for any number of plain words, none of which starts with `-`.")
	}
	return rule.Description{Sentences: sentences}
}
