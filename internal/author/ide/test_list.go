package ide

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/claim"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// TestList is a file's tests and claims, as an editor's list of tests shows them.
type TestList struct {
	File  *source.File
	Cases []TestCase
	// Obstacle is the first error that keeps any of them from running, or nil.
	Obstacle *Problem

	run *workspace.Run
}

// TestCase is a test or a claim.
type TestCase struct {
	// ID stays the same while its name does.
	ID, Name string
	// Span is the place of its entry `name`.
	Span source.Span
	// Summary is its result in a few words.
	Summary string
	// Passes and Failure are its last result. Neither is set if it has never run.
	Passes  bool
	Failure *Problem
	// HasRun is false if an error keeps it from running.
	HasRun bool

	isClaim bool
	result  *suite.Result
}

// Problem is a message in plain text, at a place.
type Problem struct {
	Location
	Message string
}

// ListTests runs a file of tests. The error is from reading that file.
func ListTests(w *workspace.Workspace, path string) (*TestList, error) {
	run, err := w.Run(path)
	if err != nil {
		return nil, err
	}
	written, err := w.Suite(path)
	if err != nil {
		return nil, err
	}
	list, isListed := &TestList{File: run.Report.File, Obstacle: obstacleOf(run), run: run}, map[source.Span]bool{}
	add := func(c TestCase) {
		if !isListed[c.Span] || c.HasRun {
			isListed[c.Span], list.Cases = true, append(list.Cases, c)
		}
	}
	for _, outcome := range run.Outcomes {
		add(caseOf(outcome, list.File))
	}
	for _, test := range written.Tests {
		add(TestCase{Name: test.Name, Span: test.Spec.Name.Entry.Span(), Summary: "not run"})
	}
	for _, c := range written.Claims {
		add(TestCase{Name: c.Name, Span: c.Spec.Name.Entry.Span(), Summary: "not run", isClaim: true})
	}
	list.identify()
	return list, nil
}

// identify puts the cases in the file's order, and numbers those that share a name.
func (l *TestList) identify() {
	slices.SortStableFunc(l.Cases, func(a, b TestCase) int { return cmp.Compare(a.Span.Start, b.Span.Start) })
	counts := map[string]int{}
	for i := range l.Cases {
		c := &l.Cases[i]
		c.Name = diag.Printable(c.Name)
		key := "test " + c.Name
		if c.isClaim {
			key = "claim " + c.Name
		}
		counts[key]++
		c.ID = fmt.Sprintf("%s %d", key, counts[key])
	}
}

func caseOf(outcome workspace.Outcome, file *source.File) TestCase {
	c := TestCase{Span: outcome.Name, HasRun: !outcome.IsStale, isClaim: outcome.Claim != nil, result: outcome.Test}
	var failure *diag.Diagnostic
	var witness *claim.Witness
	if c.isClaim {
		c.Name, c.Summary = outcome.Claim.Name, string(outcome.Claim.Status)
		failure, witness = outcome.Claim.Failure, outcome.Claim.Witness
	} else {
		c.Name, c.Summary, failure = outcome.Test.Name, outcome.Test.Outcome(), outcome.Test.Failure
	}
	c.Summary, c.Passes = markedIf(outcome.IsStale, c.Summary), failure == nil
	if failure == nil {
		return c
	}
	// It is shown beside the name, so it need not start with that.
	message := strings.TrimPrefix(strings.TrimPrefix(failure.Message, diag.Quote(c.Name)+" "), "is ")
	c.Failure = &Problem{Location{file, failure.Span}, message}
	if outcome.IsStale {
		c.Failure.Span = c.Span // the failure's own is in an earlier version of the file
	}
	if witness != nil && len(witness.Before) > 0 {
		c.Failure.Message += "\n" + numberedCalls(witness)
	}
	return c
}

// numberedCalls has every call, where the failure's message may leave some out.
func numberedCalls(witness *claim.Witness) string {
	var lines strings.Builder
	for i, step := range witness.Steps() {
		fmt.Fprintf(&lines, "\n%d. %s", i+1, claim.Describe(step))
	}
	return lines.String()
}

func obstacleOf(run *workspace.Run) *Problem {
	for _, report := range run.Reports() {
		for _, d := range report.Diagnostics {
			if d.Severity == diag.Error && d.Code != diag.TestFailed && d.Code != diag.ClaimBroken {
				place := fmt.Sprintf("%s:%d: ", diag.Printable(filepath.Base(report.File.Path)), report.File.LineOf(d.Span.Start)+1)
				return &Problem{Location{report.File, d.Span}, place + d.Message}
			}
		}
	}
	return nil
}
