package solve

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
)

// Text gives a string that passes a rule in an empty task context, that matches all of some patterns and none of others.
// The gate's own check has passed it. Where an inexact constraint leaves it open whether there is one, the budget is spent.
func Text(budget *automata.Budget, r *rule.Rule, all, none []automata.Pattern) (text string, found bool) {
	if r.IsBound() && r.OrPattern == nil {
		return "", false
	}
	model := r.Model(nil)
	query := QueryOf(model)
	query.All = slices.Concat(query.All, orPatternOf(r), all)
	query.None = append(query.None, none...)
	if model.Values != nil {
		var quoted []string
		for _, value := range model.Values {
			if text, isText := value.(string); isText && r.KeywordsTake(text) {
				quoted = append(quoted, regexp.QuoteMeta(text))
			}
		}
		query.All = append(query.All, automata.Whole(strings.Join(quoted, "|")))
	}
	text, found = query.Find(budget)
	if !found || r.Check(text, nil) == nil {
		return text, found
	}
	if model.IsInexact {
		budget.Abandon()
	}
	return text, false
}

// QueryOf asks for the strings that a model's languages and lengths allow.
func QueryOf(model rule.Model) automata.Query {
	return automata.Query{All: patternsOf(model.Match), None: patternsOf(model.Avoid), Lengths: lengthsOf(model)}
}

func patternsOf(languages []rule.Language) (patterns []automata.Pattern) {
	for _, language := range languages {
		patterns = append(patterns, automata.Pattern(language))
	}
	return patterns
}

func orPatternOf(r *rule.Rule) []automata.Pattern {
	if r == nil || r.OrPattern == nil {
		return nil
	}
	return []automata.Pattern{automata.Search(r.OrPattern.String())}
}

func lengthsOf(model rule.Model) automata.Lengths {
	lengths := automata.Lengths{Max: automata.Unbounded}
	if model.MinLen != nil {
		lengths.Min = *model.MinLen
	}
	if model.MaxLen != nil {
		lengths.Max = *model.MaxLen
	}
	return lengths
}
