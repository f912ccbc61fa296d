package workspace

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/plugin"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/analysis"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// Review is a release's Reports with the warnings. The gate's verdicts need none of them.
func (r *Release) Review() []diag.Report {
	w := r.workspace
	reports := slices.Concat([]diag.Report{w.ReviewManifest(r)}, r.Reports[1:])
	for i, contract := range r.contracts {
		reports[len(reports)-len(r.contracts)+i] = analysis.Commented{File: contract.Report.File, Root: contract.Root}.Filter(contract.Report.Diagnostics)
	}
	if r.Policy != nil {
		users := w.ReleasesOf(r.PolicyPath)
		if !slices.ContainsFunc(users, func(user *Release) bool { return user.Manifest == r.Manifest }) {
			users = append(users, r)
		}
		reports[1] = w.reviewPolicy(r.Policy, users)
	}
	return reports
}

// ReviewManifest is the first of Review's reports.
func (w *Workspace) ReviewManifest(release *Release) diag.Report {
	m, path := release.Manifest, release.Manifest.Report.File.Path
	found := analysis.ExplainTaskPaths(m, release.Reports[0].Diagnostics, w.TaskSample(path))
	found = append(found, w.unreadableLock(m)...)
	found = append(found, w.entry(path).analyzer.Warnings(m, release.Policy, w.surroundings(path))...)
	return analysis.Commented{File: m.Report.File, Root: m.Root}.Filter(found)
}

// ReviewPlugin is a plugin manifest's report without the warnings that its comments silence.
func ReviewPlugin(m *plugin.Manifest) diag.Report {
	return analysis.Commented{File: m.Report.File, Root: m.Root}.Filter(slices.Clone(m.Report.Diagnostics))
}

func (w *Workspace) reviewPolicy(set *policy.Set, users []*Release) diag.Report {
	if len(users) == 0 {
		return set.Report
	}
	warnings := func() []diag.Diagnostic {
		manifests := make([]*manifest.Manifest, len(users))
		for i, user := range users {
			manifests[i] = user.Manifest
		}
		return analysis.PolicyWarnings(set, manifests)
	}
	found := warnings()
	// A name that looks unknown may belong to a manifest that shares the policy and is not being checked.
	if len(found) > 0 {
		if others := w.otherUsers(users); others != nil {
			users = slices.Concat(users, others)
			found = warnings()
		}
	}
	return analysis.Commented{File: set.Report.File}.Filter(append(found, set.Report.Diagnostics...))
}
