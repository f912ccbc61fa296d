package manifest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/pattern"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

func (c compiler) rule(field *shape.Field[RuleSpec]) *rule.Rule {
	if field.Value.Use != nil {
		return c.use(field)
	}
	if field.Value.AnyOf != nil {
		return c.union(field, cmp.Or(field.Entry.Key, field.Entry.Value))
	}
	spec, reported := &field.Value, c.ReportCount
	r := c.ownKeywords(cmp.Or(field.Entry.Key, field.Entry.Value), spec)
	r.Written, r.Uncertain = field.Node, c.ReportCount > reported
	if spec.Items != nil {
		r.Items = c.rule(spec.Items)
	}
	setMembers(r, spec.Properties, c.rule)
	c.setOthers(r, spec.AdditionalProperties)
	noteSources(r)
	var certain bool
	reported = c.ReportCount
	c.checkStringType(field)
	r.Type, certain = c.ruleType(spec.Type.Get().JSONType(), spec.Type.Where(), typedKeysOf(spec))
	r.UncertainType = r.UncertainType || !certain || field.Broken || field.UncertainKey || field.Node.Uncertain
	c.checkRestricts(field, r)
	r.Uncertain = r.Uncertain || r.UncertainType || c.ReportCount > reported || field.HasUnknownKey || field.HasUncertainValue
	return r
}

// ownKeywords compiles all of a rule but its type and the rules inside it.
func (c compiler) ownKeywords(key *syntax.Node, spec *RuleSpec) *rule.Rule {
	return &rule.Rule{
		Key:         key,
		Required:    spec.Required.Get(),
		Nullable:    spec.Nullable.Get(),
		Hint:        string(spec.Hint.Get()),
		Constraints: c.constraints(spec),
		OrPattern:   c.pattern(spec.OrPattern),
		Context:     c.contextPaths(spec.OneOfContext.Get()),
		Sources:     c.sources(spec.OneOfResult.Get()),
		// Without `type`, the listed values say which types can pass.
		UncertainType: spec.AdditionalProperties.Uncertain() || spec.Enum != nil && spec.Enum.HasUncertainValue,
	}
}

// setMembers gives an object rule, or a tool's arguments, the rules of a map.
func setMembers[Spec any](r *rule.Rule, field *shape.Field[shape.Map[Spec]], compile func(*shape.Field[Spec]) *rule.Rule) {
	entries := field.Get()
	r.Members = make([]*rule.Rule, 0, len(entries))
	for i := range entries {
		if member := compile(&entries[i]); !entries[i].Entry.Duplicate {
			r.Members = append(r.Members, member)
		}
	}
	slices.SortFunc(r.Members, func(a, b *rule.Rule) int { return strings.Compare(a.Key.Text, b.Key.Text) })
	noteSources(r)
	r.UncertainType = r.UncertainType || field != nil && (field.Uncertain() || field.Node.Uncertain)
}

func (c compiler) checkRestricts(field *shape.Field[RuleSpec], r *rule.Rule) {
	spec := &field.Value
	switch {
	case field.Broken || spec.OneOfContext != nil:
	case spec.OrPattern != nil:
		if !spec.OrPattern.UncertainKey && !field.Node.Uncertain {
			c.Report(diag.Errorf(diag.OrPatternWithoutContext, spec.OrPattern.Entry.Key.Span(),
				"`or_pattern` only widens `one_of_context`, which this rule lacks; to restrict the value by itself, use `pattern`"))
		}
	case spec.OneOfResult != nil:
	case r.Type == rule.Any && !r.UncertainType && !field.HasUnknownKey && !hasRestrictingKeyword(spec) &&
		!spec.Required.Uncertain() && !spec.Nullable.Uncertain():
		c.ReportOnce(field.Node, diag.Errorf(diag.RuleUnrestricted, r.Key.Span(), "%s", whyUnrestricted(field)))
	}
}

func whyUnrestricted(field *shape.Field[RuleSpec]) string {
	const advice = " lets any value through; give it a `type`, an `enum` or another keyword that restricts it"
	switch field.Under {
	case "resources":
		return "this rule lets any URI through; give it a `pattern`, a `const` or another keyword that restricts it, or `type: string` for every resource"
	case "any_of":
		return "this alternative" + advice
	case rule.OthersStep:
		return "this rule" + advice + ", or write `true` for members that pass unchecked"
	}
	return "the rule for " + diag.Quote(field.Entry.Key.Text) + advice
}

func (c compiler) pattern(field *shape.Field[string]) *pattern.Pattern {
	if compiled := compileEmbedded(c, field, "pattern", pattern.Parse); compiled != nil {
		return compiled.Parsed
	}
	return nil
}

func (c compiler) contextPaths(entries shape.List[string]) [][]string {
	var paths [][]string
	for _, entry := range entries {
		path := strings.Split(strings.TrimPrefix(entry.Value, "task."), ".")
		paths = append(paths, path)
		if entry.Broken || !slices.Contains(path, "") {
			continue
		}
		empty := diag.Errorf(diag.ContextPath, entry.Node.TextSpan(), "the path %s has an empty segment", diag.Quote(entry.Value))
		if tidy := strings.Join(strings.FieldsFunc(entry.Value, func(r rune) bool { return r == '.' }), "."); tidy != "" && tidy != "task" {
			empty = empty.WithFix("change to "+diag.Quote(tidy), entry.Node.ReplaceText(tidy)...)
		}
		c.Report(empty) // no safe fix: a name may be missing, and another path would then be trusted
	}
	return paths
}
