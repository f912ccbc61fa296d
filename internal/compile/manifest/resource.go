package manifest

import (
	"cmp"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// resources lists a union's alternatives in its place, since a URI needs to pass only one rule anyway.
func (c compiler) resources(items shape.List[RuleSpec]) []*rule.Rule {
	rules := make([]*rule.Rule, 0, len(items))
	for i := range items {
		rules = c.appendResource(rules, &items[i], c.rule(&items[i]))
	}
	return rules
}

// appendResource takes the compiled rule of an item.
func (c compiler) appendResource(rules []*rule.Rule, item *shape.Field[RuleSpec], r *rule.Rule) []*rule.Rule {
	if r.AnyOf != nil {
		for i, alternative := range r.AnyOf {
			own, written := *alternative, item
			own.Hint = cmp.Or(own.Hint, r.Hint)
			if item.Value.AnyOf != nil {
				written = &item.Value.AnyOf.Value[i]
			}
			rules = c.appendResource(rules, written, &own)
		}
		return rules
	}
	if r.Type != rule.Any && r.Type != rule.String && !r.UncertainType {
		c.reportNotForStrings(item, r)
		r.UncertainType, r.Uncertain = true, true
	}
	if !r.UncertainType {
		r.Type, r.Nullable = rule.String, false
	}
	return append(rules, r)
}

func (c compiler) reportNotForStrings(item *shape.Field[RuleSpec], r *rule.Rule) {
	if use := item.Value.Use; use != nil {
		c.Report(diag.Errorf(diag.InvalidValue, use.Entry.Value.Span(), "a resource's URI is a string, but %s is a rule for %ss", diag.Quote(string(use.Value)), r.Type))
		return
	}
	if item.Value.Type != nil {
		c.Report(diag.Errorf(diag.InvalidValue, item.Value.Type.Entry.Value.Span(), "a resource's URI is a string, so its rule cannot have `type: %s`", r.Type))
		return
	}
	for _, k := range typedKeysOf(&item.Value) {
		if !k.UncertainKey {
			c.Report(diag.Errorf(diag.RuleMismatch, k.Entry.Key.Span(), "`%s` is for %ss, but a resource's URI is a string", k.Entry.Key.Text, k.family))
		}
	}
}

var (
	oneURI    = lazy.Regexp(`^[a-zA-Z][a-zA-Z0-9+.-]*:[^\s,*{\[(\\|]+$`)
	allInside = lazy.Regexp(`^[a-zA-Z][a-zA-Z0-9-]*:[\w/-]*/\.[*+]$`)
)

// SuggestItemFix knows a URI, or a pattern for all that is in a folder, in place of a resource's rule. In any other list it knows a type's name.
func (RuleSpec) SuggestItemFix(list string, item *syntax.Node) (advice, written string) {
	if item.Kind != syntax.String {
		return "", ""
	}
	if list != "resources" {
		return typeAsRule(item)
	}
	advice = "one URI goes under `const`, and a regular expression for many under `pattern`"
	var key string
	switch {
	case oneURI().MatchString(item.Text):
		key = "const"
	case allInside().MatchString(item.Text):
		key = "pattern"
	default:
		return advice, ""
	}
	layout := item.Layout()
	layout.Flow = true
	return advice, "{ " + layout.Spell(key) + ": " + layout.Spell(item.Text) + " }"
}
