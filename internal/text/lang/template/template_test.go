package template

import (
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/marked"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

func TestErrors(t *testing.T) {
	for _, problem := range []marked.SyntaxError{
		{Text: `«always»`, Says: "no placeholder"},
		{Text: `«»`, Says: "no placeholder"},
		{Text: `«{a:»{b}`, Says: "never closed"},
		{Text: `{a}«}»`, Says: "closes no placeholder"},
		{Text: `«{}»`, Says: "names nothing"},
		{Text: `«{sha256()}»`, Says: "names nothing"},
		{Text: `«{{ a }}»-{ sha256( b ) }`, Says: "single braces", Fixed: `{a}-{sha256(b)}`},
		{Text: `«{ a }»-{`, Says: "spaces"},
		{Text: `«{a b}»`, Says: "spaces"},
		{Text: `{«sha1»(a)}`, Says: "sha256"},
		{Text: `{«SHA-256»(a)}`, Says: "sha256", Fixed: `{sha256(a)}`},
		{Text: `{«sha256(sha256(a))»}`, Says: "one function"},
		{Text: `{«a..b»}`, Says: "single dots"},
		{Text: `{«task.»}`, Says: "single dots"},
		{Text: `{a.gr«ö»sse}`, Says: "letters a to z"},
		{Text: `{tags«[»0]}`, Says: "letters a to z"},
	} {
		if err := problem.Check(func(text string) *diag.Diagnostic { _, d := Parse(text); return d }); err != nil {
			t.Error(err)
		}
	}
}

func TestRender(t *testing.T) {
	arguments, _ := jsonval.Parse(`{"s": "abc", "task": 1.50, "o": {"z": null, "a": ["x"]}}`)
	task, _ := jsonval.Parse(`{"run": {"id": "r-1"}}`)
	for text, want := range map[string]string{
		"é:{s}/{task}/{task.run.id}": "é:abc/1.5/r-1",
		"{o}{o.z}":                   `{"a":["x"],"z":null}null`,
		"{sha256(s)}":                "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
		"{s}{task.s}{none}":          "missing {task.s}",
		"{s.length}":                 "missing {s.length}",
	} {
		parsed, d := Parse(text)
		got, missing := parsed.Render(arguments.(jsonval.Object), task.(jsonval.Object))
		if missing != nil {
			got = "missing " + missing.Span.In(text)
		}
		if d != nil || got != want {
			t.Errorf("%s renders %s (%v), want %s", text, got, d, want)
		}
	}
}
