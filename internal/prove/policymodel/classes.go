package policymodel

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Classes is what some policies can tell apart.
type Classes struct {
	atoms []*atom
	// conversions fail where a policy reads a number that Cedar cannot hold. That refuses the call, even if evaluation never gets there.
	conversions []*atom
	ties        []tie
	hasOpaque   bool
	// fixedTask is nil if the task context may be any.
	fixedTask jsonval.Object
}

// Join tells apart all that one of the models does. They must be for the same task, or all for any.
func Join(models ...*Model) *Classes {
	all := &Classes{}
	for _, m := range models {
		all.atoms = append(all.atoms, m.atoms...)
		all.conversions = append(all.conversions, m.conversions...)
		all.ties = append(all.ties, m.ties...)
		all.hasOpaque = all.hasOpaque || m.hasOpaque
		all.fixedTask = m.fixedTask
	}
	return all
}

// IsExact reports whether every test that a call can reach is understood, so that all calls of a class have one outcome.
func (c *Classes) IsExact() bool { return !c.hasOpaque }

// beyondLongs are the whole numbers nearest to zero that Cedar cannot hold.
var beyondLongs = []jsonval.Value{jsonval.ParseNumber("9223372036854775808"), jsonval.ParseNumber("-9223372036854775809")}

func (c *Classes) converts(from source, reads []policy.Read) {
	for _, read := range reads {
		isKnown := func(a *atom) bool { return a.source == from && slices.Equal(a.path, read.Path) }
		if read.IsWhole && !slices.ContainsFunc(c.conversions, isKnown) {
			c.conversions = append(c.conversions, &atom{place: place{source: from, path: read.Path}, test: isHeld, literals: beyondLongs})
		}
	}
}

func isHeld(value jsonval.Value) Truth {
	if policy.CanRepresent(value) {
		return Holds
	}
	return Fails
}

func (c *Classes) atomsIn(from source) (atoms []*atom) {
	for _, a := range slices.Concat(c.atoms, c.conversions) {
		if a.source == from {
			atoms = append(atoms, a)
		}
	}
	return atoms
}

func (c *Classes) probesIn(from source) (probes []solve.Probe) {
	for _, a := range c.atomsIn(from) {
		read := func(value jsonval.Value, _ bool) byte { return byte(a.test(value)) }
		probes = append(probes, solve.Probe{Path: a.path, Literals: a.literals, Patterns: a.patterns, Read: read})
	}
	return probes
}

// Probes tell apart all arguments that the policies do. A question with them needs the Trait that Question sets.
func (c *Classes) Probes() []solve.Probe { return c.probesIn(inArguments) }

// Question asks for a sample of each class of the arguments that pass one of the rules. It leaves Task to the caller.
func (c *Classes) Question(rules ...*rule.Rule) solve.Question {
	question := solve.Question{Rules: rules, Probes: c.Probes()}
	if slices.ContainsFunc(c.conversions, func(a *atom) bool { return a.source == inArguments }) {
		question.Trait = func(number jsonval.Number) bool { return !policy.CanRepresent(number) }
	}
	return question
}

var anyObject = &rule.Rule{Type: rule.Object, Open: true}

// Tasks has a task context of each class, the emptiest first. For a model of one task, it has that one.
func (c *Classes) Tasks(budget *automata.Budget) (tasks []jsonval.Object) {
	if c.fixedTask != nil {
		return []jsonval.Object{c.fixedTask}
	}
	probes := c.probesIn(inTask)
	if probes == nil {
		return []jsonval.Object{{}}
	}
	for _, sample := range (solve.Question{Rules: []*rule.Rule{anyObject}, Probes: probes, OnlyProbed: true}).Samples(budget) {
		tasks = append(tasks, sample.Value.(jsonval.Object))
	}
	return tasks
}
