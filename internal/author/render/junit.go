package render

import (
	"encoding/xml"
	"fmt"
	"io"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Line    int           `xml:"line,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
}

type junitProblem struct {
	Message string    `xml:"message,attr"`
	Type    diag.Code `xml:"type,attr"`
}

// JUnit writes each run as a suite. An error that keeps tests from running is a case too, so that CI cannot miss it.
func JUnit(w io.Writer, runs []*workspace.Run) error {
	var all struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suites []junitSuite `xml:"testsuite"`
	}
	for _, run := range runs {
		s := junitSuiteOf(run)
		all.Suites, all.Tests, all.Failures, all.Errors = append(all.Suites, s), all.Tests+s.Tests, all.Failures+s.Failures, all.Errors+s.Errors
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}

func junitSuiteOf(run *workspace.Run) junitSuite {
	s, isFailure := junitSuite{Name: Path(run.Report.File.Path)}, map[source.Span]bool{}
	at := func(name string, file *source.File, span source.Span) junitCase {
		return junitCase{Name: diag.Printable(name), Class: s.Name, File: Path(file.Path), Line: file.LineOf(span.Start) + 1}
	}
	add := func(name string, span source.Span, failure *diag.Diagnostic) {
		c := at(name, run.Report.File, span)
		if failure != nil {
			c.Failure = &junitProblem{Message: failure.Message, Type: failure.Code}
			isFailure[failure.Span] = true
			s.Failures++
		}
		s.Cases = append(s.Cases, c)
	}
	for _, r := range run.Results {
		add(r.Name, r.Spec.Name.Node.Span(), r.Failure)
	}
	for _, each := range run.Claims {
		add(each.Name, each.Spec.Name.Node.Span(), each.Failure)
	}
	for i, report := range run.Reports() {
		for _, d := range report.Diagnostics {
			if d.Severity == diag.Error && (i > 0 || !isFailure[d.Span]) {
				c := at(fmt.Sprintf("%s:%d", report.File.Path, report.File.LineOf(d.Span.Start)+1), report.File, d.Span)
				c.Error = &junitProblem{Message: d.Message, Type: d.Code}
				s.Cases, s.Errors = append(s.Cases, c), s.Errors+1
			}
		}
	}
	s.Tests = len(s.Cases)
	return s
}
