package workspace

import (
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
)

// Found is a file of ours.
type Found struct {
	Path string
	Kind Kind
}

var skippedFolders = []string{".git", "node_modules", "vendor"}

// isSkipped reports whether a relative path leads through one of skippedFolders.
func isSkipped(path string) bool {
	return slices.ContainsFunc(strings.Split(filepath.ToSlash(path), "/"), func(name string) bool { return slices.Contains(skippedFolders, name) })
}

// IsScanned reports whether path is a folder that a scan of root would enter.
func IsScanned(in files.FS, root, path string) bool {
	way, err := filepath.Rel(root, path)
	if err != nil || !filepath.IsLocal(way) || isSkipped(way) {
		return false
	}
	for ; way != "."; way = filepath.Dir(way) {
		if files.IsRepository(in, filepath.Join(root, way)) {
			return false
		}
	}
	info, err := in.Lstat(path)
	return err == nil && info.Mode().IsDir()
}

// Scan lists our files under a folder, but not those of another repository inside it. It goes on past what it cannot read, and returns those errors too.
func Scan(in files.FS, folder string) (found []Found, unreadable []error) {
	return scan(in, folder, math.MaxInt)
}

// scan stops after maxEntries files and folders.
func scan(in files.FS, folder string, maxEntries int) (found []Found, unreadable []error) {
	var walk func(folder string)
	walk = func(folder string) {
		entries, err := in.ReadDir(folder)
		if err != nil {
			unreadable = append(unreadable, err)
		}
		for _, entry := range entries {
			maxEntries--
			path := filepath.Join(folder, entry.Name())
			switch {
			case maxEntries <= 0:
				return
			case !entry.IsDir():
				if kind := detectKind(in, path); kind != Other && !isEditorLock(entry) {
					found = append(found, Found{Path: path, Kind: kind})
				}
			case !slices.Contains(skippedFolders, entry.Name()) && !files.IsRepository(in, path):
				walk(path)
			}
		}
	}
	// With the separator, Clean takes the last name for a folder too.
	walk(in.Clean(folder+string(filepath.Separator)) + string(filepath.Separator))
	return found, unreadable
}

// isEditorLock reports whether an entry is one of the hidden files that Emacs and macOS put beside a file, with the same ending.
func isEditorLock(entry fs.DirEntry) bool {
	return strings.HasPrefix(entry.Name(), ".#") || strings.HasPrefix(entry.Name(), "._")
}
