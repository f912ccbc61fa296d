package ide

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// genHistory uses the same few names for tools, arguments, marks, rules and paths. Its tests are sequences of calls.
func genHistory(t *rapid.T) fileTexts {
	pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "part") }
	name := func() string { return pick("a", "b") }
	const args = "args: { a: { type: integer, required: true, %s }, b: { use: a } }, effect: write, repeat: run"
	first := fmt.Sprintf(args, "min: 0") + ", marks: [a]" + pick("", ", limits: [{ max: 1, per: task, by: "+pick("a", "b", "task.a")+" }]")
	second := fmt.Sprintf(args, pick("min: 0", "one_of_result: [{ tool: a, path: "+name()+" }]")) + pick("", ", after: [a]") +
		pick("", ", when_marked: [{ marks: ["+name()+"] }]") + pick("", ", limits: [{ max: 2, per: task, sum: "+name()+" }]")
	policy := permitAll + `@marks("b") permit (principal, action, resource) when { resource.args.` + name() + " == 1 };\n" +
		pick("", whenMarks+pick(`.contains("`+name()+`")`, `.containsAll(["a", "b"])`, ` == ["a"]`, `.contains(context.task.a)`)+" && resource.args.a == 2 };\n")
	call := func() string {
		return fmt.Sprintf("tool: %s, args: { a: %s, b: %s }", name(), pick("1", "2"), pick("1", "2"))
	}
	tests := "task_context: { a: a }\ntests:\n"
	for i := range 8 {
		var before []string
		for range i % 3 {
			before = append(before, "{ "+call()+", result: { a: 1, b: 2 } }")
		}
		tests += fmt.Sprintf("  - { name: t%d, before: [%s], %s, expect: allow }\n", i, strings.Join(before, ", "), call())
	}
	tests += "never:\n  - { name: one, tool: b, " + pick("after: [a]", "sum: "+name()+", over: 2", "args: { "+name()+": { use: b } }") + " }\n"
	const rules = "rules: { a: { type: integer, required: true, min: 0, max: 2 }, b: { type: integer, min: 3 } }\n"
	return fileTexts{yamlName: rules + tools("a: { "+first+" }\nb: { "+second+" }\n"), policyName: policy, testsName: tests}
}

func TestARenameChangesNoSequenceOfCallsAndNoClaim(t *testing.T) {
	renames, word := 0, regexp.MustCompile(`\b[ab]\b`)
	verdicts := func(t *rapid.T, f *fixture) (all []string) {
		run, _ := f.Run(testsName)
		for _, result := range run.Results {
			all = append(all, fmt.Sprint(result.Verdict.Reason, len(result.Verdict.Policies), result.HasStopped))
		}
		for _, judgement := range run.Claims {
			all = append(all, string(judgement.Status))
		}
		if len(all) != 9 {
			t.Fatal(run.Reports())
		}
		return all
	}
	proptest.Check(t, func(t *rapid.T) {
		given := genHistory(t)
		f, path := load(given, "\n"), rapid.SampledFrom(slices.Sorted(maps.Keys(given))).Draw(t, "file")
		offset := rapid.SampledFrom(word.FindAllStringIndex(given[path], -1)).Draw(t, "name")[0]
		edits, err := Rename(Open(f.Workspace, path), offset, rapid.SampledFrom([]string{"c", "task", "a", "b", "x-y", "x.y"}).Draw(t, "to"))
		if err != nil || edits == nil {
			return
		}
		renames++
		want := verdicts(t, f)
		for _, edit := range edits {
			f.SetBuffer(source.New(edit.File.Path, apply(edit.File.Text, edit.Edits...)))
		}
		if got := verdicts(t, f); !slices.Equal(got, want) {
			t.Fatalf("%v became %v after %v in\n%v", want, got, edits, given)
		}
	})
	if renames < 100 {
		t.Errorf("only %d renames were tried", renames)
	}
}
