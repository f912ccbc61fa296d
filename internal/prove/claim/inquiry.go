package claim

import (
	"math/big"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// The steps that each stage of the work on a claim may take: some tens of milliseconds.
const stageBudget = 8_000_000

// inquiry is the work on one claim.
type inquiry struct {
	*Prover
	*Claim
	// task is the claim's, with a taskId.
	task   jsonval.Object
	budget *automata.Budget
	// callables are the prover's Tools, and target is the claim's own.
	callables []*callable
	target    *callable
	// readsMarks: a policy does, so every mark counts. Otherwise only the marks in blocking do.
	readsMarks bool
	blocking   []string
	// helpsItself: an earlier call to the claim's own tool may open the way for the one that breaks it.
	helpsItself bool
	obstacles   obstacles
}

func (p *Prover) open(c *Claim, claimed *rule.Rule) *inquiry {
	in := &inquiry{Prover: p, Claim: c, task: decision.WithTaskID(c.Task), budget: automata.NewBudget(stageBudget)}
	for _, tool := range p.Tools(c) {
		in.callables = append(in.callables, in.newCallable(tool))
		in.readsMarks = in.readsMarks || anyIsFor(p.markReaders(), tool)
		in.helpsItself = in.helpsItself || slices.Contains(manifest.Texts(tool.After), c.Tool) ||
			slices.ContainsFunc(tool.Sources, func(source rule.Source) bool { return source.Tool == c.Tool })
		for _, flow := range tool.WhenMarked {
			in.blocking = append(in.blocking, manifest.Texts(flow.Marks)...)
		}
	}
	in.helpsItself = in.helpsItself || in.readsMarks || slices.Contains(c.After, c.Tool)
	in.target = in.callables[0]
	in.target.claimed = claimed
	if c.Sum != nil {
		in.target.measure(c.Sum, c.Over)
	}
	return in
}

func (in *inquiry) judge() Verdict {
	reachable := in.explore(state{})
	if in.isRuledOut(reachable) {
		return Verdict{Status: Proved, Why: in.whyVacuous(reachable)}
	}
	isExplored := !in.budget.IsSpent()
	in.nextStage()
	if witness := in.findWitness(); witness != nil {
		return Verdict{Status: Broken, Witness: witness}
	}
	isSearched := !in.budget.IsSpent()
	in.nextStage()
	if isExplored && in.Over != nil && in.countKeys(reachable) && in.isRuledOut(reachable) {
		return Verdict{Status: Proved}
	}
	if in.needsOneCallTooMany() {
		return Verdict{Status: Proved}
	}
	return Verdict{Status: Unproved, Why: in.whyUnproved(isExplored && isSearched)}
}

// needsOneCallTooMany is for a claim whose calls come only after another to the same tool, which the bounds do not count.
func (in *inquiry) needsOneCallTooMany() bool {
	earlier := slices.Clone(in.After)
	for i := 0; i < len(earlier); i++ {
		for _, name := range in.manifest.Tool(earlier[i]).After {
			if !slices.Contains(earlier, name.Text) {
				earlier = append(earlier, name.Text)
			}
		}
	}
	// The earlier success of a tool whose operations are shared may be a replay, which is not forwarded.
	if !slices.Contains(earlier, in.Tool) || isSharedByTasks(in.target.tool) {
		return false
	}
	calls := big.NewRat(1, 1)
	if in.Over != nil && in.Sum == nil {
		calls.Add(calls, floor(in.Over))
	}
	return in.Judge(&Claim{Tool: in.Tool, Over: calls, Task: in.Task}).Status == Proved
}

// nextStage renews the budget. It forgets the classes if they may be incomplete.
func (in *inquiry) nextStage() {
	for _, each := range in.callables {
		if in.budget.IsSpent() {
			clear(each.known)
		}
	}
	in.budget = automata.NewBudget(stageBudget)
}

func (in *inquiry) isRuledOut(reachable []state) bool {
	offending := in.offending(reachable)
	isOut := len(offending) == 0
	if !isOut && in.Over != nil {
		most := in.mostInAll(reachable, offending)
		isOut = most != nil && most.Cmp(in.Over) <= 0
	}
	return isOut && !in.budget.IsSpent()
}
