package main

import (
	"os"

	"github.com/cloakpipe-tools/cloakpipe/internal/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/workspace"
)

// loadValidRelease is for a command whose result is not diagnostics. They go to stderr, and an error stops it.
func loadValidRelease(named string) (*workspace.Release, error) {
	release, err := workspace.LoadRelease(named)
	if err != nil {
		return nil, err
	}
	if diag.Count(diag.Error, release.Reports...) > 0 {
		return nil, show(release.Reports...)
	}
	return release, nil
}

// show prints the errors that stop a command.
func show(reports ...diag.Report) error {
	if err := render.Text(os.Stderr, reports, paletteFor(os.Stderr)); err != nil {
		return err
	}
	return errWanting
}
