package manifest

import (
	"cmp"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
)

// keyword is a written keyword that is for one type of value.
type keyword struct {
	*shape.Origin
	family   rule.Type
	isLength bool
}

// keywordsOf lists a rule's keywords that have a family.
func keywordsOf(spec *RuleSpec) []keyword {
	lengths := rule.String
	if rule.Type(spec.Type.Get()) == rule.Array {
		lengths = rule.Array
	}
	return slices.DeleteFunc([]keyword{
		{Origin: spec.Pattern.Where(), family: rule.String},
		{Origin: spec.MinLen.Where(), family: lengths, isLength: true},
		{Origin: spec.MaxLen.Where(), family: lengths, isLength: true},
		{Origin: spec.Min.Where(), family: rule.Number},
		{Origin: spec.Max.Where(), family: rule.Number},
		{Origin: spec.Properties.Where(), family: rule.Object},
		{Origin: spec.AdditionalProperties.Where(), family: rule.Object},
		{Origin: spec.Items.Where(), family: rule.Array},
	}, func(k keyword) bool { return k.Origin == nil })
}

func (k keyword) fits(typ rule.Type) bool {
	return k.family == typ || k.family == rule.Number && typ == rule.Integer
}

// ruleType is the rule's type, written or implied by its first keyword. It is certain unless an error leaves it open.
func (c compiler) ruleType(typ rule.Type, typeKey *shape.Origin, written []keyword) (_ rule.Type, certain bool) {
	if typeKey != nil && (typeKey.Broken || typeKey.UncertainKey) {
		return typ, false
	}
	decider := keyword{Origin: typeKey}
	certain = true
	slices.SortFunc(written, func(a, b keyword) int { return cmp.Compare(a.Entry.Key.Span().Start, b.Entry.Key.Span().Start) })
	for _, k := range written {
		switch {
		case k.UncertainKey:
			certain = certain && typeKey != nil
		case typ == rule.Any:
			typ, decider = k.family, k
		case !k.fits(typ):
			c.Report(mismatch(k, decider, typ))
			certain = false
		}
	}
	return typ, certain
}

func mismatch(k, decider keyword, typ rule.Type) diag.Diagnostic {
	name, families := k.Entry.Key.Text, string(k.family)+"s"
	if k.isLength {
		families = "strings and arrays"
	}
	d := diag.Errorf(diag.RuleMismatch, k.Entry.Key.Span(), "`%s` is for %s, but ", name, families)
	switch {
	case decider.family == rule.Any:
		d.Message += "this rule has `type: " + string(typ) + "`"
	case k.isLength && typ == rule.Array, decider.isLength && k.family == rule.Array:
		d.Message = "a length counts a string's characters unless the rule has `type: array`, so add that beside `items`"
	default:
		d.Message += "`" + decider.Entry.Key.Text + "` makes this a rule for " + string(typ) + "s"
	}
	if (name == "min" || name == "max") && (typ == rule.String || typ == rule.Array) {
		d.Message += "; for a length, write `" + name + "_len`"
	}
	return d.WithRelated(decider.Entry.Key.Span(), "the type is set here")
}
