package analysis

import (
	"maps"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/condition"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

var (
	namesAnAmount = lazy.Regexp(`(?i)^(?:\w+_)?(?:amount|cents|total)(?:_\w+)?$`)
	namesABranch  = lazy.Regexp(`(?i)^(?:\w+_)?(?:branch|ref)$`)
	// namesAState adds to namesAChoice.
	namesAState = lazy.Regexp(`(?:^|[_.-])(?i:stage|status|state|region|tier|level|action|operation|permission|access|target)$`)
)

// checkFreeText gives condition-free-text, and reports whether it did.
func (l liveCondition) checkFreeText(c *condition.Comparison) bool {
	word, isText := c.Literal.(string)
	r, name := l.tool.Args.At(c.Path.Names), c.Path.Names[len(c.Path.Names)-1]
	if !isText || c.Operator != condition.Equal || r == nil || r.Uncertain || r.Values() != nil || !plainWords().MatchString(word) {
		return false
	}
	var variant string
	switch {
	case namesABranch().MatchString(name):
		variant = "refs/heads/" + word
	case namesAChoice().MatchString(name), namesAState().MatchString(name):
		variant = inOtherCase(word)
	default:
		return false
	}
	if r.Check(variant, nil) != nil {
		return false
	}
	for _, call := range l.calls {
		arguments := call.Value.(jsonval.Object)
		if holds, isDecided := c.Test(arguments); holds && isDecided && l.parsed.Holds(arguments) && !l.parsed.Holds(withValue(arguments, c.Path.Names, variant)) {
			d := diag.Warnf(diag.ConditionFreeText, l.node.Locate(c.Span), "%s is free text, so %s needs no approval; list its values under `enum`",
				diag.Quote(c.Path.Span.In(l.node.Text)), diag.Quote(variant))
			d.Severity, d.Witness = diag.Info, &variant
			l.report(l.node, d)
			return true
		}
	}
	return false
}

// withValue is a copy of an object with another value at a path that it has.
func withValue(object jsonval.Object, path []string, value jsonval.Value) jsonval.Object {
	if len(path) > 1 {
		value = withValue(object[path[0]].(jsonval.Object), path[1:], value)
	}
	changed := maps.Clone(object)
	changed[path[0]] = value
	return changed
}

var reversed = map[condition.Operator]condition.Operator{condition.Below: condition.Above, condition.AtMost: condition.Above, condition.NotEqual: condition.Equal}

// checkReversed gives condition-reversed, for a lone comparison that reads like a list of what is allowed.
func (l liveCondition) checkReversed() {
	c := l.parsed.Comparisons[0]
	if len(l.parsed.Comparisons) > 1 || reversed[c.Operator] == "" {
		return
	}
	path := diag.Quote(c.Path.Span.In(l.node.Text))
	number, isNumber := c.Literal.(jsonval.Number)
	word, _ := c.Literal.(string)
	var exempt string
	switch {
	case isNumber && c.Operator.Orders() && number.Float() > 1 && namesAnAmount().MatchString(c.Path.Names[len(c.Path.Names)-1]):
		exempt = "the calls with the largest " + path
	case strings.EqualFold(word, "prod"), strings.EqualFold(word, "production"):
		exempt = "only the calls for " + diag.Quote(word)
	default:
		return
	}
	d := diag.Warnf(diag.ConditionReversed, l.node.Locate(c.Span), "`when` says which calls wait for a person, so %s need no approval", exempt)
	d.Severity = diag.Info
	at := c.Path.Span.End + strings.Index(l.node.Text[c.Path.Span.End:], string(c.Operator))
	turn := diag.Edit{Span: source.Span{Start: at, End: at + len(c.Operator)}, Text: string(reversed[c.Operator])}
	l.report(l.node, d.WithWideningFix("change to `"+turn.Text+"`", l.node.Rewrite(turn)...))
}

// checkSlips is for a side effect only, where a call that skips its approval does harm.
func (l liveCondition) checkSlips() {
	if l.tool.Effect == manifest.Read {
		return
	}
	l.checkReversed()
	isTold := map[string]bool{}
	for _, c := range l.parsed.Comparisons {
		l.checkWildcard(c)
		path := c.Path.Span.In(l.node.Text)
		isTold[path] = isTold[path] || l.checkFreeText(c)
	}
}
