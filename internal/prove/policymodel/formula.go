package policymodel

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Truth is a set of the results that a policy or a test may have.
type Truth uint8

// The results.
const (
	Holds Truth = 1 << iota
	DoesNotHold
	Fails

	anyTruth = Holds | DoesNotHold | Fails
)

// May reports whether a result is in the set.
func (t Truth) May(result Truth) bool { return t&result != 0 }

func truthOf(holds bool) Truth {
	if holds {
		return Holds
	}
	return DoesNotHold
}

func (t Truth) negated() Truth { return t&Fails | t&Holds<<1 | t&DoesNotHold>>1 }

// formula is a condition, after all that is the same for every call has been worked out.
type formula struct {
	form     form
	constant Truth
	atom     *atom
	// opaque spells a test that is not understood.
	opaque   string
	operands []*formula
}

type form int

const (
	constantForm form = iota
	atomForm
	opaqueForm
	notForm
	andForm
	ifForm
)

func constant(result Truth) *formula { return &formula{constant: result} }

func not(f *formula) *formula {
	if f.form == constantForm {
		return constant(f.constant.negated())
	}
	return &formula{form: notForm, operands: []*formula{f}}
}

// place is where a value comes from.
type place struct {
	source source
	// path is into the arguments or the task context, or is the name of a member of context.time.
	path    []string
	counter policy.Counter
}

type source int

const (
	inArguments source = iota
	inTask
	inCounters
	inTime
	inMarks
)

// atom is a test of the value at one place.
type atom struct {
	place
	// test gives one result. Its value is nil where Cedar finds none.
	test func(jsonval.Value) Truth
	// literals and patterns are where the result may change, besides at a change of type.
	literals []jsonval.Value
	patterns []automata.Pattern
}

// call is one evaluation.
type call struct {
	World
	arguments jsonval.Object
	budget    *automata.Budget
	// Each result of a linked test is assumed in turn. unassumed is the first that was reached without one.
	linked    map[string]bool
	assumed   map[string]Truth
	unassumed string
}

// Looking at one part of a formula takes about as long as so many of an automaton's steps.
const partCost = 4

func (c *call) evaluate(f *formula) (result Truth) {
	if !c.budget.Spend(partCost) {
		return anyTruth
	}
	switch f.form {
	case constantForm:
		result = f.constant
	case atomForm:
		result = c.test(f.atom)
	case opaqueForm:
		result = c.assume(f.opaque)
	case notForm:
		result = c.evaluate(f.operands[0]).negated()
	case andForm:
		result = Holds
		for i := 0; i < len(f.operands) && result.May(Holds); i++ {
			result = result&^Holds | c.evaluate(f.operands[i])
		}
	case ifForm:
		condition := c.evaluate(f.operands[0])
		result = condition & Fails
		if condition.May(Holds) {
			result |= c.evaluate(f.operands[1])
		}
		if condition.May(DoesNotHold) {
			result |= c.evaluate(f.operands[2])
		}
	}
	return result
}

func (c *call) test(a *atom) Truth {
	c.budget.Spend(partCost + len(a.literals))
	return a.test(c.valueAt(a.place))
}

func (c *call) valueAt(p place) (value jsonval.Value) {
	switch p.source {
	case inArguments:
		value, _ = jsonval.Lookup(c.arguments, p.path)
	case inTask:
		value, _ = jsonval.Lookup(c.Task, p.path)
	case inCounters:
		value = numberOf(c.Counters[p.counter])
	case inTime:
		value = numberOf(timeMembers[p.path[0]](c.Time.UTC()))
	case inMarks:
		marks := make(jsonval.Array, len(c.Marks))
		for i, mark := range c.Marks {
			marks[i] = mark
		}
		value = marks
	}
	return value
}
