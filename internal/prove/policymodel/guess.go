package policymodel

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
)

// tie is a value of the task context that an opaque test compares with an argument.
type tie struct {
	task, argument []string
	isList         bool
}

// guess tries an opaque test's literals at each place that it reads. That often leads to a witness, and proves nothing.
func (t *translator) guess(test *cedar.Expr) {
	var places []*place
	literals := []jsonval.Value{true}
	var visit func(e *cedar.Expr)
	visit = func(e *cedar.Expr) {
		known := t.term(e)
		switch {
		case known == nil:
			for _, operand := range e.Operands {
				visit(operand)
			}
		case known.place != nil:
			places = append(places, known.place)
		case isFlat(known.literal):
			literals = append(literals, jsonIn(known.literal)...)
		}
	}
	visit(test)
	isOfSets := test.Form == cedar.Method && !slices.Contains(cedar.Orderings, test.Name.Text)
	for _, p := range places {
		if !t.budget.Spend(translationCost * (len(literals) + len(places))) {
			return
		}
		for _, literal := range literals {
			t.guessAt(p, literal)
			if isOfSets && literal != true {
				t.guessAt(p, jsonval.Array{literal})
			}
		}
		if isOfSets {
			t.guessAt(p, jsonval.Array{})
		}
		for _, other := range places {
			if p.source == inTask && len(p.path) > 0 && other.source == inArguments {
				t.ties = append(t.ties, tie{task: p.path, argument: other.path, isList: test.Name.Text == "contains"})
			}
		}
	}
}

func (t *translator) guessAt(p *place, literal jsonval.Value) {
	subject := &term{place: p}
	t.apply(subject, atom{literals: []jsonval.Value{literal}, test: func(value jsonval.Value) Truth {
		if value == nil {
			return Fails
		}
		return truthOf(jsonval.Equal(value, literal))
	}})
	if _, isNumber := literal.(jsonval.Number); isNumber {
		t.apply(subject, atom{test: func(value jsonval.Value) Truth { return isAbove.apply(value, literal) }})
	}
}

var isAbove = ordering(ordersTaken[">"], isLong)

// Tied is a task context that holds a call's own values wherever an opaque test compares the two. It is worth trying for a witness.
// If there is no such test, isNew is false.
func (c *Classes) Tied(task, arguments jsonval.Object) (tied jsonval.Object, isNew bool) {
	for _, each := range c.ties {
		value, present := jsonval.Lookup(arguments, each.argument)
		if !present {
			continue
		}
		if each.isList {
			value = jsonval.Array{value}
		}
		task, isNew = jsonval.With(task, each.task, value), true
	}
	return task, isNew
}
