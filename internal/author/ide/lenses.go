package ide

import (
	"fmt"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// tally counts tests.
type tally struct{ passing, failing int }

func (t tally) with(result suite.Result) tally {
	if result.Failure == nil {
		return tally{t.passing + 1, t.failing}
	}
	return tally{t.passing, t.failing + 1}
}

func (t tally) String() string {
	noun := " tests: "
	if t.passing+t.failing == 1 {
		noun = " test: "
	}
	return fmt.Sprintf("%d%s%d passing, %d failing", t.passing+t.failing, noun, t.passing, t.failing)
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
	tallies := map[string]tally{}
	for _, run := range runsOf(g.workspace, testsFor(g.workspace, g.file.Path)) {
		for _, result := range run.Results {
			tallies[result.Call.Tool] = tallies[result.Call.Tool].with(result)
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
	for _, result := range t.run.Results {
		lens := Lens{Span: result.Spec.Name.Entry.Span(), Title: "passes: " + result.Outcome()}
		if result.Failure != nil {
			lens.Title = "fails: " + result.Outcome()
		}
		lenses = append(lenses, lens)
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
		for _, result := range run.Results {
			all = all.with(result)
		}
	}
	if errors > all.failing {
		return all.String() + ". An error keeps others from running.", false
	}
	return all.String() + ".", errors == 0
}
