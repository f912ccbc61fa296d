package policymodel

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Cases is Evaluate once for each result of the opaque tests that stand in more than one place.
// Together the cases cover all that can happen, and each says more than Evaluate does.
func (m *Model) Cases(budget *automata.Budget, arguments jsonval.Object, world World) (cases []Possible) {
	c := m.newCall(budget, arguments, world)
	c.linked, c.assumed = m.repeated, map[string]Truth{}
	var possible Possible
	c.forEachAssumption(func() bool {
		possible = m.evaluate(c)
		return false
	}, func() { cases = append(cases, possible) })
	return cases
}

// forEachAssumption calls evaluate and then visit, for each result of the linked tests that evaluate reaches.
// It assumes no more once evaluate says that it knows enough.
func (c *call) forEachAssumption(evaluate func() (isSettled bool), visit func()) {
	c.unassumed = ""
	if isSettled := evaluate(); isSettled || c.unassumed == "" || c.budget.IsSpent() {
		visit()
		return
	}
	test := c.unassumed
	for _, result := range []Truth{Holds, DoesNotHold, Fails} {
		c.assumed[test] = result
		c.forEachAssumption(evaluate, visit)
	}
	delete(c.assumed, test)
}

func (c *call) assume(test string) Truth {
	if result, isAssumed := c.assumed[test]; isAssumed {
		return result
	}
	if c.unassumed == "" && c.linked[test] {
		c.unassumed = test
	}
	return anyTruth
}
