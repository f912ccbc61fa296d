// Package suite compiles and runs a manifest's tests and claims.
package suite

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

//go:embed format.go
var formatSource string

// Format describes the keys of a file of tests.
var Format = shape.Describe[DocumentSpec](formatSource, manifest.FormatSource)

// What a string means, as the `holds` tags say it.
const (
	HoldsManifest = "manifest"
	HoldsTool     = "tool"
	HoldsPointer  = "pointer"
)

// DefaultManifest is the one under test if the file names none.
const DefaultManifest = "cloakpipe.manifest.yaml"

// Suite is a compiled file of tests.
type Suite struct {
	// Report has the errors that need no manifest.
	Report diag.Report
	// Manifest is the path as it is written. It is "" if an error leaves it uncertain.
	Manifest string
	// ManifestSpan is its place, or the first line.
	ManifestSpan source.Span
	// Task is the task context of the tests and claims that have none of their own.
	Task jsonval.Object
	// Tests and Claims are those without errors.
	Tests  []*Test
	Claims []*Claim

	root *syntax.Node
}

// Test is one call, and what must become of it.
type Test struct {
	Name   string
	Before []decision.Step
	Call   decision.Call
	Spec   TestSpec
	// Node is its mapping.
	Node *syntax.Node
	// Time is zero for now.
	Time time.Time
}

// Compile always gives a result and diagnostics.
func Compile(file *source.File) *Suite {
	document := new(syntax.Parser).Parse(file)
	decoder := &shape.Decoder{Format: Format, File: file, Diagnostics: document.Diagnostics}
	root := shape.Decode[DocumentSpec](decoder, syntax.Pair{Value: document.Root})
	spec := root.Value
	s := &Suite{Manifest: DefaultManifest, ManifestSpan: file.Line(0), Task: objectOf(spec.TaskContext), root: document.Root}
	if spec.Manifest != nil {
		s.Manifest, s.ManifestSpan = string(spec.Manifest.Get()), spec.Manifest.Entry.ValueSpan()
	}
	if root.Broken || root.Node.Uncertain || spec.Manifest.Uncertain() || spec.TaskContext.Uncertain() {
		s.Manifest = ""
	}
	for _, field := range spec.Tests.Get() {
		if test := compileTest(decoder, field); test != nil {
			test.Call.Task = objectOf(cmp.Or(field.Value.TaskContext, spec.TaskContext))
			s.Tests = append(s.Tests, test)
		}
	}
	for _, field := range spec.Never.Get() {
		if c := compileClaim(decoder, field, spec.TaskContext); c != nil {
			s.Claims = append(s.Claims, c)
		}
	}
	if spec.Tests == nil && spec.Never == nil && !root.Broken && !root.Node.Uncertain && !root.HasUnknownKey {
		decoder.Report(diag.Errorf(diag.MissingKey, file.Line(file.LineOf(root.Node.Span().Start)), `the test file has neither "tests" nor "never"`))
	}
	s.Report = diag.NewReport(file, decoder.Diagnostics)
	return s
}

func objectOf(field *shape.Field[shape.Map[shape.Any]]) jsonval.Object {
	object := jsonval.Object{}
	for _, member := range field.Get() {
		object[member.Entry.Key.Text] = member.Value.JSON
	}
	return object
}

func compileTest(decoder *shape.Decoder, field shape.Field[TestSpec]) *Test {
	spec := field.Value
	test := &Test{Name: string(spec.Name.Get()), Spec: spec, Node: field.Node, Call: decision.Call{Tool: spec.Tool.Get(), Arguments: spec.Args.Get().JSON}}
	if spec.Time.HasValue() {
		var err error
		test.Time, err = time.Parse(time.RFC3339, strings.ToUpper(spec.Time.Value))
		if err != nil {
			decoder.Report(diag.Errorf(diag.InvalidValue, spec.Time.Node.Span(), "`time` takes a date, a time and a zone, such as 2027-01-04T09:30:00Z"))
			return nil
		}
	}
	if spec.Path != nil && spec.Expect.Get() == Expectation(decision.Allow) {
		decoder.Report(diag.Errorf(diag.InvalidValue, spec.Path.Entry.Key.Span(), "only a refusal has a `path`, and this test expects `allow`"))
		return nil
	}
	for _, item := range spec.Before.Get() {
		step := item.Value
		if !isSound(&item.Origin) || step.Tool == nil {
			return nil
		}
		test.Before = append(test.Before, decision.Step{Tool: step.Tool.Value, Arguments: step.Args.Get().JSON, Result: step.Result.Get().JSON, IsApproved: step.Approved.Get()})
	}
	if !isSound(&field.Origin) || spec.Name == nil || spec.Tool == nil || spec.Expect == nil ||
		slices.ContainsFunc(spec.Counters.Get(), func(counter shape.Field[shape.Count]) bool { return counter.Broken }) {
		return nil
	}
	return test
}

// isSound reports whether a record and its own keys have no error.
func isSound(record *shape.Origin) bool {
	return !record.Broken && !record.HasUnknownKey && !record.HasUncertainValue
}

// hasErrorIn reports whether an error has been found in the text of a node.
func hasErrorIn(decoder *shape.Decoder, n *syntax.Node) bool {
	return n.Uncertain || slices.ContainsFunc(decoder.Diagnostics, func(d diag.Diagnostic) bool { return n.Span().Covers(d.Span) })
}
