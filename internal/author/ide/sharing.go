package ide

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// search follows a name through the files that share it. It keeps what it has read, and so serves one request.
type search struct {
	workspace  *workspace.Workspace
	releases   []*workspace.Release
	identities map[string]string
	references map[*policy.Set][]reference
}

func newSearch(w *workspace.Workspace) *search {
	return &search{workspace: w, identities: map[string]string{}, references: map[*policy.Set][]reference{}}
}

// allReleases are the workspace's manifests and rules files, compiled from their recovered trees.
func (s *search) allReleases() []*workspace.Release {
	if s.releases == nil {
		s.releases = recoveredReleases(s.workspace)
	}
	return s.releases
}

// identity is the same for every path that leads to a file.
func (s *search) identity(file *source.File) string {
	if s.identities[file.Path] == "" {
		s.identities[file.Path] = s.workspace.Saved().Canonical(file.Path)
	}
	return s.identities[file.Path]
}

// referencesFor are those in each policy file of a release that can be read.
func (s *search) referencesFor(release *workspace.Release) (found []reference) {
	for _, named := range release.PolicyPaths {
		if _, isRead := s.references[named.Set]; !isRead && named.Set != nil {
			s.references[named.Set] = referencesIn(named.Set)
		}
		found = append(found, s.references[named.Set]...)
	}
	return found
}

// declaredAt tells declarations apart, whichever release or path has led to them.
type declaredAt struct {
	identity string
	span     source.Span
}

func (s *search) placeOf(key *syntax.Node) declaredAt {
	return declaredAt{identity: s.identity(key.File()), span: key.Span()}
}

// sharers are the given targets, and then all others that have a declaration in common with them:
// in other tools through a named rule, and in other manifests through a rules file.
func (s *search) sharers(targets ...target) []target {
	m := targets[0].release.Manifest
	if targets[0].tool == nil || len(targets) == 1 && len(m.Rules) == 0 && len(m.Included) == 0 && !m.IsRulesFile() {
		return targets
	}
	found := &sharerSet{search: s, isDeclaration: map[declaredAt]bool{}, has: map[targetKey]bool{}}
	for _, t := range targets {
		found.add(t)
	}
	// The alternatives of an `any_of` may each declare a member, so one target can bring further declarations.
	for searched := 0; searched < len(found.isDeclaration); {
		searched = len(found.isDeclaration)
		releases := []*workspace.Release{targets[0].release}
		if found.isInRulesFile {
			releases = append(releases, s.allReleases()...)
		}
		for _, release := range releases {
			found.addFrom(release)
		}
	}
	return found.targets
}

// sharerSet holds targets that all have one name.
type sharerSet struct {
	*search
	targets       []target
	has           map[targetKey]bool
	isDeclaration map[declaredAt]bool
	isInRulesFile bool
}

type targetKey struct {
	release, owner, path string
	isPrompt, isRule     bool
}

func (s *sharerSet) add(t target) {
	key := targetKey{release: t.file().Path, owner: t.tool.Name, path: pointerTo(t.path), isPrompt: t.isPrompt, isRule: t.isRule}
	if s.has[key] {
		return
	}
	s.has[key] = true
	s.targets = append(s.targets, t)
	for _, m := range t.mentions() {
		if m.holds == "" {
			s.isDeclaration[s.placeOf(m.node)] = true
			s.isInRulesFile = s.isInRulesFile || manifest.IsRulesFile(m.node.File().Path)
		}
	}
}

func (s *sharerSet) addFrom(release *workspace.Release) {
	first := s.targets[0]
	name := first.declaration().Text
	for _, owner := range ownersIn(s.workspace, release) {
		declared := []mention{wholeOf(owner.tool.Args.Key, nil, "")}
		if first.path != nil {
			declared = declarations(nil, owner.tool.Args, nil)
		}
		for _, m := range declared {
			owner.path = m.path
			if m.node.Text == name && s.isDeclaration[s.placeOf(m.node)] && ruleAt(owner.tool, m.path) != nil {
				s.add(owner)
			}
		}
	}
}

// ownersIn are the tools, prompts and named rules of a release, included ones too.
func ownersIn(w *workspace.Workspace, release *workspace.Release) (owners []target) {
	m := release.Manifest
	for _, tool := range m.Tools {
		owners = append(owners, target{workspace: w, release: release, tool: tool})
	}
	for _, prompt := range m.Prompts {
		owners = append(owners, target{workspace: w, release: release, tool: prompt.AsTool(), isPrompt: true})
	}
	for _, file := range m.Files() {
		for _, named := range file.Rules {
			owners = append(owners, target{workspace: w, release: release, tool: asTool(named), isRule: true})
		}
	}
	return owners
}

// manifestPaths is the file's own path or, for a rules file, those of the manifests that include it.
// The sample task context, the tools lock and the tests belong to those.
func manifestPaths(w *workspace.Workspace, path string) (paths []string) {
	if !manifest.IsRulesFile(path) {
		return []string{path}
	}
	for _, release := range w.Includers(path) {
		paths = append(paths, release.Manifest.Report.File.Path)
	}
	return paths
}

// taskSampleFor is the first sample beside one of manifestPaths, or else beside the file itself. It may be nil.
func taskSampleFor(w *workspace.Workspace, path string) jsonval.Object {
	for _, each := range slices.Compact(append(manifestPaths(w, path), path)) {
		if sample := w.TaskSample(each); sample != nil {
			return sample
		}
	}
	return nil
}

// lockFor finds a tools lock as taskSampleFor finds a sample.
func lockFor(w *workspace.Workspace, path string) *toolset.Lock {
	for _, each := range slices.Compact(append(manifestPaths(w, path), path)) {
		if lock := w.Lock(each); lock != nil {
			return lock
		}
	}
	return nil
}

// testsFor are the paths of the files that test one of manifestPaths.
func testsFor(w *workspace.Workspace, path string) (paths []string) {
	for _, each := range manifestPaths(w, path) {
		paths = append(paths, w.TestsOf(each)...)
	}
	return paths
}
