package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/gitrev"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/change"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
)

type diffFlags struct {
	formatFlags
	base, failOn string
}

func diffCommand() *cobra.Command {
	var f diffFlags
	command := &cobra.Command{
		Use: "diff (OLD NEW | --base REV [PATH…])", Short: "Show what a change newly allows, and what it no longer does",
		Long: "Show what a change newly allows, and what it no longer does, each with a call that proves it.\n" +
			"OLD and NEW are manifests: a file, or REV:PATH in git. --base compares each manifest under the paths with itself at a revision.",
		Example: "  cloakpipe diff HEAD:cloakpipe.manifest.yaml cloakpipe.manifest.yaml\n  cloakpipe diff --base origin/main --format markdown --fail-on wider",
		RunE:    f.run,
	}
	f.add(command, "markdown")
	command.Flags().StringVar(&f.base, "base", "", "the git `REVISION` to compare the files on disk with")
	choiceFlag(command, &f.failOn, "fail-on", "exit 1 unless the verdict is same or narrower", "", "wider")
	return command
}

func (f *diffFlags) run(command *cobra.Command, args []string) (err error) {
	var changes []change.Change
	if command.Flags().Changed("base") {
		changes, err = compareWithBase(f.base, orHere(args))
	} else if err = takes("the old manifest and the new, or --base", "the new manifest too; for a revision against the files on disk, write --base REV")(command, args); err == nil {
		changes, err = compareNamed(args[0], args[1])
	}
	if err != nil {
		return err
	}
	out, verdict := command.OutOrStdout(), change.Verdict(changes)
	switch f.format {
	case "json":
		err = render.Value(out, struct {
			Verdict change.Direction `json:"verdict"`
			Changes []change.Change  `json:"changes"`
		}{verdict, changes})
	case "markdown":
		err = render.ChangesInMarkdown(out, changes)
	default:
		err = render.Changes(out, changes, paletteFor(os.Stdout))
	}
	if err == nil && f.failOn != "" && verdict != change.Same && verdict != change.Narrower {
		return errWanting
	}
	return err
}

func sideOf(release *workspace.Release) change.Release {
	if release == nil {
		return change.Release{}
	}
	return change.Release{Manifest: release.Manifest, Policy: release.Policy}
}

func compareNamed(old, current string) ([]change.Change, error) {
	before, err := valid(loadSide(old))
	if err != nil {
		return nil, err
	}
	after, err := valid(loadSide(current))
	if err != nil {
		return nil, err
	}
	return change.Compare(sideOf(before), sideOf(after)), nil
}

// loadSide takes a file, or else REV:PATH. As in git, the path is from the repository's top unless it starts with a dot.
func loadSide(named string) (*workspace.Release, error) {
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
		if path, err = gitrev.FromTop(path); err != nil {
			return nil, err
		}
	}
	release, err := workspace.New(revision).Release(filepath.Clean(path))
	if err != nil {
		return nil, files.Unreadable(named, err)
	}
	if release.HasErrors() {
		complain("these errors are in the revision " + diag.Quote(name))
	}
	return release, nil
}

func compareWithBase(base string, named []string) (changes []change.Change, err error) {
	revision, err := gitrev.Open(base)
	if err != nil {
		return nil, err
	}
	defer revision.Close()
	past := workspace.New(revision)
	paths, err := manifestsOnEitherSide(revision, past, named)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		before, err := past.Release(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, files.Unreadable(base+":"+path, err)
		}
		// No gate starts on it, and the change that mends it must still be reviewed.
		if before != nil && before.HasErrors() {
			complain(fmt.Sprintf("%s has errors in %s, and counts as allowing nothing there: %s", path, diag.Quote(base), firstError(before)))
			before = nil
		}
		var after *workspace.Release
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			if after, err = valid(workspace.LoadRelease(disk.FS, path)); err != nil {
				return nil, err
			}
		}
		for _, each := range change.Compare(sideOf(before), sideOf(after)) {
			each.File = filepath.ToSlash(path)
			changes = append(changes, each)
		}
		past.Forget(path)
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
		files, err := revision.Files([]string{path})
		if err != nil {
			return nil, err
		}
		var found []workspace.Found
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			if found, err = scanFolder(path); err != nil {
				return nil, err
			}
		} else if kind := workspace.New(disk.FS).Kind(path); kind != workspace.Manifest && kind != workspace.Other {
			return nil, usagef("%s is no gate manifest; name the manifest that it belongs to, or a folder", path)
		} else if err == nil || slices.Contains(files, path) {
			found = []workspace.Found{{Path: path, Kind: workspace.Manifest}}
		}
		paths := past.ManifestsAmong(files)
		for _, file := range found {
			if file.Kind == workspace.Manifest {
				paths = append(paths, gitrev.FromHere(file.Path))
			}
		}
		if all = append(all, paths...); len(paths) == 0 {
			return nil, fmt.Errorf("there is no manifest under %s, now or at the base", diag.Quote(path))
		}
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}
