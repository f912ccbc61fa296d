package main

import (
	"os"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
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
	return errRejected
}

func orHere(paths []string) []string {
	if len(paths) == 0 {
		return []string{"."}
	}
	return paths
}
