package change

import (
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/toolgen"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

const boundedArguments = "args: { n: { type: integer, min: 0, max: 99, required: true }, s: { type: string, required: true } }"

func when(head, test string) string {
	return head + ` (principal, action == Action::"t", resource) when { ` + test + " };\n"
}

func forbidding(test string) string { return permitAll + when("forbid", test) }

func TestARaisedBudgetHasAWitnessWithItsCounters(t *testing.T) {
	budget := func(most string) Release {
		return releaseOf(forbidding("context.counters.t_1h >= "+most)+when("forbid", "context.counters.t_24h >= 50 || resource.args.s != context.task.id"), boundedArguments)
	}
	changes := Compare(budget("2"), budget("20"))
	if len(changes) != 1 || changes[0].Direction != Wider || !maps.Equal(changes[0].Witness.Counters, map[string]int64{"t_1h": 2, "t_24h": 2}) {
		t.Errorf("got %+v", changes)
	}
}

func TestPoliciesAreComparedByWhatTheyDo(t *testing.T) {
	const opaque, marked = "ip(resource.args.s).isLoopback()", `context.marks.contains("m")`
	for _, each := range []struct {
		before, after string
		want          Direction
	}{
		{forbidding("context.counters.t_1h >= 20"), forbidding("context.counters.t_1h >= 2"), Narrower},
		{forbidding("context.counters.t_1h >= 2"), forbidding("context.counters.t_1h > 1"), Same},
		{forbidding("context.counters.t_1h >= 2"), forbidding("context.counters.t_24h >= 2"), Narrower},
		{forbidding("context.counters.t_1h >= 2"), forbidding("context.counters.u_1h >= 2"), Mixed},
		{forbidding("resource.args.n > 5"), when("permit", "!(6 <= resource.args.n)") + `permit (principal, action == Action::"u", resource);`, Same},
		{forbidding("context.time.hour_utc < 9"), forbidding("context.time.hour_utc < 8"), Wider},
		{forbidding("context.time.unix > 1900000000"), forbidding("context.time.unix > 1900000001"), Wider},
		{forbidding(`context.task.tier == "a"`), forbidding(`["a", "b"].contains(context.task.tier)`), Narrower},
		{forbidding(opaque + " && resource.args.n > 5"), forbidding(opaque + " && resource.args.n >= 6"), Same},
		{forbidding(opaque + " && resource.args.n > 5"), forbidding(opaque + " && resource.args.n > 4"), Narrower},
		{forbidding(opaque + " && resource.args.n > 5"), forbidding(opaque + " && resource.args.n > 6"), Unknown},
		{forbidding(marked), forbidding(`context.marks.containsAny(["m"])`), Same},
		{forbidding(marked), forbidding(marked + ` && context.marks.contains("n")`), Unknown},
		{permitAll + when(`@marks("m") permit`, "resource.args.n > 5"), permitAll + when(`@marks("m") permit`, "resource.args.n > 6"), Same},
		{permitAll + when(`@marks("m") permit`, "true"), permitAll, Narrower},
	} {
		if changes := Compare(releaseOf(each.before, boundedArguments), releaseOf(each.after, boundedArguments)); Verdict(changes) != each.want {
			t.Errorf("from %s to %s: want %s, got %+v", each.before, each.after, each.want, changes)
		}
	}
}

type markedCounts struct {
	decision.Counts
	marks []string
}

func (m markedCounts) Marks() []string { return m.marks }

func TestNoChangeOfPoliciesIsMissed(t *testing.T) {
	verdicts := map[Direction]int{}
	proptest.Check(t, func(t *rapid.T) {
		isPlain := rapid.Bool().Draw(t, "")
		kept := rapid.SampledFrom([]string{"", permitAll}).Draw(t, "") + rapid.SampledFrom([]string{"", toolgen.Policy(t, isPlain)}).Draw(t, "")
		old := toolgen.Policy(t, isPlain)
		edit := rapid.SampledFrom([][2]string{{" < ", " <= "}, {" > ", " >= "}, {"1", "2"}, {"&&", "||"}, {"unless", "when"}, {"forbid", "permit"}, {old, toolgen.Policy(t, isPlain)}}).Draw(t, "")
		current := strings.Replace(old, edit[0], edit[1], 1)
		if current == old {
			current = toolgen.Policy(t, isPlain)
		}
		t.Log(kept, "old:", old, "new:", current)
		sides := [2]*side{newSide(releaseOf(kept+old, toolgen.Args("{ any_of: [{ type: number }, { type: string }, { additional_properties: true }] }", "{ type: integer }")))}
		sides[1] = newSide(Release{Manifest: sides[0].Manifest, Policy: releaseOf(kept+current, "{}").Policy})
		changes := newComparison(sides, "t").changes()
		verdicts[Verdict(changes)]++
		for range 30 {
			request := toolgen.Circumstances(t)
			request.Task["taskId"] = "1"
			call := decision.Call{Tool: "t", Arguments: jsonval.Object{"a": toolgen.Value(t), "b": jsonval.FromFloat(float64(rapid.IntRange(-1, 3).Draw(t, "")))}, Task: request.Task}
			at := decision.Circumstances{History: markedCounts{request.Counters, request.Marks}, Time: request.Time}
			moved := directionOf(rank[sides[1].decider.Decide(call, at).Outcome] - rank[sides[0].decider.Decide(call, at).Outcome])
			if moved != Same && !has(changes, moved) && !has(changes, Unknown) && !has(changes, Wider) {
				t.Fatalf("%+v in %+v is %s, and the changes are %+v", call, at, moved, changes)
			}
		}
	})
	t.Log(verdicts)
	if min(verdicts[Same], verdicts[Wider], verdicts[Narrower]) < 15 {
		t.Errorf("too few of some verdict: %v", verdicts)
	}
}
