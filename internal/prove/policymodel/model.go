// Package policymodel tells the engine what Cedar policies make of whole classes of calls to one tool.
//
// It understands a policy's scope, and conditions built with &&, ||, !, if, when and unless from these tests:
//   - `has`, and tests of `action` and `principal`;
//   - ==, !=, <, <=, >, >=, lessThan and its siblings, `like` and [...].contains(x), where one side is an argument, a counter,
//     a member of context.time or a path of the task context, and the other is a literal;
//   - contains, containsAny, containsAll and isEmpty, between context.marks and literals.
//
// Any other test is opaque: it is taken to be true, false or an error, whatever the call. In a model for one task,
// that task's values count as literals, so resource.args.id == context.task.id is understood too.
//
// To cover every call, take a sample of each class of arguments, in each world:
//
//	model := policymodel.ForTask(budget, set, m, tool.Name, task)
//	worlds := model.Worlds(budget)
//	for _, sample := range model.Question(tool.Args).Samples(budget) {
//		for _, world := range worlds {
//			possible := model.Evaluate(budget, sample.Value.(jsonval.Object), world)
//			if possible.Outcomes.Has(policy.Allowed) { ... }
//		}
//	}
//
// A caller that knows the counters or the marks makes its own worlds, with the help of Counts, Times and MarkSets.
// It may add probes of its own to the question. To compare two versions of the policies, make a Pair of their models.
//
// Evaluate is sound: a call of the sample's class, in a world of that world's class, has one of the outcomes that it gives.
// If the model IsExact it gives only one. If not, only the real authorizer can show that an outcome occurs.
// The samples and worlds cover all calls unless the budget is spent, with one exception. A number that Cedar cannot hold may hide
// where no sample has one, as in an unchecked array. Such a call is Failed, so the samples cannot show that none fails.
package policymodel

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Model is the policies for one tool of one release. It does not change once it is made, and is safe for concurrent use.
type Model struct {
	Classes
	// Policies are those with the release and the tool in scope, in the order of the set.
	Policies []*policy.Policy

	manifest *manifest.Manifest
	// conditions are in step with Policies.
	conditions []*formula
	// repeated has each opaque test, and is true for those that stand in more than one place.
	repeated map[string]bool
	// hasNoPolicy: the manifest names none, so every call is allowed.
	hasNoPolicy bool
}

// ForTask models a set without syntax errors for calls in one task context. A nil set allows every call.
func ForTask(budget *automata.Budget, set *policy.Set, m *manifest.Manifest, tool string, task jsonval.Object) *Model {
	if task == nil {
		task = jsonval.Object{}
	}
	return newModel(budget, set, m, tool, task)
}

// ForAnyTask is ForTask for all task contexts. Its worlds have one of each class.
func ForAnyTask(budget *automata.Budget, set *policy.Set, m *manifest.Manifest, tool string) *Model {
	return newModel(budget, set, m, tool, nil)
}

func newModel(budget *automata.Budget, set *policy.Set, m *manifest.Manifest, tool string, task jsonval.Object) *Model {
	model := &Model{Classes: Classes{fixedTask: task}, manifest: m, repeated: map[string]bool{}, hasNoPolicy: set == nil}
	if set == nil {
		return model
	}
	t := &translator{Classes: &model.Classes, budget: budget, manifest: m, tool: tool, repeated: model.repeated}
	for _, p := range set.Policies {
		if !p.IsForRelease(m.Release) || !p.IsFor(tool) {
			continue
		}
		model.Policies = append(model.Policies, p)
		model.conditions = append(model.conditions, t.policy(p))
		model.converts(inArguments, p.ArgumentReads())
		model.converts(inTask, p.TaskReads())
	}
	return model
}

// Outcomes is a set of outcomes.
type Outcomes uint8

// Has reports whether an outcome is in the set.
func (o Outcomes) Has(outcome policy.Outcome) bool { return o&(1<<outcome) != 0 }

// Possible is what may become of the calls of one class.
type Possible struct {
	Outcomes Outcomes
	// Policies has the results of each of the model's Policies. All fail if one reads a number that Cedar cannot hold.
	Policies []Truth
}

// Evaluate says what the policies may make of any call in the class of some arguments, in any world of the class of one.
// A model for one task ignores the world's. Once the budget is spent, everything is possible.
func (m *Model) Evaluate(budget *automata.Budget, arguments jsonval.Object, world World) Possible {
	return m.evaluate(m.newCall(budget, arguments, world))
}

func (m *Model) evaluate(c *call) Possible {
	results, all := make([]Truth, len(m.Policies)), m.start()
	canConvert := m.canConvert(c)
	for i, p := range m.Policies {
		results[i] = Fails
		if canConvert {
			results[i] = c.evaluate(m.conditions[i])
		}
		all = all.with(standingsOf(p, results[i]))
	}
	if c.budget.IsSpent() {
		return Possible{Outcomes: anyStanding.outcomes(), Policies: slices.Repeat([]Truth{anyTruth}, len(m.Policies))}
	}
	return Possible{Outcomes: all.outcomes(), Policies: results}
}

func (m *Model) start() standings {
	if m.hasNoPolicy {
		return permitted
	}
	return unpermitted
}

func (m *Model) newCall(budget *automata.Budget, arguments jsonval.Object, world World) *call {
	if m.fixedTask != nil {
		world.Task = m.fixedTask
	}
	return &call{budget: budget, arguments: arguments, World: world}
}

func (m *Model) canConvert(c *call) bool {
	return !slices.ContainsFunc(m.conversions, func(a *atom) bool { return c.test(a) == Fails })
}
