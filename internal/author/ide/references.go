package ide

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// reference is an entity or a path in a policy.
type reference struct {
	cedar.Reference
	policy *policy.Policy
}

func referencesIn(set *policy.Set) (found []reference) {
	for _, p := range set.Policies {
		found = append(found, referencesOf(p)...)
	}
	return found
}

func referencesOf(p *policy.Policy) (found []reference) {
	for _, r := range cedar.References(p.File.Text, p.Span) {
		found = append(found, reference{Reference: r, policy: p})
	}
	return found
}

// under gives the rest of the reference's path, if the path starts with prefix.
func (r reference) under(prefix []string) (rest []string, is bool) {
	if r.Type != "" || !cedar.HasPrefix(r.Names, prefix...) {
		return nil, false
	}
	for _, name := range r.Names[len(prefix):] {
		rest = append(rest, name.Text)
	}
	return rest, true
}

// reaches reports whether the reference is evaluated for calls to the target's tool.
func (r reference) reaches(t target) bool {
	return r.policy.Reaches(r.Names[0].Span.Start, t.release.Manifest.Release, t.tool.Name)
}

// names reports whether r refers to the target. It also gives which of r's Names does so, and the span inside that name.
func (r reference) names(t target) (index int, span source.Span, is bool) {
	switch {
	case t.tool == nil:
		return r.namesRelease(t.release.Manifest.Release)
	case t.path == nil:
		index, span, is = r.namesTool(t.tool.Name)
		return index, span, is && r.policy.IsForRelease(t.release.Manifest.Release)
	}
	index, span, is = r.namesArgument(t.tool, t.path)
	return index, span, is && r.reaches(t)
}

func (r reference) namesRelease(name string) (int, source.Span, bool) {
	return 0, r.Names[0].Span, r.Type == policy.ReleaseType && r.Names[0].Text == name
}

func (r reference) namesTool(name string) (int, source.Span, bool) {
	rest, _ := r.under(policy.CountersPath)
	if len(rest) == 0 {
		return 0, r.Names[0].Span, policy.NamesTool(r.Type) && r.Names[0].Text == name
	}
	index := len(policy.CountersPath)
	span := r.Names[index].Span
	span.End -= len(rest[0]) - len(name)
	return index, span, slices.Contains(policy.CounterNames(name), rest[0])
}

func (r reference) namesArgument(tool *manifest.Tool, path []string) (int, source.Span, bool) {
	rest, _ := r.under(policy.ArgumentsPath)
	if len(rest) < len(path) || !slices.Equal(declaredPath(tool, rest[:len(path)]), path) {
		return 0, source.Span{}, false
	}
	index := len(policy.ArgumentsPath) + len(path) - 1
	return index, r.Names[index].Span, true
}
