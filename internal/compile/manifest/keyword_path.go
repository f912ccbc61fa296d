package manifest

import (
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/typed"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

func init() {
	register(&Keyword{
		StringType: "path",
		Keys:       []string{"under", "except"},
		Families:   []rule.Type{rule.String},
		Examples: [][]string{
			{"under: [a/b]", "under: [a]", "under: ['.', /a]", "under: ['{task.home}']", "under: ['{task.home}/b', /a]"},
			{"under: [a], except: ['b*']", "under: [a], except: [b/c]", "under: ['{task.home}'], except: [b]"},
		},
		TestValues: []string{`"a"`, `"a/b"`, `"a/bb"`, `"a/b/c"`, `"a/.."`, `"/a"`, `"/tasks/home"`, `"/tasks/home/b"`},
		needs:      "under",
		order:      stringTypeOrder,
		compile: func(c compiler, spec *RuleSpec) rule.Constraint {
			under := parseEntries(c, spec.Under, typed.ParseFolder)
			except := parseEntries(c, spec.Except, func(text string) (typed.Glob, *typed.EntryError) { return typed.ParseGlob(text, under) })
			if under == nil {
				return nil
			}
			return Path{typed.Path{Under: under, Except: except}}
		},
	})
}

// Path is `type: path`, with `under` and `except`.
type Path struct{ typed.Path }

func (Path) stringType() TypeName { return "path" }

// Check implements rule.Constraint. As with `one_of_context`, a missing value counts only if no other folder holds the path.
func (p Path) Check(value jsonval.Value, env rule.Environment) rule.Failure {
	text, _ := value.(string)
	filled, missing := p.In(env.Task)
	why := filled.Check(text)
	if missing != nil && why == typed.NotUnder {
		return rule.Failure{Reason: rule.TaskContextMissing, Why: "the task context has no folder at " + strings.Join(missing.TaskPath, ".")}
	}
	if env.Resolve != nil && why == "" {
		why = filled.CheckLinks(text, env.Resolve)
	}
	return failureOf(why)
}

// Model implements rule.Constraint.
func (p Path) Model(task jsonval.Object) rule.Model {
	if task == nil && p.ReadsTask() {
		return rule.Model{IsInexact: true, TaskExamples: p.taskExamples()}
	}
	filled, _ := p.In(task)
	language, isExact := filled.Language()
	model := modelOf(language, filled.Examples())
	model.IsInexact = !isExact
	return model
}

// taskExamples give each placeholder a folder of its own, then a relative one, and then one that holds the later folders.
func (p Path) taskExamples() (examples []rule.TaskExample) {
	for _, folder := range p.Under {
		if folder.TaskPath != nil {
			own := "tasks/" + strings.Join(folder.TaskPath, ".")
			outer := "/" + strings.Repeat("tasks/", len(examples))
			examples = append(examples, rule.TaskExample{Path: folder.TaskPath, Values: jsonval.Array{"/" + own, own, outer}})
		}
	}
	return examples
}

// Implies implements rule.Implier.
func (p Path) Implies(other rule.Constraint) bool {
	outer, isPath := other.(Path)
	return isPath && p.Path.Implies(outer.Path)
}

// Entries implements rule.Constraint.
func (p Path) Entries() []rule.Entry {
	return withList(withList(typeEntry(p.stringType()), "under", p.Under), "except", p.Except)
}

// Describe implements rule.Constraint.
func (p Path) Describe(_ rule.Type, code func(string) string) rule.Description {
	sentences := []string{"It must be a path in " + alternatives(p.Under, code) + ", with no `..` segment."}
	if p.Except != nil {
		sentences = append(sentences, "The part below the folder must not match "+alternatives(p.Except, code)+".")
	}
	return rule.Description{Sentences: sentences}
}
