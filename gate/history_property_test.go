package gate

import (
	"crypto/rand"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

var randomTools = []string{"a", "b", "c"}

const markingPolicy = permitAll + `
@marks("y") permit (principal, action == Action::"a", resource) when { resource.args.id == "p" };
@marks("x") permit (principal, action == Action::"b", resource) when { resource.args.id == "q" };
forbid (principal, action == Action::"c", resource) when { context.marks.containsAll(["x", "y"]) && resource.args.id == "p" };
`

func randomManifest(t *rapid.T, isShadow bool) string {
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
	sometimes := func(text string) string { return pick("", "", text) }
	effects := []string{"", "effect: write, repeat: run,", "effect: write, repeat: replay,"}
	if !isShadow { // there a call that would be refused runs, and so takes its key and ends the replays of others
		effects = append(effects, "effect: write,", `effect: write, idempotency_key: "{id}",`)
	}
	text := fmt.Sprintf("release: r%s\nversion: v\npolicy: p.cedar\ntools:\n", strings.ToLower(rand.Text()))
	for i, name := range randomTools {
		var bound, after string
		if i > 0 {
			bound = sometimes(fmt.Sprintf(", one_of_result: [{ tool: %s, path: id }]", pick(randomTools[:i]...)))
			after = sometimes(fmt.Sprintf("after: [%s],", pick(randomTools[:i]...)))
		}
		limit := func() string {
			return fmt.Sprintf("{ %s, per: %s, then: %s%s }", pick("max: 2", "max: 4", "sum: n, max: 0.3", "sum: n, max: 3"), pick("task", "1h"), pick("deny", "approve"), sometimes(", by: id"))
		}
		text += fmt.Sprintf("  %s: { %s %s %s %s %s args: { id: { type: string, required: true%s }, n: { type: number, required: true }, do: { type: string } } }\n",
			name, pick(effects...), after, sometimes("marks: ["+pick("x", "y")+"],"),
			sometimes(fmt.Sprintf("when_marked: [{ marks: [%s], then: %s }],", pick("x", "y", "x, y"), pick("deny", "approve"))),
			pick("", "limits: ["+limit()+"],", "limits: ["+limit()+", "+limit()+"],"), bound)
	}
	return text
}

var loggedReason = regexp.MustCompile(`would have refused" reason=(\w+)`)

// decide makes a call, and gives "allow" or the reason for which enforce mode refuses it. A receipt is taken away again at once.
func (a *agent) decide(tool, arguments string, isApproved bool) string {
	if isApproved {
		call := a.approvalOf(tool, arguments)
		receipt, err := call.Sign(a.approver, rand.Text(), time.Now(), minute)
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
		simulation.Apply(decision.Effects{Marks: verdict.Effects.Marks})
	case do == "error":
		simulation.Apply(verdict.Effects)
	default:
		simulation.Run(step)
	}
	return "allow"
}

// Two gates share a database, and take the calls of one task by turns.
func TestGatesDecideAsTheSimulationDoes(t *testing.T) {
	const manifests, calls = 20, 20
	onEachStore(t, "", func(s *site) {
		s.write("p.cedar", markingPolicy)
		seen := map[string]int{}
		for _, s.Shadow = range []bool{false, true} {
			var agents []*agent
			for seed := range manifests {
				text := rapid.Custom(func(t *rapid.T) string { return randomManifest(t, s.Shadow) }).Example(seed)
				s.write("m.yaml", text)
				if agents == nil {
					agents = []*agent{s.start(), s.start()}
				}
				for _, a := range agents {
					s.must(a.gate.Reload())
				}
				rules := agents[0].gate.proxy.Admitter.Rules()
				simulation := rules.Simulate(jsonval.Object{"taskId": "t-1"}, nil, time.Now())
				for i := range calls {
					c := rapid.Custom(drawCall).Example(seed*calls + i)
					if tool := rules.Manifest.Tool(c.tool); tool.AlwaysReplays() || decision.NeedsTaskID(tool) {
						c.do = "" // a simulation has no operation that ends unknown
					}
					arguments := fmt.Sprintf(`{"id":%q,"n":%s,"do":%q}`, c.id, c.amount, c.do)
					value, _ := jsonval.Parse(arguments)
					want := simulate(simulation, decision.Step{Tool: c.tool, Arguments: value, Result: value, IsApproved: c.isApproved}, c.do, s.Shadow)
					if got := agents[i%2].decide(c.tool, arguments, c.isApproved); got != want {
						s.Fatalf("seed %d, shadow %t, call %d, %+v: got %s, want %s\n%s", seed, s.Shadow, i, c, got, want, text)
					}
					seen[want]++
				}
				s.same(fmt.Sprint(agents[0].history().Marks), fmt.Sprint(simulation.Marks()))
			}
		}
		for reason := range strings.FieldsSeq("allow replay scope_mismatch prerequisite_missing flow_blocked limit_exceeded approval_required policy_denied") {
			if seen[reason] == 0 {
				s.Errorf("no call gave %s: %v", reason, seen)
			}
		}
	})
}

type randomCall struct {
	tool, id, amount, do string
	isApproved           bool
}

func drawCall(t *rapid.T) randomCall {
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
	return randomCall{
		tool: pick(randomTools...), id: pick("p", "q", "r"), amount: pick("0.1", "0.2", "-1", "2"),
		do: pick("", "", "", "", "error", "not-run"), isApproved: rapid.Bool().Draw(t, "isApproved"),
	}
}
