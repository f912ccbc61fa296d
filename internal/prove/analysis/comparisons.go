package analysis

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/condition"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/spell"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// liveCondition is one that holds for some calls and not for others.
type liveCondition struct {
	*inspection
	node   *syntax.Node
	parsed *condition.Condition
	// calls has a sample of each class of calls that its comparisons tell apart.
	calls []solve.Sample
}

func (l liveCondition) check() {
	l.checkConjunctions(l.parsed.Root)
	l.checkSlips()
	for _, c := range l.parsed.Comparisons {
		if l.canHold(c) {
			l.checkOneSided(c)
			continue
		}
		// A comparison of unlike types counts as true, so it is not dead.
		if r := l.tool.Args.At(c.Path.Names); r != nil && r.CanBe(rule.TypeOf(c.Literal)) {
			d := diag.Warnf(diag.ComparisonNever, l.node.Locate(c.Span), "no call that passes the rules makes this comparison hold%s", l.ruleOfOnly(c))
			l.report(l.node, l.withListedValues(d, l.node, c))
		}
	}
}

// canHold reports whether some call makes all of the comparisons hold.
func (l liveCondition) canHold(comparisons ...*condition.Comparison) bool {
	return slices.ContainsFunc(l.calls, func(call solve.Sample) bool {
		return !slices.ContainsFunc(comparisons, func(c *condition.Comparison) bool {
			holds, isDecided := c.Test(call.Value.(jsonval.Object))
			return !holds || !isDecided
		})
	})
}

// checkConjunctions gives comparison-never for comparisons that can each hold, but never together.
func (l liveCondition) checkConjunctions(or condition.Or) {
	for _, and := range or {
		var joined []*condition.Comparison
		for _, atom := range and {
			l.checkConjunctions(atom.Group)
			if atom.Comparison != nil && l.canHold(atom.Comparison) {
				joined = append(joined, atom.Comparison)
			}
		}
		if len(joined) > 1 && len(joined) == len(and) && !l.canHold(joined...) {
			span := l.node.Locate(joined[0].Span.To(joined[len(joined)-1].Span))
			l.report(l.node, diag.Warnf(diag.ComparisonNever, span, "these comparisons never hold together; if either should need approval, join them with `||`"))
		}
	}
}

// withListedValues offers the values of the argument's `enum` that a comparison may have meant.
func (in *inspection) withListedValues(d diag.Diagnostic, n *syntax.Node, c *condition.Comparison) diag.Diagnostic {
	literal, isText := c.Literal.(string)
	r := in.tool.Args.At(c.Path.Names)
	if !isText || literal == "" || c.Operator != condition.Equal || r == nil {
		return d
	}
	var listed []string
	for _, value := range r.Values() {
		if text, is := value.(string); is && text != literal && text != "" && !strings.ContainsAny(text, `'"`) {
			listed = append(listed, text)
		}
	}
	near := spell.Completions(literal, listed)
	closingQuote := c.Span.End - 1
	for _, meant := range near {
		edits := n.Rewrite(diag.Edit{Span: source.Span{Start: closingQuote - len(literal), End: closingQuote}, Text: meant})
		d = d.WithFix("change to "+diag.Quote(meant), edits...)
	}
	return d.WithGuesses(near...)
}

// checkOneSided gives condition-one-sided, at the first comparison of an argument that is only ever compared with upper thresholds.
func (l liveCondition) checkOneSided(c *condition.Comparison) {
	r := l.tool.Args.At(c.Path.Names)
	if l.tool.Effect == manifest.Read || r == nil || r.Type != rule.Number && r.Type != rule.Integer || r.Uncertain || r.IsBound() {
		return
	}
	if model := r.Model(nil); model.Min != nil || model.Values != nil {
		return
	}
	all := l.comparisonsOf(c.Path.Names)
	if all[0] != c || slices.ContainsFunc(all, func(other *condition.Comparison) bool { return !isUpperThreshold(other) }) {
		return
	}
	size := " of any size"
	if slices.ContainsFunc(l.tool.Limits, func(limit manifest.Limit) bool {
		return limit.Sum != nil && slices.Equal(limit.Sum.Names, c.Path.Names)
	}) {
		size = " within the limits"
	}
	d := diag.Warnf(diag.ConditionOneSided, r.Key.Span(), "%s has no `min`, so a negative value%s needs no approval", diag.Quote(c.Path.Span.In(l.node.Text)), size)
	d.Severity = diag.Info
	if l.tool.Holds(r.Key) && l.tool.CanEdit(r.Written) {
		d = d.WithFix("add `min: 0`", r.Written.Append(l.file, syntax.Sample("min: 0")))
	}
	l.report(r.Key, d)
}

func (l liveCondition) comparisonsOf(path []string) []*condition.Comparison {
	return slices.DeleteFunc(slices.Clone(l.parsed.Comparisons), func(c *condition.Comparison) bool { return !slices.Equal(c.Path.Names, path) })
}

func isUpperThreshold(c *condition.Comparison) bool {
	number, isNumber := c.Literal.(jsonval.Number)
	return isNumber && number.Float() >= 0 && (c.Operator == condition.Above || c.Operator == condition.AtLeast)
}
