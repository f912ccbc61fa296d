package workspace

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// errIrregular refuses a device or a pipe, which might never end or never answer.
var errIrregular = errors.New("it is not a regular file")

// Clean is filepath.Clean, except where `..` after a link leads to another folder than the text suggests.
func Clean(path string) string {
	cleaned := filepath.Clean(path)
	folder, name := filepath.Split(path)
	if !strings.Contains(folder, "..") {
		return cleaned
	}
	actual, err := filepath.EvalSymlinks(folder)
	if suggested, _ := filepath.EvalSymlinks(filepath.Dir(cleaned)); err != nil || suggested == actual {
		return cleaned
	}
	return filepath.Join(actual, name)
}

// ReadFile reads a file that the user has named, which may be a pipe. It stops once the file is too large.
func ReadFile(path string) (*source.File, error) { return readUpTo(path, source.MaxSize+1) }

// Read is ReadFile for a stream.
func Read(name string, from io.Reader) (*source.File, error) {
	return read(name, from, source.MaxSize+1)
}

func readUpTo(path string, size int64) (*source.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return read(path, file, size)
}

func read(name string, from io.Reader, size int64) (*source.File, error) {
	var saved strings.Builder
	if _, err := io.Copy(&saved, io.LimitReader(from, size)); err != nil {
		return nil, err
	}
	return source.New(name, saved.String()), nil
}

func statRegular(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return nil, errIrregular
	}
	return info, err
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

// Found is a file of ours.
type Found struct {
	Path string
	Kind Kind
}

var skippedFolders = []string{".git", "node_modules", "vendor"}

// isSkipped reports whether a relative path leads through one of them.
func isSkipped(path string) bool {
	return slices.ContainsFunc(strings.Split(filepath.ToSlash(path), "/"), func(name string) bool { return slices.Contains(skippedFolders, name) })
}

// IsScanned reports whether path is a folder that a scan of root would enter.
func IsScanned(root, path string) bool {
	way, err := filepath.Rel(root, path)
	if err != nil || !filepath.IsLocal(way) || isSkipped(way) {
		return false
	}
	for ; way != "."; way = filepath.Dir(way) {
		if isRepository(filepath.Join(root, way)) {
			return false
		}
	}
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// Scan lists our files under a folder, but not those of another repository inside it. It goes on past what it cannot read, and returns those errors too.
func Scan(folder string) (found []Found, unreadable []error) { return scan(folder, math.MaxInt) }

// scan stops after so many entries.
func scan(folder string, entries int) (found []Found, unreadable []error) {
	// The separator makes the walk follow folder itself, if that is a link.
	root := Clean(folder+string(filepath.Separator)) + string(filepath.Separator)
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch entries--; {
		case entries < 0:
			return filepath.SkipAll
		case err != nil:
			unreadable = append(unreadable, err)
		case !entry.IsDir():
			if kind := kindOf(path, func() string { return peek(path) }); kind != Other && !isEditorLock(entry) {
				found = append(found, Found{Path: path, Kind: kind})
			}
		case path != root && (slices.Contains(skippedFolders, entry.Name()) || isRepository(path)):
			return filepath.SkipDir
		}
		return nil
	})
	return found, unreadable
}

// isEditorLock knows what Emacs and macOS put beside a file, under a name that ends as the file's does.
func isEditorLock(entry fs.DirEntry) bool {
	return strings.HasPrefix(entry.Name(), ".#") || strings.HasPrefix(entry.Name(), "._")
}

// peek is the start of a file. One that cannot be read does not say that it is ours.
func peek(path string) string {
	if _, err := statRegular(path); err != nil {
		return ""
	}
	file, err := readUpTo(path, headSize)
	if err != nil {
		return ""
	}
	return file.Text
}
