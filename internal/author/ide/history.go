package ide

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/template"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// This file follows the names of tools and arguments through the rules across calls.

// users are the file's own release and, for a rules file, the manifests that include it, whose tools and marks it may name.
func (g *gateManifest) users() []*workspace.Release {
	releases := []*workspace.Release{g.release}
	if g.release.Manifest.IsRulesFile() {
		for _, includer := range g.workspace.Includers(g.file.Path) {
			releases = append(releases, g.workspace.Recovered(includer))
		}
	}
	return releases
}

// toolNamedBy is what a string in `after` or `one_of_result` stands for, or nil.
func (g *gateManifest) toolNamedBy(n *syntax.Node) *name {
	var targets []target
	for _, release := range g.users() {
		if tool := release.Manifest.Tool(n.Text); tool != nil {
			targets = append(targets, target{workspace: g.workspace, release: release, tool: tool})
		}
	}
	if targets == nil {
		return nil
	}
	return &name{span: n.TextSpan(), targets: targets}
}

// toolMentions are the strings in `after` and `one_of_result` that have a name.
func toolMentions(m *manifest.Manifest, name string) (found []mention) {
	for _, each := range stringsHolding(m, manifest.HoldsTool) {
		if each.node.Text == name {
			found = append(found, wholeOf(each.node, nil, manifest.HoldsTool))
		}
	}
	return found
}

func limitMentions(tool *manifest.Tool) (found []mention) {
	for _, limit := range itemsOf(tool.Written, "limits") {
		found = append(found, operandMentions(tool, limit.Lookup("sum"), manifest.HoldsSummand)...)
		if by := limit.Lookup("by"); by != nil && !strings.HasPrefix(by.Text, template.TaskPrefix) {
			found = append(found, operandMentions(tool, by, manifest.HoldsGroup)...)
		}
	}
	return found
}

// operandMentions are for the value of a `sum` or a `by`, which may be nil.
func operandMentions(tool *manifest.Tool, n *syntax.Node, holds string) []mention {
	switch {
	case n == nil || !n.IsScalar():
		return nil
	case tool.Args.Member(n.Text) != nil:
		return []mention{wholeOf(n, []string{n.Text}, holds)} // an argument's own name may hold a dot
	}
	return pathMentions(tool, n, lang.PathAt(n.Text, source.Span{End: len(n.Text)}), holds)
}

// checkOperands finds a `sum` or a `by` that would be read as another path after the rename.
func (r *renaming) checkOperands(name string) error {
	if r.path == nil {
		return nil
	}
	all := limitMentions(r.tool)
	for _, m := range r.inTests() {
		if m.holds == manifest.HoldsSummand && m.tool == r.tool.Name {
			all = append(all, m.mention)
		}
	}
	for _, m := range all {
		written := m.node.Text
		isMisread := len(r.path) == 1 && written == name
		if slices.Equal(m.path, r.path) {
			written = written[:m.part.Start] + name + written[m.part.End:]
			isMisread = written != name && (strings.Contains(name, ".") || r.tool.Args.Member(written) != nil) ||
				m.holds == manifest.HoldsGroup && strings.HasPrefix(written, template.TaskPrefix)
		}
		if isMisread {
			return fmt.Errorf("after the rename, %s %s would mean another value", diag.Quote(written), r.where(m.node.File(), m.span().Start))
		}
	}
	return nil
}

// checkToolMentions finds an `after` or a `one_of_result` that cannot follow the tool to its new name.
func (r *renaming) checkToolMentions() error {
	if !r.isTool() {
		return nil
	}
	isRenamed, inRulesFiles := map[*syntax.Node]bool{}, map[string]*syntax.Node{}
	for _, m := range toolMentions(r.release.Manifest, r.tool.Name) {
		isRenamed[m.node] = true
		if manifest.IsRulesFile(m.node.File().Path) {
			inRulesFiles[r.group.identity(m.node.File())] = m.node
		}
	}
	if n := meantOtherwise(r.release.Manifest, isRenamed, manifest.HoldsTool); n != nil {
		return sharedWithOtherMeaning(n)
	}
	if len(inRulesFiles) == 0 {
		return nil
	}
	for _, other := range r.group.allReleases() {
		m := other.Manifest
		if m.Tool(r.tool.Name) == nil || r.group.inRelease[m.Report.File] != nil {
			continue
		}
		for _, file := range m.Included {
			if n := inRulesFiles[r.group.identity(file.Report.File)]; n != nil {
				return fmt.Errorf("the name at %s also stands for the tool that is declared at %s, so the rename would change what that file decides",
					placeIn(n.File(), n.Span().Start), placeIn(m.Tool(r.tool.Name).File(), m.Tool(r.tool.Name).Args.Key.Span().Start))
			}
		}
	}
	return nil
}

func (r *renaming) checkToolNotMentioned(name string) error {
	if !r.isTool() {
		return nil
	}
	if found := toolMentions(r.release.Manifest, name); found != nil {
		return fmt.Errorf("%s is already named %s, and that name would start to mean this tool", diag.Quote(name), r.where(found[0].node.File(), found[0].span().Start))
	}
	return nil
}

func sharedWithOtherMeaning(n *syntax.Node) error {
	return fmt.Errorf("the name at %s is shared through an alias with a place where it means something else; replace the alias with a copy first",
		placeIn(n.File(), n.Span().Start))
}

// historySymbols are the keys of a tool that speak of other calls.
func historySymbols(tool *manifest.Tool, within source.Span) (symbols []Symbol) {
	if !tool.HasHistoryKeys() {
		return nil
	}
	var flows, limits []string
	for _, flow := range tool.WhenMarked {
		flows = append(flows, strings.Join(manifest.Texts(flow.Marks), " and "))
	}
	for _, limit := range tool.Limits {
		limits = append(limits, limit.String())
	}
	details := map[string][]string{"after": manifest.Texts(tool.After), "marks": manifest.Texts(tool.Marks), "when_marked": flows, "limits": limits}
	for _, entry := range tool.Written.Pairs {
		if detail := details[entry.Key.Text]; detail != nil && within.Covers(entry.Span()) {
			symbol := sectionSymbol(entry, nil)
			symbol.Detail = diag.Printable(strings.Join(detail, ", "))
			symbols = append(symbols, symbol)
		}
	}
	return symbols
}
