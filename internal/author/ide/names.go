package ide

import (
	"cmp"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// name is a name in a file, and what it stands for.
type name struct {
	span source.Span
	// targets are several where a policy or an anchor serves several tools.
	targets []target
	// places is set in place of targets for an anchor or a file. It has the declaration, and then the uses.
	places []Location
	// anchorRoot is set for an anchor. It is the root of its file.
	anchorRoot *syntax.Node
	// mark is set in place of targets for a mark.
	mark *mark
}

// describe is "" for nil, and for a name that is no mark, tool, prompt, rule or argument.
func (n *name) describe() string {
	switch {
	case n == nil:
	case n.mark != nil:
		return n.mark.describe()
	case len(n.targets) > 0 && n.targets[0].tool != nil:
		return n.targets[0].describe()
	}
	return ""
}

// target is what a name refers to: a release, one of its tools or, if path is set, one of that tool's arguments.
type target struct {
	workspace *workspace.Workspace
	release   *workspace.Release
	tool      *manifest.Tool
	path      []string
	// isPrompt and isRule are true if tool stands for a prompt or a named rule, which no policy, test or lock names.
	isPrompt, isRule bool
}

// isInPolicies reports whether a policy can name the target.
func (t target) isInPolicies() bool { return !t.isPrompt && !t.isRule }

func (t target) isTool() bool { return t.tool != nil && t.path == nil && t.isInPolicies() }

// declaration is the node whose Text is the target's name.
func (t target) declaration() *syntax.Node {
	if t.tool == nil {
		return t.release.Manifest.ReleaseName
	}
	return ruleAt(t.tool, t.path).Key
}

func (t target) file() *source.File { return t.release.Manifest.Report.File }

func (t target) describe() string {
	switch {
	case t.tool == nil:
		return code(t.release.Manifest.Release) + " is a release, at version " + code(t.release.Manifest.Version) + "."
	case t.isPrompt && t.path == nil:
		return code(t.tool.Name) + " is a prompt. " + describeMembers(t.tool.Args, "argument")
	case t.isNamedRule():
		return describeNamedRule(t.tool.Args, t.release.Manifest)
	case t.isPrompt || t.isRule:
		return describeRule(ruleAt(t.tool, t.path))
	case t.path == nil && t.release.Manifest.IsRulesFile():
		// Which policies apply depends on the manifest that includes the file.
		return paragraphs(describeTool(&workspace.Release{Manifest: t.release.Manifest}, t.tool), t.serverSays())
	case t.path == nil:
		return paragraphs(describeTool(t.release, t.tool), t.serverSays())
	}
	return paragraphs(describeRule(ruleAt(t.tool, t.path)), t.serverSays())
}

// mentions are those in the manifest and the files that it includes, with the declaration.
func (t target) mentions() []mention {
	if t.isNamedRule() {
		return append(t.uses(), wholeOf(t.declaration(), nil, ""))
	}
	if t.isTool() {
		return append(toolMentions(t.release.Manifest, t.tool.Name), wholeOf(t.declaration(), nil, ""))
	}
	if t.path == nil {
		return []mention{wholeOf(t.declaration(), nil, "")}
	}
	return slices.DeleteFunc(mentionsIn(t.tool), func(m mention) bool { return !slices.Equal(m.path, t.path) })
}

func (g *gateManifest) nameAt(offset int) *name {
	c, m := g.cursor(offset), g.release.Manifest
	found := func(span source.Span, targets ...target) *name {
		return &name{span: span, targets: targets}
	}
	tool := g.toolAt(entriesAt(c))
	switch {
	case !c.IsOn() || c.Node.Kind == syntax.Alias:
		return g.anchorAt(offset)
	case c.Node == m.ReleaseName:
		return found(c.Node.TextSpan(), target{workspace: g.workspace, release: g.release})
	case g.namedFiles()[c.Node] != nil:
		return &name{span: c.Node.TextSpan(), places: []Location{{File: g.namedFiles()[c.Node]}}}
	}
	if named := g.nameOfRule(c); named != nil {
		return named
	}
	if key := g.format.SlotAt(c.Path).Key; key != nil && c.Side == syntax.AtValue && c.Node.IsScalar() && !c.Node.IsEmpty() {
		if key.Holds == manifest.HoldsTool {
			return g.toolNamedBy(c.Node)
		}
		if slices.Contains(markTags, key.Holds) {
			return &name{span: c.Node.TextSpan(), mark: g.mark(c.Node.Text)}
		}
	}
	switch {
	case tool == nil:
		return g.nameInPrompt(c)
	case c.Node == tool.Args.Key:
		return found(c.Node.TextSpan(), target{workspace: g.workspace, release: g.release, tool: tool})
	}
	if at, is := mentionAt(tool, c); is && ruleAt(tool, at.path) != nil {
		return found(at.span(), g.sharedDeclarations(tool, at)...)
	}
	return nil
}

func mentionAt(tool *manifest.Tool, c syntax.Cursor) (mention, bool) {
	for _, m := range mentionsIn(tool) {
		if m.node == c.Node && (m.holds == "" || m.span().Touches(c.Offset)) {
			return m, true
		}
	}
	return mention{}, false
}

// sharedDeclarations are the mentioned argument, and then the same declaration in each tool that shares it through an anchor.
func (g *gateManifest) sharedDeclarations(tool *manifest.Tool, at mention) []target {
	targets, declared := []target{{workspace: g.workspace, release: g.release, tool: tool, path: at.path}}, ruleAt(tool, at.path).Key
	for _, other := range g.release.Manifest.Tools {
		if r := ruleAt(other, at.path); other != tool && r != nil && r.Key == declared {
			targets = append(targets, target{workspace: g.workspace, release: g.release, tool: other, path: at.path})
		}
	}
	return targets
}

// Usage is where a name is declared and where it is used, each in order and without repeats.
type Usage struct{ Declarations, Uses []Location }

// UsageAt finds the declarations and uses of the name at offset, across manifests, rules files, policies and tests.
func UsageAt(d Document, offset int) (u Usage) {
	named := d.nameAt(offset)
	if named == nil {
		return u
	}
	if named.mark != nil {
		return named.mark.usage()
	}
	if named.places != nil {
		return Usage{Declarations: named.places[:1], Uses: named.places[1:]}
	}
	s := newSearch(named.targets[0].workspace)
	for _, t := range s.sharers(named.targets...) {
		for _, m := range t.mentions() {
			if place := (Location{File: m.node.File(), Span: m.span()}); m.holds == "" {
				u.Declarations = append(u.Declarations, place)
			} else {
				u.Uses = append(u.Uses, place)
			}
		}
		for _, m := range t.inTests() {
			if m.names(t) {
				u.Uses = append(u.Uses, Location{File: m.file, Span: m.span()})
			}
		}
		if !t.isInPolicies() {
			continue
		}
		for _, r := range s.referencesFor(t.release) {
			if _, span, names := r.names(t); names {
				u.Uses = append(u.Uses, Location{File: r.policy.File, Span: span})
			}
		}
	}
	return Usage{Declarations: sorted(u.Declarations), Uses: sorted(u.Uses)}
}

func sorted(places []Location) []Location {
	slices.SortFunc(places, func(a, b Location) int {
		return cmp.Or(cmp.Compare(a.File.Path, b.File.Path), cmp.Compare(a.Span.Start, b.Span.Start))
	})
	return slices.Compact(places)
}
