package gitrev

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// object describes a file or a folder in git. Its id is a hash of its contents.
type object struct {
	id     string
	isBlob bool
}

func (o object) Mode() fs.FileMode {
	if o.isBlob {
		return 0
	}
	return fs.ModeIrregular
}

func (o object) Same(other files.Info) bool { return other == files.Info(o) }

// request asks git for the object at path, and keeps the first limit bytes of it.
func (r *Revision) request(path string, limit int64) (object, *source.File, error) {
	inTree, err := r.inTree(path)
	if err != nil {
		return object{}, nil, err
	}
	found, saved, err := r.top.request(inTree, limit)
	if !found.isBlob {
		// git stops at a submodule, and so does a link that leads into one.
		if actual := r.withoutLinks(inTree); filepath.IsLocal(actual) {
			found, saved, err = r.requestFromOwner(actual, limit)
		}
	}
	if err != nil {
		return object{}, nil, err
	}
	return found, source.New(path, saved), nil
}

// Read implements files.FS.
func (r *Revision) Read(path string, limit int64) (*source.File, error) {
	found, file, err := r.request(path, limit)
	if err == nil && !found.isBlob {
		return nil, files.ErrIrregular
	}
	return file, err
}

// Stat implements files.FS.
func (r *Revision) Stat(path string) (files.Info, error) {
	found, _, err := r.request(path, 0)
	if err != nil {
		return nil, err
	}
	return found, nil
}

// Lstat is Stat, since git follows every link.
func (r *Revision) Lstat(path string) (files.Info, error) { return r.Stat(path) }

// ReadDir is not supported, since each folder would cost a process. Files lists a whole tree with one.
func (r *Revision) ReadDir(folder string) ([]fs.DirEntry, error) {
	return nil, &fs.PathError{Op: "readdir", Path: folder, Err: errors.ErrUnsupported}
}

// Clean follows the links that the revision has. An absolute path leads into the repository through those on the disk.
func (r *Revision) Clean(path string) string {
	folder, name := filepath.Split(path)
	if filepath.IsAbs(path) || !strings.Contains(folder, "..") {
		return disk.FS.Clean(path)
	}
	cleaned := filepath.Clean(path)
	actual := r.withoutLinks(r.here + filepath.ToSlash(folder))
	suggested := r.withoutLinks(r.here + filepath.ToSlash(filepath.Dir(cleaned)))
	fromHere, err := filepath.Rel(filepath.Clean(r.here), actual)
	if err != nil || actual == suggested {
		return cleaned
	}
	return filepath.Join(fromHere, name)
}

// Canonical follows the links that the revision has, so that it tells files apart as the disk did then.
func (r *Revision) Canonical(path string) string {
	inTree, err := r.inTree(path)
	if err != nil {
		return FromHere(path)
	}
	return r.withoutLinks(inTree)
}
