// Package compare finds the two sides of a `diff`, on the disk or in git, and compares them.
// A side that must compile and does not gives a render.Errors.
package compare

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/gitrev"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/change"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
)

func sideOf(release *workspace.Release) change.Release {
	if release == nil {
		return change.Release{}
	}
	return change.Release{Manifest: release.Manifest, Policy: release.Policy}
}

// Named compares two manifests, each a file or REV:PATH.
func Named(old, current string, warn func(message string)) ([]change.Change, error) {
	before, err := valid(loadSide(old, warn))
	if err != nil {
		return nil, err
	}
	after, err := valid(loadSide(current, warn))
	if err != nil {
		return nil, err
	}
	return change.Compare(sideOf(before), sideOf(after)), nil
}

// loadSide takes a file, or else REV:PATH. As in git, the path is from the repository's top unless it starts with a dot.
func loadSide(named string, warn func(message string)) (*workspace.Release, error) {
	name, path, hasColon := strings.Cut(named, ":")
	if _, err := os.Lstat(named); err == nil || !hasColon || filepath.IsAbs(named) {
		release, loadErr := workspace.LoadRelease(disk.FS, named)
		if loadErr != nil && err != nil && filepath.Ext(named) == "" {
			return nil, fmt.Errorf("%w; a revision is written REV:PATH, or --base REV", loadErr)
		}
		return release, loadErr
	}
	revision, err := gitrev.Open(name)
	if err != nil {
		return nil, err
	}
	defer revision.Close()
	if !strings.HasPrefix(path, "./") && !strings.HasPrefix(path, "../") {
		path, err = gitrev.FromTop(path)
		if err != nil {
			return nil, err
		}
	}
	if err := workspace.CheckIsNoRulesFile(path); err != nil {
		return nil, err
	}
	release, err := workspace.New(revision).Release(filepath.Clean(path))
	if revision.Err() != nil {
		return nil, revision.Err()
	}
	if err != nil {
		return nil, files.Unreadable(named, err)
	}
	if release.HasErrors() {
		warn("these errors are in the revision " + diag.Quote(name))
	}
	return release, nil
}

// WithBase compares each manifest under some paths with itself at a revision.
func WithBase(base string, named []string, warn func(message string)) (changes []change.Change, err error) {
	revision, err := gitrev.Open(base)
	if err != nil {
		return nil, err
	}
	defer revision.Close()
	past, present := workspace.New(revision), workspace.New(disk.FS)
	paths, err := manifestsOnEitherSide(revision, past, named)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		before, err := past.Release(path)
		if revision.Err() != nil {
			return nil, revision.Err()
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, files.Unreadable(base+":"+path, err)
		}
		// No gate starts on it, and the change that fixes it must still be reviewed.
		if before != nil && before.HasErrors() {
			warn(fmt.Sprintf("%s has errors in %s, and counts as allowing nothing there: %s", path, diag.Quote(base), firstError(before)))
			before = nil
		}
		var after *workspace.Release
		if !files.IsMissing(disk.FS, path) {
			after, err = valid(present.LoadManifest(path))
			if err != nil {
				return nil, err
			}
		}
		for _, each := range change.Compare(sideOf(before), sideOf(after)) {
			each.File = filepath.ToSlash(path)
			changes = append(changes, each)
		}
		past.Forget(path)
		present.Forget(path)
	}
	return changes, nil
}

func firstError(release *workspace.Release) string {
	for _, report := range release.Reports {
		if i := slices.IndexFunc(report.Diagnostics, func(d diag.Diagnostic) bool { return d.Severity == diag.Error }); i >= 0 {
			return report.Diagnostics[i].Message
		}
	}
	return ""
}

// manifestsOnEitherSide gives paths from the current folder, which is how git takes them.
func manifestsOnEitherSide(revision *gitrev.Revision, past *workspace.Workspace, named []string) (all []string, err error) {
	for _, path := range named {
		path = gitrev.FromHere(path)
		atBase, err := revision.Files([]string{path})
		if err != nil {
			return nil, err
		}
		var found []workspace.Found
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			found, err = workspace.ScanStrictly(disk.FS, path)
			if err != nil {
				return nil, err
			}
		} else if kind := workspace.New(disk.FS).Kind(path); kind != workspace.Manifest && kind != workspace.Other {
			return nil, workspace.WrongKindError(path + " is no gate manifest; name the manifest that it belongs to, or a folder")
		} else if err == nil || slices.Contains(atBase, path) {
			found = []workspace.Found{{Path: path, Kind: workspace.Manifest}}
		}
		paths := past.ManifestsAmong(atBase)
		for _, file := range found {
			if file.Kind == workspace.Manifest {
				paths = append(paths, gitrev.FromHere(file.Path))
			}
		}
		all = append(all, paths...)
		if len(paths) == 0 {
			return nil, fmt.Errorf("there is no manifest under %s, now or at the base", diag.Quote(path))
		}
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

func valid(release *workspace.Release, err error) (*workspace.Release, error) {
	if err == nil && release.HasErrors() {
		return nil, render.Errors(release.Reports)
	}
	return release, err
}
