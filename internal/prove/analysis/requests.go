package analysis

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/parallel"
)

func inspectPrompts(m *manifest.Manifest, around Surroundings) []finding {
	return slices.Concat(parallel.Map(m.Prompts, func(prompt *manifest.Prompt) []finding {
		in := &inspection{Surroundings: around, file: m.Report.File, tool: prompt.AsTool(), budget: automata.NewBudget(toolBudget)}
		in.inside(argument{Rule: prompt.Args})
		return in.found
	})...)
}

func inspectResources(m *manifest.Manifest, around Surroundings) []finding {
	return slices.Concat(parallel.Map(m.Resources, func(r *rule.Rule) []finding {
		in := &inspection{Surroundings: around, file: m.Report.File, budget: automata.NewBudget(toolBudget)}
		in.checkRule(argument{Rule: r, isURI: true})
		return in.found
	})...)
}

// text is a string that shows a symptom, and that the gate lets through in an empty task context.
func (a argument) text(budget *automata.Budget, s symptom) (text string, found bool) {
	if !a.isURI {
		return solve.Text(budget, a.Rule, s.all, s.none)
	}
	text, found = solve.Text(budget, a.Rule, s.all, s.but(automata.Search(manifest.ParentSegment)).none)
	return text, found && !manifest.HasParentSegment(text)
}

// isParentURI reports whether a value is refused for its `..` segment, whatever the rule says.
func (a argument) isParentURI(value jsonval.Value) bool {
	text, _ := value.(string)
	return a.isURI && manifest.HasParentSegment(text)
}

// matchesOnlyParentURIs reports whether every URI that the pattern matches has a `..` segment. It searches only if the pattern spells `..`.
func (in *inspection) matchesOnlyParentURIs(a argument) bool {
	own := manifest.PatternOf(a.Rule)
	if !a.isURI || own == nil || !strings.Contains(own.String(), `\.\.`) {
		return false
	}
	budget := in.share()
	_, found := solve.Text(budget, matching(own), nil, []automata.Pattern{automata.Search(manifest.ParentSegment)})
	return !found && !budget.IsSpent()
}
