package suite

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/spell"
)

// Result is what became of a test.
type Result struct {
	*Test
	// Past is the task after the test's earlier calls.
	Past *decision.Simulation
	// Verdict is that of the test's call or, if HasStopped, of the earlier call that did not pass.
	Verdict    decision.Verdict
	HasStopped bool
	// Failure is nil if it passed.
	Failure *diag.Diagnostic
	// skippedIn is set if a Runner has kept the result of an earlier version. It then has no Past and no grounds, which lay in that version.
	skippedIn *setting
}

// inFull runs the test if it has been skipped.
func (r Result) inFull() Result {
	if r.skippedIn == nil {
		return r
	}
	return r.skippedIn.run(r.Test)
}

// Run decides each test's call by a manifest without errors.
func (s *Suite) Run(m *manifest.Manifest, decider func() *decision.Decider, now time.Time) []Result {
	results, in := make([]Result, len(s.Tests)), setting{m, decider, now}
	for i, test := range s.Tests {
		results[i] = in.run(test)
	}
	return results
}

func (in *setting) run(test *Test) Result {
	result := Result{Test: test}
	result.run(in.manifest, in.decider(), cmp.Or(test.Time, in.now))
	return result
}

func (r *Result) run(m *manifest.Manifest, decider *decision.Decider, at time.Time) {
	counts := decision.Counts{}
	var wrongCounter *diag.Diagnostic
	for _, field := range r.Spec.Counters.Get() {
		key := field.Entry.Key
		counter, is := policy.ParseCounter(key.Text)
		counts[counter] = int64(field.Value)
		if !is || m.Tool(counter.Tool) == nil {
			wrongCounter = new(diag.Errorf(diag.InvalidValue, key.Span(), "%s", policy.NoSuchCounter(key.Text)))
		}
	}
	r.Past = decider.Simulate(r.Call.Task, counts, at)
	for i, step := range r.Before {
		verdict, passes := r.Past.Run(step)
		if !passes {
			r.Verdict, r.HasStopped = verdict, true
			r.Failure = cmp.Or(wrongCounter, r.stoppedAt(i, m))
			return
		}
	}
	r.Verdict = r.Past.Decide(r.Call.Tool, r.Call.Arguments)
	r.Failure = cmp.Or(wrongCounter, r.judge(m))
}

func at(outcome, path string) string {
	if path == "" {
		return outcome
	}
	return outcome + " at " + diag.Printable(path)
}

// Outcome is `allow` or the refusal's reason, with its path.
func (r Result) Outcome() string {
	outcome := at(cmp.Or(string(r.Verdict.Reason), string(decision.Allow)), r.Verdict.Path)
	if r.HasStopped {
		return outcome + ", in an earlier call"
	}
	return outcome
}

func (r Result) stoppedAt(index int, m *manifest.Manifest) *diag.Diagnostic {
	step := r.Before[index]
	failure := r.failure(r.Spec.Before.Value[index].Value.Tool.Entry.Value.Span(),
		fmt.Sprintf("%s needs this earlier call to pass, but it gets %s", diag.Quote(r.Name), at(string(r.Verdict.Reason), r.Verdict.Path)))
	if r.Verdict.Outcome == decision.RequireApproval {
		failure.Message += "; if a person approves it, add `approved: true`"
	}
	return new(withNearMisses(failure, m, r.Verdict.Reason, step.Tool, step.Arguments))
}

func (r Result) judge(m *manifest.Manifest) *diag.Diagnostic {
	wanted := at(string(r.Spec.Expect.Value), r.Verdict.Path)
	if r.Spec.Path != nil {
		wanted = at(string(r.Spec.Expect.Value), r.Spec.Path.Value)
	}
	if wanted == r.Outcome() {
		return nil
	}
	failure := r.failure(r.Spec.Expect.Entry.Value.Span(),
		fmt.Sprintf("%s expects %s, but gets %s", diag.Quote(r.Name), at(string(r.Spec.Expect.Value), r.Spec.Path.Get()), r.Outcome()))
	return new(withNearMisses(failure, m, r.Verdict.Reason, r.Call.Tool, r.Call.Arguments))
}

// failure names the lines that decided, in its message and as related places.
func (r Result) failure(span source.Span, what string) diag.Diagnostic {
	d, folder := diag.Errorf(diag.TestFailed, span, "%s: ", what), filepath.Dir(r.Spec.Name.Node.File().Path)
	var grounds []string
	for _, ground := range r.Verdict.Grounds {
		path, err := filepath.Rel(folder, ground.File.Path)
		if err != nil {
			path = ground.File.Path
		}
		grounds = append(grounds, fmt.Sprintf("%s (%s:%d)", ground.ForAuthor(), filepath.ToSlash(path), ground.File.LineOf(ground.Span.Start)+1))
		d = d.WithRelatedIn(ground.File, ground.Span, "this decides it")
	}
	d.Message += diag.Printable(strings.Join(grounds, "; "))
	return d
}

// withNearMisses names the tool or the argument that a test may have misspelt.
func withNearMisses(d diag.Diagnostic, m *manifest.Manifest, reason rule.Reason, tool string, arguments jsonval.Value) diag.Diagnostic {
	switch reason {
	case decision.UndeclaredTool:
		d.Message = strings.Replace(d.Message, "declares no such tool", "declares no tool "+diag.Quote(tool), 1)
		return d.WithGuesses(spell.Nearest(tool, m.ToolNamesToOffer())...)
	case rule.UndeclaredArgument:
		return d.WithGuesses(nearMembers(m.Tool(tool).Args, arguments)...)
	default:
		return d
	}
}

// nearMembers are the declared names that are like the first one in a value that is not declared.
func nearMembers(r *rule.Rule, value jsonval.Value) []string {
	items, _ := value.(jsonval.Array)
	for i := 0; i < len(items) && r.ForItem() != nil; i++ {
		if near := nearMembers(r.ForItem(), items[i]); near != nil {
			return near
		}
	}
	object, _ := value.(jsonval.Object)
	names := slices.Sorted(maps.Keys(object))
	if i := slices.IndexFunc(names, func(name string) bool { return r.ForMember(name) == nil }); i >= 0 {
		return spell.Nearest(names[i], r.MemberNames())
	}
	for _, name := range names {
		if near := nearMembers(r.ForMember(name), object[name]); near != nil {
			return near
		}
	}
	return nil
}
