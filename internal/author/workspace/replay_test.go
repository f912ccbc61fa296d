package workspace

import (
	"slices"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

const (
	replayYAML, replayJSON    = "/w/cloakpipe.manifest.yaml", "/w/cloakpipe.manifest.json"
	replayPolicy, replayTests = "/w/p.cedar", "/w/cloakpipe.tests.yaml"

	firstTool = "release: r\nversion: v\npolicy: p.cedar\ntools:\n  find:\n    args: { q: { type: string, pattern: 'a+' } }\n"
	lastTool  = "  pay:\n    args:\n      n: { type: integer, max: 5, hint: \"it's a sum\", required: true }\n"
	blockTool = "  send:\n    args:\n      to: &to { type: string, pattern: '^[a-z]+$', required: true }\n      cc: *to\n" +
		"      n:\n        type: integer\n        required: true\n    effect: write\n    idempotency_key: \"{to}\"\n    hint: >-\n      Say more.\n" +
		"    after: [find]\n    limits:\n      - { sum: n, max: 9, per: task }"
	flowTool = `  send: { args: { to: { enum: ["a", 'b'] } }, effect: write, approval: { when: "to == 'a'" } }`

	firstInJSON = "{\n  \"release\": \"r\",\n  \"version\": \"v\",\n  \"tools\": {\n    \"find\": { \"colour\": 1 },\n"
	lastInJSON  = "    \"pay\": {\n      \"size\": 2\n    }\n"
	toolInJSON  = "    \"send\": {\n      \"args\": { \"to\": { \"enum\": [\"a\\n\", 1.5, true] } },\n      \"effect\": \"write\"\n    }"

	firstPolicy = "@id(\"first\")\npermit (principal, action, resource);\n"
	typedPolicy = "@id(\"new\")\n@marks(\"seen\")\npermit (\n  principal is Release, action in [Action::\"pay\"], resource\n)\n" +
		"when { resource.args has n && resource.args[\"n\"] > 1 && context.marks.contains(\"seen\") } unless { if true then {a: 1}.a == 2 else false };"

	failingTest = "  - name: \"it's refused\"\n    tool: pay\n    args: { n: 9 }\n    expect: allow\n"
	flowTest    = "  - { name: 'also refused', tool: pay, args: { n: 8 }, expect: allow }\n"
	typedTest   = "  - name: \"new\"\n    before:\n      - { tool: find, args: { q: 'a' } }\n    tool: pay\n    args:\n      n: 1\n    expect: allow"
	brokenClaim = "  - name: 'no payment'\n    tool: pay\n"
	typedClaim  = `  - { name: "new", tool: pay, args: { n: { min: 6 } }, after: ['find'] }`
)

func replayWorkspace() *Workspace {
	w := New(disk.FS)
	w.KeepLastResults()
	w.SetBuffer(source.New(replayYAML, firstTool+lastTool))
	w.SetBuffer(source.New(replayPolicy, firstPolicy))
	w.SetBuffer(source.New(replayTests, "tests:\n"+failingTest+"never:\n"+brokenClaim))
	return w
}

// errorsOutside are the errors of a file that do not lie within a span, each as its code and its text.
func errorsOutside(w *Workspace, path string, typed source.Span) (found []string) {
	reports, _ := w.Check(path, w.Kind(path))
	for _, d := range reports[0].Diagnostics {
		if d.Severity == diag.Error && !typed.Covers(d.Span) {
			found = append(found, string(d.Code)+" "+d.Span.In(reports[0].File.Text))
		}
	}
	return found
}

// The errors of the rest of the file, and the failures of the tests, stay as they are while each prefix is typed.
func TestTypingKeepsItsErrorsToItself(t *testing.T) {
	const mistaken = "  last: { colour: red }\n"
	for name, c := range map[string]struct{ path, above, typed, below string }{
		"a tool in the middle":      {replayYAML, firstTool, blockTool, lastTool + mistaken},
		"a tool at the end":         {replayYAML, firstTool + lastTool, blockTool, ""},
		"a flow tool in the middle": {replayYAML, firstTool, flowTool, lastTool},
		"a flow tool at the end":    {replayYAML, firstTool + mistaken + lastTool, flowTool, ""},
		"JSON in the middle":        {replayJSON, firstInJSON, toolInJSON + ",", lastInJSON + "  }\n}\n"},
		"JSON at the end":           {replayJSON, firstInJSON, toolInJSON, "  }\n}\n"},
		"a policy above an id":      {replayPolicy, "", typedPolicy, firstPolicy + "forbid (principal, actoin, resource);\n"},
		"a policy in the middle":    {replayPolicy, firstPolicy, typedPolicy, "forbid (principal, action == Action::\"find\", resource) when { 1 > 2 };\n"},
		"a policy at the end":       {replayPolicy, firstPolicy, typedPolicy, ""},
		"the first test":            {replayTests, "tests:\n", typedTest, failingTest + flowTest},
		"a test in the middle":      {replayTests, "tests:\n" + failingTest, typedTest, flowTest + "never:\n" + brokenClaim},
		"a test at the end":         {replayTests, "never:\n" + brokenClaim + "tests:\n" + flowTest, typedTest, ""},
		"a claim in the middle":     {replayTests, "never:\n", typedClaim, brokenClaim + "tests:\n" + failingTest},
		"a claim at the end":        {replayTests, "tests:\n" + failingTest + "never:\n" + brokenClaim, typedClaim, ""},
	} {
		t.Run(name, func(t *testing.T) {
			for _, newline := range []string{"\n", "\r\n"} {
				w, spelt := replayWorkspace(), strings.NewReplacer("\n", newline).Replace
				errorsAfter := func(typed string) []string {
					above, span := spelt(c.above), source.Span{End: len(spelt(typed))}
					w.SetBuffer(source.New(c.path, above+spelt(typed+"\n"+c.below)))
					found := errorsOutside(w, c.path, span.Shift(len(above)))
					if c.path == replayYAML || c.path == replayPolicy {
						found = append(found, errorsOutside(w, replayTests, source.Span{})...)
					}
					return found
				}
				errorsOutside(w, replayTests, source.Span{}) // the last results, for a file that never runs
				want := errorsAfter(c.typed)
				if want == nil {
					t.Fatal("there is no error that could vanish")
				}
				for end := indentOf(c.typed) + 1; end < len(c.typed); end++ {
					if got := errorsAfter(c.typed[:end]); !slices.Equal(got, want) {
						t.Fatalf("%q became %q after\n%s", want, got, c.typed[:end])
					}
				}
			}
		})
	}
}

func indentOf(text string) int { return len(text) - len(strings.TrimLeft(text, " ")) }

func TestResultsAreKeptOnlyWhileAnErrorKeepsThemFromRunning(t *testing.T) {
	w := replayWorkspace()
	const fresh, stale = `test-failed: "it's refused"`, "test-failed: not run"
	for _, step := range []struct{ path, text, want string }{
		{replayTests, "tests:\n" + failingTest, fresh},
		{replayPolicy, "permit (", stale},
		{replayTests, "# moved down\ntests:\n" + failingTest, stale},
		{replayPolicy, firstPolicy, fresh},
		{replayTests, "task_context: {\ntests:\n" + failingTest, stale},
		{replayYAML, firstTool + "  pay: [", stale},
		{replayTests, "tests:\n" + flowTest, ""},
		{replayYAML, firstTool + lastTool, `test-failed: "also refused"`},
		{replayTests, "tests: [\n#" + flowTest, ""},
	} {
		w.SetBuffer(source.New(step.path, step.text))
		run, _ := w.Run(replayTests)
		got := ""
		for _, d := range run.Report.Diagnostics {
			if d.Code == diag.TestFailed && d.Span.In(run.Report.File.Text) == "allow" {
				got += string(d.Code) + ": " + d.Message
			}
		}
		if !strings.HasPrefix(got, step.want) || step.want == "" && got != "" {
			t.Errorf("%q after %q", got, step.text)
		}
	}
}

func TestCheckKeepsNoResult(t *testing.T) {
	w := replayWorkspace()
	w.keepsResults = false
	before := errorsOutside(w, replayTests, source.Span{})
	w.SetBuffer(source.New(replayPolicy, "permit ("))
	if after := errorsOutside(w, replayTests, source.Span{}); len(before) != 2 || after != nil {
		t.Error(before, after)
	}
}
