package workspace

import (
	"cmp"
	"slices"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
)

// Run is a file of tests with its results.
type Run struct {
	// Release is nil if the manifest cannot be read. Results are nil then, or if it has errors.
	Release *Release
	Results []suite.Result
	// Claims are nil when Results are.
	Claims []suite.Judgement
	// Outcomes are the Results and the Claims and then, after KeepLastResults, what is left of those that an error keeps from running.
	Outcomes []Outcome
	// Report is the file's, with its failures.
	Report diag.Report
}

// Suite compiles a file of tests.
func (w *Workspace) Suite(path string) (*suite.Suite, error) {
	return Compiled(w, path, Tests, suite.Compile)
}

// Run runs a file's tests. The error is from reading that file.
func (w *Workspace) Run(path string) (*Run, error) {
	s, err := w.Suite(path)
	if err != nil {
		return nil, err
	}
	run, found := &Run{}, slices.Clone(s.Report.Diagnostics)
	if s.Manifest != "" {
		found = append(found, w.runInto(run, path, s)...)
	}
	run.Outcomes = outcomesOf(run)
	if e := w.entry(path); w.keepsResults {
		if len(found) > 0 || run.Release == nil || run.Release.HasErrors() {
			run.Outcomes = append(run.Outcomes, staleOutcomes(e.outcomes, run.Outcomes, s.Report.File)...)
		}
		e.outcomes = run.Outcomes
	}
	for _, outcome := range run.Outcomes {
		if outcome.failure != nil {
			found = append(found, *outcome.failure)
		}
	}
	run.Report = diag.NewReport(s.Report.File, found)
	return run, nil
}

// runInto gives the errors that take the manifest to find.
func (w *Workspace) runInto(run *Run, path string, s *suite.Suite) (found []diag.Diagnostic) {
	manifestPath := w.Beside(path, s.Manifest)
	release, err := w.Release(manifestPath)
	switch {
	case manifestPath == path:
		found = append(found, diag.Errorf(diag.ManifestUnreadable, s.ManifestSpan, "%s is this file itself", diag.Quote(s.Manifest)))
	case err != nil:
		found = append(found, diag.Errorf(diag.ManifestUnreadable, s.ManifestSpan, "the manifest %s cannot be read: %s", diag.Quote(s.Manifest), files.WhyUnreadable(err)))
	case release.Manifest.IsRulesFile():
		found = append(found, diag.Errorf(diag.ManifestUnreadable, s.ManifestSpan, "%s is a rules file; test a manifest that includes it", diag.Quote(s.Manifest)))
	case release.Manifest.IsLegacy():
		found = append(found, diag.Errorf(diag.ManifestUnreadable, s.ManifestSpan, "%s is in the legacy format; test what `cloakpipe manifest migrate` prints", diag.Quote(s.Manifest)))
	default:
		run.Release = release
		if !release.HasErrors() {
			run.Results = w.entry(path).runner.Run(s, release.Manifest, release.Policy, time.Now())
			judgements, errors := w.entry(path).judge.Claims(s, release.Manifest, release.Policy)
			run.Claims, found = judgements, append(found, errors...)
		}
	}
	return found
}

// TestsOf are the paths of the known or open files that test a manifest.
func (w *Workspace) TestsOf(manifestPath string) []string {
	return slices.DeleteFunc(w.paths(Tests), func(path string) bool {
		s, err := w.Suite(path)
		return err != nil || w.Beside(path, cmp.Or(s.Manifest, suite.DefaultManifest)) != manifestPath
	})
}

// Reports are the file's, and then the errors of its manifest and policy.
func (r *Run) Reports() []diag.Report {
	if r.Release == nil {
		return []diag.Report{r.Report}
	}
	return append([]diag.Report{r.Report}, r.Release.Reports...)
}
