// Package workspace knows which file is what and which names which, and puts an editor's buffers
// over the disk. The checker and the language server get their diagnostics only from here.
package workspace

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/plugin"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/analysis"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Workspace holds files by their cleaned paths, and what they compile to. It is not safe for concurrent use.
// What it returns for a file is good until that file changes.
type Workspace struct {
	files map[string]*entry
	// known are the files of ours that a scan or a change on disk has shown.
	known map[string]Kind
	// lookedAt has, for each folder that has been searched for them, the manifests of each policy.
	lookedAt map[string]map[string][]string
	// read, if set, stands in for the disk.
	read func(path string) (*source.File, error)
	// PassedOver says, by path, why a sample task context is of no use.
	PassedOver map[string]error
}

type entry struct {
	file *source.File
	// onDisk is what file was read from, or nil for a buffer.
	onDisk fs.FileInfo

	compiler manifest.Compiler
	manifest *manifest.Manifest
	policy   *policy.Set
	plugin   *plugin.Manifest
	suite    *suite.Suite
	analyzer analysis.Analyzer
	// neighbour is for a file that is read and not served.
	neighbour parsed
}

// New is an empty workspace.
func New() *Workspace {
	return &Workspace{files: map[string]*entry{}, known: map[string]Kind{}, lookedAt: map[string]map[string][]string{}, PassedOver: map[string]error{}}
}

// SetBuffer makes file the text at its path, whatever the disk holds.
func (w *Workspace) SetBuffer(file *source.File) {
	e := w.entry(file.Path)
	e.file, e.onDisk = file, nil
}

// Forget drops a file's buffer, and all that was kept for it.
func (w *Workspace) Forget(path string) { delete(w.files, path) }

// ForgetAll is Forget for every file.
func (w *Workspace) ForgetAll() { clear(w.files) }

// RemoveFolder undoes Add for the files under a folder.
func (w *Workspace) RemoveFolder(folder string) {
	maps.DeleteFunc(w.known, func(path string, _ Kind) bool {
		relative, err := filepath.Rel(folder, path)
		return err == nil && filepath.IsLocal(relative)
	})
}

// Add makes known the files that a scan has found.
func (w *Workspace) Add(found []Found) {
	for _, file := range found {
		w.known[file.Path] = file.Kind
	}
}

// ChangedOnDisk takes note that a file was written, created or removed.
func (w *Workspace) ChangedOnDisk(path string) {
	if e := w.files[path]; e != nil && e.onDisk != nil {
		w.Forget(path) // its size and time may be as they were
	}
	delete(w.known, path)
	if _, err := statRegular(path); err == nil {
		if kind := kindOf(path, func() string { return peek(path) }); kind != Other {
			w.known[path] = kind
		}
	}
}

// Kind is the kind of the file at path.
func (w *Workspace) Kind(path string) Kind {
	return kindOf(path, func() string {
		if e := w.files[path]; e != nil && e.onDisk == nil {
			return e.file.Text
		}
		return peek(path)
	})
}

func (w *Workspace) entry(path string) *entry {
	if w.files[path] == nil {
		w.files[path] = &entry{}
	}
	return w.files[path]
}

// current brings a file up to date. It looks at the disk each time, since not every editor watches it.
func (w *Workspace) current(path string) (*entry, error) {
	known := w.files[path]
	if known != nil && known.onDisk == nil {
		return known, nil
	}
	if w.read != nil {
		file, err := w.read(path)
		if err != nil {
			return nil, err
		}
		w.SetBuffer(file)
		return w.files[path], nil
	}
	info, err := statRegular(path)
	if err != nil {
		w.Forget(path)
		return nil, err
	}
	if known != nil && os.SameFile(info, known.onDisk) && info.Size() == known.onDisk.Size() && info.ModTime().Equal(known.onDisk.ModTime()) {
		return known, nil
	}
	file, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	e := w.entry(path)
	e.file, e.onDisk = file, info
	return e, nil
}

// Policy compiles a Cedar file.
func (w *Workspace) Policy(path string) (*policy.Set, error) {
	e, err := w.current(path)
	if err != nil {
		return nil, err
	}
	if e.policy == nil || e.policy.Report.File != e.file {
		e.policy = policy.Compile(e.file)
	}
	return e.policy, nil
}

// Plugin compiles a plugin manifest.
func (w *Workspace) Plugin(path string) (*plugin.Manifest, error) {
	e, err := w.current(path)
	if err != nil {
		return nil, err
	}
	if e.plugin == nil || e.plugin.Report.File != e.file {
		e.plugin = plugin.Compile(e.file)
	}
	return e.plugin, nil
}

// Release is a manifest with the policy that it names.
type Release struct {
	Manifest *manifest.Manifest
	// PolicyPath is empty if the manifest names none. Policy is nil then, or if the file cannot be read.
	PolicyPath string
	Policy     *policy.Set
	// Reports are the manifest's errors, and then the policy's. Review adds the warnings.
	Reports   []diag.Report
	contracts []*manifest.Manifest
	workspace *Workspace
}

const ballastPerByte, maxBallast = 48, 64 << 20

// Release compiles a manifest and its policy. The error is from reading the manifest.
func (w *Workspace) Release(path string) (*Release, error) {
	e, err := w.current(path)
	if err != nil {
		return nil, err
	}
	if e.manifest == nil {
		// A first compile makes far more garbage than it keeps. While these bytes are held the collector runs less, and untouched they take no memory.
		defer runtime.KeepAlive(make([]byte, min(ballastPerByte*len(e.file.Text), maxBallast)))
	}
	if e.manifest == nil || e.manifest.Report.File != e.file {
		e.manifest = e.compiler.Compile(e.file)
	}
	return w.withPolicy(e.manifest), nil
}

// Recovered is a release whose manifest is a recovered tree: for an editor, and never for a verdict.
func (w *Workspace) Recovered(release *Release) *Release {
	if recovered := release.Manifest.Recovered(); recovered != release.Manifest {
		return w.withPolicy(recovered)
	}
	return release
}

func (w *Workspace) withPolicy(m *manifest.Manifest) *Release {
	path := m.Report.File.Path
	release := &Release{Manifest: m, Reports: []diag.Report{m.Report}, workspace: w}
	if m.Policy == nil {
		return release
	}
	release.PolicyPath = Beside(path, m.Policy.Text)
	var err error
	if release.PolicyPath == path {
		err = errSelf
	} else if release.Policy, err = w.Policy(release.PolicyPath); err == nil {
		release.Reports = append(release.Reports, release.Policy.Report)
		return release
	}
	release.Reports[0] = diag.NewReport(m.Report.File, append(slices.Clone(m.Report.Diagnostics), w.unreadablePolicy(m, err)))
	return release
}

// paths are those of the known or open files of a kind, in order.
func (w *Workspace) paths(kind Kind) []string {
	kinds := maps.Clone(w.known)
	for path, e := range w.files {
		if e.onDisk == nil && e.file != nil {
			kinds[path] = w.Kind(path)
		}
	}
	maps.DeleteFunc(kinds, func(_ string, other Kind) bool { return other != kind })
	return slices.Sorted(maps.Keys(kinds))
}

// Releases compiles every known or open manifest that can be read, in the order of their paths.
func (w *Workspace) Releases() (releases []*Release) {
	for _, path := range w.paths(Manifest) {
		if release, err := w.Release(path); err == nil {
			releases = append(releases, release)
		}
	}
	return releases
}

// ReleasesOf are the known or open manifests that name a policy.
func (w *Workspace) ReleasesOf(policyPath string) []*Release {
	return slices.DeleteFunc(w.Releases(), func(release *Release) bool { return release.PolicyPath != policyPath })
}
