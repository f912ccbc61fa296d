package cover

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/policymodel"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/historygen"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/toolgen"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/yamlfmt"
)

type failer interface{ Fatalf(string, ...any) }

func requestFor(m *manifest.Manifest, policies, tool, tests string) Request {
	r := Request{Manifest: m, Tool: m.Tool(tool), File: source.New("cloakpipe.tests.yaml", tests), ManifestPath: "./m.yaml"}
	if policies != "" {
		r.Policy = policy.Compile(source.New("p", policies))
	}
	return r
}

func compile(text string) *manifest.Manifest {
	return new(manifest.Compiler).Compile(source.New("m.yaml", text))
}

func run(r Request, at time.Time) []suite.Result {
	return suite.Compile(r.File).Run(r.Manifest, func() *decision.Decider { return decision.New(r.Manifest, r.Policy) }, at)
}

// written checks what holds for all written tests, and gives the request with them in it.
func written(t failer, r Request) Request {
	r.Existing = run(r, policymodel.FirstTime)
	first, err := Write(r)
	if err != nil {
		t.Fatalf("%v\n%s", err, r.Manifest.Report.File.Text)
	}
	r.File = edited(r.File, first.Edit)
	r.Existing = run(r, policymodel.FirstTime.Add(1000*time.Hour))
	isSeen := map[string]bool{}
	for _, result := range r.Existing {
		body := fmt.Sprint(result.Call, result.Before, result.Time, result.Past.Counts)
		if result.Failure != nil || isSeen[result.Name] || isSeen[body] {
			t.Fatalf("%q fails or is a repeat:\n%s", result.Name, r.File.Text)
		}
		isSeen[result.Name], isSeen[body] = true, true
	}
	if formatted, err := yamlfmt.Format(r.File); err != nil || len(formatted.Edits) > 0 {
		t.Fatalf("it is not formatted (%v):\n%s", err, r.File.Text)
	}
	return r
}

// leavesNoGap fails if one more result would close a gap, or half of one.
func leavesNoGap(t failer, r Request, others []suite.Result) {
	lacks := func(results []suite.Result) (all string) {
		gaps, _ := suite.Coverage(r.Manifest, r.Policy, results)
		for _, gap := range gaps {
			all += fmt.Sprintln(gap.Kind, gap.Name, gap.Lacks)
		}
		return all
	}
	if own, possible := lacks(r.Existing), lacks(append(others, r.Existing...)); own != possible {
		policies := ""
		if r.Policy != nil {
			policies = r.Policy.Report.File.Text
		}
		t.Fatalf("%s%s\n%s\nleaves\n%s\nbut other calls leave only\n%s", r.Manifest.Report.File.Text, policies, r.File.Text, own, possible)
	}
}

func resultOf(task *decision.Simulation, tool string, arguments jsonval.Value) suite.Result {
	return suite.Result{Test: &suite.Test{Call: decision.Call{Tool: tool, Arguments: arguments}}, Past: task, Verdict: task.Decide(tool, arguments)}
}

func TestNoCallClosesAGapThatIsLeft(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		line, policies := "", ""
		if rapid.Bool().Draw(t, "") {
			line, policies = "policy: p", "permit (principal, action, resource);\nforbid (principal, action, resource) when { "+toolgen.Test(t, 1, true)+" };"
		}
		m := toolgen.Manifest(line, toolgen.Args(toolgen.Rule(t, 1), toolgen.Rule(t, 0)), toolgen.Approval(t))
		r := requestFor(m, policies, "t", "")
		decider := decision.New(m, r.Policy)
		if decider == nil {
			t.Skip()
		}
		r = written(t, r)
		var others []suite.Result
		calls, wrong := slices.Collect(toolgen.Calls(m)), rapid.SliceOfN(rapid.Custom(toolgen.Value), 8, 8).Draw(t, "")
		for i := 0; i < len(calls); i += 1 + len(calls)/100 {
			task, arguments := decider.Simulate(calls[i].Task, nil, policymodel.FirstTime), calls[i].Arguments.(jsonval.Object)
			broken := jsonval.With(arguments, []string{[]string{"a", "b"}[len(others)/2%2]}, wrong[len(others)/4%len(wrong)])
			others = append(others, resultOf(task, "t", arguments), resultOf(task, "t", broken))
		}
		leavesNoGap(t, r, others)
	})
}

func TestNoHistoryClosesAGapThatIsLeft(t *testing.T) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 1))
			release, tool, all := historygen.New(random), historygen.Tools[seed%3], historygen.Arguments()
			r := requestFor(compile(release.Manifest), release.Policy, tool, "")
			r.Sample = historygen.Task
			r = written(t, r)
			decider := decision.New(r.Manifest, r.Policy)
			var others []suite.Result
			for i := range 30 {
				task := decider.Simulate(historygen.Task, nil, policymodel.FirstTime.Add(time.Duration(i)*time.Hour))
				for range 12 {
					others = append(others, resultOf(task.Clone(), tool, all[random.IntN(len(all))]))
					task.Run(decision.Step{Tool: historygen.Tools[random.IntN(3)], Arguments: all[random.IntN(len(all))], Result: historygen.Everything, IsApproved: true})
				}
			}
			leavesNoGap(t, r, others)
		})
	}
}

func TestFilesAsPeopleLeaveThem(t *testing.T) {
	const one = "{ name: t goes through, tool: u, expect: allow }"
	m := compile("release: r\nversion: v\ntools:\n  u: {}\n  t: { args: { id: { one_of_context: [id], required: true }, n: { max: 5 } } }\n")
	for _, text := range []string{
		"", "# to do\n", "tests:\n", "task_context: { id: 7 }\n", "tests: []\n", "tests: [" + one + "]\n", "tests:\r\n  - " + one + "\r\n",
		"tests:\n  - " + one + "\nnever:\n  - { name: c, tool: u }\n",
	} {
		r := requestFor(m, "", "t", text)
		r.Sample = jsonval.Object{"id": "T-1042"}
		r = written(t, r)
		if gaps, _ := suite.Coverage(m, nil, r.Existing); gaps != nil || strings.Contains(r.File.Text, "T-1042") == strings.Contains(text, "id: 7") {
			t.Errorf("%q becomes\n%s", text, r.File.Text)
		}
		if again, err := Write(r); err != nil || again != (Written{}) {
			t.Errorf("%q: a second time gives %v, %v", text, again, err)
		}
	}
	for _, text := range []string{"tests: [", "tests: 3\n", "- a\n", "tests:\n  - { name: n }\n"} {
		if _, err := Write(requestFor(m, "", "t", text)); err == nil {
			t.Errorf("%q is written to", text)
		}
	}
}

func TestALimitIsReachedWithCallsThatDiffer(t *testing.T) {
	m := compile("release: r\nversion: v\ntools:\n  t:\n    effect: write\n    args: { note: { type: string, required: true } }\n    limits: [{ max: 30, per: 1h }]\n")
	r := written(t, requestFor(m, "", "t", ""))
	if last := r.Existing[len(r.Existing)-1]; last.Verdict.Reason != decision.LimitExceeded || len(last.Before) != 30 {
		t.Error(r.File.Text)
	}
}
