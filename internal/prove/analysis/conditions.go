package analysis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/condition"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

func checkCondition(in *inspection) {
	if in.tool.Approval == nil || in.tool.Approval.When == nil || in.tool.Approval.When.Uncertain {
		return
	}
	n, parsed := in.tool.Approval.When.Node, in.tool.Approval.When.Parsed
	seen := map[string]bool{}
	for _, comparison := range parsed.Comparisons {
		if name := comparison.Path.Span.In(n.Text); !seen[name] {
			seen[name] = true
			in.checkRequired(n, comparison.Path, diag.Diagnostic{Code: diag.ConditionOptional, Severity: diag.Info, Message: "needs approval"})
		}
	}
	budget := in.share()
	calls := solve.Question{Rules: []*rule.Rule{in.tool.Args}, Probes: solve.ConditionProbes(parsed), OnlyProbed: true}.Samples(budget)
	if budget.IsSpent() || len(calls) == 0 {
		return
	}
	waiting := 0
	for _, call := range calls {
		waiting += int(solve.Flag(parsed.Holds(call.Value.(jsonval.Object))))
	}
	tool, span := diag.Printable(in.tool.Name), n.Locate(source.Span{End: len(strings.TrimRight(n.Text, "\n"))})
	switch waiting {
	case 0:
		d := diag.Warnf(diag.ConditionNever, span, "no call to %s that passes its rules needs approval%s", tool, in.ruleOfOnly(parsed.Comparisons...))
		if len(parsed.Comparisons) == 1 {
			d = in.withListedValues(d, n, parsed.Comparisons[0])
		}
		in.report(n, d)
	case len(calls):
		in.report(n, diag.Warnf(diag.ConditionAlways, span, "every call to %s needs approval%s", tool, in.mistyped(n, parsed)))
	default:
		liveCondition{inspection: in, node: n, parsed: parsed, calls: calls}.check()
	}
}

// ruleOfOnly quotes the argument's rule for a message, if the comparisons are about one argument.
func (in *inspection) ruleOfOnly(comparisons ...*condition.Comparison) string {
	path := comparisons[0].Path.Names
	r := in.tool.Args.At(path)
	if r == nil || r.AnyOf != nil || slices.ContainsFunc(comparisons, func(c *condition.Comparison) bool { return !slices.Equal(c.Path.Names, path) }) {
		return ""
	}
	keywords := slices.DeleteFunc(manifest.RuleKeywords(r), func(keyword string) bool { return strings.HasPrefix(keyword, "required") })
	return ": " + diag.Quote(strings.Join(path, ".")) + " has " + diag.Quote(strings.Join(keywords, ", "))
}

func (in *inspection) mistyped(n *syntax.Node, parsed *condition.Condition) string {
	for _, c := range parsed.Comparisons {
		if r := in.tool.Args.At(c.Path.Names); r != nil && !r.CanBe(rule.TypeOf(c.Literal)) {
			return fmt.Sprintf(": %s is never a %s, and a comparison of unlike types counts as true", diag.Quote(c.Path.Span.In(n.Text)), rule.TypeOf(c.Literal))
		}
	}
	return ": the condition holds for all that passes its rules"
}

// checkRequired completes d, whose Message says what becomes of a call, if a path in n can be left out.
func (in *inspection) checkRequired(n *syntax.Node, path lang.Path, d diag.Diagnostic) {
	if in.isOptional(path.Names) {
		d.Span, d.Message = n.Locate(path.Span), diag.Quote(path.Span.In(n.Text))+" is optional, so a call without it "+d.Message
		in.report(n, in.tool.WithRequiringFix(d, n, path.Names))
	}
}

// isOptional is false where an error leaves that open.
func (in *inspection) isOptional(path []string) (isOptional bool) {
	for i := range path {
		switch r := in.tool.Args.At(path[:i+1]); {
		case r == nil:
			isOptional = isOptional || in.tool.Args.At(path[:i]) != nil && hasOpenAlternative(in.tool.Args.At(path[:i]))
		case r.Uncertain:
			return false
		case !r.Required:
			isOptional = true
		}
	}
	return isOptional
}

func hasOpenAlternative(r *rule.Rule) bool {
	return slices.ContainsFunc(r.Alternatives(), func(alternative *rule.Rule) bool { return alternative.Open })
}
