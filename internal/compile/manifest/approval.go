package manifest

import (
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/condition"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/duration"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// Approval says when a tool's calls wait for a person.
type Approval struct {
	// Key and Value are the entry `approval` as it is written.
	Key, Value *syntax.Node
	// IsForEveryCall: no condition is written, and no error leaves that uncertain.
	IsForEveryCall bool
	// When is nil if every call does.
	When      *Embedded[*condition.Condition]
	Approvers []string
	// TTL is 0 if the manifest sets none.
	TTL time.Duration
	// Show holds the strings that name arguments.
	Show []*syntax.Node
}

func (c compiler) approval(tool *Tool, field *shape.Field[ApprovalSpec]) *Approval {
	spec := &field.Value
	approval := &Approval{Key: field.Entry.Key, Value: field.Entry.Value, Show: c.argumentNames(tool, "show", spec.Show.Get())}
	approval.IsForEveryCall = field.HasValue() && spec.When == nil && !field.HasUnknownKey
	for _, route := range spec.Approvers.Get() {
		approval.Approvers = append(approval.Approvers, string(route.Value))
	}
	if ttl := compileEmbedded(c, spec.TTL, "duration", duration.Parse); ttl != nil {
		approval.TTL = ttl.Parsed
	}
	approval.When = compileEmbedded(c, spec.When, "condition", condition.Parse)
	if approval.When != nil {
		reported := c.ReportCount
		for _, comparison := range approval.When.Parsed.Comparisons {
			c.checkComparison(tool, approval.When.Node, comparison)
		}
		approval.When.Uncertain = approval.When.Uncertain || c.ReportCount > reported
	}
	return approval
}

func (c compiler) checkComparison(tool *Tool, n *syntax.Node, comparison *condition.Comparison) {
	argument := c.argument(tool, Reference{Node: n, Path: comparison.Path, Holds: HoldsCondition, canSpell: condition.CanStartPath})
	if !comparison.Operator.Orders() {
		return
	}
	wrong := diag.Errorf(diag.ConditionType, n.Locate(comparison.Span), "`%s` compares numbers, but ", comparison.Operator)
	switch {
	case argument != nil && !argument.UncertainType && !argument.CanBe(rule.Number):
		wrong.Message += "the argument " + diag.Quote(comparison.Path.Span.In(n.Text)) + " is never one"
		c.Report(wrong.WithRelatedIn(argument.Key.File(), argument.Key.Span(), "it is declared here"))
	case rule.TypeOf(comparison.Literal) != rule.Number:
		wrong.Message += "the value after it is not one"
		if text, isText := comparison.Literal.(string); isText && syntax.PlainKind(text) == syntax.Number {
			wrong.Message += "; write it without quotes"
		}
		c.Report(wrong)
	}
}

// argumentNames compiles the list of top-level arguments under a key.
func (c compiler) argumentNames(tool *Tool, key string, entries shape.List[string]) []*syntax.Node {
	var names []*syntax.Node
	first := map[string]*syntax.Node{}
	isListed := map[string]bool{}
	for _, entry := range entries {
		isListed[entry.Value] = true
	}
	isUnlisted := func(name string) bool { return !isListed[name] }
	for _, entry := range entries {
		if entry.Broken {
			continue
		}
		name, n := entry.Value, entry.Entry.Value
		if earlier := first[name]; earlier != nil {
			c.Report(diag.Errorf(diag.InvalidValue, n.Span(), "`%s` lists %s twice", key, diag.Quote(name)).WithRelated(earlier.Span(), "the first is here"))
			continue
		}
		names, first[name] = append(names, entry.Node), n
		path := lang.Path{Names: []string{name}, Span: source.Span{End: len(name)}}
		c.argument(tool, Reference{Node: entry.Node, Path: path, Holds: HoldsArgument, canSpell: isUnlisted})
	}
	return names
}
