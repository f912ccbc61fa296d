package analysis

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// unreachableTools gives tool-unreachable. Only the tools that wait for others cost anything.
func unreachableTools(m *manifest.Manifest) (found []finding) {
	var waiting []*manifest.Tool
	isBlocked, waitingFor := map[string]bool{}, map[string][]*manifest.Tool{}
	for _, tool := range m.Tools {
		if tool.After == nil && tool.Sources == nil {
			continue
		}
		waiting, isBlocked[tool.Name] = append(waiting, tool), true
		for _, name := range tool.After {
			waitingFor[name.Text] = append(waitingFor[name.Text], tool)
		}
		for _, source := range tool.Sources {
			waitingFor[source.Tool] = append(waitingFor[source.Tool], tool)
		}
	}
	for pending := slices.Clone(waiting); len(pending) > 0; pending = pending[1:] {
		if tool := pending[0]; isBlocked[tool.Name] && blockerOf(tool, isBlocked) == "" {
			isBlocked[tool.Name] = false
			pending = append(pending, waitingFor[tool.Name]...)
		}
	}
	for _, tool := range waiting {
		if !isBlocked[tool.Name] {
			continue
		}
		key, blocker := tool.Args.Key, blockerOf(tool, isBlocked)
		why := diag.Quote(blocker) + ", which can never be called first"
		if blocker == tool.Name {
			why = "an earlier call to itself"
		}
		d := diag.Warnf(diag.ToolUnreachable, key.Span(), "no call to %s can pass: it waits for %s", diag.Quote(tool.Name), why)
		found = append(found, finding{Diagnostic: d, node: key, start: key.Span().Start})
	}
	return found
}

// blockerOf is a blocked tool that a tool cannot do without, or "".
func blockerOf(tool *manifest.Tool, isBlocked map[string]bool) string {
	for _, name := range tool.After {
		if isBlocked[name.Text] {
			return name.Text
		}
	}
	return blockedSources{isBlocked: isBlocked, known: map[*rule.Rule]string{}}.of(tool.Args)
}

type blockedSources struct {
	isBlocked map[string]bool
	// known keeps a named rule from being walked for each of its uses.
	known map[*rule.Rule]string
}

// of is a blocked tool without whose result no value passes a rule, or "".
func (b blockedSources) of(r *rule.Rule) string {
	if !r.HasSources || r.Nullable || r.Uncertain {
		return ""
	}
	if _, isKnown := b.known[r]; !isKnown {
		b.known[r] = b.find(r)
	}
	return b.known[r]
}

func (b blockedSources) find(r *rule.Rule) string {
	isOpen := func(source rule.Source) bool { return !b.isBlocked[source.Tool] }
	switch {
	case r.Sources != nil && r.Context == nil && r.OrPattern == nil && !slices.ContainsFunc(r.Sources, isOpen):
		return r.Sources[0].Tool
	case r.AnyOf != nil && !slices.ContainsFunc(r.AnyOf, func(alternative *rule.Rule) bool { return b.of(alternative) == "" }):
		return b.of(r.AnyOf[0])
	case r.Items != nil && !r.KeywordsTakeIn(jsonval.Array{}, nil):
		return b.of(r.Items)
	}
	for _, member := range r.Members {
		if member.Required && b.of(member) != "" {
			return b.of(member)
		}
	}
	return ""
}
