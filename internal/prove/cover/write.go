package cover

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/policymodel"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// test is a trial that is to be written.
type test struct {
	name string
	*trial
}

// target is the file that gets the tests.
type target struct {
	// suite is nil if the file has nothing but comments. task is its `task_context`, or the one that it will get.
	suite *suite.Suite
	task  jsonval.Object
	// bare is the place after a `tests:` that has no item yet, or 0.
	bare int
}

func openTarget(request Request) (target, error) {
	file := request.File
	document := new(syntax.Parser).Parse(file)
	if len(document.Diagnostics) == 0 && document.Root.IsEmpty() {
		return target{task: jsonval.Merged(request.Sample, nil)}, nil
	}
	t := target{suite: suite.Compile(file), task: jsonval.Object{}}
	if entry, has := document.Root.Entry("tests"); has && entry.Value.IsEmpty() && document.Root.Style == syntax.Block {
		t.bare = file.Line(file.LineOf(entry.Key.Span().Start)).End
	}
	// A test with no task context of its own shows what the file's is.
	edit, canAdd := t.edit(file, []string{"name: n\ntool: t\nexpect: allow\n"})
	probed := suite.Compile(edited(file, edit))
	if !canAdd || diag.Count(diag.Error, probed.Report) > 0 || len(probed.Tests) == 0 {
		return t, errFileHasErrors
	}
	t.task = probed.Tests[len(probed.Tests)-1].Call.Task
	return t, nil
}

func edited(file *source.File, edit diag.Edit) *source.File {
	return source.New(file.Path, file.Text[:edit.Span.Start]+edit.Text+file.Text[edit.Span.End:])
}

// edit takes each test as the lines of a mapping.
func (t target) edit(file *source.File, tests []string) (edit diag.Edit, canAdd bool) {
	if t.bare > 0 {
		return diag.Edit{Span: source.At(t.bare), Text: strings.ReplaceAll(asItems(tests), "\n", file.Newline())}, true
	}
	nodes := make([]*syntax.Node, len(tests))
	for i, text := range tests {
		nodes[i] = syntax.Sample(text)
	}
	return t.suite.AddTests(nodes...)
}

// asItems starts each line with a line end.
func asItems(tests []string) (items string) {
	for _, text := range tests {
		items += "\n  - " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n    ")
	}
	return items
}

// firstEdit fills a file that has no key yet.
func (w *writer) firstEdit(tests []string) diag.Edit {
	text := "manifest: " + manifest.SpellValue(w.ManifestPath) + "\n"
	if w.File.Text != "" && !strings.HasSuffix(w.File.Text, "\n") {
		text = "\n" + text
	}
	if len(w.fileTask) > 0 {
		text += "task_context: " + manifest.SpellValue(w.fileTask) + "\n"
	}
	text += "tests:" + asItems(tests) + "\n"
	return diag.Edit{Span: source.At(len(w.File.Text)), Text: strings.ReplaceAll(text, "\n", w.File.Newline())}
}

// add spells the tests, and runs them as the file would then have them.
func (w *writer) add(t target, tests []test) (Written, error) {
	if len(tests) == 0 {
		return Written{}, nil
	}
	isTaken := map[string]bool{}
	for _, result := range w.Existing {
		isTaken[result.Name] = true
	}
	texts := make([]string, len(tests))
	for i, each := range tests {
		plain := diag.Printable(each.name)
		each.name = plain
		for n := 2; isTaken[each.name]; n++ {
			each.name = fmt.Sprintf("%s (%d)", plain, n)
		}
		texts[i], isTaken[each.name] = w.spell(each), true
	}
	edit, had := w.firstEdit(texts), 0
	if t.suite != nil {
		edit, _ = t.edit(w.File, texts)
		had = len(t.suite.Tests)
	}
	s := suite.Compile(edited(w.File, edit))
	if diag.Count(diag.Error, s.Report) > 0 || len(s.Tests) != had+len(tests) {
		return Written{}, errors.New("the tests cannot be written into this file")
	}
	for _, result := range s.Run(w.Manifest, func() *decision.Decider { return w.decider }, policymodel.FirstTime)[had:] {
		if result.Failure != nil {
			return Written{}, errors.New("a test would not pass as it is written: " + result.Failure.Message)
		}
	}
	return Written{Edit: edit, Count: len(tests)}, nil
}

func (w *writer) spell(t test) string {
	var yaml strings.Builder
	write := func(key string, value jsonval.Value) { fmt.Fprintf(&yaml, "%s: %s\n", key, manifest.SpellValue(value)) }
	write("name", t.name)
	if !jsonval.Equal(t.task, w.fileTask) {
		write("task_context", t.task)
	}
	if len(t.counters) > 0 {
		write("counters", t.counters.JSON())
	}
	isPastRules := t.verdict.Path == "" && w.mayReadTime(w.Tool.Name)
	if isPastRules || slices.ContainsFunc(t.before, func(step decision.Step) bool { return w.mayReadTime(step.Tool) }) {
		write("time", t.time.Format(time.RFC3339))
	}
	yaml.WriteString(suite.SpellSteps(t.before))
	write("tool", w.Tool.Name)
	if len(t.arguments) > 0 {
		write("args", t.arguments)
	}
	if t.verdict.Outcome == decision.Allow {
		write("expect", string(decision.Allow))
	} else {
		write("expect", string(t.verdict.Reason))
	}
	if t.verdict.Path != "" {
		write("path", t.verdict.Path)
	}
	return yaml.String()
}

// mayReadTime goes by a policy's text, so that it also holds where the engine does not understand how the time is read.
func (w *writer) mayReadTime(tool string) bool {
	return w.hasPolicy(w.Manifest.Tool(tool), func(p *policy.Policy) bool { return strings.Contains(p.Span.In(p.File.Text), "time") })
}
