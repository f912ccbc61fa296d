package manifest

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
)

// Keyword is a kind of constraint, which one or more keys of a rule write. Each has a file of its own, keyword_*.go, that registers it.
// The keys that give a rule its structure, such as `items` and `required`, are no keywords in this sense: they are members of rule.Rule.
type Keyword struct {
	// StringType, if set, is the `type` that it stands for, and Keys are that type's own. See keyword_types.go.
	StringType TypeName
	// Keys are its members of RuleSpec, by their names in a manifest.
	Keys []string
	// Families are the types that it is for, or nil for all. In a rule without `type` it implies the first.
	Families []rule.Type
	// Examples are for the tests' generator, which takes at most one from each list. Each is YAML for some entries of a rule,
	// and the first of a list must refuse a value that the second takes.
	Examples [][]string
	// TestValues are JSON texts that tell the examples apart.
	TestValues []string

	// needs is the key that a rule of its StringType must have, or "".
	needs string
	// order places its check among the others. The lowest comes first, and gives the refusal's message.
	order int
	// compile is called if one of the keys is written. It gives nil if errors leave nothing to check.
	compile func(c compiler, spec *RuleSpec) rule.Constraint
	// advise, if set, may add to the error for one of the keys in a rule of another type.
	advise func(key string, typ rule.Type) string
	// fields are the indexes of Keys in RuleSpec.
	fields []int
}

var (
	ruleSpecType = Format.TypeOf(reflect.TypeFor[RuleSpec]())
	keywords     []*Keyword
)

// Keywords are all that are registered, in the order of their checks.
func Keywords() []*Keyword { return keywords }

func register(k *Keyword) {
	for _, key := range k.Keys {
		index := keyIndex(key)
		if index < 0 {
			panic("manifest: RuleSpec has no member for the keyword " + key)
		}
		k.fields = append(k.fields, index)
	}
	keywords = append(keywords, k)
	slices.SortFunc(keywords, func(a, b *Keyword) int { return cmp.Or(cmp.Compare(a.order, b.order), slices.Compare(a.Keys, b.Keys)) })
}

func keyIndex(name string) int {
	return slices.IndexFunc(ruleSpecType.Keys, func(key *shape.Key) bool { return key.Name == name })
}

// IsFor reports whether the keyword can stand in a rule of a type.
func (k *Keyword) IsFor(typ rule.Type) bool {
	return k.Families == nil || slices.ContainsFunc(k.Families, func(family rule.Type) bool { return isInFamily(typ, family) })
}

// origin is where a member of RuleSpec is written, or nil.
func (spec *RuleSpec) origin(field int) *shape.Origin {
	return reflect.ValueOf(spec).Elem().Field(field).Interface().(interface{ Where() *shape.Origin }).Where()
}

func (k *Keyword) isWrittenIn(spec *RuleSpec) bool {
	if k.StringType != "" {
		return spec.stringType() == k
	}
	return slices.ContainsFunc(k.fields, func(field int) bool { return spec.origin(field) != nil })
}

func (c compiler) constraints(spec *RuleSpec) (constraints []rule.Constraint) {
	for _, k := range keywords {
		if !k.isWrittenIn(spec) {
			continue
		}
		if constraint := k.compile(c, spec); constraint != nil {
			constraints = append(constraints, constraint)
		}
	}
	return constraints
}

func hasRestrictingKeyword(spec *RuleSpec) bool {
	return slices.ContainsFunc(keywords, func(k *Keyword) bool { return k.isWrittenIn(spec) })
}

// IsResourceKey reports whether a key of a rule means something for a URI.
func IsResourceKey(key string) bool {
	return key == "type" || key == "one_of_context" || key == "one_of_result" || key == "or_pattern" || key == "hint" || key == "any_of" || key == "use" ||
		slices.ContainsFunc(keywords, func(k *Keyword) bool { return k.IsFor(rule.String) && slices.Contains(k.Keys, key) })
}
