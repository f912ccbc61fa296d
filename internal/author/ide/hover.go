package ide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/analysis"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/condition"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/template"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

func (g *gateManifest) Hover(offset int) (string, source.Span) {
	c := g.cursor(offset)
	path := entriesAt(c)
	// On a rule's bracket or alias, the name before it is meant.
	if len(path) > 0 && c.Side == syntax.AtValue && g.format.SlotAt(path).Key == nil && path[len(path)-1].Key != nil {
		offset = path[len(path)-1].Key.Span().Start
	}
	named := g.nameAt(offset)
	if text := named.describe(); text != "" {
		if entry := g.describeEntryAt(path); entry != "" {
			text = paragraphs(text, "---", entry)
		}
		if g.format.SlotAt(path).Holds() == manifest.HoldsCondition {
			text = paragraphs(text, "---", g.explainCondition(c, c.Node))
		}
		if !named.span.Touches(c.Offset) {
			return text, c.Node.Span()
		}
		return text, named.span
	}
	if g.format.SlotAt(path).Holds() == manifest.HoldsTemplate && c.Side == syntax.AtValue {
		if text, span := g.templateHover(c); text != "" {
			return text, span
		}
	}
	text, span := g.keyHover(c)
	if summary := cmp.Or(g.describeResources(path), g.describeRuleAt(c), g.describeEntryAt(path)); summary != "" && text != "" {
		return paragraphs(summary, "---", text), span
	}
	return text, span
}

func (g *gateManifest) templateHover(c syntax.Cursor) (string, source.Span) {
	for _, token := range template.Tokens(c.Node.Text) {
		span, written := c.Node.Locate(token.Span), token.Span.In(c.Node.Text)
		switch {
		case !span.Touches(c.Offset):
		case token.Kind == template.Function && written == template.Hash:
			return hashDoc, span
		case token.Kind == template.TaskValue:
			return g.describeTaskPath(written), span
		}
	}
	return "", source.Span{}
}

func (g *gateManifest) explainTaskPath(_ syntax.Cursor, value *syntax.Node) string {
	return g.describeTaskPath(value.Text)
}

func (g *gateManifest) describeTaskPath(written string) string {
	sample, origin := g.taskSample()
	return describeTaskValue(sample, origin, strings.Split(strings.TrimPrefix(written, template.TaskPrefix), "."))
}

func describeTaskValue(sample jsonval.Object, origin string, path []string) string {
	text := code(strings.Join(path, ".")) + " is a value of the task context."
	if value, present := jsonval.Lookup(sample, path); present {
		return text + " In " + origin + " it is " + code(asJSON(value)) + "."
	}
	if sample != nil {
		text += " " + origin + " does not have it."
	}
	return text
}

func (g *gateManifest) explainRelease(syntax.Cursor, *syntax.Node) string {
	if g.compiled.Manifest.HasErrors() {
		return "The manifest has no digest while it has errors."
	}
	text := "Manifest digest: " + code(g.compiled.Manifest.Digest())
	if g.compiled.Policy != nil {
		text += "\n\nPolicy digest: " + code(g.compiled.SavedPolicyDigest())
	}
	return text
}

func explainPattern(_ syntax.Cursor, value *syntax.Node) string {
	return "The **whole** value must match " + code(value.Text) + "."
}

// withExample adds a value that passes the pattern's rule.
func (g *gateManifest) withExample(explain func(syntax.Cursor, *syntax.Node) string) func(syntax.Cursor, *syntax.Node) string {
	return func(c syntax.Cursor, value *syntax.Node) string {
		for _, r := range g.rulesAround(c.Path) {
			holdsIt := func(key string) bool { return r.Written.Lookup(key) == value }
			if r.Uncertain || r.Written == nil || !slices.ContainsFunc([]string{"pattern", "or_pattern", "not_pattern"}, holdsIt) {
				continue
			}
			example, found := analysis.Example(r)
			if found && !(g.isInResources(c.Path) && manifest.HasParentSegment(example)) {
				return explain(c, value) + " For example, " + code(example) + " passes."
			}
		}
		return explain(c, value)
	}
}

// rulesAround are all the rules of the tool, the prompt, the named rule or the list of resources that a path leads into.
func (g *gateManifest) rulesAround(path []syntax.Pair) []*rule.Rule {
	if g.claims != nil {
		return g.claims.rulesAround(path)
	}
	if g.isInResources(path) {
		return g.release.Manifest.Resources
	}
	tool := cmp.Or(g.toolAt(path), g.promptAt(path), g.namedRuleAt(path))
	if tool == nil {
		return nil
	}
	return rulesIn(tool.Args)
}

// describeRuleAt is for the keys `any_of` and `one_of_result`, or `additional_properties` with a rule. It is "" at any other place.
func (g *gateManifest) describeRuleAt(c syntax.Cursor) string {
	for _, r := range g.rulesAround(c.Path) {
		if r.Sources != nil && r.Written != nil {
			if entry, has := r.Written.Entry("one_of_result"); has && entry.Key == c.Node {
				return describeBinding(r)
			}
		}
		if r.Written == nil || r.Uncertain || r.AnyOf == nil && r.Others == nil {
			continue
		}
		anyOf, _ := r.Written.Entry("any_of")
		if c.Node != nil && (c.Node == anyOf.Key || r.Others != nil && c.Node == r.Others.Key) {
			return paragraphs("The value is "+kindOfValue(r)+".", bullets(demands(r)), passingValue(r))
		}
	}
	return ""
}

func explainForbidden(_ syntax.Cursor, value *syntax.Node) string {
	return code(value.Text) + " is **searched** for: a value with a match anywhere in it is **refused**."
}

func explainSearch(_ syntax.Cursor, value *syntax.Node) string {
	return code(value.Text) + " is **searched** for: a match anywhere in the value lets it pass."
}

func (g *gateManifest) explainCondition(c syntax.Cursor, value *syntax.Node) string {
	parsed, failed := condition.Parse(value.Text)
	if failed != nil {
		return "The condition has an error, so the gate will not start."
	}
	var missing, mistyped []string
	for _, comparison := range parsed.Comparisons {
		written, subject, isOptional := comparison.Path.Span.In(value.Text), &rule.Rule{}, true
		if tool := g.toolAt(c.Path); tool != nil && tool.Args.At(comparison.Path.Names) != nil {
			subject, isOptional = tool.Args.At(comparison.Path.Names), mayBeAbsent(tool, comparison.Path.Names)
		}
		if isOptional && !slices.Contains(missing, written) {
			missing = append(missing, written)
		}
		if !subject.IsAlwaysLike(comparison.Literal) && !slices.Contains(mistyped, written) {
			mistyped = append(mistyped, written)
		}
	}
	text := "A call needs approval when " + inWords(parsed.Root) + "."
	if missing != nil {
		text += " It also does whenever " + codeList(missing, "or") + " is missing."
	}
	if mistyped != nil {
		text += " It also does whenever " + codeList(mistyped, "or") + " is of another type than what it is compared with."
	}
	if missing == nil {
		text += " Nothing that it reads can be missing."
	}
	return text
}

func inWords(or condition.Or) string {
	alternatives := make([]string, len(or))
	for i, and := range or {
		parts := make([]string, len(and))
		for j, atom := range and {
			if c := atom.Comparison; c != nil {
				parts[j] = fmt.Sprintf("%s %s %s", code(strings.Join(c.Path.Names, ".")), operatorWords[c.Operator], code(asJSON(c.Literal)))
			} else {
				parts[j] = "(" + inWords(atom.Group) + ")"
			}
		}
		alternatives[i] = strings.Join(parts, " and ")
	}
	return strings.Join(alternatives, ", or ")
}

// mayBeAbsent takes a path that has a rule.
func mayBeAbsent(tool *manifest.Tool, path []string) bool {
	return len(path) > 0 && (!tool.Args.At(path).Required || mayBeAbsent(tool, path[:len(path)-1]))
}

// optionalOn lists the declared members along a path that a call may leave out.
func optionalOn(tool *manifest.Tool, path []string) (optional []*rule.Rule) {
	for i := range path {
		if r := ruleAt(tool, declaredPath(tool, path[:i+1])); r != nil && !r.Required {
			optional = append(optional, r)
		}
	}
	return optional
}
