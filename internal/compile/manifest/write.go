package manifest

import (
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
	if r.Others != nil {
		entries = append(entries, "additional_properties: "+SpellRule(r.Others))
	}
	if r.AnyOf != nil {
		alternatives := make([]string, len(r.AnyOf))
		for i, alternative := range r.AnyOf {
			alternatives[i] = SpellRule(alternative)
		}
		entries = slices.Insert(entries, 0, "any_of: ["+strings.Join(alternatives, ", ")+"]")
	}
	return braced(entries)
}

// RuleKeywords are a rule's entries as YAML, but for those that hold rules.
func RuleKeywords(r *rule.Rule) (spelt []string) {
	for _, entry := range RuleEntries(r) {
		spelt = append(spelt, entry.Key+": "+SpellValue(entry.Value))
	}
	return spelt
}

// RuleEntries are a rule's entries, but for those that hold rules. Its constraints come in the order of format.go.
func RuleEntries(r *rule.Rule) (entries []rule.Entry) {
	add := func(key string, value jsonval.Value) { entries = append(entries, rule.Entry{Key: key, Value: value}) }
	if r.Type != rule.Any && StringTypeOf(r) == "" {
		add("type", string(r.Type))
	}
	var groups [][]rule.Entry
	for _, constraint := range r.Constraints {
		if group := constraint.Entries(); group != nil {
			groups = append(groups, group)
		}
	}
	slices.SortFunc(groups, func(a, b []rule.Entry) int { return keyIndex(a[0].Key) - keyIndex(b[0].Key) })
	entries = append(entries, slices.Concat(groups...)...)
	if r.Context != nil {
		add("one_of_context", contextPaths(r))
	}
	if r.Sources != nil {
		add("one_of_result", sourceEntries(r))
	}
	if r.OrPattern != nil {
		add("or_pattern", r.OrPattern.String())
	}
	if r.Open && r.Others == nil {
		add("additional_properties", true)
	}
	if r.Nullable {
		add("nullable", true)
	}
	if r.Required {
		add("required", true)
	}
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

func sourceEntries(r *rule.Rule) (entries jsonval.Array) {
	for _, source := range r.Sources {
		entries = append(entries, jsonval.Object{"tool": source.Tool, "path": source.Path})
	}
	return entries
}
