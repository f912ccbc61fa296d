package workspace

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/draft"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/plugin"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/analysis"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Review is a release's Reports with the warnings. The gate's verdicts need none of them.
func (r *Release) Review() []diag.Report {
	w := r.workspace
	errors := r.withCyclesReportedOnce()
	withSelf := func(users []*Release) []*Release {
		if r.Manifest.IsRulesFile() || slices.ContainsFunc(users, func(user *Release) bool { return user.Manifest == r.Manifest }) {
			return users
		}
		return append(users, r)
	}
	reviewRules := func(file *manifest.Manifest, errors diag.Report) diag.Report {
		review := w.newRulesReview(file, errors)
		for _, user := range withSelf(w.Includers(errors.File.Path)) {
			review.add(user, w.warnings(user))
		}
		return review.report()
	}
	var reports []diag.Report
	if r.Manifest.IsRulesFile() {
		reports = append(reports, reviewRules(r.Manifest, errors[0]))
	} else {
		reports = append(reports, w.ReviewManifest(r))
	}
	for i, file := range r.Manifest.Included {
		reports = append(reports, reviewRules(file, errors[1+i]))
	}
	for _, set := range r.policyFiles {
		reports = append(reports, w.reviewPolicy(set, withSelf(w.ReleasesOf(set.Report.File.Path))))
	}
	for _, contract := range r.contracts {
		reports = append(reports, analysis.Commented{File: contract.Report.File, Root: contract.Root}.Filter(contract.Report.Diagnostics))
	}
	return reports
}

// ReviewManifest is the first of Review's reports. For a rules file it leaves out the warnings that only its includers can show,
// and so compiles none of them.
func (w *Workspace) ReviewManifest(release *Release) diag.Report {
	if release.Manifest.IsRulesFile() {
		return w.newRulesReview(release.Manifest, release.Reports[0]).withoutOtherUsers()
	}
	return w.reviewManifest(release, w.warnings(release))
}

// warningsByFile are a manifest's warnings, in its own file and in those that it includes.
type warningsByFile = map[*source.File][]diag.Diagnostic

func (w *Workspace) warnings(release *Release) warningsByFile {
	path := release.Manifest.Report.File.Path
	analyzer := &w.entry(path).analyzer
	analyzer.Draft = draft.NamedArguments
	return analyzer.WarningsByFile(release.Manifest, release.Policy, w.surroundings(path))
}

func (w *Workspace) reviewManifest(release *Release, warnings warningsByFile) diag.Report {
	m, file := release.Manifest, release.Manifest.Report.File
	found := analysis.ExplainTaskPaths(m, release.Reports[0].Diagnostics, w.TaskSample(file.Path))
	found = append(found, w.unreadableLock(m)...)
	found = append(found, w.unusedPolicies(release)...)
	found = append(found, warnings[file]...)
	return analysis.Commented{File: file, Root: m.Root}.Filter(found)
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
		manifests := make([]analysis.PolicyUser, len(users))
		for i, user := range users {
			manifests[i] = analysis.PolicyUser{Manifest: user.Manifest, Policy: user.Policy, Task: w.TaskSample(user.Manifest.Report.File.Path)}
		}
		return slices.Concat(w.entry(set.Report.File.Path).policyAnalyzer.Warnings(set, manifests), analysis.UnusedPolicyMarks(set, manifests))
	}
	found := warnings()
	// A name that looks unknown may belong to a manifest that shares the policy and is not being checked.
	if len(found) > 0 {
		if others := w.otherUsers(set.Report.File.Path, users); others != nil {
			users = slices.Concat(users, others)
			found = warnings()
		}
	}
	found = append(found, w.duplicateIDs(set, users)...)
	return analysis.Commented{File: set.Report.File}.Filter(append(found, set.Report.Diagnostics...))
}

// duplicateIDs are the ids in a policy file that an earlier file of some user has too.
func (w *Workspace) duplicateIDs(set *policy.Set, users []*Release) (found []diag.Diagnostic) {
	isReported := map[source.Span]bool{}
	for _, user := range users {
		joined := user.Policy.Files()
		for i := 1; i < len(joined); i++ {
			file := joined[i].Report.File
			if !w.isAmong(file.Path, []string{set.Report.File.Path}) || file.Text != set.Report.File.Text {
				continue
			}
			for _, d := range analysis.DuplicateIDs(user.Policy, file) {
				if !isReported[d.Span] {
					isReported[d.Span] = true
					found = append(found, d)
				}
			}
		}
	}
	return found
}
