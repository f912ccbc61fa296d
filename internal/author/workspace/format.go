package workspace

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Formats reports whether files of this kind may be written in YAML, which is all that the formatter lays out.
func (k Kind) Formats() bool {
	return k != Other && slices.Contains(k.Registration().Extensions, ".yaml")
}

func hasExtension(path string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}

// FilesToFormat are the YAML files that the user has named, and those of ours under the folders that the user has named.
func (w *Workspace) FilesToFormat(named []string) (paths []string, err error) {
	for _, path := range named {
		found := []Found{{Path: path}}
		if files.IsFolder(w.Saved(), path) {
			found, err = w.filesAt(path)
		} else {
			err = w.checkNamedToFormat(path)
		}
		if err != nil {
			return nil, err
		}
		for _, each := range found {
			if hasExtension(each.Path, ".yaml", ".yml") {
				paths = append(paths, each.Path)
			}
		}
	}
	return paths, nil
}

// checkNamedToFormat refuses a file of an unknown type. Much other text parses as YAML, and would be damaged.
func (w *Workspace) checkNamedToFormat(path string) error {
	if _, err := files.StatRegular(w.Saved(), path); err != nil {
		return files.Unreadable(path, err)
	}
	if !hasExtension(path, ".yaml", ".yml", ".json") && w.Kind(path) == Other {
		return WrongKindError(fmt.Sprintf("cannot format %s: its name does not end in .yaml or .yml", diag.Quote(path)))
	}
	return nil
}

// ReadToFormat reads a file that is to be written again, so it must be a regular one.
func ReadToFormat(in files.FS, path string) (file *source.File, err error) {
	_, err = files.StatRegular(in, path)
	if err == nil {
		file, err = files.Read(in, path)
	}
	if err != nil {
		return nil, files.Unreadable(path, err)
	}
	return file, nil
}
