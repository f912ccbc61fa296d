package condition

import (
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/marked"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

func TestErrors(t *testing.T) {
	for _, problem := range []marked.SyntaxError{
		{Text: `a «=» 1`, Says: "==", Fixed: `a == 1`},
		{Text: `a > 1 «AND» b => 2 or c == X`, Says: "&&", Fixed: `a > 1 && b >= 2 || c == 'X'`},
		{Text: `a «=» 1 &&`, Says: "=="},
		{Text: `a == «True»`, Says: "lower case", Fixed: `a == true`},
		{Text: `a > «b»`, Says: "another argument"},
		{Text: `a == «null»`, Says: "no `null`"},
		{Text: `a > «1e3»`, Says: "no number"},
		{Text: `a > «1.»`, Says: "no number"},
		{Text: `a > 1«,»000`, Says: "&&"},
		{Text: `a == «'x»`, Says: "closing quote"},
		{Text: `a == «“»x”`, Says: "typographic"},
		{Text: `«100» < a`, Says: "starts with an argument"},
		{Text: `«2fa» == true`, Says: "starts with a letter"},
		{Text: `«a.» == 1`, Says: "single dots"},
		{Text: `«urgent»`, Says: "compared with nothing"},
		{Text: `«!»urgent`, Says: "no `!`"},
		{Text: `«not» urgent`, Says: "no `not`"},
		{Text: `a «in» ['x']`, Says: "no `in`"},
		{Text: `«len(»a) > 1`, Says: "no functions"},
		{Text: `a «>»`, Says: "ends after"},
		{Text: `«(»a > 1 || (b > 1)`, Says: "never closed"},
		{Text: `a > 1«)»`, Says: "closes nothing"},
		{Text: `« »`, Says: "empty"},
		{Text: "a«\u00a0»> 1", Says: "no-break space"},
		{Text: "x y " + strings.Repeat("(", 64) + "«(»", Says: "64 levels"},
	} {
		if err := problem.Check(func(text string) *diag.Diagnostic { _, d := Parse(text); return d }); err != nil {
			t.Error(err)
		}
	}
}

func TestHolds(t *testing.T) {
	arguments, _ := jsonval.Parse(`{"n": 5, "big": 9007199254740993, "s": "it's", "b": false, "o": {"1": -0.5}, "z": null}`)
	for text, want := range map[string]bool{
		"n > 5": false, "n >= 5": true, "n < 5": false, "n <= 5.0": true, "n == 5.0": true, "n != 5": false,
		"big > 9007199254740992": true, "big == 9007199254740992": false,
		`s == "it's"`: true, "b != false": false, "o.1\n<\t-0.25": true,
		"n == 5 || n == 1 && n == 2": true, "(n == 5 || n == 1) && n == 2": false,
		"n == 1 && none == 1": true, "n == 1 && z == 1": true, "n == 1 && s == 1": true, "n == 1 && n.x == 1": true,
		strings.Repeat("(", 64) + "n==1" + strings.Repeat(")", 64): false,
	} {
		if parsed, d := Parse(text); d != nil || parsed.Holds(arguments.(jsonval.Object)) != want {
			t.Errorf("%s: want %t (%v)", text, want, d)
		}
	}
}
