package workspace

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
)

var errNotRulesFile = errors.New("its name does not end in .cloakpipe.rules.yaml, .yml or .json")

// cycleError says that a file includes itself. It has the base names of the files on the way, that file's first.
type cycleError []string

func (e cycleError) Error() string {
	if len(e) == 1 {
		return diag.Quote(e[0]) + " includes itself"
	}
	return diag.Quote(e[0]) + " includes itself through " + diag.QuotedList(e[1:], "and")
}

// includeWalk compiles one file and all that it includes. It visits each file once, however many paths and spellings lead to it.
type includeWalk struct {
	workspace *Workspace
	// done has the compiled files by their identity.
	done map[string]*manifest.Manifest
	// chain has the paths of the files being compiled, outermost first, and inChain the place of each identity in it.
	chain   []string
	inChain map[string]int
}

// compile gives a manifest or a rules file. It is the same value while neither it nor any file that it includes has changed.
func (w *Workspace) compile(path string) (*manifest.Manifest, error) {
	walk := &includeWalk{workspace: w, done: map[string]*manifest.Manifest{}, inChain: map[string]int{}}
	if manifest.IsRulesFile(path) {
		return walk.visit(path)
	}
	return walk.compile(path) // nothing can include a manifest, so its identity is not needed
}

func (walk *includeWalk) visit(path string) (*manifest.Manifest, error) {
	identity := walk.workspace.identity(path)
	if start, isInChain := walk.inChain[identity]; isInChain {
		var names cycleError
		for _, each := range walk.chain[start:] {
			names = append(names, filepath.Base(each))
		}
		return nil, names
	}
	if m := walk.done[identity]; m != nil {
		return m, nil
	}
	walk.inChain[identity] = len(walk.chain)
	walk.chain = append(walk.chain, path)
	m, err := walk.compile(path)
	walk.chain = walk.chain[:len(walk.chain)-1]
	delete(walk.inChain, identity)
	walk.done[identity] = m
	return m, err
}

func (walk *includeWalk) compile(path string) (*manifest.Manifest, error) {
	e, err := walk.workspace.current(path)
	if err != nil {
		return nil, err
	}
	load := func(written string) manifest.Include { return walk.load(walk.workspace.Beside(path, written)) }
	if e.manifest == nil || e.manifest.Report.File != e.file || !e.manifest.HasSameIncludes(load) {
		e.manifest = e.compiler.CompileWith(e.file, load)
	}
	return e.manifest, nil
}

func (walk *includeWalk) load(path string) manifest.Include {
	include := manifest.Include{Path: path}
	if manifest.IsRulesFile(path) {
		include.File, include.Err = walk.visit(path)
		return include
	}
	_, err := files.StatRegular(walk.workspace.buffers, path)
	include.Err = cmp.Or(err, errNotRulesFile)
	return include
}

// linkTarget is where a link to a file in another folder leads, spelt from the link's folder. Any other path stays as it is.
func (w *Workspace) linkTarget(path string) string {
	folder, target := w.identity(filepath.Dir(path)), w.identity(path)
	if filepath.Dir(target) == folder || files.IsMissing(w.Saved(), path) {
		return path
	}
	relative, err := filepath.Rel(folder, target)
	if err != nil {
		return target // it is on another drive
	}
	return files.Beside(w.Saved(), path, relative)
}

// includeErrors gives include-unreadable and include-cycle for one file's own paths.
func (w *Workspace) includeErrors(m *manifest.Manifest) (found []diag.Diagnostic) {
	for _, include := range m.Includes {
		if cycle, isCycle := errors.AsType[cycleError](include.Err); isCycle {
			found = append(found, diag.Errorf(diag.IncludeCycle, include.Node.TextSpan(), "%s", cycle))
		} else if include.Err != nil {
			found = append(found, w.unreadablePath(rulesPaths, include.Node, include.Err))
		}
	}
	return found
}

// withCyclesReportedOnce is Reports, with each cycle of includes reported where CheckAll reports it. A cycle closes in the last
// file on the way, so every rules file in it, taken by itself, would blame another.
func (r *Release) withCyclesReportedOnce() []diag.Report {
	if !r.Manifest.IsRulesFile() || r.Manifest.HasAllFiles() {
		return r.Reports
	}
	entrance, reports := r.entrance(), slices.Clone(r.Reports)
	for i, own := range reports[:1+len(r.Manifest.Included)] {
		for _, other := range entrance.Reports {
			if r.workspace.isAmong(own.File.Path, []string{other.File.Path}) && own.File.Text == other.File.Text {
				reports[i].Diagnostics = other.Diagnostics
			}
		}
	}
	return reports
}

// entrance is the first manifest that includes a rules file or, failing that, the first file by name of a cycle that it is in.
func (r *Release) entrance() *Release {
	w, path := r.workspace, r.Manifest.Report.File.Path
	if includers := w.Includers(path); len(includers) > 0 {
		return includers[0]
	}
	first := r
	for _, file := range r.Manifest.Included {
		if file.Report.File.Path > first.Manifest.Report.File.Path {
			continue
		}
		if other, err := w.Release(file.Report.File.Path); err == nil && other.Includes(path) {
			first = other
		}
	}
	return first
}

// Includes reports whether the release includes a rules file, directly or not, or would if the file could be read.
func (r *Release) Includes(path string) bool {
	var paths []string
	for _, file := range r.Manifest.Files() {
		for _, include := range file.Includes {
			paths = append(paths, include.Path)
		}
	}
	return r.workspace.isAmong(path, paths)
}

// Includers are the known or open manifests that include a rules file, directly or not.
func (w *Workspace) Includers(path string) []*Release {
	return slices.DeleteFunc(w.Releases(), func(release *Release) bool { return !release.Includes(path) })
}
