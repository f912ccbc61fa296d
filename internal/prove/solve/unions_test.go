package solve_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/toolgen"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// overlappingRule is made of so few parts that two of them often differ only in a rare value.
func overlappingRule(t *rapid.T, depth int) string {
	forms := []string{"{ const: 1 }", "{ const: a }", "{ enum: [1, a] }", "{ type: integer }", "{ const: a, nullable: true }", "{ const: [1] }", "{ const: { x: 1 } }"}
	if depth > 0 {
		forms = []string{
			"{ any_of: [@, @] }", "{ any_of: [@, @, @] }", "{ items: @ }", "{ type: array, max_len: 1, items: @ }", "{ additional_properties: @ }",
			"{ properties: { x: @ }, additional_properties: @ }", "{ properties: { x: @, y: @ } }", "{ properties: { y: @ }, additional_properties: true }",
		}
	}
	text := rapid.SampledFrom(forms).Draw(t, "")
	for strings.Contains(text, "@") {
		text = strings.Replace(text, "@", overlappingRule(t, rapid.IntRange(0, depth-1).Draw(t, "")), 1)
	}
	return text
}

// smallValues are the arrays and objects of up to two parts.
func smallValues() (values jsonval.Array) {
	parsed, _ := jsonval.Parse(`[1, 2, "a", null, [], [1], ["a"], [1, "a"], {}, {"x": 1}, {"y": "a"}, {"X": 1}]`)
	parts := parsed.(jsonval.Array)
	for _, a := range parts {
		values = append(values, a, jsonval.Array{a}, jsonval.Object{"x": a}, jsonval.Object{"y": a}, jsonval.Object{"X": a}, jsonval.Object{"z": a})
		for _, b := range parts {
			values = append(values, jsonval.Array{a, b}, jsonval.Object{"x": a, "y": b}, jsonval.Object{"x": a, "z": b},
				jsonval.Object{"w": a, "z": b}, jsonval.Object{"X": a, "Y": b})
		}
	}
	return values
}

func TestSamplesOfUnionsAreTrueAndMissNoClass(t *testing.T) {
	values := smallValues()
	proptest.Check(t, func(t *rapid.T) {
		shared := overlappingRule(t, 2)
		draw := func() string {
			return "{ any_of: [" + overlappingRule(t, 2) + ", " + shared + ", " + overlappingRule(t, 1) + "] }"
		}
		m := toolgen.Manifest("", toolgen.Args(draw(), draw()))
		rules, budget := m.Tool("t").Args.Members, automata.NewBudget(30_000_000)
		classOf := func(value jsonval.Value) [2]bool {
			return [2]bool{rules[0].Check(value, nil) == nil, rules[1].Check(value, nil) == nil}
		}
		sampled := map[[2]bool]bool{{}: true}
		for _, sample := range (solve.Question{Rules: rules}).Samples(budget) {
			sampled[classOf(sample.Value)] = true
			if classOf(sample.Value) != [2]bool{sample.Passes(0), sample.Passes(1)} {
				t.Fatalf("%s is misjudged\n%s", jsonval.Exact(sample.Value), m.Report.File.Text)
			}
		}
		for _, value := range values {
			if !sampled[classOf(value)] || budget.IsSpent() {
				t.Fatalf("no sample is like %s (spent: %t)\n%s", jsonval.Exact(value), budget.IsSpent(), m.Report.File.Text)
			}
		}
	})
}
