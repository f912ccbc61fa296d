package change

import (
	"cmp"
	"maps"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/policymodel"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Each subset of the marks that a tool's policies name is tried, so there must be few.
const maxMarksRead = 8

// markReaderChanges are those of a tool whose policies read a mark that is now set by other calls.
func (c *comparison) markReaderChanges() (changes []Change) {
	for side, s := range c.sides {
		marks, isAny := marksReadBy(slices.Concat(c.policies.inScope[:]...))
		if isAny {
			marks = slices.Sorted(maps.Keys(s.setters))
		}
		for _, mark := range marks {
			otherName := cmp.Or(s.renamed[mark], mark)
			if isAny && c.readsMarksOpaquely() {
				otherName = mark
			}
			lone := slices.DeleteFunc(slices.Clone(s.setters[mark]), func(by setter) bool { return c.sides[1-side].sets(otherName, by) })
			if len(lone) > 0 {
				changes = append(changes, c.changesByMark(side, mark, lone)...)
			}
		}
	}
	return changes
}

// readsMarksOpaquely reports whether a policy may depend on the name of a mark that it does not name.
func (c *comparison) readsMarksOpaquely() bool {
	return !policymodel.ForAnyTask(c.trials, c.sides[1].Policy, c.sides[1].Manifest, c.name).IsExact()
}

// changesByMark takes the setters of a mark that only one side has.
func (c *comparison) changesByMark(side int, mark string, lone []setter) (changes []Change) {
	mayLower, mayRaise := c.effectOfMark(mark)
	for strict := range c.sides {
		if strict == side && !mayLower || strict != side && !mayRaise {
			continue
		}
		g := gap{strict: strict}
		var witness *Witness
		for i := 0; i < len(lone) && witness == nil; i++ {
			g.message = describeSetter(gap{strict: side}, mark, lone[i]) + ", which a policy reads"
			witness = c.witnessFor(g, nil, func(next candidate) *past {
				return c.prepare(c.markedBy(c.start(next), lone[i], side, mark, nil), next, "")
			})
		}
		changes = append(changes, c.changeFor(g, witness, false))
	}
	return changes
}

// effectOfMark says what getting a mark may do to some call's outcome under the new policies.
// What the change of policies does with the same marks is reported by itself.
func (c *comparison) effectOfMark(mark string) (mayLower, mayRaise bool) {
	others, _ := marksReadBy(c.policies.inScope[1])
	others = append(slices.DeleteFunc(others, func(each string) bool { return each == mark }), "some other")
	if len(others) > maxMarksRead {
		return true, true
	}
	budget := automata.NewBudget(toolBudget)
	model := policymodel.ForAnyTask(budget, c.sides[1].Policy, c.sides[1].Manifest, c.name)
	worlds := slices.DeleteFunc(model.Worlds(budget), func(w policymodel.World) bool { return w.Marks != nil })
	for _, sample := range model.Question(c.tools[1].Args).Samples(budget) {
		ranks := func(w policymodel.World, marks []string) (least, most int) {
			w.Marks, least = sorted(marks), rank[decision.Allow]
			possible := model.Evaluate(budget, sample.Value.(jsonval.Object), w).Outcomes
			for outcome := range policy.Allowed + 1 {
				if possible.Has(outcome) {
					least, most = min(least, rankByPolicy[outcome]), max(most, rankByPolicy[outcome])
				}
			}
			return least, most
		}
		for _, w := range worlds {
			for subset := 0; subset < 1<<len(others) && budget.Spend(decisionCost/10); subset++ {
				var carried []string
				for i, other := range others {
					if subset&(1<<i) != 0 {
						carried = append(carried, other)
					}
				}
				least, most := ranks(w, carried)
				leastWith, mostWith := ranks(w, append(carried, mark))
				mayLower, mayRaise = mayLower || leastWith < most, mayRaise || mostWith > least
			}
		}
	}
	return mayLower || budget.IsSpent(), mayRaise || budget.IsSpent()
}
