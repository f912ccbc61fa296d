package manifest

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// keysAgainst are those that are written, but may not stand beside a key that gives the whole rule.
func (spec *RuleSpec) keysAgainst(whole string) (written []*shape.Origin) {
	for i, key := range ruleSpecType.Keys {
		if origin := spec.origin(i); origin != nil && key.Name != whole && !slices.Contains(KeysBesideUse, key.Name) {
			written = append(written, origin)
		}
	}
	return written
}

// union compiles a rule with `any_of`.
func (c compiler) union(field *shape.Field[RuleSpec], key *syntax.Node) *rule.Rule {
	spec := &field.Value
	r := &rule.Rule{Key: key, Written: field.Node, Required: spec.Required.Get(), Nullable: spec.Nullable.Get(), Hint: string(spec.Hint.Get())}
	misplaced := spec.keysAgainst("any_of")
	for _, origin := range misplaced {
		if !origin.UncertainKey && !spec.AnyOf.UncertainKey {
			c.Report(diag.Errorf(diag.RuleMismatch, origin.Entry.Key.Span(),
				"only `required`, `nullable` and `hint` may stand beside `any_of`; move `%s` into the rules that it is for", origin.Entry.Key.Text).
				WithRelated(spec.AnyOf.Entry.Key.Span(), "`any_of` is here"))
		}
	}
	r.UncertainType = misplaced != nil || spec.AnyOf.Uncertain() || spec.AnyOf.Node.Uncertain || field.UncertainKey || field.Node.Uncertain
	for i := range spec.AnyOf.Value {
		c.checkNotRequired(&spec.AnyOf.Value[i])
		alternative := c.optionalRule(&spec.AnyOf.Value[i])
		r.AnyOf = append(r.AnyOf, alternative)
		r.UncertainType = r.UncertainType || alternative.UncertainType
		r.Uncertain = r.Uncertain || alternative.Uncertain
	}
	dropRepeatedAlternatives(r)
	noteSources(r)
	if spec.Nullable.Certain() && !spec.Nullable.Value {
		dropNullable(r)
	}
	r.Uncertain = r.Uncertain || r.UncertainType || field.HasUnknownKey || field.HasUncertainValue
	return r
}

// checkNotRequired reports `required: true` that is written in an alternative itself. A named rule, an alias or a merge may bring it along,
// since their rule also serves elsewhere.
func (c compiler) checkNotRequired(alternative *shape.Field[RuleSpec]) {
	required := alternative.Value.Required
	if !required.Certain() || !required.Value {
		return
	}
	isTheKey := func(pair syntax.Pair) bool { return pair.Key == required.Entry.Key }
	if slices.ContainsFunc(alternative.Entry.Value.Pairs, isTheKey) {
		c.Report(diag.Errorf(diag.RuleMismatch, required.Entry.Key.Span(), "`required` has no effect in an alternative; put it beside `any_of`"))
	}
}

// dropNullable takes `nullable` from a rule and from its alternatives. It copies those, since other rules may share them.
func dropNullable(r *rule.Rule) {
	r.Nullable = false
	if !r.IsNullable() {
		return
	}
	r.AnyOf = slices.Clone(r.AnyOf)
	for i, shared := range r.AnyOf {
		r.AnyOf[i] = new(*shared)
		dropNullable(r.AnyOf[i])
	}
}

// dropRepeatedAlternatives flattens a union whose inner unions repeat a rule, by a `use` or an alias. Each level would otherwise double its alternatives.
func dropRepeatedAlternatives(r *rule.Rule) {
	type origin struct {
		written *syntax.Node
		hint    string
	}
	all, isListed := r.Alternatives(), map[origin]bool{}
	var distinct []*rule.Rule
	for _, alternative := range all {
		if from := (origin{alternative.Written, alternative.Hint}); !isListed[from] {
			isListed[from] = true
			distinct = append(distinct, alternative)
		}
	}
	if len(distinct) < len(all) && len(all) > len(r.AnyOf) {
		r.Nullable, r.AnyOf = r.IsNullable(), distinct
	}
}

// optionalRule compiles an alternative, or the rule for unlisted members. `required` means nothing in either.
func (c compiler) optionalRule(field *shape.Field[RuleSpec]) *rule.Rule {
	r := *c.rule(field)
	r.Required = false
	return &r
}

// setOthers compiles `additional_properties`.
func (c compiler) setOthers(r *rule.Rule, field *shape.Field[RuleSpec]) {
	switch {
	case !field.HasValue():
	case field.Node.Kind == syntax.Bool:
		r.Open = field.Node.Bool()
	default:
		r.Open, r.Others = true, c.optionalRule(field)
	}
}
