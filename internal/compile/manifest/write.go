package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// SpellName writes a string so that YAML reads it back, as a key or a value, in any style.
func SpellName(text string) string { return syntax.Layout{Flow: true}.Spell(text) }

// SpellValue writes JSON as YAML on one line.
func SpellValue(value jsonval.Value) string {
	var parts []string
	switch value := value.(type) {
	case string:
		return SpellName(value)
	case jsonval.Array:
		for _, item := range value {
			parts = append(parts, SpellValue(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case jsonval.Object:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, SpellName(name)+": "+SpellValue(value[name]))
		}
		return braced(parts)
	}
	return string(jsonval.Exact(value))
}

func braced(entries []string) string {
	if entries == nil {
		return "{}"
	}
	return "{ " + strings.Join(entries, ", ") + " }"
}

// SpellRule writes a rule as YAML on one line, with its members in the order that they have.
func SpellRule(r *rule.Rule) string {
	var members []string
	for _, member := range r.Members {
		members = append(members, SpellName(member.Key.Text)+": "+SpellRule(member))
	}
	entries := RuleKeywords(r)
	if r.Items != nil {
		entries = append(entries, "items: "+SpellRule(r.Items))
	}
	if members != nil {
		entries = append(entries, "properties: "+braced(members))
	}
	return braced(entries)
}

// RuleKeywords are a rule's entries, but for `items` and `properties`.
func RuleKeywords(r *rule.Rule) (entries []string) {
	add := func(is bool, key string, value func() any) {
		if is {
			entries = append(entries, fmt.Sprintf("%s: %v", key, value()))
		}
	}
	yes := func() any { return true }
	add(r.Type != rule.Any, "type", func() any { return r.Type })
	add(r.Const != nil, "const", func() any { return SpellValue(*r.Const) })
	add(r.Enum != nil, "enum", func() any { return SpellValue(r.Enum) })
	add(r.Pattern != nil, "pattern", func() any { return SpellName(r.Pattern.String()) })
	add(r.MinLen != nil, "min_len", func() any { return *r.MinLen })
	add(r.MaxLen != nil, "max_len", func() any { return *r.MaxLen })
	add(r.Min != nil, "min", func() any { return r.Min.Exact() })
	add(r.Max != nil, "max", func() any { return r.Max.Exact() })
	add(r.Context != nil, "one_of_context", func() any { return SpellValue(contextPaths(r)) })
	add(r.OrPattern != nil, "or_pattern", func() any { return SpellName(r.OrPattern.String()) })
	add(r.Open, "additional_properties", yes)
	add(r.Nullable, "nullable", yes)
	add(r.Required, "required", yes)
	return entries
}

func contextPaths(r *rule.Rule) (paths jsonval.Array) {
	for _, path := range r.Context {
		if path[0] == "task" && len(path) > 1 {
			path = append([]string{"task"}, path...) // the first is dropped
		}
		paths = append(paths, strings.Join(path, "."))
	}
	return paths
}
