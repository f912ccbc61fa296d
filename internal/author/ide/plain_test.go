package ide

import (
	"os"
	"slices"
	"strings"
	"testing"
)

const pluginHead = "runtime = 'wasm-wasi'\napi_version = 'v1'\n"

func toml(text string) fileTexts { return fileTexts{"/w/manifest.toml": pluginHead + text} }

func TestCompletionFromTheTypesAlone(t *testing.T) {
	for _, c := range []struct {
		files                 fileTexts
		accept, gives, absent string
	}{
		{toml("ti‸\n[schemas]"), "timeout_ms", "timeout_ms = \n", "runtime"},
		{toml("type =‸"), "check", `type = "check"`, ""}, {toml("type = ch‸ # c"), "check", `type = "check" # c`, ""},
		{toml("type = '‸\nid = 'a.b'"), "check", "type = 'check'\nid", ""}, {toml("integrity = ‸"), "local_dev", `= "local_dev"`, ""},
		{toml("# cloakpipe: events own\nevents = [\n  'pre-land',\n  ‸\nid = 'a.b'"), "own", "  \"own\"\nid", "pre-land"},
		{toml(`events = ["pre-land" ‸]`), "proposal-created", `["pre-land", "proposal-created"]`, ""},
		{toml("events = ‸\nid = 'a.b'"), "pre-land", "events = [\"pre-land\"]\nid", ""},
		{toml("[‸"), "capabilities", "[capabilities]", "id"}, {toml("[integrity.‸]"), "signed", "[integrity.signed]", ""},
		{toml("‸"), "capabilities", "[capabilities]\nread_metadata = true\nread_clear_paths = []", ""},
		{toml("‸\nid = 'a.b'"), "schemas", "schemas = \nid", ""},
		{toml("[capabilities]\nemit_audit = true\n\nnet‸"), "network_access", "network_access = ", "emit_audit"},
		{toml("[capabilities]\nemit_audit = ‸"), "true", "emit_audit = true", ""},
		{toml("schemas.input = 'v1'\nschemas.‸"), "output", "schemas.output = ", "input"},
		{toml("schemas = { input = 'v1' ‸}"), "output", "'v1', output = }", "input"},
		{fileTexts{"/w/c.yaml": "apiVersion: cloakpipe.co/v1alpha1\nkind: ToolContract\nspec:\n  tools:\n    t:\n      side‸"}, "sideEffect", "sideEffect: ", "side_effect"},
	} {
		eachLineEnd(t, c.gives, c.files, func(t *testing.T, f *fixture) {
			offers := f.document.Complete(f.offset)
			i := slices.Index(labels(offers), c.accept)
			if i < 0 || slices.Contains(labels(offers), c.absent) {
				t.Fatal(labels(offers))
			}
			if got := apply(f.document.File().Text, append(offers[i].Also, offers[i].Edit)...); !f.has(got, c.gives) {
				t.Error(got)
			}
		})
	}
}

func TestHoverSymbolsAndFoldsInTOML(t *testing.T) {
	f := load(toml("[capabilities]\nnetwork_access = tr‸ue\nread_clear_paths = [\n'a',\n]\n[schemas"), "\n")
	text, _ := f.document.Hover(f.offset)
	symbols := f.document.Symbols()
	if !strings.Contains(text, "outgoing") || !strings.Contains(text, "This is a request") || len(symbols) != 4 || len(symbols[2].Children) != 2 || len(f.document.Folds()) != 2 {
		t.Error(text, symbols, f.document.Folds())
	}
}

func TestEveryOffsetOfEveryPrefixOfAPluginManifest(t *testing.T) {
	example, err := os.ReadFile("../../../examples/license-check/manifest.toml")
	if err != nil {
		t.Fatal(err)
	}
	text := string(example[len(example)-150:]) + "[[a.b]]\n'c'.d = { e.f = [\"\"\"\n\"\"\", {}] } # g\n[[a.b]]\n[a.b.c]\n= ]"
	for end := range len(text) {
		d := load(toml(text[:end]+"‸"), "\n").document
		for _, symbol := range d.Symbols() {
			if !symbol.Span.Covers(symbol.NameSpan) {
				t.Fatal(text[:end], symbol)
			}
		}
		for offset := range len(d.File().Text) + 1 {
			d.Hover(offset)
			for _, offer := range d.Complete(offset) {
				apply(d.File().Text, append(offer.Also, offer.Edit)...)
			}
		}
	}
}
