package workspace

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// Release is a manifest with the policy that it names.
type Release struct {
	Manifest *manifest.Manifest
	// PolicyPath is empty if the manifest names none. Policy is nil then, or if the file cannot be read.
	PolicyPath string
	Policy     *policy.Set
	// Reports are the manifest's errors, and then the policy's. Review adds the warnings.
	Reports   []diag.Report
	contracts []*manifest.Manifest
	workspace *Workspace
}

// Release compiles a manifest and its policy. The error is from reading the manifest.
func (w *Workspace) Release(path string) (*Release, error) {
	e, err := w.current(path)
	if err != nil {
		return nil, err
	}
	if e.manifest == nil || e.manifest.Report.File != e.file {
		e.manifest = e.compiler.Compile(e.file)
	}
	return w.withPolicy(e.manifest), nil
}

// Recovered is the release with its manifest compiled from the recovered tree. It is for an editor, and never for a verdict.
func (w *Workspace) Recovered(release *Release) *Release {
	if recovered := release.Manifest.Recovered(); recovered != release.Manifest {
		return w.withPolicy(recovered)
	}
	return release
}

func (w *Workspace) withPolicy(m *manifest.Manifest) *Release {
	path := m.Report.File.Path
	release := &Release{Manifest: m, Reports: []diag.Report{m.Report}, workspace: w}
	if m.Policy == nil {
		return release
	}
	release.PolicyPath = w.Beside(path, m.Policy.Text)
	err := errSelf
	if release.PolicyPath != path {
		release.Policy, err = w.Policy(release.PolicyPath)
	}
	if err == nil {
		release.Reports = append(release.Reports, release.Policy.Report)
		return release
	}
	release.Reports[0] = diag.NewReport(m.Report.File, append(slices.Clone(m.Report.Diagnostics), w.unreadablePolicy(m, err)))
	return release
}

// Releases compiles every known or open manifest that can be read, in the order of their paths.
func (w *Workspace) Releases() (releases []*Release) {
	for _, path := range w.paths(Manifest) {
		if release, err := w.Release(path); err == nil {
			releases = append(releases, release)
		}
	}
	return releases
}

// ReleasesOf are the known or open manifests that name a policy.
func (w *Workspace) ReleasesOf(policyPath string) []*Release {
	return slices.DeleteFunc(w.Releases(), func(release *Release) bool { return release.PolicyPath != policyPath })
}

// HasErrors reports whether a gate would refuse to start.
func (r *Release) HasErrors() bool { return diag.Count(diag.Error, r.Reports...) > 0 }

// Decider is nil if the release has an error.
func (r *Release) Decider() *decision.Decider {
	if r.HasErrors() {
		return nil
	}
	return decision.New(r.Manifest, r.Policy)
}
