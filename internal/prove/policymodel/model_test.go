package policymodel

import (
	"math/bits"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/toolgen"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	text "github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func worldOf(request policy.Request) World {
	return World{Task: request.Task, Counters: request.Counters, Marks: request.Marks, Time: request.Time}
}

// drawModel gives policies, their model, and a source of requests that are in its task, if it has one.
func drawModel(t *rapid.T, budget *automata.Budget, most int) (*policy.Set, *Model, func() policy.Request) {
	isPlain, written := rapid.Bool().Draw(t, ""), ""
	for range rapid.IntRange(1, most).Draw(t, "") {
		written += toolgen.Policy(t, isPlain)
	}
	t.Log(written)
	set, m := policy.Compile(text.New("p", written)), toolgen.Manifest("policy: p", "{}")
	if set.HasErrors() {
		t.Fatal(set.Report)
	}
	model := ForAnyTask(budget, set, m, "t")
	if rapid.Bool().Draw(t, "") {
		model = ForTask(budget, set, m, "t", toolgen.Circumstances(t).Task)
	}
	if isPlain && model.fixedTask == nil && !model.IsExact() {
		t.Fatal("a plain policy is not understood")
	}
	return set, model, func() policy.Request {
		request := toolgen.Circumstances(t)
		request.Arguments = jsonval.Object{"a": toolgen.Value(t), "b": toolgen.Value(t)}
		delete(request.Arguments, rapid.SampledFrom([]string{"", "", "", "a", "b"}).Draw(t, ""))
		if model.fixedTask != nil {
			request.Task = model.fixedTask
		}
		return request
	}
}

func authorizerOf(policies ...*policy.Policy) *policy.Authorizer {
	return (&policy.Set{Policies: policies}).For("r", []string{"t", "u"})
}

func TestEvaluationAgreesWithTheAuthorizer(t *testing.T) {
	seen := map[policy.Outcome]int{}
	proptest.Check(t, func(t *rapid.T) {
		budget := automata.NewBudget(1 << 30)
		set, model, drawRequest := drawModel(t, budget, 3)
		for range 20 {
			request := drawRequest()
			possible, actual := model.Evaluate(budget, request.Arguments, worldOf(request)), authorizerOf(set.Policies...).Decide(request)
			seen[actual.Outcome]++
			if !possible.Outcomes.Has(actual.Outcome) || model.IsExact() && bits.OnesCount8(uint8(possible.Outcomes)) != 1 {
				t.Fatalf("%+v is %v, and the model says %04b", request, actual.Outcome, possible.Outcomes)
			}
			if !slices.ContainsFunc(model.Cases(budget, request.Arguments, worldOf(request)), func(each Possible) bool { return each.Outcomes.Has(actual.Outcome) }) {
				t.Fatalf("%+v is %v, and no case says so", request, actual.Outcome)
			}
			if !policy.CanRepresent(jsonval.Array{request.Arguments, request.Task}) {
				continue
			}
			for i, p := range model.Policies {
				alone := authorizerOf(p).Decide(request)
				result := truthOf(len(alone.Policies) > 0)
				if alone.Outcome == policy.Failed {
					result = Fails
				}
				if !possible.Policies[i].May(result) {
					t.Fatalf("for %+v, %s gives %03b, and the model says %03b", request, p.ID, result, possible.Policies[i])
				}
			}
		}
	})
	if len(seen) < 4 {
		t.Errorf("some outcome never occurred: %v", seen)
	}
}

func TestSamplesAndWorldsStandForAllCalls(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		budget := automata.NewBudget(5_000_000)
		_, model, drawRequest := drawModel(t, budget, 2)
		m := toolgen.Manifest("policy: p", toolgen.Args(toolgen.Rule(t, 1), toolgen.Rule(t, 0)))
		t.Log(m.Report.File.Text)
		samples, worlds := model.Question(m.Tool("t").Args).Samples(budget), model.Worlds(budget)
		if m.HasErrors() || budget.IsSpent() {
			return
		}
		// Two calls are of one class if every test that is understood has the same result for both.
		classOf := func(arguments jsonval.Object, w World, ofArguments bool) (results []Truth) {
			c := model.newCall(budget, arguments, w)
			for _, f := range model.conditions {
				results = appendResults(results, c, f, ofArguments)
			}
			return append(results, truthOf(!slices.ContainsFunc(model.conversions, func(a *atom) bool { return (a.source == inArguments) == ofArguments && c.test(a) == Fails })))
		}
		for range 10 {
			w := worldOf(drawRequest())
			class := classOf(nil, w, false)
			if policy.CanRepresent(w.Task) && !slices.ContainsFunc(worlds, func(each World) bool { return slices.Equal(classOf(nil, each, false), class) }) {
				t.Fatalf("no world stands for %+v", w)
			}
		}
		var classes [][]Truth
		for _, sample := range samples {
			classes = append(classes, classOf(sample.Value.(jsonval.Object), World{}, true))
		}
		for call := range toolgen.Calls(m) {
			class := classOf(call.Arguments.(jsonval.Object), World{}, true)
			if policy.CanRepresent(call.Arguments) && !slices.ContainsFunc(classes, func(each []Truth) bool { return slices.Equal(each, class) }) {
				t.Fatalf("no sample stands for %s", jsonval.Exact(call.Arguments))
			}
		}
	})
}

func appendResults(results []Truth, c *call, f *formula, ofArguments bool) []Truth {
	if f.atom != nil && (f.atom.source == inArguments) == ofArguments {
		results = append(results, c.test(f.atom))
	}
	for _, operand := range f.operands {
		results = appendResults(results, c, operand, ofArguments)
	}
	return results
}

func modelOf(budget *automata.Budget, condition string, task jsonval.Object) *Model {
	set := policy.Compile(text.New("p", "permit (principal, action, resource) when { "+condition+" };"))
	return newModel(budget, set, toolgen.Manifest("policy: p", "{}"), "t", task)
}

func TestCountsStartEachRange(t *testing.T) {
	model := modelOf(automata.NewBudget(1<<20), "context.counters.t_1h < 2 || context.counters.t_1h == 9 || context.counters.t_24h > 5", nil)
	if got := model.Counts(policy.Counter{Tool: "t", Window: time.Hour}); !slices.Equal(got, []int64{0, 2, 9, 10}) {
		t.Errorf("got %v", got)
	}
}

func TestAFixedTasksValuesAreLiterals(t *testing.T) {
	const condition = "resource.args.a == context.task.id && context.task.ids.contains(resource.args.b)"
	budget := automata.NewBudget(1 << 20)
	if modelOf(budget, condition, nil).IsExact() || !modelOf(budget, condition, jsonval.Object{"id": "x", "ids": jsonval.Array{"y"}}).IsExact() {
		t.Error("the comparison should be understood in one task, and only there")
	}
}

func TestEverythingIsPossibleOnceTheBudgetIsSpent(t *testing.T) {
	budget := automata.NewBudget(1 << 20)
	model := modelOf(budget, "false", nil)
	budget.Abandon()
	if possible := model.Evaluate(budget, nil, World{}); !possible.Outcomes.Has(policy.Allowed) || !possible.Policies[0].May(Holds) {
		t.Errorf("got %+v", possible)
	}
}
