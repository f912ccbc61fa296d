package ide

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/claim"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// tally counts tests and claims.
type tally struct {
	passing, failing int
	claims           map[claim.Status]int
	// stale is how many of them all have not run.
	stale int
}

func (t *tally) add(outcome workspace.Outcome) {
	switch {
	case outcome.Claim != nil && t.claims == nil:
		t.claims = map[claim.Status]int{outcome.Claim.Status: 1}
	case outcome.Claim != nil:
		t.claims[outcome.Claim.Status]++
	case outcome.Test.Failure == nil:
		t.passing++
	default:
		t.failing++
	}
	if outcome.IsStale {
		t.stale++
	}
}

func counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

func (t *tally) String() string {
	var parts, verdicts []string
	if t.passing+t.failing > 0 || t.claims == nil {
		parts = append(parts, fmt.Sprintf("%s: %d passing, %d failing", counted(t.passing+t.failing, "test"), t.passing, t.failing))
	}
	total := 0
	for _, status := range []claim.Status{claim.Proved, claim.Broken, claim.Unproved} {
		if count := t.claims[status]; count > 0 {
			total += count
			verdicts = append(verdicts, fmt.Sprintf("%d %s", count, status))
		}
	}
	if total > 0 {
		parts = append(parts, counted(total, "claim")+": "+strings.Join(verdicts, ", "))
	}
	return markedIf(t.stale > 0, strings.Join(parts, "; "))
}

func markedIf(isStale bool, title string) string {
	if isStale {
		return title + " (not run)"
	}
	return title
}

func runsOf(w *workspace.Workspace, paths []string) (runs []*workspace.Run) {
	for _, path := range paths {
		if run, err := w.Run(path); err == nil {
			runs = append(runs, run)
		}
	}
	return runs
}

func (g *gateManifest) Lenses() (lenses []Lens) {
	tallies := map[string]*tally{}
	for _, run := range runsOf(g.workspace, testsFor(g.workspace, g.file.Path)) {
		for _, outcome := range run.Outcomes {
			tallies[outcome.Tool] = cmp.Or(tallies[outcome.Tool], &tally{})
			tallies[outcome.Tool].add(outcome)
		}
	}
	for _, tool := range g.release.Manifest.OwnTools() {
		if tested, has := tallies[tool.Name]; has {
			lenses = append(lenses, Lens{Span: tool.Args.Key.Span(), Title: tested.String()})
		}
	}
	return lenses
}

func (t *testsFile) Lenses() (lenses []Lens) {
	for _, outcome := range t.run.Outcomes {
		var title string
		switch {
		case outcome.Claim != nil:
			title = claimTitle(outcome.Claim.Verdict)
		case outcome.Test.Failure == nil:
			title = "passes: " + outcome.Test.Outcome()
		default:
			title = "fails: " + outcome.Test.Outcome()
		}
		lenses = append(lenses, Lens{Span: outcome.Name, Title: markedIf(outcome.IsStale, title)})
	}
	return lenses
}

// TestSummary runs a file of tests, or all those of a manifest, a rules file or a policy. It holds no user's text, since an editor shows it as Markdown.
func TestSummary(w *workspace.Workspace, path string) (summary string, passed bool) {
	paths := testsFor(w, path)
	for _, release := range w.ReleasesOf(path) {
		paths = append(paths, w.TestsOf(release.Manifest.Report.File.Path)...)
	}
	if w.Kind(path) == workspace.Tests {
		paths = []string{path}
	}
	if len(paths) == 0 {
		return "There are no tests for this file; they go in cloakpipe.tests.yaml, beside the manifest.", false
	}
	var all tally
	errors := 0
	for _, run := range runsOf(w, paths) {
		errors += diag.Count(diag.Error, run.Reports()...)
		for _, outcome := range run.Outcomes {
			if !outcome.IsStale {
				all.add(outcome)
			}
		}
	}
	if errors > all.failing+all.claims[claim.Broken] {
		return all.String() + ". An error keeps others from running.", false
	}
	return all.String() + ".", errors == 0 && all.claims[claim.Unproved] == 0
}
