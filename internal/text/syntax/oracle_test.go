package syntax

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/yamlgen"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func parse(text string) *Document { return new(Parser).Parse(source.New("a.yaml", text)) }

func anyDocument(t *rapid.T) (jsonval.Object, string) {
	value := rapid.MapOfN(rapid.SampledFrom([]string{"a", "tools", "b c", "404"}),
		rapid.Custom(func(t *rapid.T) jsonval.Value { return yamlgen.Value(t, 3) }), 0, 3).Draw(t, "value")
	return value, yamlgen.Document(t, value)
}

// shapeOf spells a tree as written: aliases and merge keys unexpanded, scalars untyped.
func shapeOf(n *Node) string {
	var parts []string
	for _, item := range n.Items {
		parts = append(parts, shapeOf(item))
	}
	for _, pair := range n.Pairs {
		parts = append(parts, shapeOf(pair.Key), shapeOf(pair.Value))
	}
	return spellShape(n.anchor(), map[Kind]string{List: "list", Map: "map", Alias: "alias"}[n.Kind], n.Text, parts)
}

func oracleShapeOf(n *yaml.Node) string {
	var parts []string
	for _, child := range n.Content {
		parts = append(parts, oracleShapeOf(child))
	}
	return spellShape(n.Anchor, map[yaml.Kind]string{yaml.SequenceNode: "list", yaml.MappingNode: "map", yaml.AliasNode: "alias"}[n.Kind], n.Value, parts)
}

func spellShape(anchor, kind, text string, parts []string) string {
	return fmt.Sprintf("&%s %s%q%v", anchor, kind, text, parts)
}

func oracle(text string) (string, bool) {
	var first, second yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	if decoder.Decode(&first) != nil || !errors.Is(decoder.Decode(&second), io.EOF) {
		return "", false
	}
	return oracleShapeOf(first.Content[0]), true
}

func TestEveryStyleReadsAsTheValueAndAsASecondParserReadsIt(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		value, text := anyDocument(t)
		document := parse(text)
		if len(document.Diagnostics) > 0 {
			t.Fatalf("%q: %v", text, document.Diagnostics)
		}
		if got := document.Root.Value(); !jsonval.Equal(got, value) {
			t.Fatalf("%q reads as %s, want %s", text, jsonval.Canonical(got), jsonval.Canonical(value))
		}
		if want, ok := oracle(text); !ok || shapeOf(document.Root) != want {
			t.Fatalf("%q:\n ours   %s\n second %s", text, shapeOf(document.Root), want)
		}
	})
}

func TestAPlainStringInBracketsGoesOnWhateverItsNextLineStartsWith(t *testing.T) {
	// A `- ` is left out: it is refused, since it is far more often a list's item in the wrong place.
	for _, start := range strings.Fields("? \" ' | > & ! * % @ ` = <<") {
		for _, layout := range []string{"a: {b: c\n %s d}\n", "a: {b: c\n        %s d}\n", "a: [c\n %s ]\n", "- a: {? b\n   %s d}\n"} {
			text := fmt.Sprintf(layout, start)
			document := parse(text)
			if want, ok := oracle(text); !ok || len(document.Diagnostics) > 0 || shapeOf(document.Root) != want {
				t.Errorf("%q: %v\n ours   %s\n second %s", text, document.Diagnostics, shapeOf(document.Root), want)
			}
		}
	}
}

// Where the second parser leaves YAML 1.2: it breaks lines at U+2028, ends an anchor's name at a colon,
// takes a block's indentation from a line of spaces, and takes the `...` after a document that is one block for its text.
var oracleDiffers = regexp.MustCompile(`\x{2028}|&\S*:|[|>].*[\r\n]+[ \t]+[\r\n]|[|>].*[\r\n]+\.\.\.`)

func TestATypoIsNeverReadInTwoWays(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		_, text := anyDocument(t)
		for range 5 {
			mistyped := yamlgen.Mistype(t, yamlgen.Mistype(t, text)) + "\n"
			document := parse(mistyped)
			checkPlaces(t, source.New("", mistyped).Text, document.Diagnostics)
			if want, ok := oracle(mistyped); ok && len(document.Diagnostics) == 0 && shapeOf(document.Root) != want && !oracleDiffers.MatchString(mistyped) {
				t.Fatalf("%q:\n ours   %s\n second %s", mistyped, shapeOf(document.Root), want)
			}
		}
	})
}

func checkPlaces(t interface{ Fatalf(string, ...any) }, text string, diagnostics []diag.Diagnostic) {
	for _, d := range diagnostics {
		if d.Span.Start < 0 || d.Span.Start > d.Span.End || d.Span.End > len(text) || !utf8.ValidString(d.Span.In(text)) {
			t.Fatalf("%q: %v is not on its characters", text, d)
		}
		if d.Message != diag.Printable(d.Message) || strings.Contains(d.Message, "(MISSING)") || strings.Contains(d.Message, "(EXTRA") {
			t.Fatalf("%q: the message %q is garbled", text, d.Message)
		}
	}
}

func TestAStringInAnyStyleMapsBackToItsSource(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		value := yamlgen.Text.Draw(t, "value")
		place := yamlgen.Place{Indent: "      ", Newline: rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline"), InFlow: rapid.Bool().Draw(t, "flow")}
		before, after := "# 😀\ntools:  \n  t:\t# é\n    k: ", "\n  u: 1\n"
		if place.InFlow {
			before, after = "# 😀\ntools:\n  t: { 'é''': \"\\u00e9\",\tk: ", " }\n"
		}
		before, after = strings.ReplaceAll(before, "\n", place.Newline), strings.ReplaceAll(after, "\n", place.Newline)
		scalar := yamlgen.String(t, value, place)
		text := before + scalar.Written + after
		document := parse(text)
		if len(document.Diagnostics) > 0 {
			t.Fatalf("%q: %v", text, document.Diagnostics)
		}
		node := at(document.Root, "tools", "t", "k")
		if node.Text != value {
			t.Fatalf("%q reads as %q", text, node.Text)
		}
		appended := diag.Fix{Edits: node.Rewrite(diag.Edit{Span: source.At(len(value)), Text: "z"})}.Apply(text)
		if again := parse(appended); len(again.Diagnostics) > 0 || at(again.Root, "tools", "t", "k").Value() != value+"z" {
			t.Fatalf("appending to %q gives %q: %v", text, appended, again.Diagnostics)
		}
		for _, offset := range slices.Sorted(maps.Keys(scalar.Places)) {
			want := scalar.Places[offset]
			_, size := utf8.DecodeRuneInString(value[offset:])
			part := source.Span{Start: offset, End: offset + size}
			if got := node.Locate(part); got != want.Shift(len(before)) {
				t.Fatalf("%q: character %d is at %v, want %v", text, offset, got, want.Shift(len(before)))
			}
			edit := diag.Edit{Span: part, Text: rapid.SampledFrom([]string{"'x'", `\.`, `"`, "a, b", "a: #", "1"}).Draw(t, "text")}
			edited := diag.Fix{Edits: node.Rewrite(edit)}.Apply(text)
			again := parse(edited)
			if len(again.Diagnostics) > 0 || at(again.Root, "tools", "t", "k").Value() != (diag.Fix{Edits: []diag.Edit{edit}}).Apply(value) {
				t.Fatalf("rewriting %v of %q gives %q: %v", edit, text, edited, again.Diagnostics)
			}
		}
	})
}

func at(n *Node, path ...string) *Node {
	for _, name := range path {
		for _, pair := range n.Entries() {
			if pair.Key.Text == name {
				n = pair.Value.Resolve()
				break
			}
		}
	}
	return n
}

// placesOf spells a tree with its spans and what its aliases stand for.
func placesOf(n *Node) string {
	text := fmt.Sprint(n.Kind, n.Span(), n.Uncertain, n.Text)
	for _, item := range n.Items {
		text += "[" + placesOf(item.Resolve()) + "]"
	}
	for _, pair := range n.Entries() {
		text += fmt.Sprint("{", placesOf(pair.Key), pair.Duplicate, placesOf(pair.Value.Resolve()), "}")
	}
	return text
}

func TestIncrementalEqualsWhole(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		_, first := anyDocument(t)
		var parser Parser
		text := first
		for turn := range 8 {
			got, fresh := parser.Parse(source.New("a.yaml", text)), parse(text)
			if placesOf(got.Root) != placesOf(fresh.Root) || fmt.Sprint(got.Diagnostics) != fmt.Sprint(fresh.Diagnostics) {
				t.Fatalf("%q: %v, but afresh %v", text, got.Diagnostics, fresh.Diagnostics)
			}
			clean := source.New("", text).Text
			if body := firstDocument(clean, newResolver(nil)); len(got.Diagnostics) == 0 && got.Root.Kind == Map {
				if unsplit := newResolver(nil).resolveWhole(parseWhole(body.In(clean), body.Start)); placesOf(unsplit.Root) != placesOf(got.Root) {
					t.Fatalf("%q:\n split   %s\n unsplit %s %v", text, placesOf(got.Root), placesOf(unsplit.Root), unsplit.Diagnostics)
				}
			}
			text = yamlgen.Mistype(t, text)
			if turn%3 == 2 {
				text = first
			}
		}
	})
}

func TestABlocksHeaderIsReadAsTheSecondParserReadsIt(t *testing.T) {
	signs := []string{"", "+", "-", "0", "1", "2", "x"}
	for _, style := range []string{"|", ">"} {
		for i := range len(signs) * len(signs) * len(signs) {
			header := style + signs[i%len(signs)] + signs[i/len(signs)%len(signs)] + signs[i/len(signs)/len(signs)]
			for _, text := range []string{"a: " + header + "\n", "a: " + header + " # c\n  x\n\n"} {
				document := parse(text)
				if want, ok := oracle(text); ok != (len(document.Diagnostics) == 0) || ok && shapeOf(document.Root) != want {
					t.Errorf("%q: %v\n ours   %s\n second %s", text, document.Diagnostics, shapeOf(document.Root), want)
				}
			}
		}
	}
}

func TestAnEntryNeedsALineOfItsOwn(t *testing.T) {
	for _, value := range [][2]string{{"'x", "'"}, {`"x`, `"`}, {"[x,", "]"}, {"{x: 1,", "}"}} {
		for _, entries := range [][2]string{{"a: ", "b: 1"}, {"- ", "- 1"}, {"a: ", "&n b: 1"}, {"a: ", "? b"}, {"a:\n      c: ", "b: 1"}, {"- c: ", "- 1"}} {
			head := "t:\n    " + entries[0] + value[0] + "\n"
			if text := head + " " + value[1] + "  " + entries[1] + "\n"; len(parse(text).Diagnostics) == 0 {
				t.Errorf("%q is accepted", text)
			}
			text := head + "        " + value[1] + "\n    " + entries[1] + "\n"
			if found := parse(text).Diagnostics; len(found) > 0 {
				t.Errorf("%q: %v", text, found)
			}
		}
	}
}

func TestWhatFollowsAnExplicitKeyIsReadAsTheSecondParserReadsIt(t *testing.T) {
	for _, key := range []string{"'k'", `"k"`, "k # c", "|\n    k"} {
		for _, after := range []string{"", " é", "- b", " [b]", "\n    b", "\n    - b", "\n    b: 1", "\n  - b", "\n  b", "\n  b: 1", "\n  : b", "\n  ? b", "\nb: 1"} {
			text := "t:\n  ? " + key + after + "\n"
			document := parse(text)
			checkPlaces(t, text, document.Diagnostics)
			if want, ok := oracle(text); ok != (len(document.Diagnostics) == 0) || ok && shapeOf(document.Root) != want {
				t.Errorf("%q: %v\n ours   %s\n second %s", text, document.Diagnostics, shapeOf(document.Root), want)
			}
		}
	}
}
