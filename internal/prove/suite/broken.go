package suite

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/claim"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// This file words the verdict on a claim that is not proved.

func (s *Suite) failureOf(c *Claim, verdict claim.Verdict) diag.Diagnostic {
	at := c.Spec.Name.Entry.Value.Span()
	if verdict.Status == claim.Unproved {
		return diag.Warnf(diag.ClaimUnproved, at, "%s is neither proved nor broken: %s", diag.Quote(c.Name), verdict.Why)
	}
	w := verdict.Witness
	broken := diag.Errorf(diag.ClaimBroken, at, "%s is broken by %s", diag.Quote(c.Name), w.Summary())
	broken.Calls = jsonval.Exact(w.JSON())
	name := "breaks " + c.Name
	if !slices.ContainsFunc(s.Tests, func(test *Test) bool { return test.Name == name }) {
		if edit, canAdd := s.AddTests(testOf(name, c, w)); canAdd {
			broken = broken.WithFix("add these calls as a test", edit)
		}
	}
	return broken
}

// withCalls relates each call to its tool, so that an editor shows it on a line of its own.
func withCalls(d diag.Diagnostic, w *claim.Witness, m *manifest.Manifest) diag.Diagnostic {
	if w == nil || len(w.Before) == 0 {
		return d
	}
	const most = 8
	steps := w.Steps()
	for i, step := range steps {
		if i < most-1 || i == len(steps)-1 {
			key := m.Tool(step.Tool).Args.Key
			d = d.WithRelatedIn(key.File(), key.Span(), fmt.Sprintf("%d. %s", i+1, claim.Describe(step)))
		}
	}
	return d
}

// testOf expects what happens today, so that the test fails once the manifest refuses the calls.
func testOf(name string, c *Claim, w *claim.Witness) *syntax.Node {
	var yaml strings.Builder
	write := func(key string, value jsonval.Value) { fmt.Fprintf(&yaml, "%s: %s\n", key, manifest.SpellValue(value)) }
	write("name", name)
	if w.Task != nil {
		write("task_context", w.Task)
	} else if c.Spec.TaskContext != nil {
		write("task_context", c.statement.Task)
	}
	if len(w.Counters) > 0 {
		write("counters", w.Counters.JSON())
	}
	if !w.Time.IsZero() {
		write("time", w.Time.Format(time.RFC3339))
	}
	yaml.WriteString(SpellSteps(w.Before))
	write("tool", w.Tool)
	if len(w.Arguments) > 0 {
		write("args", w.Arguments)
	}
	write("expect", string(decision.Allow))
	return syntax.Sample(yaml.String())
}

// SpellSteps writes a test's `before` as lines of YAML, or gives "" if there are no steps.
func SpellSteps(steps []decision.Step) string {
	var yaml strings.Builder
	for i, step := range steps {
		if i == 0 {
			yaml.WriteString("before:\n")
		}
		var entries []string
		for _, key := range []string{"tool", "args", "result", "approved"} {
			if value, has := step.JSON()[key]; has {
				entries = append(entries, key+": "+manifest.SpellValue(value))
			}
		}
		yaml.WriteString("  - { " + strings.Join(entries, ", ") + " }\n")
	}
	return yaml.String()
}

// AddTests gives the edit that puts tests, which syntax.Sample has parsed, at the end of `tests`. It cannot if that is no list of the file's own.
func (s *Suite) AddTests(tests ...*syntax.Node) (edit diag.Edit, canAdd bool) {
	if s.root == nil || s.root.Kind != syntax.Map || s.root.Uncertain {
		return edit, false
	}
	file := s.root.File()
	entry, hasTests := s.root.Entry("tests")
	if !hasTests {
		return s.root.AppendList(file, "tests", tests...), true
	}
	if entry.Value.Kind != syntax.List {
		return edit, false
	}
	return entry.Value.AppendItems(file, tests...), true
}
