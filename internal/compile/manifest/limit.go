package manifest

import (
	"cmp"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/duration"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/template"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// Limit is an entry of `limits`.
type Limit struct {
	Node *syntax.Node
	Max  *big.Rat
	// Window is 0 for `per: task`.
	Window time.Duration
	// Per is that key as it is written.
	Per string
	// Sum is nil for a count of calls. By is nil for one total.
	Sum, By *Operand
	Then    Consequence
}

// Operand is the path that `sum` or `by` gives.
type Operand struct {
	Node *syntax.Node
	// Names are without the leading `task`.
	Names    []string
	FromTask bool
}

// String is the path as it is written, or "" for nil.
func (o *Operand) String() string {
	if o == nil {
		return ""
	}
	return o.Node.Text
}

// String words the limit, as in "500 in `amount` per task".
func (l Limit) String() string {
	words := jsonval.Decimal(l.Max)
	switch {
	case l.Sum != nil:
		words += " in " + diag.Quote(l.Sum.String())
	case words == "1":
		words += " call"
	default:
		words += " calls"
	}
	words += " per " + l.Per
	if l.By != nil {
		words += " for each " + diag.Quote(l.By.String())
	}
	return words
}

// GroupRule is the rule of the argument that a limit's `by` names. It lets anything through where `by` names none.
func (t *Tool) GroupRule(limit Limit) *rule.Rule {
	if limit.By == nil || limit.By.FromTask {
		return rule.Anything
	}
	return cmp.Or(t.Args.At(limit.By.Names), rule.Anything)
}

// GroupOf is one text for all the values at a limit's `by` that share a total.
func (t *Tool) GroupOf(limit Limit, value jsonval.Value, task jsonval.Object) string {
	return string(jsonval.ByValue(t.GroupRule(limit).Normalize(value, task)))
}

const perTask = "task"

// limit is whole unless an error leaves its meaning open. Its operands are reported either way.
func (c compiler) limit(tool *Tool, field *shape.Field[LimitSpec]) (limit Limit, isWhole bool) {
	spec := &field.Value
	limit = Limit{Node: field.Entry.Value, Max: c.limitMax(field), Per: spec.Per.Get(), Then: consequenceOf(spec.Then)}
	isWhole = limit.Max != nil && spec.Per.HasValue() && !spec.Sum.Uncertain() && !spec.By.Uncertain()
	if spec.Per.HasValue() && spec.Per.Value != perTask {
		if window := compileEmbedded(c, spec.Per, "duration", parseWindow); window != nil {
			limit.Window = window.Parsed
		}
		isWhole = isWhole && limit.Window > 0
	}
	if spec.Sum.HasValue() {
		limit.Sum = c.operand(tool, spec.Sum.Node, HoldsSummand)
	}
	if spec.By.HasValue() {
		limit.By = c.operand(tool, spec.By.Node, HoldsGroup)
	}
	return limit, isWhole
}

func (c compiler) limitMax(field *shape.Field[LimitSpec]) *big.Rat {
	written := field.Value.Max
	switch {
	case !written.HasValue():
	case jsonval.Number{}.Exceeds(written.Value), written.Value.Overflows():
		c.Report(diag.Errorf(diag.InvalidValue, written.Entry.Value.Span(), "a limit's `max` is a number from 0 up"))
	case field.Value.Sum == nil && !field.HasUnknownKey && !written.Value.IsWhole():
		c.Report(diag.Errorf(diag.InvalidValue, written.Entry.Value.Span(), "without `sum` a limit counts calls, so its `max` is a whole number"))
	default:
		return written.Value.Size()
	}
	return nil
}

var windowWords = map[string]string{
	"task": perTask, "tasks": perTask, "session": perTask, "run": perTask,
	"second": "1s", "minute": "1m", "hour": "1h", "day": "24h", "week": "7d", "month": "30d", "year": "365d",
}

func parseWindow(text string) (time.Duration, *diag.Diagnostic) {
	if strings.ContainsAny(text, "0123456789") {
		return duration.Parse(text)
	}
	whole := source.Span{End: len(text)}
	wrong := diag.Errorf(diag.DurationSyntax, whole, "`per` is `task` or a duration such as `24h`, not %s", diag.Quote(text))
	if meant := windowWords[strings.ToLower(text)]; meant != "" {
		wrong = wrong.WithFix("change to "+meant, diag.Edit{Span: whole, Text: meant})
	}
	return 0, &wrong
}

func (c compiler) operand(tool *Tool, n *syntax.Node, holds string) *Operand {
	path := lang.PathAt(n.Text, source.Span{End: len(n.Text)})
	if holds == HoldsGroup && strings.HasPrefix(n.Text, template.TaskPrefix) {
		if slices.Contains(path.Names, "") {
			c.Report(diag.Errorf(diag.ContextPath, n.TextSpan(), "the path %s has an empty segment", diag.Quote(n.Text)))
		}
		return &Operand{Node: n, Names: path.Names[1:], FromTask: true}
	}
	if tool.Args.Member(n.Text) != nil {
		path.Names = []string{n.Text} // an argument's own name may hold a dot
	}
	undeclared := len(tool.Undeclared)
	c.argument(tool, Reference{Node: n, Path: path, Holds: holds, canSpell: func(name string) bool { return !strings.Contains(name, ".") }})
	if len(tool.Undeclared) == undeclared {
		c.checkOperand(tool, n, path.Names, holds)
	}
	return &Operand{Node: n, Names: path.Names}
}

// checkOperand reports a path at which some call that passes the rules has no value, or for a sum no number.
func (c compiler) checkOperand(tool *Tool, n *syntax.Node, names []string, holds string) {
	r := tool.Args
	key := map[string]string{HoldsSummand: "sum", HoldsGroup: "by"}[holds]
	wrong := func(at *rule.Rule, format string, depth int) diag.Diagnostic {
		d := diag.Errorf(diag.LimitArgument, n.TextSpan(), format, key, diag.Quote(strings.Join(names[:depth], ".")))
		return d.WithRelatedIn(at.Key.File(), at.Key.Span(), "it is declared here")
	}
	for depth, name := range names {
		member := r.Member(name)
		switch {
		case r.UncertainType, member != nil && member.Uncertain:
			return
		case r.IsNullable():
			c.Report(wrong(r, "`%s` needs a value in every call, but %s may be null", depth))
			return
		case member == nil:
			c.Report(wrong(r, "`%s` needs a value in every call, but %s does not list this member as required", depth))
			return
		case !member.Required:
			c.Report(tool.WithRequiringFix(wrong(member, "`%s` needs a value in every call, but %s is optional; give it `required: true`", depth+1), n, names))
			return
		}
		r = member
	}
	if holds == HoldsSummand && !r.IsAlwaysLike(jsonval.Number{}) {
		c.Report(wrong(r, "`%s` adds up numbers, but %s is not always one", len(names)))
	}
}
