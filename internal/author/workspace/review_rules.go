package workspace

import (
	"maps"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/analysis"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// rulesReview gathers the diagnostics of one rules file, each once: its own, and the warnings that the manifests that include it draw there.
type rulesReview struct {
	workspace *Workspace
	file      *manifest.Manifest
	found     []diag.Diagnostic
	isFound   map[diagnosticKey]bool
	users     []*Release
}

type diagnosticKey struct {
	code diag.Code
	span source.Span
}

// newRulesReview starts with what the file shows by itself. A lock or a sample task context beside it is a manifest's, and so is not used.
func (w *Workspace) newRulesReview(file *manifest.Manifest, errors diag.Report) *rulesReview {
	r := &rulesReview{workspace: w, file: file, isFound: map[diagnosticKey]bool{}}
	r.found = slices.Concat(errors.Diagnostics, w.entry(errors.File.Path).analyzer.Warnings(file, nil, analysis.Surroundings{}))
	for _, d := range r.found {
		r.isFound[diagnosticKey{d.Code, d.Span}] = true
	}
	return r
}

// add takes the warnings of a manifest that includes the file. Each new one points to that manifest, since it may not hold for others.
func (r *rulesReview) add(user *Release, warnings warningsByFile) {
	r.users = append(r.users, user)
	own := r.file.Report.File
	for _, included := range user.Manifest.Included {
		file := included.Report.File
		if warnings[file] == nil || !r.workspace.isAmong(file.Path, []string{own.Path}) || file.Text != own.Text {
			continue
		}
		include := user.Manifest.IncludeOf(included)
		for _, d := range warnings[file] {
			if key := (diagnosticKey{d.Code, d.Span}); !r.isFound[key] {
				r.isFound[key] = true
				r.found = append(r.found, d.WithRelatedIn(include.File(), include.TextSpan(), "for this manifest"))
			}
		}
	}
}

func (r *rulesReview) filtered() diag.Report {
	return analysis.Commented{File: r.file.Report.File, Root: r.file.Root}.Filter(slices.Clone(r.found))
}

func isUnusedIgnore(d diag.Diagnostic) bool { return d.Code == diag.UnusedIgnore }

// report first looks for more users if a comment seems to silence nothing, since it may be there for a manifest that is not being checked.
func (r *rulesReview) report() diag.Report {
	report := r.filtered()
	if !slices.ContainsFunc(report.Diagnostics, isUnusedIgnore) {
		return report
	}
	wider := *r
	wider.found, wider.isFound = slices.Clone(r.found), maps.Clone(r.isFound)
	for _, other := range r.workspace.otherUsers(report.File.Path, r.users) {
		wider.add(other, r.workspace.warnings(other))
	}
	remaining := map[source.Span][]string{}
	for _, d := range wider.filtered().Diagnostics {
		remaining[d.Span] = append(remaining[d.Span], d.Message)
	}
	report.Diagnostics = slices.DeleteFunc(report.Diagnostics, func(d diag.Diagnostic) bool {
		return isUnusedIgnore(d) && !slices.Contains(remaining[d.Span], d.Message)
	})
	return report
}

// withoutOtherUsers is the report without unused-ignore, which cannot be told without them.
func (r *rulesReview) withoutOtherUsers() diag.Report {
	report := r.filtered()
	report.Diagnostics = slices.DeleteFunc(report.Diagnostics, isUnusedIgnore)
	return report
}
