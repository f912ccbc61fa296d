package render

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// TestSummary is what `test --json` prints.
type TestSummary struct {
	JSONReport
	Passed   int           `json:"passed"`
	Failed   int           `json:"failed"`
	Coverage *testCoverage `json:"coverage,omitzero"`
	// Reports has each file once.
	Reports []diag.Report `json:"-"`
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

// SummarizeTests counts the results of some runs.
func SummarizeTests(runs []*workspace.Run, withCoverage bool) (s TestSummary) {
	for _, run := range runs {
		s.Reports = append(s.Reports, run.Reports()...)
		for _, result := range run.Results {
			if result.Failure == nil {
				s.Passed++
			} else {
				s.Failed++
			}
		}
	}
	SortReports(s.Reports)
	s.Reports = slices.CompactFunc(s.Reports, func(a, b diag.Report) bool { return a.File.Path == b.File.Path })
	s.JSONReport = ForJSON(s.Reports)
	if withCoverage {
		s.Coverage = coverageOf(runs)
	}
	return s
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
			coverage.Total += total
			delete(results, m)
			for _, gap := range gaps {
				coverage.Gaps = append(coverage.Gaps, coverageGap{filepath.ToSlash(gap.File.Path), gap.File.LineOf(gap.Span.Start) + 1, gap.Kind, gap.Name, gap.Lacks})
			}
		}
	}
	return coverage
}

// Print writes the gaps in coverage, and the closing line.
func (s TestSummary) Print(to io.Writer) {
	if c := s.Coverage; c != nil {
		for _, gap := range c.Gaps {
			fmt.Fprintf(to, "%s:%d: %s %s: no test %s\n", Path(gap.File), gap.Line, gap.Kind, diag.Printable(gap.Name), gap.Lacks)
		}
		fmt.Fprintf(to, "%d of %d rules, conditions and policies are fully tested\n", c.Total-len(c.Gaps), c.Total)
	}
	line := Counted(s.Passed, "test") + " passed"
	if s.Failed > 0 {
		line += fmt.Sprintf(", %d failed", s.Failed)
	}
	if errors := diag.Count(diag.Error, s.Reports...); errors > s.Failed {
		line += ", and others could not run for " + Counted(errors-s.Failed, "error")
	}
	fmt.Fprintln(to, line)
}
