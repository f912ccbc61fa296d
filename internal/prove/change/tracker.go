package change

import (
	"slices"
	"sync"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
)

// Tracker compares one old release with successive versions of a new one, and again only the tools that an edit may concern.
// Neither is in the legacy format.
type Tracker struct {
	Before Release

	// known is by name. A tool is the same pointer while it is unchanged.
	known map[string]tracked
	// The policies read the names of the release and of its tools.
	policies []*policy.Set
	names    []string
	// earlier are the tools whose calls can bear on a later call.
	earlier []*manifest.Tool
}

type tracked struct {
	tool    *manifest.Tool
	changes []Change
}

// Compare gives the changes to tools, as the function Compare does. After each tool that has changed, it asks whether to give up.
// What it has found until then is kept for the next call.
func (t *Tracker) Compare(after Release, isStale func() bool) (changes []Change, isDone bool) {
	t.forgetOutdated(after)
	sides := sync.OnceValue(func() [2]*side {
		both := [2]*side{newSide(t.Before), newSide(after)}
		relateMarks(both)
		return both
	})
	gone := slices.DeleteFunc(t.Before.Manifest.ToolNames(), func(name string) bool { return after.Manifest.Tool(name) != nil })
	hasWorked := false
	for _, name := range append(after.Manifest.ToolNames(), gone...) {
		known, has := t.known[name]
		if tool := after.Manifest.Tool(name); !has || known.tool != tool {
			if hasWorked && isStale() {
				return nil, false
			}
			known = tracked{tool: tool, changes: newComparison(sides(), name).changes()}
			t.known[name], hasWorked = known, hasWorked || known.changes != nil
		}
		changes = append(changes, known.changes...)
	}
	return changes, true
}

func (t *Tracker) forgetOutdated(after Release) {
	names := append(after.Manifest.ToolNames(), after.Manifest.Release)
	if t.known == nil || !slices.Equal(t.policies, after.Policy.Files()) || after.Policy != nil && !slices.Equal(t.names, names) {
		t.known, t.policies = map[string]tracked{}, after.Policy.Files()
	}
	t.names = names
	earlier := earlierTools(after.Manifest, t.Before, after)
	if slices.Equal(t.earlier, earlier) {
		return
	}
	t.earlier = earlier
	for name, known := range t.known {
		if readsHistory(t.Before, t.Before.Manifest.Tool(name)) || readsHistory(after, known.tool) {
			delete(t.known, name)
		}
	}
}

// earlierTools are those of m that set a mark, or that a tool waits for, in one of some releases.
func earlierTools(m *manifest.Manifest, releases ...Release) []*manifest.Tool {
	isEarlier := map[string]bool{}
	for _, r := range releases {
		hasMarkingPolicy := len(r.Policy.Marks()) > 0
		for _, tool := range r.Manifest.Tools {
			if tool.Marks != nil || hasMarkingPolicy && hasPolicy(r, tool, func(p *policy.Policy) bool { return p.Marks() != nil }) {
				isEarlier[tool.Name] = true
			}
			for _, name := range tool.After {
				isEarlier[name.Text] = true
			}
			for _, source := range tool.Sources {
				isEarlier[source.Tool] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(m.Tools), func(tool *manifest.Tool) bool { return !isEarlier[tool.Name] })
}

func readsHistory(r Release, tool *manifest.Tool) bool {
	return tool != nil && (tool.HasHistoryKeys() || hasPolicy(r, tool, (*policy.Policy).ReadsMarks))
}

func hasPolicy(r Release, tool *manifest.Tool, is func(*policy.Policy) bool) bool {
	return r.Policy != nil && slices.ContainsFunc(r.Policy.Policies, func(p *policy.Policy) bool { return p.IsFor(tool.Name) && is(p) })
}
