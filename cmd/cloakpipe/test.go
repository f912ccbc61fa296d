package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
)

type testFlags struct {
	formatFlags
	showsCoverage bool
}

func testCommand() *cobra.Command {
	var f testFlags
	command := &cobra.Command{
		Use: "test [PATH…]", Short: "Run a manifest's tests",
		Long: "Run each file of tests, or each cloakpipe.tests.yaml and *.cloakpipe.tests.yaml under a folder (by default the current one).\n" +
			"A test is one call, decided as `eval` would. Nothing is started or stored.",
		Example: "  cloakpipe test --coverage\n  cloakpipe test --format junit > report.xml",
		RunE:    f.run,
	}
	f.add(command, "junit", "github")
	command.Flags().BoolVar(&f.showsCoverage, "coverage", false, "list the rules, conditions and policies that no test decides both ways")
	return command
}

func testFilesAt(w *workspace.Workspace, path string) (paths []string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		path, err := w.Load(path)
		if kind := w.Kind(path); err == nil && kind != workspace.Tests && kind != workspace.Other {
			return nil, usagef("%s is not a file of tests; name one, or its folder", path)
		}
		return []string{path}, err
	}
	files, err := scanFolder(path)
	for _, file := range files {
		if file.Kind == workspace.Tests {
			paths = append(paths, file.Path)
		}
	}
	if err == nil && paths == nil {
		return nil, fmt.Errorf("there are no tests under %s: no file is named cloakpipe.tests.yaml or *.cloakpipe.tests.yaml", diag.Quote(path))
	}
	return paths, err
}

func runTests(named []string) (runs []*workspace.Run, err error) {
	w := workspace.New(disk.FS)
	var paths []string
	for _, path := range named {
		found, err := testFilesAt(w, path)
		if err != nil {
			return nil, err
		}
		paths = append(paths, found...)
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		run, err := w.Run(path)
		if err != nil {
			return nil, files.Unreadable(path, err)
		}
		runs = append(runs, run)
	}
	return runs, nil
}

// testSummary is what `test --json` prints.
type testSummary struct {
	render.JSONReport
	Passed   int           `json:"passed"`
	Failed   int           `json:"failed"`
	Coverage *testCoverage `json:"coverage,omitzero"`
}

type testCoverage struct {
	Total int           `json:"total"`
	Gaps  []coverageGap `json:"gaps"`
}

type coverageGap struct {
	File  string `json:"file"`
	Line  int    `json:"line"`
	Kind  string `json:"kind"`
	Name  string `json:"name"`
	Lacks string `json:"lacks"`
}

func (f *testFlags) run(command *cobra.Command, paths []string) error {
	runs, err := runTests(orHere(paths))
	if err != nil {
		return err
	}
	var reports []diag.Report
	var summary testSummary
	for _, run := range runs {
		reports = append(reports, run.Reports()...)
		for _, result := range run.Results {
			if result.Failure == nil {
				summary.Passed++
			} else {
				summary.Failed++
			}
		}
	}
	sortReports(reports)
	reports = slices.CompactFunc(reports, func(a, b diag.Report) bool { return a.File.Path == b.File.Path })
	if summary.JSONReport = render.ForJSON(reports); f.showsCoverage {
		summary.Coverage = coverageOf(runs)
	}
	out, prose := command.OutOrStdout(), io.Writer(os.Stderr)
	switch f.format {
	case "json":
		err, prose = render.Value(out, summary), io.Discard
	case "junit":
		err = render.JUnit(out, runs)
	case "github":
		err = render.GitHub(out, reports, disk.FromRepositoryRoot)
	default:
		err, prose = render.Text(out, reports, paletteFor(os.Stdout)), out
	}
	if summary.print(prose, diag.Count(diag.Error, reports...)); err == nil && !summary.Valid {
		return errWanting
	}
	return err
}

// coverageOf takes all the tests of a manifest together.
func coverageOf(runs []*workspace.Run) *testCoverage {
	coverage, results := &testCoverage{}, map[*manifest.Manifest][]suite.Result{}
	runs = slices.DeleteFunc(slices.Clone(runs), func(run *workspace.Run) bool { return run.Results == nil })
	for _, run := range runs {
		results[run.Release.Manifest] = append(results[run.Release.Manifest], run.Results...)
	}
	for _, run := range runs {
		if m := run.Release.Manifest; results[m] != nil {
			gaps, total := suite.Coverage(m, run.Release.Policy, results[m])
			coverage.Total, results[m] = coverage.Total+total, nil
			for _, gap := range gaps {
				coverage.Gaps = append(coverage.Gaps, coverageGap{filepath.ToSlash(gap.File.Path), gap.File.LineOf(gap.Span.Start) + 1, gap.Kind, gap.Name, gap.Lacks})
			}
		}
	}
	return coverage
}

func (s testSummary) print(to io.Writer, errors int) {
	if c := s.Coverage; c != nil {
		for _, gap := range c.Gaps {
			fmt.Fprintf(to, "%s:%d: %s %s: no test %s\n", render.Path(gap.File), gap.Line, gap.Kind, diag.Printable(gap.Name), gap.Lacks)
		}
		fmt.Fprintf(to, "%d of %d rules, conditions and policies are decided both ways\n", c.Total-len(c.Gaps), c.Total)
	}
	line := counted(s.Passed, "test") + " passed"
	if s.Failed > 0 {
		line += fmt.Sprintf(", %d failed", s.Failed)
	}
	if errors > s.Failed {
		line += ", and others could not run for " + counted(errors-s.Failed, "error")
	}
	fmt.Fprintln(to, line)
}
