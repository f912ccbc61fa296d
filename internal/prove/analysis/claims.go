package analysis

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// narrowingSlips are the warnings about a rule that takes far fewer values than its author thinks.
var narrowingSlips = []diag.Code{diag.PatternPartial, diag.PatternGlob, diag.PatternPlaceholder, diag.RuleUnsatisfiable}

// SlipsInClaim are errors for a rule of a claim that describes next to no call, so that the claim would be proved and say nothing.
func SlipsInClaim(r *rule.Rule) (errors []diag.Diagnostic) {
	in := &inspection{file: r.Key.File(), budget: automata.NewBudget(toolBudget)}
	a := argument{Rule: r, name: r.Key.Text, isConfined: true}
	in.checkRule(a)
	in.inside(a)
	for _, found := range in.found {
		if slices.Contains(narrowingSlips, found.Code) && found.node.File() == in.file {
			d := found.Diagnostic
			d.Code, d.Severity = diag.InvalidValue, diag.Error
			for i := range d.Fixes {
				d.Fixes[i].Title = strings.TrimSuffix(d.Fixes[i].Title, diag.Widening)
			}
			errors = append(errors, d)
		}
	}
	return errors
}
