// Package files is the one way in which the compiler and the editor reach files.
// The disk, a git revision and an editor's buffers each implement FS.
package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// FS is a read-only tree of files. Unlike fs.FS, it takes paths as users write them: absolute, or from the current folder.
type FS interface {
	// Read may stop after limit bytes.
	Read(path string, limit int64) (*source.File, error)
	// Stat follows links.
	Stat(path string) (Info, error)
	// Lstat describes a link itself.
	Lstat(path string) (Info, error)
	// ReadDir lists a folder, sorted by name.
	ReadDir(folder string) ([]fs.DirEntry, error)
	// Clean is filepath.Clean, except where `..` after a link leads to another folder than the text suggests.
	Clean(path string) string
	// Canonical is the same for every spelling of a path.
	Canonical(path string) string
}

// Info describes a file at one moment.
type Info interface {
	Mode() fs.FileMode
	// Same reports whether other describes the same file, with no change in between.
	Same(other Info) bool
}

// ErrIrregular refuses a folder, or a device or a pipe, which might never end or never answer.
var ErrIrregular = errors.New("it is not a regular file")

// ReadLimit is one byte more than a file may have, so that a file that is too large is seen to be.
const ReadLimit = source.MaxSize + 1

// Read reads a file, which may be a pipe. It stops once the file is too large.
func Read(from FS, path string) (*source.File, error) { return from.Read(path, ReadLimit) }

// ReadStream makes a file of the first limit bytes of a stream.
func ReadStream(name string, from io.Reader, limit int64) (*source.File, error) {
	var saved strings.Builder
	if _, err := io.Copy(&saved, io.LimitReader(from, limit)); err != nil {
		return nil, err
	}
	return source.New(name, saved.String()), nil
}

// StatRegular is Stat, but gives ErrIrregular for anything other than a regular file.
func StatRegular(in FS, path string) (Info, error) {
	info, err := in.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return nil, ErrIrregular
	}
	return info, err
}

// IsFolder reports whether path is a folder, or a link to one.
func IsFolder(in FS, path string) bool {
	info, err := in.Stat(path)
	return err == nil && info.Mode().IsDir()
}

// IsMissing reports whether there is nothing at path, not even a link that leads nowhere.
func IsMissing(in FS, path string) bool {
	_, err := in.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// IsRepository reports whether a folder is the root of a git repository. In a worktree or a submodule, .git is a file.
func IsRepository(in FS, folder string) bool {
	_, err := in.Lstat(filepath.Join(folder, ".git"))
	return err == nil
}

// Beside resolves a path that is written in the file at naming.
func Beside(in FS, naming, written string) string {
	if filepath.IsAbs(written) {
		return in.Clean(written)
	}
	return in.Clean(filepath.Dir(naming) + string(filepath.Separator) + written)
}

// Unreadable is the error for a file that the user has named.
func Unreadable(path string, err error) error {
	return fmt.Errorf("cannot read %s: %s", path, WhyUnreadable(err))
}

// WhyUnreadable words an error from reading a file, without repeating its path.
func WhyUnreadable(err error) string {
	var failed *fs.PathError
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "there is no such file"
	case errors.As(err, &failed) && strings.ContainsRune(failed.Path, 0):
		return "no path can hold a NUL character"
	case failed != nil:
		return failed.Err.Error()
	}
	return err.Error()
}
