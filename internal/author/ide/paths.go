package ide

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// namedFiles are the policies and rules files that can be read, by the strings in this file that name them.
func (g *gateManifest) namedFiles() map[*syntax.Node]*source.File {
	named := map[*syntax.Node]*source.File{}
	for _, policy := range g.release.PolicyPaths {
		if policy.Node.File() == g.file && policy.Set != nil {
			named[policy.Node] = policy.Set.Report.File
		}
	}
	for _, include := range g.release.Manifest.Includes {
		if include.File != nil {
			named[include.Node] = include.File.Report.File
		}
	}
	return named
}

// Links lead to the files that this one names, and from each `use` to the file of an included rule.
func (g *gateManifest) Links() (links []Link) {
	for n, file := range g.namedFiles() {
		links = append(links, Link{Span: n.TextSpan(), Path: file.Path})
	}
	for _, use := range g.release.Manifest.Uses {
		if use.Target != nil && use.Target.Rule.Key.File() != g.file {
			key := use.Target.Rule.Key
			links = append(links, Link{Span: use.Node.TextSpan(), Path: key.File().Path, Line: lineOf(key.File(), key.Span().Start)})
		}
	}
	slices.SortFunc(links, func(a, b Link) int { return a.Span.Start - b.Span.Start })
	return slices.Compact(links)
}

func (g *gateManifest) completePolicyPath(at typing) []Completion {
	return g.completePath(at, g.workspace.PoliciesNear(g.workspace.Beside(g.file.Path, ".")))
}

// completeIncludePath leaves out the files that would close a cycle.
func (g *gateManifest) completeIncludePath(at typing) []Completion {
	paths := g.workspace.RulesFilesNear(g.workspace.Beside(g.file.Path, "."))
	return g.completePath(at, slices.DeleteFunc(paths, func(path string) bool {
		if !g.release.Manifest.IsRulesFile() {
			return false
		}
		other, err := g.workspace.Release(g.workspace.Beside(g.file.Path, path))
		return err == nil && other.Includes(g.file.Path)
	}))
}

// completePath leaves out this file, and those that the list has already.
func (g *gateManifest) completePath(at typing, paths []string) (offers []Completion) {
	if !at.isText() {
		return nil
	}
	isTaken := map[string]bool{g.file.Path: true}
	if at.Parent != nil {
		for _, item := range at.Parent.Items {
			if item != at.Node {
				isTaken[g.workspace.Beside(g.file.Path, item.Text)] = true
			}
		}
	}
	for _, path := range paths {
		if isTaken[g.workspace.Beside(g.file.Path, path)] {
			continue
		}
		if strings.HasPrefix(at.before, ".") && !strings.HasPrefix(path, "../") {
			path = "./" + path
		}
		offers = append(offers, at.whole(Completion{Label: path, Kind: KindFile}))
	}
	return offers
}
