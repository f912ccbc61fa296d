package suite

import (
	"slices"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/toolgen"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

func TestCoverageCountsAlternativesAndMaps(t *testing.T) {
	m := toolgen.Manifest("", toolgen.Args("{ any_of: [{ max_len: 1 }, { items: { max: 1 } }] }", "{ additional_properties: { max: 1 } }"))
	var results []Result
	for _, text := range []string{`{"a": "x", "b": {"k": 1}}`, `{"a": [2]}`} {
		arguments, _ := jsonval.Parse(text)
		results = append(results, Result{Past: decision.New(m, nil).Simulate(nil, nil, time.Time{}), Test: &Test{Call: decision.Call{Tool: "t", Arguments: arguments}}})
	}
	gaps, total := Coverage(m, nil, results)
	var got []string
	for _, gap := range gaps {
		got = append(got, gap.Name+" "+gap.Lacks)
	}
	want := []string{"t /a/any_of/2 passes it", "t /a/any_of/2/items passes it", "t /b breaks it", "t /b/additional_properties breaks it"}
	if total != 6 || !slices.Equal(got, want) {
		t.Error(total, got)
	}
}
