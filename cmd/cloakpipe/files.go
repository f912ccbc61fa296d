package main

import (
	"fmt"
	"os"

	"github.com/cloakpipe-tools/cloakpipe/internal/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/workspace"
)

func unreadable(path string, err error) error {
	return fmt.Errorf("cannot read %s: %s", path, workspace.WhyUnreadable(err))
}

// open reads a file that is named on the command line into w, and returns its path there.
func open(w *workspace.Workspace, named string) (string, error) {
	file, err := workspace.ReadFile(workspace.Clean(named))
	if err != nil {
		return "", unreadable(named, err)
	}
	w.SetBuffer(file)
	return file.Path, nil
}

func loadRelease(named string) (*workspace.Release, error) {
	w := workspace.New()
	path, err := open(w, named)
	if err != nil {
		return nil, err
	}
	return w.Release(path)
}

// loadValidRelease is for a command whose result is not diagnostics. They go to stderr, and an error stops it.
func loadValidRelease(named string) (*workspace.Release, error) {
	release, err := loadRelease(named)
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
