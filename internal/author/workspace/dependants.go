package workspace

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// ManifestPaths are those of the known or open manifests, in order.
func (w *Workspace) ManifestPaths() []string { return w.paths(Manifest) }

// ReleasesAndRulesFiles are the Releases, and then each known or open rules file by itself.
func (w *Workspace) ReleasesAndRulesFiles() []*Release {
	releases := w.Releases()
	for _, path := range w.paths(Rules) {
		if release, err := w.Release(path); err == nil {
			releases = append(releases, release)
		}
	}
	return releases
}

// RulesFilesNear lists the known or open rules files and those just under a folder, as paths from there.
func (w *Workspace) RulesFilesNear(folder string) []string {
	paths := w.pathsUnder(rulesPaths, folder)
	for _, path := range w.paths(Rules) {
		if relative, err := filepath.Rel(folder, path); err == nil {
			paths = append(paths, filepath.ToSlash(relative))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// ReviewDependants gives the report of a known or open rules file, and then those that an edit to it may change: of the files that
// include it, and of all that those name. Each file is reported once, and the time taken is in proportion to their number.
func (w *Workspace) ReviewDependants(path string) []diag.Report {
	identities := map[string]string{}
	identity := func(path string) string {
		if identities[path] == "" {
			identities[path] = w.identity(path)
		}
		return identities[path]
	}
	var reports []diag.Report
	var affected []string
	rules, policies := map[string]*rulesReview{}, map[string]*policyUsers{}
	// Manifests come first, as in CheckAll, so that a cycle is reported at the same place.
	for _, release := range w.ReleasesAndRulesFiles() {
		m := release.Manifest
		var named []string
		for i, file := range slices.Insert(slices.Clone(m.Included), 0, m) {
			key := identity(file.Report.File.Path)
			if file.IsRulesFile() {
				named = append(named, key)
				if rules[key] == nil {
					rules[key] = w.newRulesReview(file, release.Reports[i])
				}
			}
		}
		isDependant := slices.Contains(named, identity(path))
		if !m.IsRulesFile() && named != nil {
			warnings := w.warnings(release)
			for _, key := range named {
				rules[key].add(release, warnings)
			}
			if isDependant {
				reports = append(reports, w.reviewManifest(release, warnings))
			}
		}
		for _, set := range release.policyFiles {
			key := identity(set.Report.File.Path)
			named = append(named, key)
			policies[key] = cmp.Or(policies[key], &policyUsers{set: set})
			if !m.IsRulesFile() {
				policies[key].users = append(policies[key].users, release)
			}
		}
		if isDependant {
			affected = append(affected, named...)
		}
	}
	slices.Sort(affected)
	for _, key := range slices.Compact(affected) {
		switch {
		case rules[key] == nil:
			reports = append(reports, w.reviewPolicy(policies[key].set, policies[key].users))
		case key == identity(path):
			reports = slices.Insert(reports, 0, rules[key].report())
		default:
			reports = append(reports, rules[key].report())
		}
	}
	// A manifest may reach the file through a link, and so by another path.
	if len(reports) == 0 || reports[0].File.Path != path {
		own, _ := w.Check(path, Rules) // a file that cannot be read has no report
		return slices.Concat(own[:min(len(own), 1)], reports[min(len(reports), 1):])
	}
	return reports
}
