package change

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// The steps that one tool may take: up to about a second.
const toolBudget = 30_000_000

// comparison is the work on one tool. Each pair has the old and then the new.
type comparison struct {
	name     string
	sides    [2]*side
	tools    [2]*manifest.Tool
	policies policyChange
	budget   *automata.Budget
	// found are the changes with a witness.
	found []Change
	// suspected are those that the rules show, with no witness so far.
	suspected []Change
}

func newComparison(sides [2]*side, name string) *comparison {
	c := &comparison{name: name, sides: sides, tools: [2]*manifest.Tool{sides[0].tool(name), sides[1].tool(name)}, budget: automata.NewBudget(toolBudget)}
	c.policies = c.comparePolicies()
	return c
}

func (c *comparison) isOnBothSides() bool { return c.tools[0] != nil && c.tools[1] != nil }

func (c *comparison) change(direction Direction, path, message string) Change {
	return Change{Tool: c.name, Path: path, Direction: direction, Message: message}
}

func (c *comparison) changes() []Change {
	if c.isOnBothSides() && c.policies.isSame() && decideAlike(c.tools[0], c.tools[1]) {
		return c.safeguards()
	}
	model := c.model()
	isComplete := false
	wording := "%s, which is %s if the policy and the task context allow such a call"
	if solve.IsInexact(c.rules()...) {
		c.searchInexact(model)
		wording = "%s, which may be %s; a keyword of this " + c.noun() + " cannot be compared exactly"
	} else {
		isComplete = c.search(model, nil)
	}
	slices.SortStableFunc(c.found, func(a, b Change) int { return cmp.Compare(a.Path, b.Path) })
	changes := slices.Concat(c.found, c.safeguards())
	if !c.budget.IsSpent() {
		for _, suspect := range c.suspected {
			if !(isComplete && model.isExact) && !has(c.found, suspect.Direction) {
				changes = append(changes, c.change(Unknown, suspect.Path, fmt.Sprintf(wording, suspect.Message, suspect.Direction)))
			}
		}
	} else {
		changes = append(changes, c.change(Unknown, "", "the rules have changed, and are too intricate to compare"))
	}
	if c.isOnBothSides() {
		changes = slices.Concat(changes, c.policyVerdict(changes, model.isExact && isComplete), c.templateVerdict(), c.lostLinkChecks())
	}
	return changes
}

// decideAlike reports whether two tools are built alike in all that decides a call.
func decideAlike(a, b *manifest.Tool) bool {
	if (a.Approval == nil) != (b.Approval == nil) || a.Approval != nil && !a.Approval.When.HasSameText(b.Approval.When) {
		return false
	}
	return a.IdempotencyKey.HasSameText(b.IdempotencyKey) && rule.Equal(a.Args, b.Args)
}

// rules are those for all the arguments on each side, with nil where there is no such tool.
func (c *comparison) rules() []*rule.Rule {
	rules := make([]*rule.Rule, len(c.tools))
	for i, tool := range c.tools {
		if tool != nil {
			rules[i] = tool.Args
		}
	}
	return rules
}

// searchInexact looks for witnesses with the real checks. Then it suspects each change that some verdict of the inexact constraints would make.
func (c *comparison) searchInexact(model *model) {
	for _, task := range solve.Tasks(c.rules()...) {
		c.search(model, task)
	}
	c.suspected = nil
	for _, sample := range c.question(model).Samples(c.budget) {
		if direction := c.directionByRules(sample); direction != Same {
			path, message := c.cause(sample, direction)
			c.suspect(c.change(direction, path, message))
		}
	}
}

func (c *comparison) suspect(change Change) {
	if change.Direction != Same && !slices.Contains(c.suspected, change) {
		c.suspected = append(c.suspected, change)
	}
}

func (c *comparison) directionByRules(sample solve.Sample) Direction {
	return directionOf(c.rankByRules(1, sample) - c.rankByRules(0, sample))
}

// search tries a sample of each class of calls. It is complete if each could be given the task context that it stands for.
func (c *comparison) search(model *model, task jsonval.Object) (isComplete bool) {
	question := c.question(model)
	question.Task = task
	isComplete = c.trySamples(model, question)
	if isComplete || c.budget.IsSpent() {
		return isComplete
	}
	c.suspected = nil
	question.IsCareful = true
	return c.trySamples(model, question)
}

func (c *comparison) question(model *model) solve.Question {
	question := solve.Question{Rules: c.rules(), Probes: model.arguments}
	if model.readsArguments {
		question.Trait = func(number jsonval.Number) bool { return !policy.CanRepresent(number) }
	}
	for _, tool := range c.tools {
		if tool != nil {
			question.Probes = append(slices.Clip(question.Probes), probesOf(tool)...)
		}
	}
	return question
}

func (c *comparison) trySamples(model *model, question solve.Question) (isComplete bool) {
	worlds := model.worlds(c.budget, c.policies.isSame())
	isComplete = true
	for _, sample := range question.Samples(c.budget) {
		arguments := sample.Value.(jsonval.Object)
		direction := c.directionByRules(sample)
		if direction == Same && c.policies.isSame() {
			continue
		}
		path, message := c.cause(sample, direction)
		c.suspect(c.change(direction, path, message))
		task := c.filled(sample.Task(question.Task))
		for i, r := range question.Rules {
			if r != nil && (r.Check(arguments, task) == nil) != sample.Passes(i) {
				arguments, isComplete = c.boundToRecords(arguments, task), false
			}
		}
		for _, w := range worlds {
			c.try(arguments, c.filled(model.taskFor(w, arguments, sample.Task(question.Task))), w, direction, path, message)
		}
	}
	return isComplete
}

func probesOf(tool *manifest.Tool) (probes []solve.Probe) {
	if tool.Approval != nil && tool.Approval.When != nil {
		probes = solve.ConditionProbes(tool.Approval.When.Parsed)
	}
	for _, path := range placeholders(tool, false) {
		probes = append(probes, solve.Presence(path))
	}
	return probes
}

func placeholders(tool *manifest.Tool, fromTask bool) (paths [][]string) {
	for i := 0; tool != nil && tool.IdempotencyKey != nil && i < len(tool.IdempotencyKey.Parsed.Placeholders); i++ {
		if p := tool.IdempotencyKey.Parsed.Placeholders[i]; p.FromTask == fromTask {
			paths = append(paths, p.Path.Names)
		}
	}
	return paths
}

// filled adds to a task what the templates read. It adds empty lists, which render but let no value pass a rule.
func (c *comparison) filled(task jsonval.Object) jsonval.Object {
	for _, path := range slices.Concat(placeholders(c.tools[0], true), placeholders(c.tools[1], true)) {
		if _, present := jsonval.Lookup(task, path); !present {
			task = jsonval.With(task, path, jsonval.Array{})
		}
	}
	return task
}

// boundToRecords handles an argument that is bound to x while something else needs x.y: it sets the argument to the whole object at x.
func (c *comparison) boundToRecords(arguments, task jsonval.Object) jsonval.Object {
	for _, tool := range c.tools {
		for i := 0; tool != nil && i < len(tool.Args.Members); i++ {
			r := tool.Args.Members[i]
			for _, path := range boundPaths(r) {
				held, _ := jsonval.Lookup(task, path)
				if value, has := arguments[r.Key.Text]; has && rule.TypeOf(held) == rule.Object && r.Check(value, task) != nil && r.Check(held, task) == nil {
					arguments = jsonval.With(arguments, []string{r.Key.Text}, held)
				}
			}
		}
	}
	return arguments
}

func boundPaths(r *rule.Rule) (paths [][]string) {
	for _, alternative := range r.Alternatives() {
		paths = append(paths, alternative.Context...)
	}
	return paths
}

// rankByRules is a sample's outcome on one side, if the policy has nothing against it.
func (c *comparison) rankByRules(i int, sample solve.Sample) int {
	tool, arguments := c.tools[i], sample.Value.(jsonval.Object)
	isMissing := func(path []string) bool {
		_, present := jsonval.Lookup(arguments, path)
		return !present
	}
	switch {
	case !sample.Passes(i) || slices.ContainsFunc(placeholders(tool, false), isMissing):
		return rank[decision.Deny]
	case tool.Approval != nil && (tool.Approval.When == nil || tool.Approval.When.Parsed.Holds(arguments)):
		return rank[decision.RequireApproval]
	}
	return rank[decision.Allow]
}

// Deciding a call twice takes about as long as so many of an automaton's steps.
const decisionCost = 2000

// try decides a call on both sides, and keeps it as a witness if the outcomes differ. Each cause keeps the first call with the largest difference.
func (c *comparison) try(arguments, task jsonval.Object, w world, expected Direction, path, message string) {
	if !c.budget.Spend(decisionCost) {
		return
	}
	call, circumstances := decision.Call{Tool: c.name, Arguments: arguments, Task: task}, w.circumstances()
	witness := &Witness{Before: c.sides[0].decide(call, circumstances), After: c.sides[1].decide(call, circumstances), Counters: w.counters, Time: w.time}
	direction := directionOf(rank[witness.After] - rank[witness.Before])
	switch {
	case direction == Same, direction != expected && c.policies.isSame():
		return
	case direction != expected:
		path, message = "", c.policies.String()
	}
	found := c.change(direction, path, message)
	found.Witness, witness.Arguments, witness.Task = witness, jsonval.Exact(arguments), jsonval.Exact(task)
	distance := func(w *Witness) int { return max(rank[w.After]-rank[w.Before], rank[w.Before]-rank[w.After]) }
	switch i := slices.IndexFunc(c.found, func(other Change) bool {
		return other.Direction == direction && other.Path == path && other.Message == message
	}); {
	case i < 0:
		c.found = append(c.found, found)
	case distance(witness) > distance(c.found[i].Witness) && len(w.counters) == 0, len(w.counters) < len(c.found[i].Witness.Counters):
		c.found[i] = found
	}
}
