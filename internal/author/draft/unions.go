package draft

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// rule drafts what passes one of some schemas. If that is any value, the rule has no keywords: own is nil.
func (d *drafter) rule(name string, depth int, schemas ...toolset.Schema) *Rule {
	var alternatives []*Rule
	var branches []toolset.Schema
	notes, isNullable := described(schemas[0].Keywords["description"]), false
	for _, s := range schemas {
		branches = append(branches, s.Branches()...)
	}
	for _, branch := range branches {
		isNullable = isNullable || branch.Keywords["nullable"] == true || branch.IsOnlyNull()
		if branch.IsForbidden || branch.IsOnlyNull() {
			continue
		}
		alternative := d.alternative(branch, depth)
		if alternative == nil {
			return &Rule{Name: name, notes: notes}
		}
		isNullable = isNullable || alternative.own.Nullable
		alternative.own.Nullable = false
		alternatives = withAlternative(alternatives, alternative)
	}
	r := &Rule{own: &rule.Rule{}, alternatives: alternatives}
	switch len(alternatives) {
	case 0:
		r.add(manifest.Listed{Const: new(jsonval.Value)})
		isNullable = false
	case 1:
		r = alternatives[0]
	}
	r.Name, r.notes, r.own.Nullable = name, append(notes, r.notes...), isNullable
	return r
}

// withAlternative adds one unless it is there already. Listed values join the first alternative that only lists some.
func withAlternative(alternatives []*Rule, added *Rule) []*Rule {
	for _, known := range alternatives {
		if slices.Equal(known.body(), added.body()) {
			return alternatives
		}
		if known.onlyLists() && added.onlyLists() && known.own.Type == added.own.Type {
			values := known.own.Values()
			isKnown := func(value jsonval.Value) bool { return jsonval.Contains(values, value) }
			known.own.Constraints = []rule.Constraint{manifest.Listed{Enum: slices.Concat(values, slices.DeleteFunc(slices.Clone(added.own.Values()), isKnown))}}
			return alternatives
		}
	}
	return append(alternatives, added)
}

func (r *Rule) onlyLists() bool {
	return r.own.Values() != nil && !slices.ContainsFunc(manifest.RuleEntries(r.own), func(entry rule.Entry) bool {
		return !slices.Contains([]string{"type", "enum", "const"}, entry.Key)
	})
}

// takeAnyValue names each type, since a rule must say what it takes.
func (r *Rule) takeAnyValue() {
	r.own, r.notes = &rule.Rule{Nullable: true}, append(r.notes, "The server takes any value here.")
	for _, typ := range []rule.Type{rule.String, rule.Number, rule.Boolean, rule.Array, rule.Object} {
		r.alternatives = append(r.alternatives, &Rule{own: &rule.Rule{Type: typ, Open: typ == rule.Object}})
	}
}
