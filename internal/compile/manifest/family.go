package manifest

import (
	"cmp"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
)

// typedKey is a written key of a rule that is for one family of values.
type typedKey struct {
	*shape.Origin
	family rule.Type
	// keyword is nil for a key of the rule's structure, and in the legacy format.
	keyword *Keyword
}

func typedKeysOf(spec *RuleSpec) (written []typedKey) {
	add := func(origin *shape.Origin, family rule.Type, k *Keyword) {
		if origin != nil {
			written = append(written, typedKey{Origin: origin, family: family, keyword: k})
		}
	}
	typ := spec.Type.Get().JSONType()
	for _, k := range keywords {
		if k.Families == nil {
			continue
		}
		family := k.Families[0]
		if slices.Contains(k.Families, typ) {
			family = typ
		}
		for _, field := range k.fields {
			add(spec.origin(field), family, k)
		}
	}
	add(spec.Properties.Where(), rule.Object, nil)
	add(spec.AdditionalProperties.Where(), rule.Object, nil)
	add(spec.Items.Where(), rule.Array, nil)
	return written
}

func isInFamily(typ, family rule.Type) bool {
	return typ == family || typ == rule.Integer && family == rule.Number
}

func (k typedKey) fits(typ rule.Type) bool { return isInFamily(typ, k.family) }

// isLength reports whether the key is for strings and arrays alike.
func (k typedKey) isLength() bool {
	return k.keyword != nil && k.keyword.IsFor(rule.String) && k.keyword.IsFor(rule.Array)
}

// ruleType is the rule's type, written or implied by its first keyword. It is certain unless an error leaves it open.
func (c compiler) ruleType(typ rule.Type, typeKey *shape.Origin, written []typedKey) (_ rule.Type, certain bool) {
	if typeKey != nil && (typeKey.Broken || typeKey.UncertainKey) {
		return typ, false
	}
	decider := typedKey{Origin: typeKey}
	certain = true
	slices.SortFunc(written, func(a, b typedKey) int { return cmp.Compare(a.Entry.Key.Span().Start, b.Entry.Key.Span().Start) })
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

func mismatch(k, decider typedKey, typ rule.Type) diag.Diagnostic {
	name, families := k.Entry.Key.Text, string(k.family)+"s"
	if k.isLength() {
		families = "strings and arrays"
	}
	d := diag.Errorf(diag.RuleMismatch, k.Entry.Key.Span(), "`%s` is for %s, but ", name, families)
	switch {
	case decider.family == rule.Any:
		d.Message += "this rule has `type: " + decider.Node.Text + "`"
	case k.isLength() && typ == rule.Array, decider.isLength() && k.family == rule.Array:
		d.Message = "a length counts a string's characters unless the rule has `type: array`, so add that beside `items`"
	default:
		d.Message += "`" + decider.Entry.Key.Text + "` makes this a rule for " + string(typ) + "s"
	}
	if k.keyword != nil && k.keyword.advise != nil {
		d.Message += k.keyword.advise(name, typ)
	}
	return d.WithRelated(decider.Entry.Key.Span(), "the type is set here")
}
