package pluginpkg

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/plugin"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/atomicfile"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
)

// Publishers are those that the current repository trusts or has revoked.
func Publishers() (*plugin.Publishers, error) { return readPublishers(publishersPath()) }

// SetTrust trusts or revokes a publisher.
func SetTrust(identity string, status plugin.TrustStatus) error {
	path := publishersPath()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return atomicfile.Exclusively(path, func() error {
		publishers, err := readPublishers(path)
		if err != nil {
			return err
		}
		text, err := publishers.Set(identity, status)
		if err != nil {
			return err
		}
		return atomicfile.Replace(path, text, 0o644)
	})
}

// publishersPath is at the repository's root, or else in the current folder.
func publishersPath() string {
	const name = ".cloakpipe/publishers.json"
	folder, err := os.Getwd()
	previous := ""
	for err == nil && folder != previous {
		for _, marker := range []string{".git", ".tovio"} {
			if _, err := os.Lstat(filepath.Join(folder, marker)); err == nil {
				return filepath.Join(folder, name)
			}
		}
		previous, folder = folder, filepath.Dir(folder)
	}
	return name
}

func readPublishers(path string) (*plugin.Publishers, error) {
	file, err := files.Read(disk.FS, path)
	if errors.Is(err, fs.ErrNotExist) {
		return &plugin.Publishers{}, nil
	}
	var publishers *plugin.Publishers
	if err == nil {
		publishers, err = plugin.ParsePublishers(file.Text)
	}
	if err != nil {
		return nil, files.Unreadable(path, err)
	}
	return publishers, nil
}
