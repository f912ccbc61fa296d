// Package disk is the machine's own file system, as a files.FS.
package disk

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// FS is the disk.
var FS files.FS = disk{}

// Read reads a file that the user has named, which may be a pipe. Its error names the file.
func Read(path string) (*source.File, error) {
	file, err := files.Read(FS, path)
	if err != nil {
		return nil, files.Unreadable(path, err)
	}
	return file, nil
}

type disk struct{}

func (disk) Read(path string, limit int64) (*source.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return files.ReadStream(path, file, limit)
}

func (disk) Stat(path string) (files.Info, error)         { return infoOf(os.Stat(path)) }
func (disk) Lstat(path string) (files.Info, error)        { return infoOf(os.Lstat(path)) }
func (disk) ReadDir(folder string) ([]fs.DirEntry, error) { return os.ReadDir(folder) }

func (disk) Clean(path string) string {
	cleaned := filepath.Clean(path)
	folder, name := filepath.Split(path)
	if !strings.Contains(folder, "..") {
		return cleaned
	}
	actual, err := filepath.EvalSymlinks(folder)
	suggested, _ := filepath.EvalSymlinks(filepath.Dir(cleaned))
	if err != nil || suggested == actual {
		return cleaned
	}
	return filepath.Join(actual, name)
}

func (disk) Canonical(path string) string {
	absolute := path
	if !filepath.IsAbs(path) {
		here, _ := os.Getwd() // without a current folder, no relative path can be read
		// filepath.Join would resolve `..` by its text, which is wrong if the current folder was reached through a link.
		absolute = here + string(filepath.Separator) + path
	}
	if actual, err := filepath.EvalSymlinks(absolute); err == nil {
		return actual
	}
	return filepath.Clean(absolute)
}

type info struct{ fs.FileInfo }

func infoOf(found fs.FileInfo, err error) (files.Info, error) {
	if err != nil {
		return nil, err
	}
	return info{found}, nil
}

func (i info) Same(other files.Info) bool {
	o, isOnDisk := other.(info)
	return isOnDisk && os.SameFile(i.FileInfo, o.FileInfo) && i.Size() == o.Size() && i.ModTime().Equal(o.ModTime())
}
