package render

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/claim"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// TestSummary is what `test --json` prints.
type TestSummary struct {
	JSONReport
	Passed int `json:"passed"`
	Failed int `json:"failed"`
	// Claims count as tests too. One that is not proved has failed.
	Claims   []claimResult `json:"claims,omitempty"`
	Coverage *testCoverage `json:"coverage,omitzero"`
	// Reports has each file once.
	Reports []diag.Report `json:"-"`
}

type claimResult struct {
	File   string       `json:"file"`
	Line   int          `json:"line"`
	Name   string       `json:"name"`
	Status claim.Status `json:"status"`
	Why    string       `json:"why,omitempty"`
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
			s.count(result.Failure)
		}
		for _, each := range run.Claims {
			file := run.Report.File
			s.count(each.Failure)
			s.Claims = append(s.Claims, claimResult{filepath.ToSlash(file.Path), file.LineOf(each.Node.Span().Start) + 1, each.Name, each.Status, each.Why})
		}
	}
	SortReports(s.Reports)
	s.Reports = slices.CompactFunc(s.Reports, func(a, b diag.Report) bool { return a.File.Path == b.File.Path })
	s.JSONReport = ForJSON(s.Reports)
	s.Valid = s.Valid && s.Failed == 0
	if withCoverage {
		s.Coverage = coverageOf(runs)
	}
	return s
}

func (s *TestSummary) count(failure *diag.Diagnostic) {
	if failure == nil {
		s.Passed++
	} else {
		s.Failed++
	}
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
	claims := map[claim.Status]int{}
	for _, each := range s.Claims {
		claims[each.Status]++
		if each.Status == claim.Proved && each.Why != "" {
			fmt.Fprintf(to, "%s:%d: %s is proved, but only because %s\n", Path(each.File), each.Line, diag.Quote(each.Name), diag.Printable(each.Why))
		}
	}
	fmt.Fprintln(to, s.closingLine(claims))
}

func (s TestSummary) closingLine(claims map[claim.Status]int) string {
	var parts []string
	passed, failed := s.Passed-claims[claim.Proved], s.Failed-claims[claim.Broken]-claims[claim.Unproved]
	if passed+failed > 0 || s.Claims == nil {
		parts = append(parts, Counted(passed, "test")+" passed")
	}
	if failed > 0 {
		parts = append(parts, fmt.Sprintf("%d failed", failed))
	}
	if s.Claims != nil {
		parts = append(parts, Counted(claims[claim.Proved], "claim")+" proved")
	}
	for _, status := range []claim.Status{claim.Broken, claim.Unproved} {
		if claims[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", claims[status], status))
		}
	}
	if others := diag.Count(diag.Error, s.Reports...) - failed - claims[claim.Broken]; others > 0 {
		parts = append(parts, "and others could not run for "+Counted(others, "error"))
	}
	return strings.Join(parts, ", ")
}
