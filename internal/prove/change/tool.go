package change

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/policymodel"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// The steps that one tool may take, for each of its two budgets: up to about a second.
const toolBudget = 30_000_000

// comparison is the work on one tool. Each pair has the old and then the new.
type comparison struct {
	name     string
	sides    [2]*side
	tools    [2]*manifest.Tool
	policies policyChange
	model    *policymodel.Pair
	// budget is for finding out what may change, and trials for finding witnesses of that.
	budget, trials *automata.Budget
	// found are the changes with a witness.
	found []Change
	// suspected are all that the rules may cause, and suspectedOfPolicies all that the change of policies may.
	suspected, suspectedOfPolicies []Change
	// helpers are the tools that a witness has needed in its history.
	helpers map[string]*comparison
	// failedAttempts name the pasts after which no call to this tool was found, as a helper.
	failedAttempts []string
	// common are the tool's calls that pass the rules on both sides, once hasCommon is set.
	common    []candidate
	hasCommon bool
	// canStandAlone: only one side has the tool, and it passes there after calls that the other side may refuse.
	canStandAlone bool
}

func newComparison(sides [2]*side, name string) *comparison {
	c := &comparison{name: name, sides: sides, tools: [2]*manifest.Tool{sides[0].tool(name), sides[1].tool(name)}}
	c.budget, c.trials = automata.NewBudget(toolBudget), automata.NewBudget(toolBudget)
	c.policies = c.comparePolicies()
	return c
}

func (c *comparison) isOnBothSides() bool { return c.tools[0] != nil && c.tools[1] != nil }

func (c *comparison) change(direction Direction, path, message string) Change {
	return Change{Tool: c.name, Path: path, Direction: direction, Message: message}
}

func (c *comparison) changes() []Change {
	if c.isOnBothSides() && c.policies.isSame() && decideAlike(c.tools[0], c.tools[1]) {
		return slices.Concat(c.acrossChanges(), c.safeguards())
	}
	c.model = c.modelPolicies()
	wording := "%s, which is %s if the policy and the task context allow such a call"
	if solve.IsInexact(c.rules()...) {
		c.searchInexact()
		wording = "%s, which may be %s; a keyword of this " + c.noun() + " cannot be compared exactly"
	} else {
		c.search(nil)
	}
	slices.SortStableFunc(c.found, func(a, b Change) int { return cmp.Compare(a.Path, b.Path) })
	changes := slices.Concat(c.found, c.safeguards())
	switch {
	case c.canStandAlone && len(c.found) == 0 && len(c.suspected) > 0:
		changes = append(changes, c.suspected[0])
	case !c.budget.IsSpent():
		for _, suspect := range c.suspected {
			if !has(c.found, suspect.Direction) {
				changes = append(changes, c.change(Unknown, suspect.Path, fmt.Sprintf(wording, suspect.Message, suspect.Direction)))
			}
		}
	case !c.isOnBothSides() || !decideAlike(c.tools[0], c.tools[1]):
		changes = append(changes, c.change(Unknown, "", "the rules have changed, and are too intricate to compare"))
	}
	if c.isOnBothSides() {
		changes = slices.Concat(changes, c.policyVerdict(), c.templateVerdict(), c.lostLinkChecks(changes), c.acrossChanges())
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

// taskNeeds are the paths without which a task context lets no call to a tool pass.
func taskNeeds(tool *manifest.Tool) [][]string {
	paths := placeholders(tool, true)
	for i := 0; tool != nil && i < len(tool.Limits); i++ {
		if by := tool.Limits[i].By; by != nil && by.FromTask {
			paths = append(paths, by.Names)
		}
	}
	return paths
}

// filled adds to a task what the templates and limits read. It adds empty lists, which render but let no value pass a rule.
func (c *comparison) filled(task jsonval.Object) jsonval.Object {
	for _, path := range slices.Concat(taskNeeds(c.tools[0]), taskNeeds(c.tools[1])) {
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
