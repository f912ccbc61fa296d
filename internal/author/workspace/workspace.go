// Package workspace knows which file is what and which names which, and puts an editor's buffers
// over the disk. The checker and the language server get their diagnostics only from here.
package workspace

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/plugin"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/analysis"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Workspace holds files by their cleaned paths, and what they compile to. It is not safe for concurrent use.
// What it returns for a file is good until that file changes.
type Workspace struct {
	// buffers is what is read: the open buffers, over the saved files.
	buffers files.Buffers
	entries map[string]*entry
	// known are the files of ours that a scan or a change on disk has shown.
	known map[string]Kind
	// focus, if set, has the only known files that count.
	focus map[string]Kind
	// lookedAt has, for each folder that has been searched for them, the manifests of each policy and rules file.
	lookedAt map[string]map[string][]string
	// listings are by folder.
	listings map[string]listing
	// PassedOver says, by path, why a sample task context is of no use.
	PassedOver map[string]error
	// keepsResults is set by KeepLastResults.
	keepsResults bool
}

type entry struct {
	file *source.File
	// info is how the file was when it was read.
	info files.Info

	compiler manifest.Compiler
	manifest *manifest.Manifest
	// compiled has the results for the other kinds. A file is compiled as whatever another file names it as.
	compiled map[Kind]cached
	analyzer analysis.Analyzer
	runner   suite.Runner
	judge    suite.Judge
	// policyAnalyzer is for a Cedar file.
	policyAnalyzer analysis.PolicyAnalyzer
	// outcomes are those of the last run of a file of tests.
	outcomes []Outcome
	// neighbour is the result for a tools lock or a sample task context.
	neighbour cached
}

// cached is what was made of one version of a file, or why nothing could be.
type cached struct {
	from  *source.File
	value any
	err   error
}

// New is a workspace over some saved files, with no buffer open.
func New(saved files.FS) *Workspace {
	return &Workspace{
		buffers: files.Buffers{FS: saved, Open: map[string]*source.File{}},
		entries: map[string]*entry{}, known: map[string]Kind{}, lookedAt: map[string]map[string][]string{},
		listings: map[string]listing{}, PassedOver: map[string]error{},
	}
}

// Saved are the files under the buffers.
func (w *Workspace) Saved() files.FS { return w.buffers.FS }

// Beside resolves a path that is written in the file at naming. A rules file's paths start at its real folder,
// so that it means the same however it is reached.
func (w *Workspace) Beside(naming, written string) string {
	if manifest.IsRulesFile(naming) {
		naming = w.linkTarget(naming)
	}
	return files.Beside(w.Saved(), naming, written)
}

// SetBuffer makes file the text at its path, whatever the disk holds.
func (w *Workspace) SetBuffer(file *source.File) { w.buffers.Open[file.Path] = file }

// Forget drops a file's buffer, and all that was kept for it.
func (w *Workspace) Forget(path string) {
	delete(w.buffers.Open, path)
	delete(w.entries, path)
}

// ForgetAll is Forget for every file.
func (w *Workspace) ForgetAll() {
	clear(w.buffers.Open)
	clear(w.entries)
}

// RemoveFolder undoes Add for the files under a folder.
func (w *Workspace) RemoveFolder(folder string) {
	maps.DeleteFunc(w.known, func(path string, _ Kind) bool {
		_, isUnder := under(folder, path)
		return isUnder
	})
}

// Add makes known the files that a scan or a survey has found. One of the kind Other is no longer known.
func (w *Workspace) Add(found []Found) {
	for _, file := range found {
		w.known[file.Path] = file.Kind
		if file.Kind == Other {
			delete(w.known, file.Path)
			delete(w.entries, file.Path)
		}
	}
}

// ChangedOnDisk takes note that a file was written, created or removed.
func (w *Workspace) ChangedOnDisk(path string) {
	if w.buffers.Open[path] == nil {
		w.Forget(path) // a change may leave its size and time the same
	}
	delete(w.known, path)
	delete(w.listings, filepath.Dir(path))
	if _, err := files.StatRegular(w.Saved(), path); err == nil {
		if kind := detectKind(w.Saved(), path); kind != Other {
			w.known[path] = kind
		}
	}
}

func (w *Workspace) entry(path string) *entry {
	if w.entries[path] == nil {
		w.entries[path] = &entry{}
	}
	return w.entries[path]
}

// Kind is the kind of the file at path.
func (w *Workspace) Kind(path string) Kind { return detectKind(w.buffers, path) }

// current brings a file up to date. It looks at the file each time, since not every editor watches the disk.
func (w *Workspace) current(path string) (*entry, error) {
	info, err := files.StatRegular(w.buffers, path)
	if err != nil {
		w.Forget(path)
		return nil, err
	}
	if e := w.entries[path]; e != nil && info.Same(e.info) {
		return e, nil
	}
	file, err := files.Read(w.buffers, path)
	if err != nil {
		return nil, err
	}
	e := w.entry(path)
	e.file, e.info = file, info
	return e, nil
}

// Compiled is a file compiled as one kind. It is the same value while the file is unchanged.
func Compiled[T any](w *Workspace, path string, kind Kind, compile func(*source.File) *T) (*T, error) {
	e, err := w.current(path)
	if err != nil {
		return nil, err
	}
	if e.compiled == nil {
		e.compiled = map[Kind]cached{}
	}
	if e.compiled[kind].from != e.file {
		e.compiled[kind] = cached{from: e.file, value: compile(e.file)}
	}
	return e.compiled[kind].value.(*T), nil
}

// KindIn is the kind that the file at path has been compiled as, whatever its name.
func (w *Workspace) KindIn(path string) Kind {
	for _, each := range Kinds {
		if _, has := w.entry(path).compiled[each.Kind]; has {
			return each.Kind
		}
	}
	if manifest.IsRulesFile(path) {
		return Rules
	}
	return Manifest
}

// Policy compiles a Cedar file.
func (w *Workspace) Policy(path string) (*policy.Set, error) {
	return Compiled(w, path, Policy, policy.Compile)
}

// Plugin compiles a plugin manifest.
func (w *Workspace) Plugin(path string) (*plugin.Manifest, error) {
	return Compiled(w, path, Plugin, plugin.Compile)
}

// paths are those of the known or open files of a kind, in order.
func (w *Workspace) paths(kind Kind) []string {
	var paths []string
	known := w.focus
	if known == nil {
		known = w.known
	}
	for path, other := range known {
		if other == kind && w.buffers.Open[path] == nil {
			paths = append(paths, path)
		}
	}
	for path := range w.buffers.Open {
		if w.Kind(path) == kind {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}
