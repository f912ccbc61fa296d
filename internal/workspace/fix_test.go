package workspace

import (
	"strings"
	"testing"
)

func TestOnlyAPlainMeaningIsFixedUnseen(t *testing.T) {
	for written, want := range map[string]string{
		"args: { a: { type: array, maxItems: 3 } }": "max_len: 3",
		"args: { a: { maxLength: 3 } }":             "max_len: 3",
		"args: { a: { enum: EUR } }":                "enum: [EUR]",
		"args: { a: { enum: -1 } }":                 "enum: [-1]",
		"args:\n      a:\n        enum: EUR, USD":   "enum: [EUR, USD]",
		"approval: { ttl: 15M }":                    "ttl: 15m",

		"args: { a: { maxItems: 3 } }":                                   "",
		"args: { a: { enum: EUR | USD } }":                               "",
		"args: { a: { values: EUR USD } }":                               "",
		"args: { a: { enum: 'EUR, USD' } }":                              "",
		"args: { a: { enum: '[EUR]' } }":                                 "",
		"args: { a: { pattern: [a, b] } }":                               "",
		"args:\n      a:\n        enum:\n          -EUR\n          -USD": "",
		"args:\n      a:\n        enum: 1,000":                           "",
		"approval: { ttl: 1M }":                                          "",
	} {
		text := "release: r\nversion: v\ntools:\n  t:\n    " + written + "\n"
		w := open(text, 0)
		reports, _ := w.Check("/m.cloakpipe.yaml", Manifest)
		if fixed := w.Fixed(reports[0], Manifest).Text; len(reports[0].Diagnostics) == 0 || !strings.Contains(fixed, want) || (fixed == text) != (want == "") {
			t.Errorf("%s gives %v, and\n%s", written, reports[0].Diagnostics, fixed)
		}
	}
}
