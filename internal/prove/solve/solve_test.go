package solve_test

import (
	"slices"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/toolgen"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// In each pair, the second rule takes a value that the first does not.
func TestSamplesKnowOtherSpellings(t *testing.T) {
	const open = "additional_properties: true, properties: "
	for _, pair := range [][2]string{
		{"{ properties: { EXTRA: { const: 1 } } }", "{ " + open + "{ EXTRA: { const: 1 } } }"},
		{"{ " + open + "{ to: { const: 1 } } }", "{ " + open + "{ to: { const: 1 }, To: { const: 1 } } }"},
		{"{ max: 0.1 }", "{ max: 0.10000000000000001 }"},
		{"{ const: 1 }", "{ enum: [1, 1.0000000000000000001] }"},
		{"{ const: 0 }", "{ type: integer, min: 1e23 }"},
		{"{ const: 0 }", "{ type: integer, min: 1e23, max: 1e23 }"},
	} {
		args := toolgen.Manifest("", toolgen.Args(pair[0], pair[1])).Tool("t").Args
		samples := solve.Question{Rules: args.Members}.Samples(automata.NewBudget(1_000_000))
		if !slices.ContainsFunc(samples, func(s solve.Sample) bool { return s.Passes(1) && !s.Passes(0) }) {
			t.Errorf("%q: no sample tells them apart", pair)
		}
		for _, sample := range samples {
			checkSample(t, args.Members, sample)
		}
	}
}

func checkSample(t *testing.T, rules []*rule.Rule, sample solve.Sample) {
	t.Helper()
	text := jsonval.Exact(sample.Value)
	value, _ := jsonval.Parse(string(text))
	for i, r := range rules {
		if (r.Check(value, nil) == nil) != sample.Passes(i) {
			t.Errorf("%s is misjudged by rule %d", text, i)
		}
	}
}
