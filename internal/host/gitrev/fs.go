package gitrev

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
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
	fmt.Fprintf(r.requests, "%s:%s\n", r.tree, inTree)
	header, err := r.answers.ReadString('\n')
	if err != nil {
		return object{}, nil, errors.New("git has stopped answering")
	}
	fields := strings.Fields(header)
	size, err := strconv.ParseInt(fields[len(fields)-1], 10, 64)
	if err != nil {
		return object{}, nil, fs.ErrNotExist
	}
	var saved strings.Builder
	kept, err := io.CopyN(&saved, r.answers, min(size, limit))
	if err == nil {
		_, err = io.CopyN(io.Discard, r.answers, size-kept+int64(len("\n")))
	}
	return object{id: fields[0], isBlob: fields[1] == "blob"}, source.New(path, saved.String()), err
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

// Clean follows the links of the working tree, through which the user's paths lead.
func (r *Revision) Clean(path string) string { return disk.FS.Clean(path) }

// Canonical follows the links that the revision has, so that it tells files apart as the disk did then.
func (r *Revision) Canonical(path string) string {
	inTree, err := r.inTree(path)
	if err != nil {
		return FromHere(path)
	}
	return r.withoutLinks(inTree)
}
