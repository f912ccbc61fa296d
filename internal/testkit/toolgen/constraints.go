package toolgen

import (
	"math"
	"regexp"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// These constraints stand for the kinds that the engine must handle beyond those of the format's own keywords.

// Constrain adds a constraint to the argument a of the tool t.
func Constrain(m *manifest.Manifest, constraint rule.Constraint) {
	r := m.Tool("t").Args.Member("a")
	r.Constraints = append(r.Constraints, constraint)
}

type undescribed struct{}

// Describe implements rule.Constraint.
func (undescribed) Describe(rule.Type, func(string) string) rule.Description {
	return rule.Description{}
}

func failure(passes bool) rule.Failure {
	if passes {
		return rule.Failure{}
	}
	return rule.Invalid("it fails the test's constraint")
}

// MultipleOf is inexact, and tells the engine nothing.
type MultipleOf struct {
	undescribed
	Step float64
}

// Check implements rule.Constraint.
func (c MultipleOf) Check(value jsonval.Value, _ rule.Environment) rule.Failure {
	return failure(math.Mod(value.(jsonval.Number).Float(), c.Step) == 0)
}

// Model implements rule.Constraint.
func (MultipleOf) Model(jsonval.Object) rule.Model { return rule.Model{IsInexact: true} }

// Entries implements rule.Constraint.
func (c MultipleOf) Entries() []rule.Entry {
	return []rule.Entry{{Key: "multiple_of", Value: jsonval.FromFloat(c.Step)}}
}

// Lacks is exact: a string must not contain the text.
type Lacks struct {
	undescribed
	Text string
}

// Check implements rule.Constraint.
func (c Lacks) Check(value jsonval.Value, _ rule.Environment) rule.Failure {
	return failure(!strings.Contains(value.(string), c.Text))
}

// Model implements rule.Constraint.
func (c Lacks) Model(jsonval.Object) rule.Model {
	return rule.Model{Avoid: []rule.Language{{Text: regexp.QuoteMeta(c.Text), IsSearch: true}}}
}

// Entries implements rule.Constraint.
func (c Lacks) Entries() []rule.Entry { return []rule.Entry{{Key: "lacks", Value: c.Text}} }

// InHome reads the task context: a string must start with what that holds at `home`, and then with Folder.
type InHome struct {
	undescribed
	Folder string
}

// Check implements rule.Constraint.
func (c InHome) Check(value jsonval.Value, env rule.Environment) rule.Failure {
	home, has := env.Task["home"].(string)
	if !has {
		return rule.Failure{Reason: rule.TaskContextMissing, Why: "the task context has no home"}
	}
	return failure(strings.HasPrefix(value.(string), home+c.Folder))
}

// Model implements rule.Constraint.
func (c InHome) Model(task jsonval.Object) rule.Model {
	if home, has := task["home"].(string); has {
		return rule.Model{Match: []rule.Language{{Text: "^" + regexp.QuoteMeta(home+c.Folder), IsSearch: true}}}
	}
	return rule.Model{IsInexact: true, TaskExamples: []rule.TaskExample{{Path: []string{"home"}, Values: jsonval.Array{"/h"}}}}
}

// Entries implements rule.Constraint.
func (c InHome) Entries() []rule.Entry { return []rule.Entry{{Key: "in_home", Value: c.Folder}} }

// Implies implements rule.Implier.
func (c InHome) Implies(other rule.Constraint) bool {
	outer, isAlike := other.(InHome)
	return isAlike && strings.HasPrefix(c.Folder, outer.Folder)
}
