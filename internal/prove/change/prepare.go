package change

import (
	"fmt"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/policymodel"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// How many calls are tried for one step of a history.
const maxCandidates = 48

// prepare adds the calls that must come before one: its prerequisites other than except, the sources of its values, and those that set its marks.
func (c *comparison) prepare(p *past, next candidate, except string, waiting ...string) *past {
	for _, tool := range c.tools {
		for i := 0; tool != nil && i < len(tool.After); i++ {
			if name := tool.After[i].Text; name != except {
				p = c.succeeded(p, name, waiting)
			}
		}
	}
	for _, result := range next.results {
		p = c.succeeded(p, result.Tool, waiting)
		if p != nil {
			p = p.returning(result.Holding(result.Value))
		}
	}
	for _, mark := range next.world.Marks {
		p = c.marked(p, mark, waiting)
	}
	return p
}

func (c *comparison) succeeded(p *past, tool string, waiting []string) *past {
	if p == nil || p.indexOf(tool) >= 0 {
		return p
	}
	// Most tasks that one search tries are alike, so a failure is taken to stand for all with the same tools called.
	attempt := fmt.Sprint(waiting, p.world.Counters, p.world.Time)
	for _, call := range p.calls {
		attempt += " " + call.tool
	}
	helper := c.helper(tool)
	if slices.Contains(helper.failedAttempts, attempt) {
		return nil
	}
	p = c.called(p, tool, waiting, nil)
	if p == nil {
		helper.failedAttempts = append(helper.failedAttempts, attempt)
	}
	return p
}

// marked gets a mark on some side.
func (c *comparison) marked(p *past, mark string, waiting []string) *past {
	for side, s := range c.sides {
		for _, each := range s.setters[mark] {
			if longer := c.markedBy(p, each, side, mark, waiting); longer != nil {
				return longer
			}
		}
	}
	return nil
}

func (c *comparison) markedBy(p *past, by setter, side int, mark string, waiting []string) *past {
	isMarked := func(tasks [2]*decision.Simulation) bool { return slices.Contains(tasks[side].Carried, mark) }
	tasks, passes := c.replay(p)
	if !passes {
		return nil
	}
	if isMarked(tasks) {
		return p
	}
	return c.called(p, by.tool, waiting, isMarked)
}

// called adds a call to a tool, with all that it needs. waiting are the tools that need this one, and isWanted may be nil.
func (c *comparison) called(p *past, tool string, waiting []string, isWanted func([2]*decision.Simulation) bool) *past {
	helper := c.helper(tool)
	if slices.Contains(waiting, tool) || !helper.isOnBothSides() {
		return nil
	}
	for _, next := range helper.candidates() {
		if !c.trials.Spend(decisionCost) {
			return nil
		}
		longer := p.holding(next.task)
		if !longer.showsTime && helper.model.ReadsTime() {
			longer.world.Time, longer.showsTime = next.world.Time, true
		}
		longer = helper.prepare(longer, next, "", append(slices.Clip(waiting), tool)...)
		if longer == nil {
			continue
		}
		longer = longer.then(tool, next.arguments)
		if tasks, passes := c.replay(longer); passes && (isWanted == nil || isWanted(tasks)) {
			return longer
		}
	}
	return nil
}

// helper is the comparison of a tool in a history. Its work counts as this one's trials.
func (c *comparison) helper(tool string) *comparison {
	if c.helpers == nil {
		c.helpers = map[string]*comparison{}
	}
	if c.helpers[tool] == nil {
		helper := newComparison([2]*side{c.sides[0].ofTools, c.sides[1].ofTools}, tool)
		helper.budget, helper.trials, helper.helpers = c.trials, c.trials, c.helpers
		c.helpers[tool] = helper
	}
	return c.helpers[tool]
}

// candidates are calls that pass the rules on both sides. Those that need the least come first.
func (c *comparison) candidates() []candidate {
	if c.hasCommon {
		return c.common
	}
	c.hasCommon = true
	if c.model == nil {
		c.model = c.modelPolicies()
	}
	question := c.question()
	if solve.IsInexact(c.rules()...) {
		question.Task = solve.Tasks(c.rules()...)[0]
	}
	samples := question.Samples(c.trials)
	for _, w := range c.model.Worlds(c.trials) {
		for _, sample := range samples {
			arguments := sample.Value.(jsonval.Object)
			if min(c.rankByRules(0, sample), c.rankByRules(1, sample)) == rank[decision.Deny] || !c.mayPass(arguments, w) {
				continue
			}
			for _, task := range c.tasksFor(w, arguments, sample.Task(question.Task)) {
				c.common = append(c.common, candidate{arguments: arguments, task: task, results: sample.Results(), world: w})
			}
		}
	}
	needs := func(each candidate) int { return len(each.results) + len(each.world.Marks) + len(each.world.Counters) }
	slices.SortStableFunc(c.common, func(a, b candidate) int { return needs(a) - needs(b) })
	c.common = c.common[:min(len(c.common), maxCandidates)]
	return c.common
}

// mayPass reports whether the policies of some side may let a call through.
func (c *comparison) mayPass(arguments jsonval.Object, w policymodel.World) bool {
	for before, after := range c.model.Moves(c.trials, arguments, w).All() {
		if max(rankByPolicy[before], rankByPolicy[after]) > rank[decision.Deny] {
			return !c.trials.IsSpent()
		}
	}
	return false
}
