package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// Exclusively keeps two programs from reading and replacing one file at once, which would lose a change.
// The operating system releases the lock if its holder dies.
func Exclusively(path string, change func() error) error {
	lockPath := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".busy")
	lock, err := acquire(lockPath)
	if err != nil {
		return about(path, err)
	}
	defer lock.Close()
	// The lock's file is removed so that nobody commits it. Windows refuses, and leaving it does no harm.
	defer os.Remove(lockPath)
	return change()
}

// acquire waits for the lock. It starts again if the last holder has removed the file that it waited on.
func acquire(path string) (*lockedfile.File, error) {
	for {
		lock, err := lockedfile.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
		if err != nil {
			return nil, err
		}
		held, heldErr := lock.Stat()
		current, currentErr := os.Stat(path)
		err = errors.Join(heldErr, currentErr)
		if err == nil && os.SameFile(held, current) {
			return lock, nil
		}
		lock.Close()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
}
