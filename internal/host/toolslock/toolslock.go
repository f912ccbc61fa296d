// Package toolslock reads and updates a tools lock on the disk.
package toolslock

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/atomicfile"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
)

// Read reads a lock that must be there.
func Read(path string) (*toolset.Lock, error) {
	lock, err := workspace.ReadLock(disk.FS, path)
	if err != nil {
		return nil, files.Unreadable(path, err)
	}
	return lock, nil
}

func readOrEmpty(path string) (*toolset.Lock, error) {
	if _, err := disk.FS.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return &toolset.Lock{}, nil
	}
	return Read(path)
}

// Pin replaces some servers' parts, and gives what has changed in those that had one.
func Pin(path string, servers []toolset.Server) (drifts []toolset.Drift, err error) {
	err = atomicfile.Exclusively(path, func() error {
		lock, err := readOrEmpty(path)
		if err != nil {
			return err
		}
		for _, server := range servers {
			if lock.Hashes[server.Name] != nil {
				drifts = append(drifts, lock.Drifts(server.Name, server.Tools)...)
			}
			lock.Pin(server.Name, server.Tools)
		}
		text, err := lock.Text()
		if err != nil {
			return err
		}
		return atomicfile.Replace(path, text, 0o644)
	})
	return drifts, err
}

// CheckReplacesNothing fails if Pin would change what someone has pinned.
func CheckReplacesNothing(path string, servers []toolset.Server) error {
	lock, err := readOrEmpty(path)
	if err != nil {
		return err
	}
	for _, server := range servers {
		if lock.Hashes[server.Name] != nil && lock.Drifts(server.Name, server.Tools) != nil {
			return fmt.Errorf("%s pins other tools for the server %s; --force replaces them", path, diag.Quote(server.Name))
		}
	}
	return nil
}
