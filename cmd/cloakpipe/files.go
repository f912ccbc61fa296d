package main

import (
	"errors"
	"io/fs"
	"os"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
)

// valid is for a command whose result is not diagnostics. They go to stderr, and an error stops it.
func valid(release *workspace.Release, err error) (*workspace.Release, error) {
	if err == nil && release.HasErrors() {
		return nil, show(release.Reports...)
	}
	return release, err
}

// show prints the errors that stop a command.
func show(reports ...diag.Report) error {
	if err := render.Text(os.Stderr, reports, paletteFor(os.Stderr)); err != nil {
		return err
	}
	return errWanting
}

// scanFolder fails on a part that cannot be read, which might hold a file of ours.
func scanFolder(folder string) ([]workspace.Found, error) {
	found, failures := workspace.Scan(disk.FS, folder)
	if failed := (*fs.PathError)(nil); errors.As(errors.Join(failures...), &failed) {
		return nil, files.Unreadable(failed.Path, failed)
	}
	return found, nil
}

func orHere(paths []string) []string {
	if len(paths) == 0 {
		return []string{"."}
	}
	return paths
}
