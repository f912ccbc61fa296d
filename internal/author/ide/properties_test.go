package ide

import (
	"bytes"
	stdjson "encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

const examplePolicy = "/w/policies/support.cedar"

func readExample(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(programs.Root(), "examples", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// exampleStyles are the example as it is, in JSON, and in flow style.
func exampleStyles(t *testing.T) [][2]string {
	block := readExample(t, "reference/cloakpipe.manifest.yaml")
	var indented bytes.Buffer
	if err := stdjson.Indent(&indented, []byte("{"+syntax.Writer{Layout: syntax.Layout{JSON: true, Flow: true}}.Entries(syntax.Sample(block))+"}"), "", " "); err != nil {
		t.Fatal(err)
	}
	return [][2]string{{yamlName, block}, {jsonName, indented.String()}, {yamlName, "{ " + syntax.Writer{Layout: syntax.Layout{Flow: true}}.Entries(syntax.Sample(block)) + " }"}}
}

// askAll makes every request, at the offsets from one on, and holds each answer to what the protocol needs.
func askAll(d Document, from int) error {
	file := d.File()
	whole, end := source.Span{End: len(file.Text)}, 0
	for _, token := range d.Tokens(whole) {
		if token.Span.Start < end || !whole.Covers(token.Span) {
			return fmt.Errorf("the token %v overlaps", token)
		}
		end = token.Span.End
	}
	for symbols := d.Symbols(); len(symbols) > 0; symbols = append(symbols[1:], symbols[0].Children...) {
		if s := symbols[0]; s.Name == "" || !s.Span.Covers(s.NameSpan) || !whole.Covers(s.Span) {
			return fmt.Errorf("the symbol %v is malformed", s)
		}
	}
	d.Folds()
	d.Hints(whole)
	d.Links()
	for _, action := range d.Actions(whole) {
		apply(action.Edit.File.Text, action.Edit.Edits...)
	}
	var renamed source.Span
	for offset := from; offset <= len(file.Text); offset++ {
		for _, offer := range d.Complete(offset) {
			apply(file.Text, append(offer.Also, offer.Edit)...)
			if !offer.Edit.Span.Touches(offset) {
				return fmt.Errorf("at %d, %v is elsewhere", offset, offer)
			}
		}
		if text, about := d.Hover(offset); text != "" && !whole.Covers(about) {
			return fmt.Errorf("at %d, the hover is about %v", offset, about)
		}
		UsageAt(d, offset)
		// Renaming is slow, and is the same from anywhere in one name.
		_, name, _ := PrepareRename(d, offset)
		if name == renamed && offset > from {
			continue
		}
		renamed = name
		edits, _ := Rename(d, offset, "renamed")
		for _, edit := range edits {
			diag.Fix{Edits: edit.Edits}.Apply(edit.File.Text)
		}
	}
	return nil
}

func TestEveryRequestAtEveryOffsetOfEveryPrefix(t *testing.T) {
	styles, policy := exampleStyles(t), readExample(t, "reference/policies/support.cedar")
	for i, style := range append(styles, [2]string{examplePolicy, policy}) {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			f, path, text := load(fileTexts{yamlName: styles[0][1], examplePolicy: policy}, "\n"), style[0], style[1]
			for end := range len(text) + 1 {
				f.SetBuffer(source.New(path, text[:end]))
				from := max(end-60, 0) // what is further back is as it was in a shorter prefix
				if end%25 == 0 {
					from = 0
				}
				if err := askAll(Open(f.Workspace, path), from); err != nil {
					t.Fatalf("%v in\n%s", err, text[:end])
				}
			}
		})
	}
}

var slips = strings.Split(`"|'|{|}|[|]|,|:|: |-|- |#| #|&a |*a|<<: |!|\|\u|>-|é|😀|.|(|)|;|::| has |@|`+"\n|\r\n|\t|  |\n  |\n    ", "|")

func mistype(t *rapid.T, text string, slips []string, most int) string {
	for range rapid.IntRange(1, most).Draw(t, "slips") {
		runes := []rune(text)
		at := int(rapid.Uint64().Draw(t, "at") * 2654435761 % uint64(len(runes)+1))
		text = string(runes[:at]) + rapid.SampledFrom(slips).Draw(t, "typed") + string(runes[min(at+rapid.IntRange(0, 2).Draw(t, "deleted"), len(runes)):])
	}
	return text
}

func TestEveryRequestInAMistypedFile(t *testing.T) {
	policy := readExample(t, "reference/policies/support.cedar")
	texts := append(exampleStyles(t), [2]string{examplePolicy, policy}, [2]string{yamlName, readExample(t, "mistakes/cloakpipe.manifest.yaml")})
	proptest.CheckSlow(t, func(t *rapid.T) {
		f, chosen := load(fileTexts{yamlName: texts[0][1], examplePolicy: policy}, "\n"), rapid.SampledFrom(texts).Draw(t, "file")
		text := mistype(t, chosen[1], slips, 12)
		f.SetBuffer(source.New(chosen[0], text))
		before, _ := f.Check(chosen[0], f.Kind(chosen[0]))
		if err := askAll(Open(f.Workspace, chosen[0]), 0); err != nil {
			t.Fatalf("%v in\n%s", err, text)
		}
		// A recovered shares the compiler's caches, and must leave nothing in them.
		f.SetBuffer(source.New(chosen[0], text))
		if after, _ := f.Check(chosen[0], f.Kind(chosen[0])); !reflect.DeepEqual(after[0].Diagnostics, before[0].Diagnostics) {
			t.Fatalf("a recovered tree changed the diagnostics of\n%s", text)
		}
	})
}

func TestTypingTheExampleEachKeyIsOffered(t *testing.T) {
	for _, style := range exampleStyles(t) {
		path, text, keys := style[0], style[1], 0
		whole := load(fileTexts{path: text + "‸"}, "\n").document.(*gateManifest)
		whole.walk(source.Span{End: len(text)}, func(entry syntax.Pair, slot shape.Slot) {
			if entry.Key == nil || slot.Key == nil {
				return
			}
			keys++
			for end := entry.Key.Span().Start; end < entry.Key.Span().End; end++ {
				f := load(fileTexts{path: text[:end] + "‸"}, "\n")
				if offered := labels(f.document.Complete(end)); !slices.Contains(offered, slot.Key.Name) {
					t.Fatalf("%s is not among %v after\n%s", slot.Key.Name, offered, text[:end])
				}
			}
		})
		if keys < 30 {
			t.Errorf("only %d keys were tried", keys)
		}
	}
}

func TestAFixRemovesItsDiagnosticAndAddsNoError(t *testing.T) {
	errorsIn := func(path, text string) (*fixture, []diag.Diagnostic) {
		f := load(fileTexts{path: text + "‸", examplePolicy: ""}, "\n")
		reports, _ := f.Check(path, f.Kind(path))
		return f, slices.DeleteFunc(reports[0].Diagnostics, func(d diag.Diagnostic) bool { return d.Severity != diag.Error })
	}
	fixed := 0
	tryFixes := func(t interface{ Fatalf(string, ...any) }, path, text string) {
		f, before := errorsIn(path, text)
		for _, action := range f.document.Actions(f.whole()) {
			if !action.Edit.IsNew && action.Diagnostic.Severity == diag.Error {
				after := apply(text, action.Edit.Edits...)
				if _, left := errorsIn(path, after); len(left) >= len(before) {
					t.Fatalf("%q turns\n%s\ninto\n%s", action.Title, text, after)
				}
				fixed++
			}
		}
	}
	tryFixes(t, yamlName, readExample(t, "mistakes/cloakpipe.manifest.yaml"))
	styles := exampleStyles(t)
	// Each file has one slip in one word: of two, the first can hide the second.
	proptest.Check(t, func(t *rapid.T) {
		style := rapid.SampledFrom(styles).Draw(t, "file")
		words := regexp.MustCompile(`\w+`).FindAllStringIndex(style[1], -1)
		word := words[int(rapid.Uint64().Draw(t, "word")*2654435761%uint64(len(words)))]
		tryFixes(t, style[0], style[1][:word[0]]+mistype(t, style[1][word[0]:word[1]], []string{"", "q", "X", "_", "-"}, 1)+style[1][word[1]:])
	})
	if fixed < 200 {
		t.Errorf("only %d fixes were tried", fixed)
	}
}
