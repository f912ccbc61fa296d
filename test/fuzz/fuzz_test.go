// Package fuzz has the fuzz targets that go through several packages. The others stand beside their code, where they run faster,
// since each run clears a counter for every branch that is linked in. `make test` runs the saved inputs, and `make fuzz` searches for new ones.
package fuzz

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/draft"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/ide"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/change"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/lsp"
)

func seed(f *testing.F, examples string, more ...string) {
	paths, _ := filepath.Glob(filepath.Join(programs.Root(), "examples", examples))
	for _, path := range paths {
		if text, err := os.ReadFile(path); err == nil {
			f.Add(string(text))
		}
	}
	for _, text := range more {
		f.Add(text)
	}
}

// inBounds checks that a diagnostic's spans lie inside the text, that its fixes apply, and that its message is one printable line.
func inBounds(t *testing.T, text string, d diag.Diagnostic) {
	spans := []source.Span{d.Span}
	for _, related := range d.Related {
		spans = append(spans, related.Span)
	}
	for _, span := range spans {
		if span.Start < 0 || span.Start > span.End || span.End > len(text) || d.Message != diag.Printable(d.Message) {
			t.Fatalf("%+v", d)
		}
	}
	for _, fix := range d.Fixes {
		fix.Apply(text)
	}
}

const aManifest = "release: r\nversion: v\npolicy: p.cedar\ntools:\n  t: { args: { n: { type: number }, s: { enum: [a, b] }, o: { additional_properties: true } } }\n"

// noFiles keeps a path in fuzzed text from reaching the disk.
type noFiles struct{}

func (noFiles) Read(string, int64) (*source.File, error) { return nil, fs.ErrNotExist }
func (noFiles) Stat(string) (files.Info, error)          { return nil, fs.ErrNotExist }
func (noFiles) Lstat(string) (files.Info, error)         { return nil, fs.ErrNotExist }
func (noFiles) ReadDir(string) ([]fs.DirEntry, error)    { return nil, fs.ErrNotExist }
func (noFiles) Clean(path string) string                 { return filepath.Clean(path) }
func (noFiles) Canonical(path string) string             { return filepath.Clean(path) }

// edit runs everything on a file that `check` and an editor would.
func edit(t *testing.T, path, text string) *workspace.Workspace {
	w := workspace.New(noFiles{})
	for _, file := range []*source.File{source.New("/nowhere/cloakpipe.manifest.yaml", aManifest), source.New("/nowhere/p.cedar", "permit (principal, action, resource);"), source.New(path, text)} {
		w.SetBuffer(file)
	}
	reports, _ := w.Check(path, w.Kind(path))
	for _, report := range reports {
		for _, d := range report.Diagnostics {
			inBounds(t, report.File.Text, d)
		}
	}
	if err := errors.Join(render.Text(io.Discard, reports, false), render.JSON(io.Discard, reports)); err != nil {
		t.Fatal(err)
	}
	if d := ide.Open(w, path); d != nil {
		all := source.Span{End: len(d.File().Text)}
		_, _, _, _, _ = d.Tokens(all), d.Symbols(), d.Folds(), d.Hints(all), d.Lenses()
		for _, action := range d.Actions(all) {
			diag.Fix{Edits: action.Edit.Edits}.Apply(action.Edit.File.Text)
		}
		for _, offset := range []int{all.End / 2, all.End - min(all.End, 3), all.End} {
			d.Hover(offset)
			for _, offer := range d.Complete(offset) {
				diag.Fix{Edits: []diag.Edit{offer.Edit}}.Apply(d.File().Text)
			}
		}
	}
	return w
}

func fuzzManifest(f *testing.F, path string) {
	f.Fuzz(func(t *testing.T, text string) {
		release, _ := edit(t, path, text).Release(path)
		if same := (change.Release{Manifest: release.Manifest, Policy: release.Policy}); !release.HasErrors() {
			if changes := change.Compare(same, same); len(changes) > 0 {
				t.Fatalf("it differs from itself: %v", changes)
			}
			change.Compare(change.Release{}, same)
		}
	})
}

func FuzzYAML(f *testing.F) {
	seed(f, "*/*[te].yaml", "a: &x { b: [1, 'c'] }\nd:\n  <<: *x\n  e: |-\n    f\n? g\n: - !!str h # cloakpipe: ignore syntax\n")
	fuzzManifest(f, "/nowhere/a.cloakpipe.yaml")
}

func FuzzJSON(f *testing.F) {
	f.Add(`{"release": "r", "version": 1.10, "tools": {"t": {"args": {"a": {"pattern": "a.b\u00e9", "enum": [1e3, null]}}, "approval": {"when": "a == 'x'"}}}}`)
	fuzzManifest(f, "/nowhere/a.cloakpipe.json")
}

func FuzzTests(f *testing.F) {
	seed(f, "*/*.tests.yaml", "tests: [{ name: a, tool: t, args: { n: 1, o: { x: [] } }, path: /n, counters: { t_1h: 1 }, time: 2027-01-04T09:30:00Z, expect: allow }]")
	f.Fuzz(func(t *testing.T, text string) { edit(t, "/nowhere/cloakpipe.tests.yaml", text) })
}

func FuzzRules(f *testing.F) {
	seed(f, "*/*.rules.yaml", "rules:\n  a: { any_of: [{ type: path, under: [/srv] }, { use: b }] }\n  b: { type: url, hosts: ['*.a.example'] }\ntools: { u: { args: { x: { use: a } } } }")
	f.Fuzz(func(t *testing.T, text string) { edit(t, "/nowhere/a.cloakpipe.rules.yaml", text) })
}

func FuzzTOML(f *testing.F) {
	seed(f, "*/*.toml", "events = ['a']\n[[x.y]]\nz = { a = 1979-05-27, b = \"\"\"\nc\"\"\" }\n[capabilities]\nread_clear_paths = ['[']")
	f.Fuzz(func(t *testing.T, text string) { edit(t, "/nowhere/manifest.toml", text) })
}

func FuzzCedar(f *testing.F) {
	seed(f, "*/*.cedar", `@id("a") forbid (principal is Release in Release::"r", action in [Tool::"t"], resource) when { if resource.args has o.k then -resource.args.n * 2 < 3 else`+
		` { a: ip("::1") }.a.isLoopback() } unless { resource.args["s"] like "a*" || resource.args.n.lessThan(decimal("1.5")) };`)
	f.Fuzz(func(t *testing.T, text string) {
		release, _ := edit(t, "/nowhere/p.cedar", text).Release("/nowhere/cloakpipe.manifest.yaml")
		if !release.HasErrors() {
			release.Decider().Decide(decision.Call{Tool: "t", Arguments: jsonval.Object{"s": "a"}}, decision.Circumstances{})
			change.Compare(change.Release{}, change.Release{Manifest: release.Manifest, Policy: release.Policy})
		}
	})
}

// FuzzStrings is for the small languages: the first byte picks the key that holds the rest.
func FuzzStrings(f *testing.F) {
	places := []string{"args: { path: { pattern: %s } }", "args: { a: { one_of_context: [x], or_pattern: %s } }",
		"args: { a: { max: 1 }, b: { type: string } }, approval: { when: %s }", "args: { a: { max: 1 } }, effect: write, idempotency_key: %s", "approval: { ttl: %s }"}
	for i, text := range []string{`/srv/(?i:a.b|\Qc\E)[^/]{1,3}.*acme\.com`, `(?m)^a$|@(a|b)\.org\\d`, `(a > 1.5 || b != 'x') && a <= -2`, `{a}{task.x}:{sha256(a)}`, `1h30m`} {
		f.Add(string(rune(i)) + text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if text == "" || !utf8.ValidString(text) {
			return
		}
		const path = "/nowhere/a.cloakpipe.yaml"
		_, size := utf8.DecodeRuneInString(text)
		edit(t, path, "release: r\nversion: v\ntools:\n  t: { "+fmt.Sprintf(places[int(text[0])%len(places)], manifest.SpellName(text[size:]))+" }\n")
	})
}

// FuzzToolList checks that whatever a server lists can be pinned, and drafted into a manifest that compiles.
func FuzzToolList(f *testing.F) {
	f.Add(`{"tools":[{"name":"t","description":"d","annotations":{"readOnlyHint":true},"inputSchema":{"required":["a"],"$defs":{"d":{"items":{"$ref":"#/$defs/d"}}},"properties":{` +
		`"a":{"anyOf":[{"type":["null","string"],"pattern":"^a.b","maxLength":3},{"$ref":"#/$defs/d"}]},"b":{"allOf":[{"exclusiveMinimum":1,"type":"integer"}],"enum":[2]},"c":{"const":{}}}}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		listing, lock := new(toolset.Listing), new(toolset.Lock)
		if err := listing.Add(text); err != nil || strings.Count(text, "[")+strings.Count(text, "{") > 50 {
			return
		}
		lock.Pin("default", listing.Tools)
		if _, err := lock.Text(); err != nil {
			t.Fatal(err)
		}
		if _, err := draft.Manifest("m.yaml", "r", draft.Entries{Tools: draft.NewTools(nil, []toolset.Server{{Name: "s", Listing: listing}}, true)}); err != nil {
			t.Fatal(err)
		}
	})
}

func FuzzEditorFrames(f *testing.F) {
	frame := func(body string) string { return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body) }
	f.Add(frame(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"capabilities":{}}}`) + frame(`{"jsonrpc":"2.0","id":2,"method":"shutdown"}`))
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "file:") {
			return // it would scan this machine's folders
		}
		var log bytes.Buffer
		_ = lsp.Serve(t.Context(), strings.NewReader(text), io.Discard, lsp.Options{Log: slog.New(slog.NewTextHandler(&log, nil))})
		if strings.Contains(log.String(), "panic") {
			t.Fatal(&log)
		}
	})
}
