package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/taskcontext"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/analysis"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

const taskSampleName = "task-context.json"

var errDanglingLink = errors.New("it is a link that leads nowhere")

// neighbour is a file beside a manifest, parsed, and the same pointer while it is unchanged. A missing file is nil, and no error.
func neighbour[T any](w *Workspace, path string, parse func(*source.File) (*T, error)) (*T, error) {
	e, err := w.current(path)
	if errors.Is(err, fs.ErrNotExist) {
		if _, err := w.Saved().Lstat(path); err == nil {
			return nil, errDanglingLink
		}
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if e.neighbour.from != e.file {
		value, err := parse(e.file)
		e.neighbour = cached{from: e.file, value: value, err: err}
	}
	return e.neighbour.value.(*T), e.neighbour.err
}

func parseSample(file *source.File) (*jsonval.Object, error) {
	if why, isUnreadable := diag.Unreadable(file, diag.Syntax); isUnreadable {
		return nil, errors.New(why.Message)
	}
	if sample, err := taskcontext.Parse(file.Text); err == nil || errors.Is(err, taskcontext.ErrOverflow) {
		return &sample, nil
	}
	for _, d := range syntax.ParseJSON(file.Text).Diagnostics {
		if d.Severity == diag.Error {
			return nil, fmt.Errorf("line %d: %s", file.LineOf(d.Span.Start)+1, d.Message)
		}
	}
	return nil, taskcontext.ErrNotObject
}

func (w *Workspace) surroundings(manifestPath string) analysis.Surroundings {
	return analysis.Surroundings{Task: w.taskSample(manifestPath), Lock: w.Lock(manifestPath)}
}

func (w *Workspace) taskSample(manifestPath string) *jsonval.Object {
	path := w.Beside(manifestPath, taskSampleName)
	sample, err := neighbour(w, path, parseSample)
	if err != nil {
		w.PassedOver[path] = err
	}
	return sample
}

// TaskSample is the task context that stands beside a manifest as an example, or nil.
func (w *Workspace) TaskSample(manifestPath string) jsonval.Object {
	if sample := w.taskSample(manifestPath); sample != nil {
		return *sample
	}
	return nil
}

// LockBeside is the path of a manifest's tools lock, whether or not there is one.
func LockBeside(in files.FS, manifestPath string) string {
	return files.Beside(in, manifestPath, toolset.LockName)
}

// Lock is the tools lock beside a manifest, or nil.
func (w *Workspace) Lock(manifestPath string) *toolset.Lock {
	lock, _ := neighbour(w, LockBeside(w.Saved(), manifestPath), toolset.ParseLock) // unreadableLock reports the error
	return lock
}

// unreadableLock gives lock-unreadable, for a lock that would keep a gate from starting.
func (w *Workspace) unreadableLock(m *manifest.Manifest) []diag.Diagnostic {
	file := m.Report.File
	lock, err := neighbour(w, LockBeside(w.Saved(), file.Path), toolset.ParseLock)
	if lock != nil {
		err = lock.Validate()
	}
	if err == nil || m.Format == manifest.ContractFormat {
		return nil
	}
	return []diag.Diagnostic{diag.Warnf(diag.LockUnreadable, file.Line(0), "a gate will not start, since %s cannot be read: %s", toolset.LockName, files.WhyUnreadable(err))}
}

// PoliciesNear lists the known policy files and those just under a folder, as paths from there.
func (w *Workspace) PoliciesNear(folder string) []string {
	paths := w.pathsUnder(policyPaths, folder)
	for path, kind := range w.known {
		if relative, err := filepath.Rel(folder, path); err == nil && kind == Policy {
			paths = append(paths, filepath.ToSlash(relative))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
