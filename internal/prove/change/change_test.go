package change

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/toolgen"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func releaseOf(cedar string, lines ...string) Release {
	if cedar == "" {
		return Release{Manifest: toolgen.Manifest("", lines...)}
	}
	return Release{Manifest: toolgen.Manifest("policy: p", lines...), Policy: policy.Compile(source.New("p", cedar))}
}

func drawPolicy(t *rapid.T, isPlain bool) string {
	head := rapid.SampledFrom([]string{"permit", "forbid", `@approval("x") permit`}).Draw(t, "")
	return head + " (principal, action == Action::\"t\", resource) when { " + toolgen.Test(t, 1, isPlain) + " };\n"
}

const permitAll = "permit (principal, action, resource);\n"

func TestAgreesWithBruteForce(t *testing.T) {
	verdicts := map[Direction]int{}
	proptest.Check(t, func(t *rapid.T) {
		for range 2 {
			parts := func() []string {
				template := rapid.SampledFrom([]string{"", "", "idempotency_key: '{a}'"}).Draw(t, "")
				isPlain := rapid.IntRange(0, 3).Draw(t, "") > 0
				return []string{toolgen.Rule(t, 1), toolgen.Rule(t, 0), toolgen.Approval(t), template,
					rapid.SampledFrom([]string{"", permitAll}).Draw(t, "") + drawPolicy(t, isPlain), rapid.SampledFrom([]string{"", "", drawPolicy(t, true)}).Draw(t, ""), fmt.Sprint(isPlain)}
			}
			old, current := parts(), parts()
			if rapid.Bool().Draw(t, "") {
				old[4], old[5], current[4], current[5] = "", "", "", ""
			}
			for i := range old[:6] {
				if rapid.IntRange(0, 2).Draw(t, "") > 0 {
					current[i] = old[i]
				}
			}
			release := func(p []string) Release {
				return releaseOf(p[4]+p[5], toolgen.Args(p[0], p[1]), "effect: write", p[2], p[3])
			}
			isDecidable := slices.Equal(old[3:6], current[3:6]) && old[6] == "true"
			sides := [2]*side{newSide(release(old)), newSide(release(current))}
			if sides[0].decider != nil && sides[1].decider != nil {
				isDecidable = isDecidable && !solve.IsInexact(sides[0].tool("t").Args, sides[1].tool("t").Args)
				verdicts[holdToBruteForce(t, sides, isDecidable)]++
			}
		}
	})
	if min(verdicts[Same], verdicts[Wider], verdicts[Narrower], verdicts[Mixed]) < 15 {
		t.Errorf("too few of some verdict: %v", verdicts)
	}
}

func circumstancesAt(counters map[string]int64, at time.Time) decision.Circumstances {
	counts := decision.Counts{}
	for name, count := range counters {
		counter, _ := policy.ParseCounter(name)
		counts[counter] = count
	}
	return decision.Circumstances{History: counts, Time: at}
}

func rankOf(s *side, checked *decision.Checked, at decision.Circumstances) int {
	if checked == nil {
		return rank[decision.Deny]
	}
	return rank[s.decider.Authorize(checked, at).Outcome]
}

func holdToBruteForce(t *rapid.T, sides [2]*side, isDecidable bool) Direction {
	changes := Compare(sides[0].Release, sides[1].Release)
	fail := func(format string, args ...any) {
		for _, s := range sides {
			t.Log(s.Manifest.Report.File.Text)
			if s.Policy != nil {
				t.Log(s.Policy.Report.File.Text)
			}
		}
		t.Fatalf(format+"\n%+v", append(args, changes)...)
	}
	if isDecidable && isUndecided(changes) {
		fail("it is undecided")
	}
	worlds := []decision.Circumstances{circumstancesAt(nil, time.Time{})}
	if sides[0].Policy != nil || sides[1].Policy != nil {
		worlds = append(worlds, circumstancesAt(map[string]int64{"t_1h": 5, "t_24h": 5}, time.Time{}))
	}
	for call := range toolgen.Calls(sides[0].Manifest, sides[1].Manifest) {
		before, _ := sides[0].decider.Check(call)
		after, _ := sides[1].decider.Check(call)
		for _, at := range worlds {
			moved := directionOf(rankOf(sides[1], after, at) - rankOf(sides[0], before, at))
			if (moved == Wider || moved == Narrower && isDecidable) && !has(changes, moved) && !isUndecided(changes) {
				fail("%v is %s", call, moved)
			}
		}
	}
	for _, c := range changes {
		if c.Witness == nil {
			continue
		}
		arguments, _ := jsonval.Parse(string(c.Witness.Arguments))
		task, _ := jsonval.Parse(string(c.Witness.Task))
		call, at := decision.Call{Tool: c.Tool, Arguments: arguments, Task: task.(jsonval.Object)}, circumstancesAt(c.Witness.Counters, c.Witness.Time)
		if sides[0].decider.Decide(call, at).Outcome != c.Witness.Before || sides[1].decider.Decide(call, at).Outcome != c.Witness.After {
			fail("the witness %s is wrong", c.Witness.Arguments)
		}
	}
	return Verdict(changes)
}

func TestChangesAreWorded(t *testing.T) {
	const n = "args: { n: { type: integer, required: true } }"
	const record, key = "args: { a: { one_of_context: [x], required: true } }", "idempotency_key: '{task.x.y}'"
	forbid := func(test string) string {
		return permitAll + `@id("x") forbid (principal, action == Action::"t", resource) when { ` + test + " };"
	}
	hours, tied := forbid("context.time.hour_utc < 9"), forbid("resource.args.s != context.task.id")
	for want, pair := range map[string][2]Release{
		`wider /a max_len went from 4 to 5 {"a":"aaaaa"} {};narrower /b min went from 0 to 1 {"b":0} {};`: {
			releaseOf("", toolgen.Args("{ max_len: 4 }", "{ min: 0 }")), releaseOf("", toolgen.Args("{ max_len: 5 }", "{ min: 1 }"))},
		`wider /a unlisted members now pass {"a":{"extra":0}} {};`: {
			releaseOf("", "args: { a: { properties: {} } }"), releaseOf("", "args: { a: { additional_properties: true } }")},
		`wider /n max went from 9007199254740993 to none {"n":9007199254740994} {};`: {
			releaseOf("", "args: { n: { type: integer, max: 9007199254740993 } }"), releaseOf("", "args: { n: { type: integer } }")},
		`wider  ttl went from 15m to no limit;`: {releaseOf("", "approval: { ttl: 15m }"), releaseOf("", "approval: {}")},
		`wider  ttl went from 1m to no limit;`: {
			releaseOf(`@approval("a") `+permitAll, "approval: { ttl: 1m }"), releaseOf(`@approval("a") `+permitAll, "{}")},
		`wider  repeat went from none to run;`:          {releaseOf("", "effect: write"), releaseOf("", "effect: write", "repeat: run")},
		`wider  the forbid "x" has changed {"n":6} {};`: {releaseOf(forbid("resource.args.n > 5"), n), releaseOf(forbid("resource.args.n > 9"), n)},
		`wider  the forbid "x" has changed {"n":0} {};`: {releaseOf(forbid("context.counters.t_1h > 5"), n), releaseOf(forbid("context.counters.t_1h > 9"), n)},
		``: {releaseOf("", n), releaseOf("// all\n"+permitAll, n)},
		`wider /n it is newly declared, as { const: 1 } {"n":1} {} 09:00;`: {releaseOf(hours, "{}"), releaseOf(hours, "args: { n: { const: 1 } }")},
		`wider /s enum went from [a] to [a, b] {"s":"b"} {"id":"b"};`: {
			releaseOf(tied, "args: { s: { enum: [a], required: true } }"), releaseOf(tied, "args: { s: { enum: [a, b], required: true } }")},
		`wider  approval went from always to never {"a":{"y":[]}} {"x":{"y":[]}};`: {
			releaseOf("", record, "effect: write", key, "approval: {}"), releaseOf("", record, "effect: write", key)},
		`unknown  the permit "policy1" no longer applies;`: {
			releaseOf(permitAll+"permit (principal, action == Action::\"t\", resource) when { context.task == {} };", n), releaseOf(permitAll, n)},
		`unknown  the rules have changed, and are too intricate to compare;`: {
			releaseOf("", "args: { a: { pattern: '[ab]*a[ab]{40}' } }"), releaseOf("", "args: { a: { pattern: '[ab]*b[ab]{40}' } }")},
	} {
		got := ""
		for _, c := range Compare(pair[0], pair[1]) {
			got += fmt.Sprintf("%s %s %s", c.Direction, c.Path, c.Message)
			if c.Witness != nil {
				got += strings.TrimSuffix(fmt.Sprintf(" %s %s %s", []byte(c.Witness.Arguments), []byte(c.Witness.Task), c.Witness.Time.Format("15:04")), " 00:00")
			}
			got += ";"
		}
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
