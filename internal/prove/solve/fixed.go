package solve

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// This file is for a question whose task context IsTaskFixed.

// heldValues are those that the task context has for a rule's `one_of_context`.
func heldValues(r *rule.Rule, task jsonval.Object) (values jsonval.Array) {
	for i := 0; r != nil && i < len(r.Context); i++ {
		held, present := jsonval.Lookup(task, r.Context[i])
		if items, isArray := held.(jsonval.Array); isArray && !r.IsBoundWhole {
			values = append(values, items...)
		} else if present {
			values = append(values, held)
		}
	}
	return values
}

// inFixedContext fails the bound rules for which neither the task context holds the sample's value, nor a tool could have returned it.
func (s *search) inFixedContext(p *Place, sample Sample, bound sides) []Sample {
	_, isArray := sample.Value.(jsonval.Array) // a path into a result goes through those
	mayReturn := func(source rule.Source) bool { return !isArray && s.Returns != nil && s.Returns(source.ResultPath) }
	for i, r := range p.Rules {
		if !bound.has(i) || slices.ContainsFunc(r.Sources, mayReturn) {
			continue
		}
		held := heldValues(r, s.Task)
		if s.budget.Spend(len(held)) && !jsonval.Contains(held, sample.Value) {
			sample.fail(i, p)
		}
	}
	if sample.passes.isEmpty() {
		return nil
	}
	return []Sample{sample}
}

// NumbersAt are those that the question's rules, probes and task context name for the value at a path.
func (q Question) NumbersAt(path []string) (numbers []jsonval.Number) {
	var named jsonval.Array
	for _, probe := range q.Probes {
		if slices.Equal(probe.Path, path) {
			named = append(named, probe.Literals...)
		}
	}
	for _, r := range q.Rules {
		if r == nil || r.At(path) == nil {
			continue
		}
		for _, alternative := range r.At(path).Alternatives() {
			model := alternative.Model(q.Task)
			named = slices.Concat(named, model.Values, heldValues(alternative, q.Task))
			for _, bound := range []*jsonval.Number{model.Min, model.Max} {
				if bound != nil {
					named = append(named, *bound)
				}
			}
		}
	}
	for _, value := range named {
		if number, isNumber := value.(jsonval.Number); isNumber {
			numbers = append(numbers, number)
		}
	}
	return numbers
}
