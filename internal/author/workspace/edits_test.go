package workspace

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Most of these are valid, so that the tests run and the policy is reviewed after each edit.
var toolBodies = []string{
	"{}",
	"{ args: { n: { type: integer, max: 5 } } }",
	"{ args: { n: { type: integer, max: 50, required: true } } }",
	"{ args: { n: { type: string } } }",
	"{ args: { level: { enum: [low, high] } } }",
	"{ args: { levle: { enum: [low] } }, marks: [secret] }",
	"{ effect: write, after: [a] }",
	"{ effect: write, limits: [{ max: 1 }], args: { n: { type: integer } } }",
	"{ args: { n: { one_of_result: [b.id] } } }",
	"\n    args:\n      to: { type: string, pattern: '.*@shop.example' }",
	"{ arsg: {} }",
}

var editedPolicies = []string{
	"permit (principal, action, resource);\n" + `forbid (principal, action == Action::"b", resource) when { resource.args.n > 10 };`,
	"permit (principal, action, resource);\n" + `forbid (principal, action, resource) when { resource.args has level && resource.args.level == "hihg" };`,
	`permit (principal, action, resource) when { resource.args has n && resource.args.n > 10 };`,
	`permit (principal, action, resource) unless { context.marks.contains("secret") };`,
	`@approval("ops") permit (principal, action, resource);` + "\n" + `permit (principal, action, resource) when { context.task has vip };`,
	`permit (principal, action, resource) when { resource.args.leveI == "low" };`,
}

const editedTests = `manifest: m.cloakpipe.yaml
tests:
  - { name: a, tool: a, expect: allow }
  - { name: b, tool: b, args: { n: 20 }, expect: policy_denied }
  - { name: c, tool: c, args: { n: 7 }, before: [{ tool: b, result: { id: 7 } }], expect: allow }
  - { name: d, tool: d, expect: prerequisite_missing }
  - { name: e, tool: e, before: [{ tool: a }], expect: allow }
`

// findings are the diagnostics of the three files, and what the tests cover.
func findings(t *testing.T, w *Workspace, tests string) string {
	reports, err := w.Check(tests, Tests)
	if err != nil {
		t.Fatal(err)
	}
	var all strings.Builder
	for _, report := range reports {
		for _, d := range report.Diagnostics {
			fmt.Fprintln(&all, report.File.Path, d.Span, d.Code, d.Message, d.Fixes)
		}
	}
	if run, _ := w.Run(tests); run.Results != nil {
		for _, subject := range suite.Subjects(run.Release.Manifest, run.Release.Policy, run.Results) {
			fmt.Fprintln(&all, subject.Span, subject.Branches)
		}
	}
	return all.String()
}

func TestAnEditInsideOneToolGivesTheFindingsOfAFreshCheck(t *testing.T) {
	random, folder := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	tests := filepath.Join(folder, "cloakpipe.tests.yaml")
	for _, policy := range editedPolicies {
		start := func() *Workspace {
			w := New(disk.FS)
			w.SetBuffer(source.New(filepath.Join(folder, "policy.cedar"), policy))
			w.SetBuffer(source.New(tests, editedTests))
			return w
		}
		edited, bodies := start(), []any{"{}", "{}", "{}", "{}", "{}"}
		for range 150 {
			bodies[random.IntN(len(bodies))] = toolBodies[random.IntN(len(toolBodies))]
			file := source.New(filepath.Join(folder, "m.cloakpipe.yaml"), fmt.Sprintf("release: r\nversion: v\npolicy: policy.cedar\ntools:\n  a: %s\n  b: %s\n  c: %s\n  d: %s\n  e: %s\n", bodies...))
			fresh := start()
			fresh.SetBuffer(file)
			edited.SetBuffer(file)
			if got, want := findings(t, edited, tests), findings(t, fresh, tests); got != want {
				t.Fatalf("%s\n%s\nafter the edit:\n%s\nafresh:\n%s", policy, file.Text, got, want)
			}
		}
	}
}
