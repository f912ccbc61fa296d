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
	m := release.Manifest
	if len(release.PolicyPaths) > 0 || m.Format != manifest.Format || m.ReleaseName == nil || m.Root.Lookup("policy") != nil || mayHidePolicy(release) {
		return nil
	}
	for _, name := range w.policiesIn(filepath.Dir(m.Report.File.Path)) {
		path := w.Beside(m.Report.File.Path, name)
		actions, _ := neighbour(w, path, func(file *source.File) (*[]string, error) { return new(analysis.ActionsIn(file)), nil })
		if actions == nil {
			continue
		}
		at := slices.IndexFunc(*actions, func(action string) bool { return m.Tool(action) != nil })
		if at >= 0 && len(w.ReleasesOf(path)) == 0 && w.otherUsers(path, nil) == nil {
			found = append(found, analysis.UnusedPolicy(m, name, (*actions)[at]))
		}
	}
	return found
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
