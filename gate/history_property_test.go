package gate

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/historygen"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

var sideEffectLines = regexp.MustCompile(`effect: write\n(    repeat: run\n|    idempotency_key: .*\n)?`)

// writeRandomRelease gives it a name of its own, and so an empty history. The argument `do` says how the server answers.
func (s *site) writeRandomRelease(random *rand.Rand) historygen.Release {
	release := historygen.New(random)
	release.Manifest = strings.NewReplacer("release: r", fmt.Sprint("release: r", random.Uint64()), "args: { ", "args: { do: { type: string }, ").Replace(release.Manifest)
	if s.Shadow { // there a call that would be refused runs, and so takes its key and ends the replays of others
		release.Manifest = sideEffectLines.ReplaceAllStringFunc(release.Manifest, func(string) string {
			return "effect: write\n    repeat: " + []string{"run", "replay"}[random.IntN(2)] + "\n"
		})
	}
	s.write("m.yaml", release.Manifest)
	s.write("policy.cedar", release.Policy)
	return release
}

var loggedReason = regexp.MustCompile(`would have refused" reason=(\w+)`)

// decide makes a call, and gives "allow" or the reason for which enforce mode refuses it. A receipt is taken away again at once.
func (a *agent) decide(tool, arguments string, isApproved bool) string {
	if isApproved {
		call := a.approvalOf(tool, arguments)
		receipt, err := call.Sign(a.approver, fmt.Sprintf("%p-%d", a, a.lastID), time.Now(), minute)
		a.must(err)
		a.must(call.WriteTo(a.dir, receipt))
		defer os.Remove(call.File(a.dir))
	}
	a.mu.Lock()
	a.log.Reset()
	a.mu.Unlock()
	got := a.call(tool, arguments)
	if found := loggedReason.FindStringSubmatch(a.logged()); found != nil {
		return found[1]
	}
	if got == "error" || got == "replay" && a.Shadow {
		return "allow"
	}
	return got
}

// simulate is what decide should give. do is how the server answers.
func simulate(simulation *decision.Simulation, step decision.Step, do string, isShadow bool) string {
	verdict := simulation.Decide(step.Tool, step.Arguments)
	switch {
	case verdict.Outcome == decision.Deny, verdict.Outcome == decision.RequireApproval && !step.IsApproved:
		return string(verdict.Reason)
	case verdict.IsReplay && !isShadow:
		return "replay"
	case do == "not-run":
		simulation.Apply(decision.Effects{CountedTool: step.Tool, Marks: verdict.Effects.Marks})
	case do == "error":
		simulation.Apply(verdict.Effects)
	default:
		simulation.Run(step)
	}
	return "allow"
}

// Two gates share a database, and take the calls of one task by turns.
func TestGatesDecideAsTheSimulationDoes(t *testing.T) {
	onEachStore(t, "", func(s *site) {
		seen := map[string]int{}
		for mode, isShadow := range []bool{false, true} {
			s.Shadow = isShadow
			task := string(jsonval.Canonical(historygen.Task))
			agents := []*agent{s.connect(s.open(), task), s.connect(s.open(), task)}
			for seed := range 25 {
				s.compareWithSimulation(agents, rand.New(rand.NewPCG(uint64(seed), uint64(mode))), seen)
			}
		}
		for reason := range strings.FieldsSeq("allow replay scope_mismatch prerequisite_missing flow_blocked limit_exceeded approval_required policy_denied") {
			if seen[reason] == 0 {
				s.Errorf("no call gave %s: %v", reason, seen)
			}
		}
	})
}

func (s *site) compareWithSimulation(agents []*agent, random *rand.Rand, seen map[string]int) {
	release := s.writeRandomRelease(random)
	for _, a := range agents {
		s.must(a.gate.Reload())
	}
	rules := agents[0].gate.proxy.Admitter.Rules()
	simulation := rules.Simulate(historygen.Task, nil, time.Now())
	var steps []decision.Step
	for i := range 20 {
		tool, do := rules.Manifest.Tool(historygen.Tools[random.IntN(len(historygen.Tools))]), ""
		if !tool.AlwaysReplays() && !decision.NeedsTaskID(tool) { // a simulation has no operation that ends unknown
			do = []string{"", "", "", "error", "not-run"}[random.IntN(5)]
		}
		arguments := jsonval.Object{"id": []string{"a", "b"}[random.IntN(2)], "n": jsonval.FromFloat([]float64{1, 2, 2, 3, -2, 1.5}[random.IntN(6)]), "do": do}
		step := decision.Step{Tool: tool.Name, Arguments: arguments, Result: arguments, IsApproved: random.IntN(2) == 0}
		steps, simulation.Time = append(steps, step), time.Now()
		want := simulate(simulation, step, do, s.Shadow)
		if got := agents[i%2].decide(tool.Name, string(jsonval.Canonical(arguments)), step.IsApproved); got != want {
			s.Fatalf("got %s, want %s, in shadow mode: %t\n%v\n%s%s", got, want, s.Shadow, steps, release.Manifest, release.Policy)
		}
		seen[want]++
	}
	s.same(fmt.Sprint(agents[0].history().Marks), fmt.Sprint(simulation.Marks()))
}
