package change

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/policymodel"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// searchInexact looks for witnesses with the real checks. Then it suspects each change that some verdict of the inexact constraints would make.
func (c *comparison) searchInexact() {
	for _, task := range solve.Tasks(c.rules()...) {
		c.search(task)
	}
	c.suspected, c.suspectedOfPolicies = nil, nil
	worlds := c.model.Worlds(c.budget)
	for _, sample := range c.question().Samples(c.budget) {
		if class, mayMove := c.classOf(sample); mayMove {
			for _, w := range worlds {
				c.suspect(class, w)
			}
		}
	}
}

// search tries a sample of each class of calls. If one cannot be given the task context that it stands for, it starts again more carefully.
func (c *comparison) search(task jsonval.Object) {
	question := c.question()
	question.Task = task
	if c.trySamples(question) || c.budget.IsSpent() {
		return
	}
	c.suspected, c.suspectedOfPolicies = nil, nil
	question.IsCareful = true
	c.trySamples(question)
}

func (c *comparison) question() solve.Question {
	question := c.model.Question(c.rules()...)
	for _, tool := range c.tools {
		if tool != nil {
			question.Probes = append(question.Probes, probesOf(tool)...)
		}
	}
	return question
}

// callClass is the calls that one sample stands for.
type callClass struct {
	arguments jsonval.Object
	results   []solve.Result
	// ranks are their outcomes on each side, if the policies have nothing against them.
	ranks [2]int
	// byRules is what that amounts to. Its direction may be Same.
	byRules Change
}

func (c *comparison) classOf(sample solve.Sample) (class callClass, mayMove bool) {
	class = callClass{arguments: sample.Value.(jsonval.Object), results: sample.Results(), ranks: [2]int{c.rankByRules(0, sample), c.rankByRules(1, sample)}}
	direction := directionOf(class.ranks[1] - class.ranks[0])
	if direction == Same {
		return class, !c.policies.isSame()
	}
	path, message := c.cause(sample, direction)
	class.byRules = c.change(direction, path, message)
	return class, true
}

func (c *comparison) trySamples(question solve.Question) (isComplete bool) {
	worlds := c.model.Worlds(c.budget)
	isComplete = true
	for _, sample := range question.Samples(c.budget) {
		class, mayMove := c.classOf(sample)
		if !mayMove {
			continue
		}
		arguments, bound := class.arguments, sample.Task(question.Task)
		task := c.filled(bound)
		for i, r := range question.Rules {
			if r != nil && (r.CheckIn(arguments, rule.Environment{Task: task, Results: sample.Environment(nil).Results}) == nil) != sample.Passes(i) {
				arguments, isComplete = c.boundToRecords(arguments, task), false
			}
		}
		for i := 0; i < len(worlds) && !c.budget.IsSpent(); i++ {
			if c.suspect(class, worlds[i]) {
				c.try(class, arguments, bound, worlds[i])
			}
		}
	}
	return isComplete
}

var rankByPolicy = map[policy.Outcome]int{policy.NeedsApproval: rank[decision.RequireApproval], policy.Allowed: rank[decision.Allow]}

// suspect notes each way in which a class of calls may move in a world. It reports whether one might give a better witness than is known.
func (c *comparison) suspect(class callClass, w policymodel.World) (isWorthTrying bool) {
	for before, after := range c.model.Moves(c.budget, class.arguments, w).All() {
		rise := min(class.ranks[1], rankByPolicy[after]) - min(class.ranks[0], rankByPolicy[before])
		change, isChange := c.changeOf(class, rise)
		if !isChange {
			continue
		}
		suspects := &c.suspected
		if change != class.byRules {
			suspects = &c.suspectedOfPolicies
		}
		if !slices.Contains(*suspects, change) {
			*suspects = append(*suspects, change)
		}
		isWorthTrying = isWorthTrying || c.improves(change, rise, w)
	}
	return isWorthTrying
}

// changeOf blames a rise on the rules if they move the class that way, and else on the policies.
func (c *comparison) changeOf(class callClass, rise int) (change Change, isChange bool) {
	direction := directionOf(rise)
	switch {
	case direction == class.byRules.Direction:
		return class.byRules, true
	case direction == Same, c.policies.isSame():
		return Change{}, false
	}
	return c.change(direction, "", c.policies.message), true
}

func (c *comparison) indexOf(change Change) int {
	return slices.IndexFunc(c.found, func(other Change) bool {
		other.Witness = nil
		return other == change
	})
}

// improves reports whether a witness would be a change's first, need fewer counters than the one it has, or else show a larger difference.
func (c *comparison) improves(change Change, rise int, w policymodel.World) bool {
	i := c.indexOf(change)
	if i < 0 {
		return true
	}
	known := c.found[i].Witness
	if len(w.Counters) != len(known.Counters) {
		return len(w.Counters) < len(known.Counters)
	}
	return len(w.Marks) <= len(known.Steps) && max(rise, -rise) > max(known.rise(), -known.rise())
}

func (w *Witness) rise() int { return rank[w.After] - rank[w.Before] }

// Deciding a call twice takes about as long as so many of an automaton's steps.
const decisionCost = 2000

// try decides a call on both sides, and keeps it as a witness if the outcomes differ. bound is the task context that its rules need.
func (c *comparison) try(class callClass, arguments, bound jsonval.Object, w policymodel.World) {
	for _, task := range c.tasksFor(w, arguments, bound) {
		if !c.trials.Spend(decisionCost) {
			return
		}
		next := candidate{arguments: arguments, results: class.results, task: task, world: w}
		witness := c.witnessAfter(c.prepare(c.start(next), next, ""), arguments)
		if witness == nil {
			c.canStandAlone = c.canStandAlone || !c.isOnBothSides() && c.passesOnItsSide(next)
			continue
		}
		if change, isChange := c.changeOf(class, witness.rise()); isChange && c.improves(change, witness.rise(), w) {
			c.keep(change, witness)
		}
	}
}

// passesOnItsSide reports whether a call to a tool that only one side has can be made there.
func (c *comparison) passesOnItsSide(next candidate) bool {
	own := c.sides[solve.Flag(c.tools[0] == nil)]
	alone := newComparison([2]*side{own, own}, c.name)
	alone.model, alone.trials = c.model, c.trials
	witness := alone.witnessAfter(alone.prepare(alone.start(next), next, ""), next.arguments)
	return witness != nil && witness.After != decision.Deny
}

func (c *comparison) keep(change Change, witness *Witness) {
	i := c.indexOf(change)
	if i < 0 {
		i, c.found = len(c.found), append(c.found, change)
	}
	c.found[i].Witness = witness
}
