package yamlfmt

import (
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/yamlgen"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

func document(t *rapid.T) string {
	child := rapid.Custom(func(t *rapid.T) jsonval.Value { return yamlgen.Value(t, 3) })
	return yamlgen.Document(t, rapid.MapOfN(yamlgen.Text, child, 0, 5).Draw(t, "value"))
}

// content is a text's lines without their white space, and without the indentation indicators of block scalars.
func content(text string) (lines []string) {
	for line := range strings.Lines(indicator.ReplaceAllString(text, "$1")) {
		if squeezed := strings.Join(strings.Fields(line), ""); squeezed != "" {
			lines = append(lines, squeezed)
		}
	}
	return lines
}

var indicator = regexp.MustCompile(`([|>][-+]?)\s*[0-9]*`)

// After a key that has an anchor, a tag or a `?`, the lexer wants a string's further lines indented more than YAML does.
// The formatter then has to leave the file alone.
var markedKey = regexp.MustCompile(`(?m)^[-\s]*([&!].*:|\?)\s`)

func commentsOf(file *source.File) (comments []string) {
	for _, span := range new(syntax.Parser).Parse(file).Comments() {
		comments = append(comments, span.In(file.Text))
	}
	return comments
}

// checkFormatted holds all that the formatter promises for a text that parses, and returns the result.
func checkFormatted(t rapid.TB, text string) string {
	file := source.New("a.yaml", text)
	result, err := Format(file)
	if errors.As(err, new(SyntaxError)) || errors.Is(err, errChanged) && markedKey.MatchString(file.Text) {
		return text
	}
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	got := result.File
	before, after := new(syntax.Parser).Parse(file), new(syntax.Parser).Parse(got)
	if len(after.Diagnostics) > 0 || string(jsonval.Exact(before.Root.Value())) != string(jsonval.Exact(after.Root.Value())) {
		t.Fatalf("the value of %q has changed in %q", text, got.Text)
	}
	if !slices.Equal(commentsOf(file), commentsOf(got)) || !slices.Equal(content(file.Text), content(got.Text)) {
		t.Fatalf("more than the white space of %q has changed in %q", text, got.Text)
	}
	if edited := (diag.Fix{Edits: result.Edits}).Apply(file.Text); edited != got.Text {
		t.Fatalf("the edits give %q, not %q", edited, got.Text)
	}
	if again, err := Format(got); err != nil || len(again.Edits) > 0 {
		t.Fatalf("%q gives %q, and then %q, %v", text, got.Text, again.File.Text, err)
	}
	return got.Text
}

func TestFormattingKeepsTheValueAndTheCommentsAndIsIdempotent(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		text := document(t)
		formatted := checkFormatted(t, text)
		var before, after any
		if yaml.Unmarshal([]byte(text), &before) != nil {
			return
		}
		if err := yaml.Unmarshal([]byte(formatted), &after); err != nil || !reflect.DeepEqual(before, after) {
			t.Fatalf("another parser reads %q differently from %q: %v", formatted, text, err)
		}
	})
}

func TestWhateverParsesAfterTypingIsFormatted(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.Custom(document), rapid.Map(rapid.SampledFrom(layouts), func(c layoutCase) string { return c.before })).Draw(t, "text")
		for range 4 {
			text = yamlgen.Mistype(t, text)
			checkFormatted(t, text)
		}
	})
}

func FuzzFormat(f *testing.F) {
	for _, c := range layouts {
		f.Add(c.before)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if survivesSaving(source.New("", text)) {
			checkFormatted(t, text)
		}
	})
}
