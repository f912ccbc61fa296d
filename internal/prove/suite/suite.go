// Package suite compiles and runs a manifest's tests.
package suite

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

//go:embed format.go
var formatSource string

// Format describes the keys of a file of tests.
var Format = shape.Describe[DocumentSpec](formatSource)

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
	// Tests are those without errors.
	Tests []*Test
}

// Test is one call, and what must become of it.
type Test struct {
	Name string
	Call decision.Call
	Spec TestSpec
	// Time is zero for now.
	Time time.Time
}

// Compile always gives a result and diagnostics.
func Compile(file *source.File) *Suite {
	document := new(syntax.Parser).Parse(file)
	decoder := &shape.Decoder{Format: Format, File: file, Diagnostics: document.Diagnostics}
	root := shape.Decode[DocumentSpec](decoder, syntax.Pair{Value: document.Root})
	spec := root.Value
	s := &Suite{Manifest: DefaultManifest, ManifestSpan: file.Line(0)}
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
	test := &Test{Name: string(spec.Name.Get()), Spec: spec, Call: decision.Call{Tool: spec.Tool.Get(), Arguments: spec.Args.Get().JSON}}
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
	if field.Broken || field.HasUnknownKey || field.HasUncertainValue || spec.Name == nil || spec.Tool == nil || spec.Expect == nil ||
		slices.ContainsFunc(spec.Counters.Get(), func(counter shape.Field[shape.Count]) bool { return counter.Broken }) {
		return nil
	}
	return test
}
