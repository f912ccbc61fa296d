package workspace

import (
	"fmt"

	"github.com/cloakpipe-tools/cloakpipe/internal/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/diag"
)

// Unreadable is the error for a file that the user has named.
func Unreadable(path string, err error) error {
	return fmt.Errorf("cannot read %s: %s", path, WhyUnreadable(err))
}

// Load reads a file that the user has named, which may be a pipe, and returns its path in w.
func (w *Workspace) Load(named string) (string, error) {
	file, err := ReadFile(Clean(named))
	if err != nil {
		return "", Unreadable(named, err)
	}
	w.SetBuffer(file)
	return file.Path, nil
}

// LoadRelease compiles a manifest that the user has named. Nothing changes it later.
func LoadRelease(named string) (*Release, error) {
	w := New()
	path, err := w.Load(named)
	if err != nil {
		return nil, err
	}
	return w.Release(path)
}

// Decider is nil if the release has an error.
func (r *Release) Decider() *decision.Decider {
	if diag.Count(diag.Error, r.Reports...) > 0 {
		return nil
	}
	return decision.New(r.Manifest, r.Policy)
}
