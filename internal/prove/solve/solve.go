// Package solve answers "is there a value that passes this and fails that?". It cuts all JSON values into the classes
// that some rules and probes cannot tell apart, and gives a sample of each. What holds for every sample holds for every value.
package solve

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Question names what may tell two values apart.
type Question struct {
	// Rules are one, or two to compare. Nil passes nothing.
	Rules  []*rule.Rule
	Probes []Probe
	// OnlyProbed leaves out the members that no probe reaches, as if they passed.
	OnlyProbed bool
	// Trait, if set, tells apart the values that hold a number with it from those that hold none.
	Trait func(jsonval.Number) bool
	// IsCareful keeps only samples for which one task context can be written. Without it some are too hopeful,
	// where two arguments ask opposite things of one path; but it is much less work, and misses nothing.
	IsCareful bool
	// Task, if set, is the task context in which inexact constraints are checked. The samples are then true, but may miss a class.
	// Without it an inexact constraint may pass or fail any value, so no class is missed, but a sample may not be true.
	Task jsonval.Object
	// IsTaskFixed: Task is the only task context, for `one_of_context` too. No class is then missed, but a sample may not be true.
	IsTaskFixed bool
	// Returns, with IsTaskFixed, reports whether an earlier result may hold any value at a place. Nil says that none does.
	Returns func(rule.ResultPath) bool
	// Variety is how many different values are wanted of each class, if more than one.
	Variety int
}

// Probe is a test of the value at a path.
type Probe struct {
	Path []string
	// Literals and Patterns are where the reading may change, besides at a change of type.
	Literals []jsonval.Value
	Patterns []automata.Pattern
	Read     func(value jsonval.Value, present bool) byte
}

// Sample is a value that passes at least one of the rules.
type Sample struct {
	Value jsonval.Value
	// RefusedAt is a place where it breaks a rule, or nil.
	RefusedAt *Place

	passes   sides
	isAbsent bool
	hasTrait bool
	// hasLookalike: it may be refused for a name, which no probe tells, so it must not stand for a value without one.
	hasLookalike bool
	readings     string
	bindings     []binding
	// parts are those of an object or an array that is still being built.
	parts *part
}

// Passes reports whether the value passes the rule of that index, in the sample's task context.
func (s Sample) Passes(index int) bool { return s.passes.has(index) }

// fail records that the value breaks one of a place's rules.
func (s *Sample) fail(index int, p *Place) {
	s.passes = s.passes.without(index)
	if !p.isInUnion {
		s.RefusedAt = p
	}
}

// Place is a position in a value, with what each rule asks there.
type Place struct {
	// Pointer is as in a refusal.
	Pointer string
	// Rules has nil where no value may stand, and Anything where any may.
	Rules []*rule.Rule

	// models are those of Rules, in task.
	models []rule.Model
	task   jsonval.Object
	probes []Probe
	// variety is how many values are wanted of each class. More than one is needed to build an array or object that differs from a listed one.
	variety int
	// all has the bit of each of Rules.
	all sides
	// isInUnion: Rules are alternatives, or stand inside alternatives. A refusal names no such place.
	isInUnion bool
	// shared are the alternatives whose own samples have been taken already.
	shared sides
}

func newPlace(rules []*rule.Rule, task jsonval.Object) *Place {
	p := &Place{Rules: rules, models: make([]rule.Model, len(rules)), task: task, variety: 1, all: firstSides(len(rules))}
	for i, r := range rules {
		if r != nil {
			p.models[i] = r.Model(task)
		}
	}
	return p
}

// Anything is the rule for what a manifest leaves unchecked.
var Anything = rule.Anything

type search struct {
	Question
	budget *automata.Budget
	root   *Place
	// sharers are, for each path of the task context, the places that are bound to it. Only a careful search has them.
	sharers map[string]map[string]bool
}

// Trying a value takes about as long as so many of an automaton's steps.
const sampleCost = 40

// ProbeCost is the steps that one probe takes to read a value.
const ProbeCost = 4

// So many probes are left out of a question's budget, which is then enough for any file of policies that people write by hand.
const freeProbes = 2000

// Samples are complete unless the budget is spent. The plainest come first.
func (q Question) Samples(budget *automata.Budget) []Sample {
	s := q.start(budget)
	return s.samples(s.root)
}

// Admits reports whether a value passes a rule in some task context.
func Admits(budget *automata.Budget, r *rule.Rule, value jsonval.Value) bool {
	s := Question{Rules: []*rule.Rule{r}}.start(budget)
	return len(s.pinned(s.root, value)) > 0
}

func (q Question) start(budget *automata.Budget) *search {
	s := &search{Question: q, budget: budget, root: newPlace(q.Rules, q.Task)}
	s.root.probes, s.root.variety = q.Probes, max(1, q.Variety)
	if q.IsCareful {
		s.sharers = sharersOf(q.Rules)
	}
	return s
}

func (s *search) samples(p *Place) []Sample {
	// Ask for enough values that each place bound to one path can have a different one.
	for _, path := range contextPaths(p.Rules...) {
		p.variety = max(p.variety, len(s.sharers[path]))
	}
	find := s.plainSamples
	if p.needsSplit() {
		find = s.unionSamples
	}
	samples := find(p)
	// Samples that pass more rules come first, so that a witness fails as few as it can.
	slices.SortStableFunc(samples, func(a, b Sample) int { return b.passes.count() - a.passes.count() })
	return samples
}

// plainSamples are for a place where no rule is a union.
func (s *search) plainSamples(p *Place) []Sample {
	kept, literals := s.newBag(p), p.literals()
	for i := 0; s.IsTaskFixed && i < len(p.Rules); i++ {
		literals = append(literals, heldValues(p.Rules[i], s.Task)...)
	}
	if p == s.root {
		kept.contested = nil
	}
	add := func(candidates ...Sample) {
		for _, candidate := range candidates {
			kept.add(s.judge(p, candidate)...)
		}
	}
	inside := *p
	for _, literal := range literals {
		if typ := rule.TypeOf(literal); typ == rule.Object || typ == rule.Array {
			inside.variety++
		}
	}
	for _, value := range s.scalars(p, literals) {
		add(Sample{Value: value, passes: p.all})
	}
	for _, literal := range literals {
		kept.add(s.plainPinned(p, literal)...)
	}
	if p.takesUnlisted(rule.Array) {
		add(s.arrays(&inside)...)
	}
	if p.takesUnlisted(rule.Object) {
		add(s.objects(&inside)...)
	}
	if p.some(func(r *rule.Rule) bool { return r.Nullable || r.Type == rule.Any }) {
		add(Sample{passes: p.all})
	}
	return kept.samples
}

// judge applies a place's own keywords to a value whose inside has been judged, once for each task context that matters.
func (s *search) judge(p *Place, value Sample) (judged []Sample) {
	if number, isNumber := value.Value.(jsonval.Number); isNumber && s.Trait != nil {
		value.hasTrait = s.Trait(number)
	}
	if !s.budget.Spend(ProbeCost * max(len(p.probes)-freeProbes, 0)) {
		return nil
	}
	value.readings = p.read(value.Value, true)
	var bound, open sides
	for i, r := range p.Rules {
		if r != nil && r.Uncertain {
			s.budget.Abandon()
		}
		if !s.budget.Spend(sampleCost + p.cost(i, value.Value)) {
			return nil
		}
		if (s.Task == nil || s.IsTaskFixed) && p.models[i].IsInexact && (value.Value != nil || !r.Nullable) {
			open = open.with(i)
			r = WithoutInexact(r)
		}
		if r == nil || !r.KeywordsTakeIn(value.Value, s.Task) {
			value.fail(i, p)
		} else if r.NeedsContextFor(value.Value) {
			bound = bound.with(i)
		}
	}
	if value.passes.isEmpty() {
		return nil
	}
	judged = s.inEachContext(p, value, bound)
	if !open.isEmpty() {
		return s.withEachVerdict(p, judged, open)
	}
	return judged
}

func (p *Place) cost(i int, value jsonval.Value) int {
	text, _ := value.(string)
	if p.Rules[i] == nil {
		return 0
	}
	return len(p.models[i].Values) + len(text)
}

func (p *Place) some(is func(*rule.Rule) bool) bool {
	return slices.ContainsFunc(p.Rules, func(r *rule.Rule) bool { return r != nil && is(r) })
}

// takesUnlisted reports whether a value of a type may pass here that is no literal.
func (p *Place) takesUnlisted(types ...rule.Type) bool {
	for i, r := range p.Rules {
		if r != nil && p.models[i].Values == nil && (r.Type == rule.Any || slices.Contains(types, r.Type)) {
			return true
		}
	}
	return false
}

func (p *Place) literals() (literals []jsonval.Value) {
	for i := range p.models {
		literals = append(literals, p.models[i].Examples...)
		literals = append(literals, p.models[i].Values...)
	}
	for _, probe := range p.probes {
		if len(probe.Path) == 0 {
			literals = append(literals, probe.Literals...)
		}
	}
	return literals
}

func (p *Place) read(value jsonval.Value, present bool) string {
	readings := make([]byte, len(p.probes))
	for i, probe := range p.probes {
		if object, _ := value.(jsonval.Object); len(probe.Path) > 0 {
			readings[i] = probe.Read(jsonval.Lookup(object, probe.Path))
		} else {
			readings[i] = probe.Read(value, present)
		}
	}
	return string(readings)
}
