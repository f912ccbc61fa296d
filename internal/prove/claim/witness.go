package claim

import (
	"maps"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/policymodel"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// call is one step of a plan.
type call struct {
	tool      *manifest.Tool
	arguments jsonval.Object
}

// plan is real calls that have passed, in a task whose servers return whatever a later call needs.
type plan struct {
	state
	simulation *decision.Simulation
	calls      []call
}

// keyOf is the same for plans that leave an agent the same choices. A call to the claim's own tool may use up what a later one needs.
func (in *inquiry) keyOf(p *plan) string {
	key := p.key()
	for _, each := range p.calls {
		if each.tool == in.target.tool {
			key += "\n" + string(jsonval.Exact(each.arguments))
		}
	}
	return key
}

// Deciding a call takes about as long as so many of an automaton's steps.
const decisionCost = 1000

func (in *inquiry) clone(p *plan) *plan {
	in.budget.Spend(moveCost * (1 + len(p.calls)))
	return &plan{state: p.state, simulation: p.simulation.Clone(), calls: slices.Clip(p.calls)}
}

// forward adds a call to a plan, if it would reach the server without an approval.
func (in *inquiry) forward(p *plan, next call) (isForwarded bool) {
	if !in.budget.Spend(decisionCost) {
		return false
	}
	for _, asked := range next.tool.Args.Questions(next.arguments) {
		p.simulation.ResultSet[asked] = p.succeeded.has(asked.Tool)
	}
	verdict, passes := p.simulation.Run(decision.Step{Tool: next.tool.Name, Arguments: next.arguments})
	if !passes || verdict.IsReplay {
		in.obstacles.note(verdict)
		return false
	}
	p.state, p.calls = in.after(p.state, next.tool, verdict.Effects.Marks), append(p.calls, next)
	return true
}

// findWitness looks for the fewest calls first. Where there are too many orders to try, it makes every harmless call, and then drops those it can.
func (in *inquiry) findWitness() *Witness {
	whole := in.budget
	defer func() { in.budget = whole }()
	isCutShort := false
	for _, world := range in.worlds() {
		for _, isGreedy := range []bool{false, true} {
			in.budget = whole.Share(stageBudget / 2)
			if witness := in.search(world, isGreedy); witness != nil {
				return witness
			}
			if !in.budget.IsSpent() {
				break
			}
			isCutShort = isCutShort || isGreedy
			for _, each := range in.callables {
				clear(each.known)
			}
		}
	}
	if isCutShort {
		whole.Abandon()
	}
	return nil
}

func (in *inquiry) policyClasses() *policymodel.Classes {
	var models []*policymodel.Model
	for _, each := range in.callables {
		models = append(models, each.policy)
	}
	return policymodel.Join(models...)
}

// worlds are the counters and times to try for all the calls of a plan, the plainest first.
func (in *inquiry) worlds() []policymodel.World {
	worlds := in.policyClasses().Worlds(in.budget.Share(stageBudget / 10))
	worlds = slices.DeleteFunc(worlds, func(w policymodel.World) bool { return len(w.Marks) > 0 })
	if len(worlds) == 0 {
		return []policymodel.World{{Time: policymodel.FirstTime}}
	}
	return worlds
}

// search goes through the states that real calls reach, the nearest first.
func (in *inquiry) search(world policymodel.World, isGreedy bool) (best *Witness) {
	pending := []*plan{{simulation: in.decider().Simulate(in.task, maps.Clone(world.Counters), world.Time)}}
	isSeen := map[string]bool{pending[0].key(): true}
	for ; len(pending) > 0 && !in.budget.IsSpent(); pending = pending[1:] {
		p := pending[0]
		if best != nil && (isGreedy || len(p.calls) >= len(best.Before)) {
			break
		}
		if calls := in.finish(p); calls != nil {
			if witness := in.witnessOf(calls, world); witness != nil && (best == nil || len(witness.Before) < len(best.Before)) {
				best = witness
			}
		}
		for _, next := range in.successors(p, isGreedy) {
			if key := in.keyOf(next); !isSeen[key] {
				isSeen[key] = true
				pending = append(pending, next)
			}
		}
	}
	return best
}

// successors are the plans that are one call longer and in another state. A greedy search has only one, if some call adds no mark.
func (in *inquiry) successors(p *plan, isGreedy bool) (successors []*plan) {
	for _, c := range in.callables {
		if c == in.target && !in.helpsItself {
			continue
		}
		for _, m := range in.moves(c, p.state) {
			expected := in.after(p.state, c.tool, m.marks).key()
			isReached := slices.ContainsFunc(successors, func(other *plan) bool { return other.key() == expected })
			if expected == p.key() || isReached && c != in.target {
				continue
			}
			next := in.clone(p)
			switch {
			case !in.forwardOneLike(next, c, m.class, nil) || next.key() == p.key():
			case isGreedy && len(next.marks) == len(p.marks):
				return []*plan{next}
			default:
				successors = append(successors, next)
			}
		}
	}
	return successors
}

// finish gives a plan's calls with those that then break the claim, or nil.
func (in *inquiry) finish(p *plan) []call {
	var classes []class
	for _, m := range in.claimedMoves(p.state) {
		classes = append(classes, m.class)
	}
	if in.Over != nil && classes != nil {
		return in.addUp(p, classes)
	}
	for _, each := range classes {
		if last := in.clone(p); in.forwardOneLike(last, in.target, each, nil) {
			return last.calls
		}
	}
	return nil
}

// How many calls of one class are tried for one step.
const maxTries = 24

// forwardOneLike tries a class's sample, and then calls that differ from it where that may help, but not at fixed.
func (in *inquiry) forwardOneLike(p *plan, c *callable, like class, fixed []string) bool {
	tries := 0
	for arguments := range in.variants(c, like, fixed, maxTries+len(p.calls)) {
		if in.forward(p, call{c.tool, arguments}) {
			return true
		}
		tries++
		if tries == maxTries+len(p.calls) {
			break
		}
	}
	return false
}
