package workspace

import (
	"path/filepath"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/analysis"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// listing has the names of the Cedar files in a folder, as it was at one moment.
type listing struct {
	info  files.Info
	names []string
}

// unusedPolicies gives policy-unused.
func (w *Workspace) unusedPolicies(release *Release) (found []diag.Diagnostic) {
	for _, stray := range w.strayPolicies(release.Manifest) {
		if !mayHidePolicy(release) && len(w.ReleasesOf(stray.path)) == 0 && w.otherUsers(stray.path, nil) == nil {
			found = append(found, analysis.UnusedPolicy(release.Manifest, filepath.Base(stray.path), stray.tool))
		}
	}
	return found
}

// strayPolicy is a Cedar file beside a manifest that names none, with the first of the manifest's tools that it speaks of.
type strayPolicy struct{ path, tool string }

func (w *Workspace) strayPolicies(m *manifest.Manifest) (strays []strayPolicy) {
	if !lacksPolicy(m) {
		return nil
	}
	for _, name := range w.policiesIn(filepath.Dir(m.Report.File.Path)) {
		path := w.Beside(m.Report.File.Path, name)
		actions, _ := neighbour(w, path, func(file *source.File) (*[]string, error) { return new(analysis.ActionsIn(file)), nil })
		if actions == nil {
			continue
		}
		if at := slices.IndexFunc(*actions, func(action string) bool { return m.Tool(action) != nil }); at >= 0 {
			strays = append(strays, strayPolicy{path: path, tool: (*actions)[at]})
		}
	}
	return strays
}

func lacksPolicy(m *manifest.Manifest) bool {
	namesOne := func(file *manifest.Manifest) bool { return file.Root.Lookup("policy") != nil }
	return m.Format == manifest.Format && m.ReleaseName != nil && !slices.ContainsFunc(m.Files(), namesOne)
}

// mayHidePolicy reports whether an error may be in a `policy` key, or in the way to an included one.
func mayHidePolicy(release *Release) bool {
	m := release.Manifest
	isOutsideTools := func(d diag.Diagnostic) bool {
		tools, has := m.Root.Entry("tools")
		return !has || !tools.Value.Span().Covers(d.Span)
	}
	return m.Root.Uncertain || slices.ContainsFunc(release.Reports[0].Diagnostics, isOutsideTools) || diag.Count(diag.Error, release.Reports[1:]...) > 0
}

// policiesIn reads a folder only when it has changed, since it may hold thousands of manifests.
func (w *Workspace) policiesIn(folder string) []string {
	info, err := w.Saved().Stat(folder)
	if err != nil {
		return nil
	}
	if known, has := w.listings[folder]; has && info.Same(known.info) {
		return known.names
	}
	var names []string
	entries, _ := w.Saved().ReadDir(folder) // a folder that cannot be read has no policy to offer
	for _, entry := range entries {
		if policyPaths.isUsualName(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	w.listings[folder] = listing{info: info, names: names}
	return names
}
