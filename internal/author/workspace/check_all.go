package workspace

import (
	"maps"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/plugin"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
)

// CheckAll reports each file once, however many paths and manifests lead to it. It takes time in proportion to their number.
func (w *Workspace) CheckAll(found []Found) ([]diag.Report, error) {
	reports, users := map[string]diag.Report{}, map[string][]*Release{}
	reviewed := map[string]bool{}
	review := func(release *Release) {
		if key := w.identity(release.Manifest.Report.File.Path); !reviewed[key] {
			if reviewed[key], reports[key] = true, w.ReviewManifest(release); release.Policy != nil {
				users[w.identity(release.PolicyPath)] = append(users[w.identity(release.PolicyPath)], release)
			}
		}
	}
	for _, file := range found {
		var report diag.Report
		var err error
		switch file.Kind {
		case Manifest:
			var release *Release
			if release, err = w.Release(file.Path); err == nil {
				review(release)
				w.dropTree(file.Path)
				continue
			}
		case Tests:
			var run *Run
			if run, err = w.Run(file.Path); err == nil {
				if report = run.Report; run.Release != nil {
					review(run.Release)
				}
			}
		case Policy:
			var set *policy.Set
			if set, err = w.Policy(file.Path); err == nil {
				report = set.Report
			}
		case Other:
			continue
		case Plugin:
			var m *plugin.Manifest
			if m, err = w.Plugin(file.Path); err == nil {
				report = ReviewPlugin(m)
			}
		}
		if err != nil {
			return nil, files.Unreadable(file.Path, err)
		}
		reports[w.identity(file.Path)] = report
	}
	for _, key := range slices.Sorted(maps.Keys(users)) {
		reports[key] = w.reviewPolicy(users[key][0].Policy, users[key])
	}
	return slices.Collect(maps.Values(reports)), nil
}

// dropTree keeps a file's text and lets go of the rest, which is far larger.
func (w *Workspace) dropTree(path string) {
	e := w.entry(path)
	w.entries[path] = &entry{file: e.file, info: e.info}
}
