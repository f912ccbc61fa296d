package main

import (
	"os"

	"github.com/cloakpipe-tools/cloakpipe/internal/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/workspace"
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
