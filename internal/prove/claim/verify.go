package claim

import (
	"maps"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/policymodel"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
)

// A longer plan is not searched for calls that it could do without, which takes quadratic time.
const maxCallsToPrune = 50

// witnessOf writes a plan's calls out with their results, and runs them afresh, as `eval --before` would. It is nil if they then fail.
func (in *inquiry) witnessOf(calls []call, world policymodel.World) *Witness {
	if !in.breaks(calls, in.task, world) {
		return nil
	}
	for i := len(calls) - 2; i >= 0 && len(calls) <= maxCallsToPrune; i-- {
		if fewer := slices.Delete(slices.Clone(calls), i, i+1); in.breaks(fewer, in.task, world) {
			calls = fewer
		}
	}
	steps, last := in.stepsOf(calls), calls[len(calls)-1]
	witness := &Witness{Before: steps[:len(steps)-1], Tool: last.tool.Name, Arguments: last.arguments, Counters: world.Counters}
	if in.Sum != nil {
		witness.Sum = in.totalOf(calls)
	}
	if in.dependsOnTime(calls, world) {
		witness.Time = world.Time
	}
	if decision.TaskID(in.Task) == "" && !in.breaks(calls, in.Task, world) {
		witness.Task = in.task
	}
	return witness
}

// dependsOnTime reports whether some calls might not break the claim at another time.
func (in *inquiry) dependsOnTime(calls []call, world policymodel.World) bool {
	budget := automata.NewBudget(stageBudget / 10)
	for _, at := range in.policyClasses().Times(budget) {
		world.Time = at
		if !budget.Spend(decisionCost*len(calls)) || !in.breaks(calls, in.task, world) {
			return true
		}
	}
	return budget.IsSpent() || slices.ContainsFunc(in.callables, (*callable).mayHideTime)
}

// mayHideTime reports whether a test that the model does not understand may read the time.
func (c *callable) mayHideTime() bool {
	for _, p := range c.policy.Policies {
		for e := range p.All() {
			if !c.policy.IsExact() && e.Form == cedar.Access && e.Name.Text == "time" {
				return true
			}
		}
	}
	return false
}

// breaks reports whether all the calls are forwarded without an approval, and the last one breaks the claim.
func (in *inquiry) breaks(calls []call, task jsonval.Object, world policymodel.World) bool {
	simulation, steps := in.decider().Simulate(task, world.Counters, world.Time), in.stepsOf(calls)
	for _, step := range steps[:len(steps)-1] {
		if verdict, passes := simulation.Run(step); !passes || verdict.IsReplay {
			return false
		}
	}
	last := calls[len(calls)-1]
	if verdict := simulation.Decide(last.tool.Name, last.arguments); verdict.Outcome != decision.Allow || verdict.IsReplay {
		return false
	}
	if in.Over != nil {
		return in.totalOf(calls).Cmp(in.Over) > 0
	}
	return in.totalOf(calls).Cmp(in.totalOf(calls[:len(calls)-1])) > 0
}

// stepsOf has the first call to each tool return what the later calls need of it.
func (in *inquiry) stepsOf(calls []call) []decision.Step {
	steps, first := make([]decision.Step, len(calls)), map[string]int{}
	needs := make([][]rule.Returned, len(calls))
	for i, each := range calls {
		steps[i] = decision.Step{Tool: each.tool.Name, Arguments: each.arguments}
		if each.tool.Sources != nil && each.tool.Args.Check(each.arguments, in.task) != nil {
			for _, asked := range each.tool.Args.Questions(each.arguments) {
				if source, isCalled := first[asked.Tool]; isCalled {
					needs[source] = append(needs[source], asked)
				}
			}
		}
		if _, isCalled := first[each.tool.Name]; !isCalled {
			first[each.tool.Name] = i
		}
	}
	for i, needed := range needs {
		if needed != nil {
			steps[i].Result = ResultWith(needed)
		}
	}
	return steps
}

// ResultWith is a result of one tool that has some values at their paths.
func ResultWith(needed []rule.Returned) jsonval.Value {
	var here []string
	below := map[string][]rule.Returned{}
	for _, each := range needed {
		name, rest, _ := strings.Cut(each.Path, ".")
		if name == "" {
			here = append(here, each.Value)
		} else {
			each.Path = rest
			below[name] = append(below[name], each)
		}
	}
	slices.Sort(here)
	var items jsonval.Array
	for _, text := range slices.Compact(here) {
		value, _ := jsonval.Parse(text) // it was spelt from a value
		items = append(items, value)
	}
	if len(below) > 0 {
		members := jsonval.Object{}
		for name := range maps.Keys(below) {
			members[name] = ResultWith(below[name])
		}
		items = append(items, members)
	}
	if len(items) == 1 {
		return items[0]
	}
	return items
}
