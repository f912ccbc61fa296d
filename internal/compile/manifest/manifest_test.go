package manifest

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/marked"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/yamlgen"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

func example(t testing.TB) string {
	text, err := os.ReadFile("../../../examples/reference/cloakpipe.manifest.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheDigestIsCloakPipes(t *testing.T) {
	text := strings.Replace(example(t), "      body:", "      subject: { type: string, max_len: 200, required: true }\n      body:", 1)
	if got := compile("m.yaml", text).Digest(); got != "sha256:c55889deb72d677a13ef2962ba7d6ae97d7a13391c9e484484fde9bb084fb0fa" {
		t.Error(got)
	}
}

func TestNoSpellingChangesTheDigest(t *testing.T) {
	text := example(t)
	value, want := new(syntax.Parser).Parse(source.New("m.yaml", text)).Root.Value(), compile("m.yaml", text).Digest()
	check := func(t rapid.TB, path, saved string) {
		if m := compile(path, saved); m.Report.Diagnostics != nil || m.Digest() != want {
			t.Fatalf("%s: %v", saved, m.Report.Diagnostics)
		}
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	check(t, "m.yaml", wide)
	check(t, "m.yaml", strings.ReplaceAll(text, "\n", "\r"))
	check(t, "m.json", string(jsonval.Canonical(value)))
	proptest.Check(t, func(t *rapid.T) { check(t, "m.yaml", yamlgen.Document(t, value.(jsonval.Object))) })
}

func TestATagWithNoValueIsNoList(t *testing.T) {
	found := compile("m.yaml", "release: a\nversion: '1'\ntools: {}\nmethods: !!str\n").Report.Diagnostics
	if len(found) != 1 || found[0].Code != diag.WrongType {
		t.Error(found)
	}
}

func outline(m *Manifest) string {
	var text string
	for _, d := range m.Report.Diagnostics {
		for _, related := range d.Related {
			text += fmt.Sprint(related.Span, related.Message)
		}
		d.Related = nil // it has a pointer
		text += fmt.Sprint(d)
	}
	for _, use := range m.Uses {
		text += fmt.Sprint(use.Node.Span(), use.Target != nil)
	}
	for _, tool := range m.Tools {
		text += fmt.Sprint(tool.Name, tool.Effect, tool.Args.Key.Span())
		for _, argument := range tool.Args.Members {
			text += fmt.Sprint(argument.Key.Span(), argument.Type, argument.Required, SpellRule(argument))
		}
	}
	if m.Report.Diagnostics == nil {
		text += m.Digest()
	}
	return text
}

const shared = header + `tools:
  a: &tool
    args: &args
      id: &id { type: string, pattern: "x+" }
      n: { type: integer }
    approval: { when: n > 1 }
  b:
    args: { <<: *args, key: { <<: *id, required: true } }
    effect: write
    idempotency_key: "{id}{key}"
  c: *tool
`

const withNamedRules = header + `tools:
  a:
    args: { id: { use: id, required: true }, pair: { use: pair } }
    approval: { when: pair.n > 1 }
  b:
    args: { key: { use: key } }
rules:
  pair:
    properties: { id: { use: id }, n: { use: n } }
  key: { use: id }
  id: { type: string, pattern: "x+" }
  n: { type: integer }
`

func TestIncrementalEqualsWhole(t *testing.T) {
	starts := []string{example(t), shared, shared, shared, withNamedRules, withNamedRules, withNamedRules}
	for _, c := range readCases(t) {
		text, _ := marked.Strip(c.text)
		starts = append(starts, text)
	}
	proptest.Check(t, func(t *rapid.T) {
		first := rapid.SampledFrom(starts).Draw(t, "start")
		var compiler Compiler
		for turn, text := 0, first; turn < 8; turn++ {
			got := compiler.Compile(source.New("m.yaml", text))
			if want := outline(compile("m.yaml", text)); outline(got) != want {
				t.Fatalf("%s\n edited %s\n afresh %s", text, outline(got), want)
			}
			for _, d := range got.Report.Diagnostics {
				if d.Span.Start > d.Span.End || d.Span.End > len(text) || d.Message != diag.Printable(d.Message) {
					t.Fatalf("%s: %v", text, d)
				}
			}
			text = yamlgen.Mistype(t, text)
			if turn%3 == 2 {
				text = first
			}
		}
	})
}

// BenchmarkKeystroke reports how many times faster an edit to one of 2,000 tools compiles than the whole file.
func BenchmarkKeystroke(b *testing.B) {
	var text strings.Builder
	text.WriteString(header + "tools:\n")
	for i := range 2000 {
		fmt.Fprintf(&text, "  tool%d:\n    args:\n      id: { pattern: 'T-[0-9]+' }\n      n: { max: 500 }\n    approval: { when: n > 100 }\n", i)
	}
	var compiler Compiler
	start := time.Now()
	compiler.Compile(source.New("m.yaml", text.String()))
	whole := time.Since(start)
	for i := 0; b.Loop(); i++ {
		compiler.Compile(source.New("m.yaml", strings.Replace(text.String(), "500", fmt.Sprint(i), 1)))
	}
	b.ReportMetric(float64(whole)*float64(b.N)/float64(b.Elapsed()), "whole/edit")
}
