// Package atomicfile writes files that no reader, and no crash, finds half written.
package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// Create writes a new file. If there is one already, it stays, and the error is fs.ErrExist.
func Create(path string, content []byte, mode fs.FileMode) error {
	return CreateFrom(path, mode, writing(content))
}

// CreateFrom is Create for content that is too large to hold. If fill fails, no file is made.
func CreateFrom(path string, mode fs.FileMode, fill func(io.Writer) error) error {
	return write(path, fill, mode, os.Link)
}

func writing(content []byte) func(io.Writer) error {
	return func(to io.Writer) error {
		_, err := to.Write(content)
		return err
	}
}

// Replace writes a file, through a link if path is one. A file that is there keeps its mode.
func Replace(path string, content []byte, mode fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if old, err := os.Stat(path); err == nil {
		mode = old.Mode().Perm()
	}
	return write(path, writing(content), mode, os.Rename)
}

func write(path string, fill func(io.Writer) error, mode fs.FileMode, place func(from, to string) error) error {
	temporary, err := os.CreateTemp(filepath.Dir(path), ".cloakpipe-*")
	if err != nil {
		return about(path, err)
	}
	defer os.Remove(temporary.Name())
	err = errors.Join(fill(temporary), temporary.Chmod(mode), temporary.Sync(), temporary.Close())
	if err == nil {
		err = place(temporary.Name(), path)
	}
	if err != nil {
		return about(path, err)
	}
	syncFolderOf(path)
	return nil
}

// Sync makes a file that is there already outlast a power cut.
func Sync(path string) error {
	access := os.O_RDONLY // the file may be protected against writing
	if runtime.GOOS == "windows" {
		access = os.O_WRONLY // Windows syncs no file that is open only for reading
	}
	file, err := os.OpenFile(path, access, 0)
	if err == nil {
		err = errors.Join(file.Sync(), file.Close())
	}
	if err != nil {
		return about(path, err)
	}
	syncFolderOf(path)
	return nil
}

func syncFolderOf(path string) {
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		_ = folder.Sync() // Windows cannot, and need not
		folder.Close()
	}
}

// about makes an error name the file, and not the temporary file.
func about(path string, err error) error {
	if failed, is := errors.AsType[*fs.PathError](err); is {
		err = failed.Err
	} else if failed, is := errors.AsType[*os.LinkError](err); is {
		err = failed.Err
	}
	return &fs.PathError{Op: "cannot write", Path: path, Err: err}
}
