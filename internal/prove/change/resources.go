package change

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/parallel"
)

// resourceChanges has, for each rule that only one side has, a URI that it takes and the other side refuses, if there is one.
func resourceChanges(sides [2]*side) []Change {
	changes := slices.Concat(uncoveredRules(sides, Wider), uncoveredRules(sides, Narrower), lostResourceLinkChecks(sides))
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
	others := newURIRules(other.declared().Resources)
	return slices.Concat(parallel.Map(changed, func(r *rule.Rule) []Change {
		budget := automata.NewBudget(toolBudget)
		message := "the rule " + abridged(spellResource(r)) + " is " + verb
		uri, task, found := others.uncoveredBy(r, budget)
		if !found && !budget.IsSpent() {
			return nil
		}
		witness := &Witness{
			Arguments: jsonval.Canonical(jsonval.Object{"uri": uri}), Task: jsonval.Canonical(task),
			Before: sides[0].decideResource(uri, task), After: sides[1].decideResource(uri, task),
		}
		if !found || directionOf(rank[witness.After]-rank[witness.Before]) != direction {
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

func (s *side) decideResource(uri string, task jsonval.Object) decision.Outcome {
	if s.decider == nil {
		return decision.Deny
	}
	return s.decider.CheckResource(uri, rule.Environment{Task: task}).Outcome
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
