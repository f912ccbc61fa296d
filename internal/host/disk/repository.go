package disk

import (
	"path/filepath"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
)

// FromRepositoryRoot is a file's path from the root of the git repository that holds it. Outside one, it is path itself.
func FromRepositoryRoot(path string) string {
	asReached, _ := filepath.Abs(path) // it fails only without a current folder, and the file was read
	// Git knows a file by its actual path. Only where a link leads out of every repository does the link's own place count.
	for _, absolute := range []string{FS.Canonical(path), filepath.Join(FS.Canonical(filepath.Dir(path)), filepath.Base(path)), asReached} {
		for folder := absolute; folder != filepath.Dir(folder); {
			folder = filepath.Dir(folder)
			if relative, err := filepath.Rel(folder, absolute); err == nil && files.IsRepository(FS, folder) {
				return relative
			}
		}
	}
	return path
}
