package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
)

// WrongKindError says that the user has named a file of a kind that the command has no use for.
type WrongKindError string

func (e WrongKindError) Error() string { return string(e) }

// ScanStrictly is Scan, but fails on a folder that cannot be read, which might hold a file of ours.
func ScanStrictly(in files.FS, folder string) ([]Found, error) {
	found, failures := Scan(in, folder)
	if failed, is := errors.AsType[*fs.PathError](errors.Join(failures...)); is {
		return nil, files.Unreadable(failed.Path, failed)
	}
	return found, nil
}

// FilesToCheck are the files that the user has named, and those of ours under the folders that the user has named.
func (w *Workspace) FilesToCheck(named []string) (all []Found, err error) {
	for _, path := range named {
		found, err := w.filesAt(path)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

func (w *Workspace) filesAt(path string) ([]Found, error) {
	if files.IsFolder(w.Saved(), path) {
		found, err := ScanStrictly(w.Saved(), path)
		if err == nil && len(found) == 0 {
			return nil, fmt.Errorf("there is nothing to check under %s: no file is named cloakpipe.manifest.yaml, *.cloakpipe.yaml or the like, outside node_modules, vendor and other repositories",
				diag.Quote(path))
		}
		return found, err
	}
	path, err := w.Load(path)
	if err != nil {
		return nil, err
	}
	kind := w.Kind(path)
	if strings.EqualFold(filepath.Ext(path), ".toml") {
		kind = Plugin
	} else if kind == Other {
		kind = Manifest
	}
	return []Found{{Path: path, Kind: kind}}, nil
}

// RunAll runs the files of tests that the user has named, and those under the folders that the user has named.
func (w *Workspace) RunAll(named []string) (runs []*Run, err error) {
	var paths []string
	for _, path := range named {
		found, err := w.testFilesAt(path)
		if err != nil {
			return nil, err
		}
		paths = append(paths, found...)
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		run, err := w.Run(path)
		if err != nil {
			return nil, files.Unreadable(path, err)
		}
		runs = append(runs, run)
	}
	return runs, nil
}

func (w *Workspace) testFilesAt(path string) (paths []string, err error) {
	if !files.IsFolder(w.Saved(), path) {
		path, err := w.Load(path)
		if err != nil {
			return nil, err
		}
		if kind := w.Kind(path); kind != Tests && kind != Other {
			return nil, WrongKindError(path + " is not a file of tests; name one, or its folder")
		}
		return []string{path}, nil
	}
	found, err := ScanStrictly(w.Saved(), path)
	for _, file := range found {
		if file.Kind == Tests {
			paths = append(paths, file.Path)
		}
	}
	if err == nil && paths == nil {
		return nil, fmt.Errorf("there are no tests under %s: no file is named cloakpipe.tests.yaml or *.cloakpipe.tests.yaml", diag.Quote(path))
	}
	return paths, err
}
