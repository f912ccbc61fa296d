package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/analysis"
	"github.com/cloakpipe-tools/cloakpipe/internal/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/syntax"
	"github.com/cloakpipe-tools/cloakpipe/internal/toolset"
)

const taskSampleName = "task-context.json"

// neighbour is a file beside a manifest, parsed, and the same pointer while it is unchanged. It is nil if there is none that can be read.
func neighbour[T any](w *Workspace, manifestPath, name string, parse func(*source.File) (*T, error)) *T {
	path := filepath.Join(filepath.Dir(manifestPath), name)
	e, err := w.current(path)
	if err == nil && e.parsedFrom != e.file {
		e.parsedFrom = e.file
		e.neighbour, err = parse(e.file)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		w.PassedOver[path] = err
	}
	if e == nil {
		return nil
	}
	return e.neighbour.(*T)
}

func parseSample(file *source.File) (*jsonval.Object, error) {
	if why, isUnreadable := diag.Unreadable(file, diag.Syntax); isUnreadable {
		return nil, errors.New(why.Message)
	}
	value, _ := jsonval.Parse(file.Text)
	if sample, isObject := value.(jsonval.Object); isObject {
		return &sample, nil
	}
	for _, d := range syntax.ParseJSON(file.Text).Diagnostics {
		if d.Severity == diag.Error {
			return nil, fmt.Errorf("line %d: %s", file.LineOf(d.Span.Start)+1, d.Message)
		}
	}
	return nil, errors.New("it is not a JSON object")
}

func (w *Workspace) surroundings(manifestPath string) analysis.Surroundings {
	return analysis.Surroundings{Task: neighbour(w, manifestPath, taskSampleName, parseSample), Lock: w.Lock(manifestPath)}
}

// TaskSample is the task context that stands beside a manifest as an example, or nil.
func (w *Workspace) TaskSample(manifestPath string) jsonval.Object {
	if sample := neighbour(w, manifestPath, taskSampleName, parseSample); sample != nil {
		return *sample
	}
	return nil
}

// LockBeside is the path of a manifest's tools lock, whether or not there is one.
func LockBeside(manifestPath string) string { return Beside(manifestPath, toolset.LockName) }

// Lock is the tools lock beside a manifest, or nil.
func (w *Workspace) Lock(manifestPath string) *toolset.Lock {
	return neighbour(w, manifestPath, toolset.LockName, toolset.ParseLock)
}

// PoliciesNear lists the known policy files and those just under a folder, as paths from there.
func (w *Workspace) PoliciesNear(folder string) []string {
	paths, _ := fs.Glob(os.DirFS(folder), "*.cedar") // only a bad pattern is an error
	below, _ := fs.Glob(os.DirFS(folder), "*/*.cedar")
	paths = append(paths, below...)
	for path, kind := range w.known {
		if relative, err := filepath.Rel(folder, path); err == nil && kind == Policy {
			paths = append(paths, filepath.ToSlash(relative))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
