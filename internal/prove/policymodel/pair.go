package policymodel

import (
	"iter"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Pair is an old and a new model of one tool. It knows more than the two do apart:
// a policy or an opaque test that both have gives the same result in both, whatever that is.
type Pair struct {
	*Classes
	models [2]*Model
	// shared indexes the old policies that the new model has too, and own the other policies of each.
	shared []int
	own    [2][]int
	// linked are the opaque tests that both have in their own policies.
	linked map[string]bool
}

// NewPair takes two models for the same task, or two for any.
func NewPair(before, after *Model) *Pair {
	pair := &Pair{Classes: Join(before, after), models: [2]*Model{before, after}, linked: map[string]bool{}}
	var meanings [2][]string
	for side, m := range pair.models {
		for _, p := range m.Policies {
			meanings[side] = append(meanings[side], Meaning(p, m.manifest))
		}
	}
	tests := [2]map[string]bool{{}, {}}
	for side, m := range pair.models {
		for i, meaning := range meanings[side] {
			if !slices.Contains(meanings[1-side], meaning) {
				pair.own[side] = append(pair.own[side], i)
				m.conditions[i].collectOpaque(tests[side])
			} else if side == 0 {
				pair.shared = append(pair.shared, i)
			}
		}
	}
	for test := range tests[0] {
		pair.linked[test] = tests[1][test]
	}
	return pair
}

func (f *formula) collectOpaque(tests map[string]bool) {
	if f.opaque != "" {
		tests[f.opaque] = true
	}
	for _, operand := range f.operands {
		operand.collectOpaque(tests)
	}
}

// Moves has, for each outcome under the old policies, those that the same call may have under the new.
type Moves [policy.Allowed + 1]Outcomes

// All yields each old outcome with each new one.
func (m Moves) All() iter.Seq2[policy.Outcome, policy.Outcome] {
	return func(yield func(before, after policy.Outcome) bool) {
		for before := range policy.Allowed + 1 {
			for after := range policy.Allowed + 1 {
				if m[before].Has(after) && !yield(before, after) {
					return
				}
			}
		}
	}
}

func (m *Moves) add(before, after standings) {
	for outcome := range policy.Allowed + 1 {
		if before.outcomes().Has(outcome) {
			m[outcome] |= after.outcomes()
		}
	}
}

// Moves is Evaluate for both models at once, and is sound in the same way.
func (p *Pair) Moves(budget *automata.Budget, arguments jsonval.Object, world World) (moves Moves) {
	c := p.models[0].newCall(budget, arguments, world)
	shared := p.models[0].standings(c, unpermitted, p.shared)
	var starts [2]standings
	for side, m := range p.models {
		starts[side] = m.start()
		if !m.canConvert(c) {
			starts[side] = failed
		}
	}
	c.linked, c.assumed = p.linked, map[string]Truth{}
	var before, after standings
	evaluate := func() (isSettled bool) {
		before, after = p.models[0].standings(c, starts[0], p.own[0]), p.models[1].standings(c, starts[1], p.own[1])
		return before.isCertain() || after.isCertain()
	}
	c.forEachAssumption(evaluate, func() {
		for one := unpermitted; one <= failed; one <<= 1 {
			if shared&one != 0 {
				moves.add(before.with(one), after.with(one))
			}
		}
	})
	if budget.IsSpent() {
		moves.add(anyStanding, anyStanding)
	}
	return moves
}

// standings is what some of the policies may say, together with start.
func (m *Model) standings(c *call, start standings, indexes []int) standings {
	for _, i := range indexes {
		start = start.with(standingsOf(m.Policies[i], c.evaluate(m.conditions[i])))
	}
	return start
}
