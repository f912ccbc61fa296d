package change

import (
	"maps"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/parallel"
)

// resourceChanges has, for each rule that only one side has, a URI that it takes and the other side refuses, if there is one.
func resourceChanges(sides [2]*side) []Change {
	changes := slices.Concat(uncoveredRules(sides, Wider), uncoveredRules(sides, Narrower))
	changes = append(changes, lostResourceLinkChecks(sides, changes)...)
	direction := directionOf(riseOf(len(sides[0].declared().Resources) > 0, len(sides[1].declared().Resources) > 0))
	if direction != Same && len(changes) == 0 {
		return []Change{resourceChange(direction, "only one side has `resources`; no URI passes, but that side lists the server's resource templates")}
	}
	return changes
}

func resourceChange(direction Direction, message string) Change {
	return Change{Key: "resources", Tool: "resources/read", Direction: direction, Message: message}
}

// uncoveredRules looks at the new side's rules for what is Wider, and at the old side's for what is Narrower.
func uncoveredRules(sides [2]*side, direction Direction) []Change {
	own, other, verb := sides[1], sides[0], "new or changed"
	if direction == Narrower {
		own, other, verb = other, own, "gone or changed"
	}
	known := ruleSet{}
	for _, r := range other.declared().Resources {
		known.add(r)
	}
	var changed []*rule.Rule
	for _, r := range own.declared().Resources {
		if known.add(r) {
			changed = append(changed, r)
		}
	}
	others := newURIRules(withResultsInTask(other.declared().Resources...))
	return slices.Concat(parallel.Map(changed, func(r *rule.Rule) []Change {
		budget := automata.NewBudget(toolBudget)
		message := "the rule " + abridged(spellResource(r)) + " is " + verb
		uri, task, found := others.uncoveredBy(withResultsInTask(r)[0], budget)
		if !found && !budget.IsSpent() {
			return nil
		}
		witness := resourceWitness(sides, uri, task)
		if !found || witness == nil || directionOf(witness.rise()) != direction {
			return []Change{resourceChange(Unknown, message+", and is too intricate to compare")}
		}
		change := resourceChange(direction, message)
		change.Witness = witness
		return []Change{change}
	})...)
}

// ruleSet holds resources' rules. Their spelling only narrows down which to compare.
type ruleSet map[string][]*rule.Rule

// add reports whether the rule is new. `required` means nothing for a URI.
func (set ruleSet) add(r *rule.Rule) bool {
	optional := *r
	optional.Required = false
	spelt := spellResource(r)
	if slices.ContainsFunc(set[spelt], func(known *rule.Rule) bool { return rule.Equal(known, &optional) }) {
		return false
	}
	set[spelt] = append(set[spelt], &optional)
	return true
}

// resultsKey is no name in a task context, since it has a dot.
const resultsKey = ".results"

// withResultsInTask makes each `one_of_result` a path of the task context, so that the search needs to know only those.
func withResultsInTask(rules ...*rule.Rule) []*rule.Rule {
	rules = slices.Clone(rules)
	for i, r := range rules {
		moved := *r
		moved.Sources, moved.HasSources = nil, false
		for _, source := range r.Sources {
			moved.Context = append(slices.Clip(moved.Context), []string{resultsKey, source.Tool, source.Path})
		}
		rules[i] = &moved
	}
	return rules
}

// resourceWitness takes a task context for rules withResultsInTask. It is nil if no calls return what that holds.
func resourceWitness(sides [2]*side, uri string, task jsonval.Object) *Witness {
	next := candidate{task: maps.Clone(task)}
	delete(next.task, resultsKey)
	returned, _ := task[resultsKey].(jsonval.Object)
	for tool, paths := range returned {
		for path, value := range paths.(jsonval.Object) {
			next.results = append(next.results, solve.Result{ResultPath: rule.ResultPath{Tool: tool, Path: path}, Value: value})
		}
	}
	c := &comparison{sides: sides, trials: automata.NewBudget(toolBudget)}
	p := c.prepare(&past{task: next.task}, next, "")
	tasks, passes := c.replay(p)
	if !passes {
		return nil
	}
	outcomes := [2]decision.Outcome{decision.Deny, decision.Deny}
	for i, s := range sides {
		if tasks[i] != nil {
			outcomes[i] = s.decider.CheckResource(uri, tasks[i].Call("", nil).Environment()).Outcome
		}
	}
	return p.witness(jsonval.Object{"uri": uri}, outcomes[0], outcomes[1])
}

// spellResource leaves out the type, which every such rule has, unless it is all there is.
func spellResource(r *rule.Rule) string {
	keywords := slices.DeleteFunc(manifest.RuleKeywords(r), func(keyword string) bool { return strings.HasPrefix(keyword, "required:") })
	if len(keywords) > 1 && manifest.StringTypeOf(r) == "" {
		keywords = keywords[1:]
	}
	return "{ " + strings.Join(keywords, ", ") + " }"
}

// abridged cuts a rule that lists a great many URIs.
func abridged(spelt string) string {
	const most = 200
	if runes := []rune(spelt); len(runes) > most {
		return string(runes[:most]) + "… }"
	}
	return spelt
}
