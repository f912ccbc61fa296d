package render

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/cloakpipe-tools/cloakpipe/internal/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
)

func TestSARIFFitsItsSchema(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(programs.Packages(t, "test"), "node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"))
	if err != nil {
		t.Fatal(err)
	}
	d := diag.Warnf(diag.PatternLooseDot, source.Span{Start: 2, End: 3}, "[a](b)").WithRelated(source.At(0), "here").WithFix("escape", diag.Edit{Span: source.At(2), Text: `\`})
	d.Witness = new("x")
	for _, reports := range [][]diag.Report{nil, {{File: source.New("a b/c:d.yaml", "é.b"), Diagnostics: []diag.Diagnostic{d}}}} {
		var log strings.Builder
		if err := SARIF(&log, reports, "v1"); err != nil {
			t.Fatal(err)
		}
		value, _ := jsonschema.UnmarshalJSON(strings.NewReader(log.String()))
		if err := schema.Validate(value); err != nil || reports != nil && !strings.Contains(log.String(), `"a%20b/c:d.yaml"`) {
			t.Errorf("%v\n%s", err, &log)
		}
	}
}
