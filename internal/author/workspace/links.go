package workspace

import (
	"maps"
	"path/filepath"
	"slices"
)

// Named are the paths that a file's diagnostics depend on, whether or not there are such files.
type Named struct {
	// Files are checked together with it: rules files, policies, or the manifest under test.
	Files []string
	// Neighbours are only read: the tools lock and the sample task context.
	Neighbours []string
	// LacksPolicy marks a manifest that names none. Its Files then have the Cedar files beside it that speak of its tools.
	LacksPolicy bool
}

// Equal reports whether two versions of a file name the same paths.
func (n Named) Equal(other Named) bool {
	return slices.Equal(n.Files, other.Files) && slices.Equal(n.Neighbours, other.Neighbours) && n.LacksPolicy == other.LacksPolicy
}

// NamedBy is what a file names, also through the files that it includes.
func (w *Workspace) NamedBy(path string, kind Kind) (named Named) {
	if kind == Tests {
		if s, err := w.Suite(path); err == nil && s.Manifest != "" {
			tested := w.Beside(path, s.Manifest)
			named = w.NamedBy(tested, Manifest)
			named.Files = append(named.Files, tested)
		}
		return named
	}
	if kind != Manifest && kind != Rules {
		return named
	}
	m, err := w.compile(path)
	if err != nil {
		return named
	}
	for _, file := range m.Files() {
		for _, include := range file.Includes {
			named.Files = append(named.Files, include.Path)
		}
		for _, policy := range file.Policies {
			named.Files = append(named.Files, w.Beside(file.Report.File.Path, policy.Text))
		}
	}
	if kind == Manifest {
		named.Neighbours = []string{LockBeside(w.Saved(), path), w.Beside(path, taskSampleName)}
		named.LacksPolicy = lacksPolicy(m)
		for _, stray := range w.strayPolicies(m) {
			named.Files = append(named.Files, stray.path)
		}
	}
	return named
}

// Links says which files of a workspace name which. It never changes, and is safe for concurrent use. The zero value knows no file.
type Links struct {
	members map[string]member
	// sharers has, for each key, the members that have it.
	sharers map[string][]string
	// readers has, for each neighbour, the members that read it.
	readers map[string][]string
}

// member is a file of ours. Two members are linked if they have a key in common.
type member struct {
	kind  Kind
	named Named
	// keys are its own path and those of the files that it names, each as it is spelt and as its identity.
	keys []string
}

func (w *Workspace) keysOf(paths ...string) (keys []string) {
	for _, path := range paths {
		keys = append(keys, path, w.identity(path))
	}
	return slices.Compact(keys)
}

func newLinks(members map[string]member) Links {
	l := Links{members: members, sharers: map[string][]string{}, readers: map[string][]string{}}
	for path, each := range members {
		for _, key := range each.keys {
			l.sharers[key] = append(l.sharers[key], path)
		}
		for _, neighbour := range each.named.Neighbours {
			l.readers[neighbour] = append(l.readers[neighbour], path)
		}
	}
	return l
}

// Has reports whether it is known what a file names.
func (l Links) Has(path string) bool { return l.members[path].kind != Other }

// Reads reports whether any diagnostics depend on a path.
func (l Links) Reads(path string) bool { return l.sharers[path] != nil || l.readers[path] != nil }

// lackingPolicyBeside are the manifests with no policy in the folder of a Cedar file among some paths.
func (l Links) lackingPolicyBeside(paths []string) (manifests []string) {
	hasPolicy := map[string]bool{}
	for _, path := range paths {
		if policyPaths.isUsualName(path) {
			hasPolicy[filepath.Dir(path)] = true
		}
	}
	for path, each := range l.members {
		if len(hasPolicy) > 0 && each.named.LacksPolicy && hasPolicy[filepath.Dir(path)] {
			manifests = append(manifests, path)
		}
	}
	return manifests
}

// linked gives the members that some keys lead to, directly or not, in order.
func (l Links) linked(keys []string) (paths []string) {
	isFollowed, done := map[string]bool{}, map[string]bool{}
	for keys = slices.Clone(keys); len(keys) > 0; keys = keys[1:] {
		if isFollowed[keys[0]] {
			continue
		}
		isFollowed[keys[0]] = true
		for _, path := range l.sharers[keys[0]] {
			if !done[path] {
				done[path] = true
				paths = append(paths, path)
				keys = append(keys, l.members[path].keys...)
			}
		}
	}
	slices.Sort(paths)
	return paths
}

// LinkedTo are the known files that can bear on the diagnostics of some files, which are given with what they name now.
// They include each file that mayBeLinked picks, for where links is out of date.
func (w *Workspace) LinkedTo(links Links, named map[string]Named, mayBeLinked func(Found) bool) map[string]Kind {
	paths := slices.Collect(maps.Keys(named))
	for _, each := range named {
		paths = append(paths, each.Files...)
	}
	linked := map[string]Kind{}
	for path, kind := range w.known {
		if mayBeLinked(Found{Path: path, Kind: kind}) {
			linked[path] = kind
		}
	}
	for _, path := range append(paths, links.linked(w.keysOf(paths...))...) {
		if kind, isKnown := w.known[path]; isKnown {
			linked[path] = kind
		}
	}
	return linked
}

// Focus makes the workspace know only some files, until it is called with nil.
// The search for a file's users then compiles no manifest that has nothing to do with it.
func (w *Workspace) Focus(only map[string]Kind) { w.focus = only }
