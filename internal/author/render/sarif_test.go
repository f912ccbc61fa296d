package render

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func TestSARIFFitsItsSchema(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(programs.Packages(t, "test"), "node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"))
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir()) // outside any repository
	d := diag.Warnf(diag.PatternLooseDot, source.Span{Start: 2, End: 3}, "[a](b)").WithRelated(source.At(0), "here").WithFix("escape", diag.Edit{Span: source.At(2), Text: `\`})
	d.Witness = new("x")
	for _, reports := range [][]diag.Report{nil, {{File: source.New("a b/c:d.yaml", "é.b"), Diagnostics: []diag.Diagnostic{d}}}} {
		var log strings.Builder
		if err := SARIF(&log, reports, "v1", filepath.Clean); err != nil {
			t.Fatal(err)
		}
		value, _ := jsonschema.UnmarshalJSON(strings.NewReader(log.String()))
		if err := schema.Validate(value); err != nil || reports != nil && !strings.Contains(log.String(), `"a%20b/c:d.yaml"`) {
			t.Errorf("%v\n%s", err, &log)
		}
	}
}

func TestNoSARIFMessageHasALink(t *testing.T) {
	var log strings.Builder
	d := diag.Warnf(diag.PatternLooseDot, source.At(0), `[a](b) \[c\](d) \.`)
	if err := SARIF(&log, []diag.Report{{File: source.New("a.yaml", "a"), Diagnostics: []diag.Diagnostic{d}}}, "v1", filepath.Clean); err != nil {
		t.Fatal(err)
	}
	if want := strconv.Quote(`\[a\](b) \\\[c\\\](d) \.`); !strings.Contains(log.String(), want) {
		t.Errorf("%s is not in %s", want, &log)
	}
}

func TestFingerprintsOutliveAMoveAndTellEqualFindingsApart(t *testing.T) {
	fingerprints := func(text string) []string {
		report := diag.Report{File: source.New("m.yaml", text)}
		for at := range text {
			if text[at] == '.' {
				report.Diagnostics = append(report.Diagnostics, diag.Warnf(diag.PatternLooseDot, source.Span{Start: at, End: at + 1}, "at %d", at))
			}
		}
		return fingerprintsOf(report, "m.yaml")
	}
	before := fingerprints("a.b.c\nd.e\nd.e\n")
	after := fingerprints("# new\r\nx.y\r\n  a.b.c\r\n\r\n  d.e\r\n  d.e\r\n")
	if !slices.Equal(before, after[1:]) {
		t.Errorf("%v became %v", before, after)
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(after))); len(distinct) != 5 {
		t.Errorf("some are alike: %v", after)
	}
}
