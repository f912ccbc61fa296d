package ide

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// promptAt is the prompt that a path from the root leads into, as a tool, or nil.
func (g *gateManifest) promptAt(path []syntax.Pair) *manifest.Tool {
	m := g.release.Manifest
	if len(path) < 2 || path[0].Key == nil || path[0].Key != m.PromptsKey || path[1].Key == nil {
		return nil
	}
	if prompt := m.Prompt(path[1].Key.Text); prompt != nil {
		return prompt.AsTool()
	}
	return nil
}

func (g *gateManifest) nameInPrompt(c syntax.Cursor) *name {
	prompt := g.promptAt(entriesAt(c))
	if prompt == nil {
		return nil
	}
	named := target{workspace: g.workspace, release: g.release, tool: prompt, isPrompt: true}
	if at, isArgument := mentionAt(prompt, c); isArgument {
		named.path = at.path
	} else if c.Node != prompt.Args.Key {
		return nil
	}
	return &name{span: c.Node.TextSpan(), targets: []target{named}}
}

func (g *gateManifest) isInResources(path []syntax.Pair) bool {
	return len(path) > 0 && path[0].Key != nil && path[0].Key.Text == "resources"
}

// isInAlternative reports whether a path leads to an item of `any_of`.
func isInAlternative(path []syntax.Pair) bool {
	last := len(path) - 1
	return last > 0 && path[last].Key == nil && path[last-1].Key != nil && path[last-1].Key.Text == "any_of"
}

// Complete offers only the keywords for strings in a resource's rule, and no `required` in an alternative.
func (g *gateManifest) Complete(offset int) []Completion {
	offers := g.structured.Complete(offset)
	path := g.cursor(offset).Path
	if isInAlternative(path) {
		offers = slices.DeleteFunc(offers, func(offer Completion) bool { return offer.Kind == KindKey && offer.Label == "required" })
	}
	if !g.isInResources(path) {
		return offers
	}
	return slices.DeleteFunc(offers, func(offer Completion) bool {
		return offer.Kind == KindKey && !manifest.IsResourceKey(offer.Label) || offer.Kind == KindChoice && manifest.TypeName(offer.Label).JSONType() != rule.String
	})
}

const maxDescribedResources = 10

// describeResources says in plain words which URIs pass, for a path that ends at `resources` or at one of its rules. It is "" for any other.
func (g *gateManifest) describeResources(path []syntax.Pair) string {
	if !g.isInResources(path) || len(path) > 2 {
		return ""
	}
	var lines []string
	for _, r := range g.release.Manifest.Resources {
		if !r.Uncertain && (len(path) == 1 || path[1].Value == r.Key) {
			lines = append(lines, strings.Join(append([]string{"The URI is " + kindOfValue(r) + "."}, demands(r)...), " "))
		}
	}
	switch {
	case lines == nil:
		return ""
	case len(path) == 2:
		return "A resource passes by this rule if all of this holds. " + lines[0]
	case len(lines) > maxDescribedResources:
		lines = append(lines[:maxDescribedResources], "More rules follow.")
	}
	return paragraphs("A resource passes if one of these holds:", bullets(lines))
}

func explainMethod(_ syntax.Cursor, value *syntax.Node) string {
	switch {
	case manifest.IsJudged(value.Text):
		return "The gate judges " + code(value.Text) + " itself, so it cannot be listed here."
	case manifest.AlwaysPasses(value.Text):
		return code(value.Text) + " always passes, so it need not be listed."
	}
	return code(value.Text) + " reaches the server with any parameters, unchecked. The ledger records each request."
}
