package analysis

import (
	"maps"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/policymodel"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
)

// The steps that one question about a policy and a tool may take.
const questionBudget = toolBudget / 2

func hasError(r *rule.Rule) bool {
	return r.Uncertain || r.UncertainType || slices.ContainsFunc(r.Inner(), hasError)
}

// Passing over a policy that is for another tool, modelling one that is not, and trying the calls to a tool take about so many steps.
const skipCost, modelCost, callsCost = 10, 500, 25_000

// model gives the engine's view of the policies for the tool, and the budget of a question about them.
func (s subject) model(set *policy.Set) (*policymodel.Model, *automata.Budget) {
	budget := automata.NewBudget(questionBudget)
	model := policymodel.ForAnyTask(budget, set, s.manifest, s.tool.Name)
	// Each probe brings about two values to try, and all the probes read each value.
	probes := len(model.Probes())
	*s.steps += callsCost + skipCost*len(set.Policies) + modelCost*len(model.Policies) + 2*probes*probes*solve.ProbeCost
	return model, budget
}

// forAllCalls reports whether it is proved that some calls pass the tool's rules, and that a test holds of what some policies make of each.
func (s subject) forAllCalls(policies []*policy.Policy, test func(*policymodel.Model, policymodel.Possible) bool) bool {
	model, budget := s.model(&policy.Set{Policies: policies})
	question := model.Question(s.tool.Args)
	question.OnlyProbed = true
	samples, worlds := question.Samples(budget), model.Worlds(budget)
	for _, sample := range samples {
		for _, world := range worlds {
			for _, possible := range model.Cases(budget, sample.Value.(jsonval.Object), world) {
				if budget.IsSpent() || !test(model, possible) {
					return false
				}
			}
		}
	}
	return len(samples) > 0 && !budget.IsSpent()
}

// attempt decides a call, with a string at one path, by the gate's own rules and authorizer. A call that the rules refuse has Failed.
type attempt func(value string) policy.Decision

// Deciding a call takes about as long as so many of an automaton's steps.
const attemptCost = 1000

// forSomeCall reports whether a test holds for one of the calls and circumstances that all the tool's policies tell apart.
func (s subject) forSomeCall(set *policy.Set, path []string, test func(attempt) bool) bool {
	model, budget := s.model(set)
	defer func() { *s.steps += questionBudget - budget.Left() }()
	var counted []string
	for _, counter := range model.Counters() {
		counted = append(counted, counter.Tool)
	}
	authorizer := (&policy.Set{Policies: model.Policies}).For(s.manifest.Release, counted)
	question := model.Question(s.tool.Args)
	question.Task = solve.Tasks(s.tool.Args)[0]
	samples, worlds := question.Samples(budget), model.Worlds(budget)
	for _, sample := range samples {
		for _, world := range worlds {
			decide := func(value string) policy.Decision {
				arguments, env := jsonval.With(sample.Value.(jsonval.Object), path, value), sample.Environment(question.Task)
				task := maps.Clone(world.Task)
				maps.Copy(task, env.Task)
				env.Task, _ = model.Tied(task, sample.Value.(jsonval.Object))
				if s.tool.Args.CheckIn(arguments, env) != nil {
					return policy.Decision{Outcome: policy.Failed}
				}
				return authorizer.Decide(policy.Request{Tool: s.tool.Name, Arguments: arguments, Task: env.Task, Counters: world.Counters, Marks: world.Marks, Time: world.Time})
			}
			if !budget.Spend(attemptCost) {
				return false
			}
			if test(decide) {
				return true
			}
		}
	}
	return false
}

// argumentPath is the path into the arguments that an expression reads, or nil.
func argumentPath(e *cedar.Expr) []string {
	if path := e.Path(); e.Form == cedar.Access && len(path) > 2 && cedar.HasPrefix(path, policy.ArgumentsPath...) {
		return textsOfNames(path[2:])
	}
	return nil
}

func textsOfNames(names []cedar.Name) []string {
	texts := make([]string, len(names))
	for i, name := range names {
		texts[i] = name.Text
	}
	return texts
}

// comparedStrings gives the argument that an ==, a != or a [...].contains compares with strings, and those strings.
func comparedStrings(e *cedar.Expr) (path []string, literals []cedar.Name) {
	var others []*cedar.Expr
	switch {
	case len(e.Operands) != 2:
	case e.Form == cedar.Method && e.Name.Text == "contains" && e.Operands[0].Form == cedar.Set:
		path, others = argumentPath(e.Operands[1]), e.Operands[0].Operands
	case e.Form != cedar.Binary || e.Name.Text != "==" && e.Name.Text != "!=":
	case e.Operands[0].Form == cedar.String:
		path, others = argumentPath(e.Operands[1]), e.Operands[:1]
	default:
		path, others = argumentPath(e.Operands[0]), e.Operands[1:]
	}
	for _, other := range others {
		if other.Form == cedar.String && path != nil {
			literals = append(literals, other.Name)
		}
	}
	return path, literals
}

// restrictiveTests calls visit for each test that a policy's result turns on. restricts says whether a call fares worse if the test holds.
func restrictiveTests(p *policy.Policy, visit func(test *cedar.Expr, restricts bool)) {
	var walk func(e *cedar.Expr, restricts bool)
	walk = func(e *cedar.Expr, restricts bool) {
		switch {
		case e.Form == cedar.And, e.Form == cedar.Or:
			for _, operand := range e.Operands {
				walk(operand, restricts)
			}
		case e.Form == cedar.If:
			walk(e.Operands[1], restricts)
			walk(e.Operands[2], restricts)
		case e.Form == cedar.Unary && e.Name.Text == "!":
			walk(e.Operands[0], !restricts)
		default:
			visit(e, restricts)
		}
	}
	for _, clause := range p.Clauses {
		walk(clause.Body, p.Permits() == clause.Unless)
	}
}
