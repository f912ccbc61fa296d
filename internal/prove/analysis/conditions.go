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
		in.report(n, diag.Warnf(diag.ConditionNever, span, "no call to %s that passes its rules needs approval%s", tool, in.ruleOfOnly(parsed)))
	case len(calls):
		in.report(n, diag.Warnf(diag.ConditionAlways, span, "every call to %s needs approval%s", tool, in.mistyped(n, parsed)))
	}
}

// ruleOfOnly quotes the argument's rule for a message, if the condition is about one argument.
func (in *inspection) ruleOfOnly(parsed *condition.Condition) string {
	path := parsed.Comparisons[0].Path.Names
	r := in.tool.Args.At(path)
	if r == nil || r.AnyOf != nil || slices.ContainsFunc(parsed.Comparisons, func(c *condition.Comparison) bool { return !slices.Equal(c.Path.Names, path) }) {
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
	var edits []diag.Edit
	isOptional, canFix := false, in.isOwn(n)
	for i := range path.Names {
		r := in.tool.Args.At(path.Names[:i+1])
		switch {
		case r == nil:
			isOptional, canFix = isOptional || in.tool.Args.At(path.Names[:i]) != nil && hasOpenAlternative(in.tool.Args.At(path.Names[:i])), false
		case r.Uncertain:
			return
		case !r.Required:
			isOptional, canFix = true, canFix && in.canRequire(path.Names[:i+1])
			if canFix {
				edits = append(edits, in.requiring(in.asWritten(r, path.Names[:i+1])))
			}
		}
	}
	if !isOptional {
		return
	}
	name := diag.Quote(path.Span.In(n.Text))
	d.Span, d.Message = n.Locate(path.Span), name+" is optional, so a call without it "+d.Message
	if canFix {
		// An inner mapping ends first, even where both end at one offset.
		slices.Reverse(edits)
		slices.SortStableFunc(edits, func(a, b diag.Edit) int { return a.Span.Start - b.Span.Start })
		d = d.WithFix("make "+name+" required", edits...)
	}
	in.report(n, d)
}

func hasOpenAlternative(r *rule.Rule) bool {
	return slices.ContainsFunc(r.Alternatives(), func(alternative *rule.Rule) bool { return alternative.Open })
}

// canRequire reports whether `required` can be written in one place for the member at a path, and would count for no other.
func (in *inspection) canRequire(path []string) bool {
	r := in.tool.Args.At(path[:len(path)-1]).Member(path[len(path)-1])
	if r == nil {
		return false
	}
	written := in.asWritten(r, path).Written
	return written != nil && in.isOwn(written) && !hasAnchorOver(in.tool.Written, written)
}

// asWritten gives the member at a path with its own mapping, where that is a `use` and Written is therefore the named rule's.
func (in *inspection) asWritten(r *rule.Rule, path []string) *rule.Rule {
	var keys []string
	for depth, name := range path {
		keys = append(keys, manifest.MembersKey(depth == 0), name)
	}
	if in.tool.Written.Lookup(append(keys, "use")...) == nil {
		return r
	}
	own := *r
	own.Written = in.tool.Written.Lookup(keys...)
	return &own
}

func (in *inspection) requiring(r *rule.Rule) diag.Edit {
	for _, pair := range r.Written.Pairs {
		if pair.Key.Text == "required" {
			return pair.Replaced("true")
		}
	}
	return r.Written.Append(in.file, syntax.Sample("required: true"))
}
