package change

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/claim"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/policymodel"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// This file builds the earlier calls that a witness needs. Both sides must accept each of them.

// past is a task with its calls so far. It is not changed once it is built, and nil stands for one that could not be.
type past struct {
	task  jsonval.Object
	calls []earlierCall
	// world has the counters before the first call, and the time of all. showsTime says that a policy reads that.
	world     policymodel.World
	showsTime bool
	// steps are the calls with their results and approvals, once they have been replayed.
	steps []decision.Step
}

type earlierCall struct {
	tool      string
	arguments jsonval.Object
	returns   []rule.Returned
}

// candidate is a call with what it needs of its task.
type candidate struct {
	arguments, task jsonval.Object
	results         []solve.Result
	world           policymodel.World
}

func (p *past) indexOf(tool string) int {
	return slices.IndexFunc(p.calls, func(call earlierCall) bool { return call.tool == tool })
}

func (p *past) then(tool string, arguments jsonval.Object) *past {
	longer := *p
	longer.calls = append(slices.Clip(p.calls), earlierCall{tool: tool, arguments: arguments})
	return &longer
}

// returning has the first call to a tool return one more value.
func (p *past) returning(returned rule.Returned) *past {
	changed := *p
	changed.calls = slices.Clone(p.calls)
	call := &changed.calls[p.indexOf(returned.Tool)]
	call.returns = append(slices.Clip(call.returns), returned)
	return &changed
}

// holding adds to the task context.
func (p *past) holding(task jsonval.Object) *past {
	changed := *p
	changed.task = united(p.task, task)
	return &changed
}

// united makes a list of two values at one path, so that `one_of_context` takes both.
func united(a, b jsonval.Object) jsonval.Object {
	asList := func(value jsonval.Value) jsonval.Array {
		if items, isList := value.(jsonval.Array); isList {
			return items
		}
		return jsonval.Array{value}
	}
	all := jsonval.Merged(b, a)
	for name, value := range b {
		inner, isObject := value.(jsonval.Object)
		own, isPresent := a[name]
		ownInner, isToo := own.(jsonval.Object)
		more := slices.DeleteFunc(slices.Clone(asList(value)), func(item jsonval.Value) bool { return jsonval.Contains(asList(own), item) })
		switch {
		case isObject && isToo:
			all[name] = united(ownInner, inner)
		case isPresent && len(asList(own)) == 0:
			all[name] = value
		case isPresent && len(more) > 0:
			all[name] = slices.Concat(asList(own), more)
		}
	}
	return all
}

func (p *past) witness(arguments jsonval.Object, before, after decision.Outcome) *Witness {
	w := &Witness{Arguments: jsonval.Exact(arguments), Task: jsonval.Exact(p.task), Counters: countersOf(p.world), Before: before, After: after}
	if p.showsTime {
		w.Time = p.world.Time
	}
	var history jsonval.Array
	for _, step := range p.steps {
		history = append(history, step.JSON())
	}
	if history != nil {
		w.History, w.Steps = jsonval.Exact(history), p.steps
	}
	return w
}

// start is a task for a call, in which nothing has happened yet.
func (c *comparison) start(next candidate) *past {
	return &past{task: next.task, world: next.world, showsTime: c.model.ReadsTime()}
}

// replay runs a past afresh on each side, as `eval --before` would, and fills in its steps.
func (c *comparison) replay(p *past) (tasks [2]*decision.Simulation, passes bool) {
	if p == nil {
		return tasks, false
	}
	for i, s := range c.sides {
		if s.decider != nil {
			tasks[i] = s.decider.Simulate(p.task, p.world.Counters, p.world.Time)
		}
	}
	p.steps = make([]decision.Step, len(p.calls))
	for i, call := range p.calls {
		p.steps[i] = decision.Step{Tool: call.tool, Arguments: call.arguments, IsApproved: true}
		if call.returns != nil {
			p.steps[i].Result = claim.ResultWith(call.returns)
		}
		needsApproval := false
		for _, task := range tasks {
			if task == nil || !c.trials.Spend(decisionCost/2) {
				return tasks, false
			}
			verdict, isAccepted := task.Run(p.steps[i])
			if !isAccepted || verdict.IsReplay {
				return tasks, false
			}
			needsApproval = needsApproval || verdict.Outcome == decision.RequireApproval
		}
		p.steps[i].IsApproved = needsApproval
	}
	return tasks, true
}

// decide gives each side's verdict on a next call. A replay shows nothing, since it never reaches the server.
func (c *comparison) decide(tasks [2]*decision.Simulation, arguments jsonval.Object) (verdicts [2]decision.Verdict, isFresh bool) {
	for i, s := range c.sides {
		verdicts[i] = s.decide(tasks[i], c.name, arguments)
	}
	return verdicts, !verdicts[0].IsReplay && !verdicts[1].IsReplay
}

// witnessAfter decides a call on both sides, whether they differ or not. It is nil unless both accept the past.
func (c *comparison) witnessAfter(p *past, arguments jsonval.Object) *Witness {
	if tasks, passes := c.replay(p); passes {
		if verdicts, isFresh := c.decide(tasks, arguments); isFresh {
			return p.witness(arguments, verdicts[0].Outcome, verdicts[1].Outcome)
		}
	}
	return nil
}
