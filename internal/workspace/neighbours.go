package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/jsonval"
)

const taskSampleName = "task-context.json"

// TaskSample is the task context that stands beside a manifest as an example. It is nil if there is none that can be read.
func (w *Workspace) TaskSample(manifestPath string) jsonval.Object {
	e, err := w.current(filepath.Join(filepath.Dir(manifestPath), taskSampleName))
	if err != nil {
		return nil
	}
	value, _ := jsonval.Parse(e.file.Text)
	sample, _ := value.(jsonval.Object)
	return sample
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
