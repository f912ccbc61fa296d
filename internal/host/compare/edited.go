package compare

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// edited is an editor's buffers over the disk, with compiled files of its own.
type edited struct {
	*workspace.Workspace
	buffers map[string]*source.File
}

func newEdited() edited { return edited{Workspace: workspace.New(disk.FS)} }

func (e *edited) setBuffers(buffers map[string]*source.File) {
	for path := range e.buffers {
		if buffers[path] == nil {
			e.Forget(path)
		}
	}
	for _, file := range buffers {
		e.SetBuffer(file)
	}
	e.buffers = buffers
}

func isComparable(release *workspace.Release, err error) bool {
	return err == nil && !release.HasErrors() && !release.Manifest.IsLegacy()
}
