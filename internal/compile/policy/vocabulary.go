package policy

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
)

// The paths under which a policy finds what a manifest or a task declares.
var (
	ArgumentsPath = []string{"resource", "args"}
	CountersPath  = []string{"context", "counters"}
	MarksPath     = []string{"context", "marks"}
	TaskPath      = []string{"context", "task"}
)

// Builtin is a value that every policy can read.
type Builtin struct {
	// Path is its names, joined by dots.
	Path string
	Doc  string
}

// Builtins lists them all.
var Builtins = []Builtin{
	{"principal", "The release that makes the call, as `Release::\"name\"`."},
	{"action", "The tool that is called, as `Action::\"name\"`."},
	{"resource", "The call, as `Call::\"fingerprint\"`. Its arguments are in `resource.args`."},
	{"resource.args", "The call's arguments, after they have passed their rules. One that is absent or `null` is left out, so test it with `has`."},
	{"context", "What is known beyond the call: `task`, `counters`, `marks` and `time`."},
	{"context.task", "The task context, which the orchestrator writes and the model cannot."},
	{"context.counters", "For each tool, the calls that were forwarded for this release name in the last hour and day, before this one."},
	{"context.marks", "The marks that the task carries before this call, as a set of strings."},
	{"context.time", "When the call is made."},
	{"context.time.unix", "Seconds since 1970."},
	{"context.time.hour_utc", "The hour in UTC, from 0 to 23."},
	{"context.time.weekday", "The day in UTC, from 1 for Monday to 7 for Sunday."},
}

// Under returns the builtin's last name, and whether it is a direct member of parent. A variable's parent is the empty path.
func (b Builtin) Under(parent []string) (name string, is bool) {
	names := strings.Split(b.Path, ".")
	return names[len(names)-1], slices.Equal(names[:len(names)-1], parent)
}

// NamesTool reports whether an entity of the type that is written is a tool.
func NamesTool(entityType string) bool { return entityType == ActionType || entityType == toolType }

// Reaches reports whether evaluation of the policy can get as far as offset, for a call to a release's tool.
// It considers the scope, and the tests of `action` in `when` clauses before offset.
func (p *Policy) Reaches(offset int, release, tool string) bool {
	if !p.IsForRelease(release) || !p.IsFor(tool) {
		return false
	}
	for _, clause := range p.Clauses {
		tests := []*cedar.Expr{clause.Body}
		if clause.Body.Form == cedar.And {
			tests = clause.Body.Operands
		}
		for _, test := range tests {
			if !clause.Unless && test.Span.End <= offset && isActionTest(test) && !slices.Contains(toolsOf(test), tool) {
				return false
			}
		}
	}
	return true
}

// IsForRelease reports whether the policy's scope includes a release.
func (p *Policy) IsForRelease(release string) bool {
	if p.Principal == nil || p.Principal.Form != cedar.Binary {
		return true
	}
	named := p.Principal.Operands[1]
	return named.Form != cedar.Entity || TypeOf(named) == ReleaseType && named.Name.Text == release
}

func isActionTest(e *cedar.Expr) bool {
	if e.Form != cedar.Binary || e.Name.Text != "==" && e.Name.Text != "in" || e.Operands[0].Form != cedar.Variable || e.Operands[0].Name.Text != "action" {
		return false
	}
	return !slices.ContainsFunc(entitiesOf(e), func(named *cedar.Expr) bool { return named.Form != cedar.Entity })
}

// ScopeEnd is the offset after which the policy's conditions stand.
func (p *Policy) ScopeEnd() int {
	if len(p.Clauses) == 0 {
		return p.Span.End
	}
	return p.Clauses[0].Span.Start
}
