package suite

import (
	"flag"
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/claim"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/historygen"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// attempt is a task in which an agent tries to break a claim. It shares no code with the prover.
type attempt struct {
	*decision.Simulation
	succeeded, operations map[string]bool
	total                 *big.Rat
	calls                 int
}

func newAttempt(task *decision.Simulation) attempt {
	return attempt{Simulation: task, succeeded: map[string]bool{}, operations: map[string]bool{}, total: new(big.Rat)}
}

// with makes one more call, which must be forwarded without an approval.
func (a attempt) with(c *claim.Claim, m *manifest.Manifest, step decision.Step) (next attempt, isForwarded, isBroken bool) {
	if verdict := a.Decide(step.Tool, step.Arguments); verdict.Outcome != decision.Allow || verdict.IsReplay {
		return a, false, false
	}
	next = attempt{a.Clone(), maps.Clone(a.succeeded), maps.Clone(a.operations), a.total, a.calls + 1}
	next.Run(step)
	next.succeeded[step.Tool] = true
	arguments := step.Arguments.(jsonval.Object)
	if tool := m.Tool(step.Tool); step.Tool == c.Tool && tool.Effect != manifest.Read && tool.Repeat != manifest.Run {
		next.operations[string(jsonval.Canonical(arguments))] = true
	}
	if step.Tool != c.Tool || slices.ContainsFunc(c.After, func(name string) bool { return !a.succeeded[name] }) ||
		slices.ContainsFunc(c.Args, func(r *rule.Rule) bool { return r.Check(arguments[r.Key.Text], c.Task) != nil }) {
		return next, true, false
	}
	amount := big.NewRat(1, 1)
	if c.Sum != nil {
		amount = arguments["n"].(jsonval.Number).Size()
	}
	next.total = new(big.Rat).Add(a.total, amount)
	return next, true, c.Over == nil || next.total.Cmp(c.Over) > 0
}

// key leaves out the totals of other tools, and the operations that can no longer matter.
func (a attempt) key(c *claim.Claim) string {
	totals := map[string]string{}
	for tally, total := range a.Totals {
		if tally.Tool == c.Tool {
			totals[fmt.Sprint(tally)] = total.String()
		}
	}
	return fmt.Sprint(a.Carried, a.succeeded, a.operations, a.total, totals)
}

var morning = time.Date(2027, time.January, 4, 0, 0, 0, 0, time.UTC)

// fewestCalls tries every call in every state, and gives 0 if none breaks the claim. With mayWait, each call comes in a new window,
// in the morning or the evening, while other tasks have called any of the tools.
func fewestCalls(c *claim.Claim, m *manifest.Manifest, set *policy.Set, mayWait bool) int {
	pending := []attempt{newAttempt(decision.New(m, set).Simulate(c.Task, nil, morning))}
	isSeen := map[string]bool{}
	for ; len(pending) > 0; pending = pending[1:] {
		for _, from := range moments(pending[0], set, mayWait) {
			for _, tool := range historygen.Tools {
				for _, arguments := range historygen.Arguments() {
					next, isForwarded, isBroken := from.with(c, m, decision.Step{Tool: tool, Arguments: arguments, Result: historygen.Everything})
					if isBroken {
						return next.calls
					}
					if mayWait {
						maps.DeleteFunc(next.Totals, func(tally decision.Tally, _ *big.Rat) bool { return tally.Window > 0 })
					}
					// Calls to the claim's tool that add nothing to its total could otherwise go on for ever.
					isIdle := next.total == from.total && from.succeeded[tool] && slices.Equal(next.Carried, from.Carried)
					if isForwarded && !isIdle && !isSeen[next.key(c)] {
						isSeen[next.key(c)] = true
						pending = append(pending, next)
					}
				}
			}
		}
	}
	return 0
}

func moments(a attempt, set *policy.Set, mayWait bool) []attempt {
	all := []attempt{a}
	if !mayWait || set == nil {
		return all
	}
	all[0].Simulation = a.Clone()
	all[0].Time, all[0].Counts = morning, decision.Counts{}
	vary := func(word string, change func(attempt)) {
		for i := len(all) - 1; i >= 0 && strings.Contains(set.Report.File.Text, word); i-- {
			other := all[i]
			other.Simulation = other.Clone()
			change(other)
			all = append(all, other)
		}
	}
	vary("hour_utc", func(a attempt) { a.Time = morning.Add(18 * time.Hour) })
	for _, tool := range historygen.Tools {
		vary(tool+"_1h", func(a attempt) { a.Counts[policy.Counter{Tool: tool, Window: time.Hour}] = 2 })
	}
	return all
}

func replay(c *claim.Claim, m *manifest.Manifest, set *policy.Set, w *claim.Witness) (isBroken bool) {
	a := newAttempt(decision.New(m, set).Simulate(c.Task, w.Counters, w.Time))
	for _, step := range w.Steps() {
		next, isForwarded, breaks := a.with(c, m, step)
		if !isForwarded {
			return false
		}
		a, isBroken = next, breaks
	}
	return isBroken
}

var releases = flag.Int("releases", 250, "how many random releases the claims are tried on")

func TestClaimsAgreeWithBruteForce(t *testing.T) {
	const claimsEach = 4
	statuses, longer := map[claim.Status]int{}, 0
	for seed := range uint64(*releases) {
		random := rand.New(rand.NewPCG(seed, 1))
		release := historygen.New(random)
		m, set := compileRelease(t, release.Manifest, release.Policy)
		for range claimsEach {
			written := historygen.Claim(random)
			s := Compile(source.New("t.yaml", "task_context: "+string(jsonval.Canonical(historygen.Task))+"\nnever: ["+written+"]"))
			c, _, _ := s.Claims[0].resolve(m)
			verdict := claim.NewProver(m, set).Judge(c)
			statuses[verdict.Status]++
			failure := fmt.Sprintf("seed %d: %s is %s\n%s%s", seed, written, verdict.Status, release.Manifest, release.Policy)
			switch verdict.Status {
			case claim.Proved:
				if calls := fewestCalls(c, m, set, true); calls > 0 {
					t.Fatalf("%s\nbut %d calls break it", failure, calls)
				}
			case claim.Broken:
				if !replay(c, m, set, verdict.Witness) {
					t.Fatalf("%s\nbut not by %s", failure, jsonval.Exact(verdict.Witness.JSON()))
				}
				if calls := fewestCalls(c, m, set, false); calls > 0 && calls < len(verdict.Witness.Steps()) {
					longer++
					t.Logf("%s\n%d calls would do: %s", failure, calls, verdict.Witness.Summary())
				}
			case claim.Unproved:
				t.Logf("%s\n%s", failure, verdict.Why)
			}
		}
	}
	t.Logf("%v; %d witnesses are not the shortest", statuses, longer)
	all := *releases * claimsEach
	if statuses[claim.Unproved] > all/10 || statuses[claim.Proved] < all/4 || statuses[claim.Broken] < all/4 || longer > all/100 {
		t.Errorf("%v; %d witnesses are not the shortest", statuses, longer)
	}
}

func compileRelease(t testing.TB, text, policies string) (*manifest.Manifest, *policy.Set) {
	t.Helper()
	m := new(manifest.Compiler).Compile(source.New("m.yaml", text))
	var set *policy.Set
	if policies != "" {
		set = policy.Compile(source.New("policy.cedar", policies))
	}
	if decision.New(m, set) == nil {
		t.Fatalf("%s%s\n%v", text, policies, m.Report.Diagnostics)
	}
	return m, set
}
