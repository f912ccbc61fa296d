package yamlfmt

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

type layoutCase struct{ name, before, after string }

var layouts = []layoutCase{
	{"levels", "  a:\n       b:   1\n       c:\n        d: 2\n", "a:\n  b: 1\n  c:\n    d: 2\n"},
	{"lists", "a:\n-   b: 1\n    c:\n    - - x\n      -  y\n-\n     d: 2\ne: 3\n", "a:\n  - b: 1\n    c:\n      - - x\n        - y\n  -\n    d: 2\ne: 3\n"},
	{"brackets", "a : {b: [ 1 ,2 ],\"c\":{ },d: [ ],e: , f}\n", "a: { b: [1, 2], \"c\": {}, d: [], e: , f }\n"},
	{"a lone dash", "a: {b: -}\n", "a: { b: -}\n"},
	{"blank lines", "\n \na: 1  \n\n\t\n\nb: 2\t# c \n\n\n", "a: 1\n\nb: 2 # c\n"},
	{"last line end", "a: 1\nb: 2", "a: 1\nb: 2\n"},
	{"markers", "%YAML   1.2\n---   # c\n  a: 1\n...\n  # d\n", "%YAML 1.2\n--- # c\na: 1\n...\n# d\n"},
	{"anchors, tags and merge keys", "a:   &x   !!map\n    &k b:  !!str   1\n    c: 2\nd:\n    <<:   [ *x ]\n    *k  :    [&e , *e ]\n", "a: &x !!map\n  &k b: !!str 1\n  c: 2\nd:\n  <<: [*x]\n  *k : [&e , *e]\n"},
	{"explicit keys", "a:\n    ?   b\n    :   c: 1\n        d: 2\n", "a:\n  ? b\n  : c: 1\n    d: 2\n"},
	{"a value below its key", "a:\n        b\nc:\n {d: 1}\n", "a:\n  b\nc:\n  { d: 1 }\n"},
	{"block scalars", "a:\n    b:   |   # c\n          x  \n\n\n            # y\n\n\n    d: >-\n     z\n", "a:\n  b: | # c\n    x  \n\n\n      # y\n\n  d: >-\n    z\n"},
	{"indentation indicators", "a:\n- |4-\n      x\n    y\n- b: >1\n     z\n", "a:\n  - |2-\n      x\n    y\n  - b: >2\n        z\n"},
	{"kept blank lines", "a: |+\n    x\n\n \n\nb: |+\n    y\n\n\n", "a: |+\n  x\n\n\n\nb: |+\n  y\n\n\n"},
	{"a line of spaces in a block", "a: |\n    x\n      \nb: 1\n", "a: |\n  x\n    \nb: 1\n"},
	{"a comment after a block", "a: |\n      x\n   # c\nb: 1\n", "a: |\n  x\n# c\nb: 1\n"},
	{"strings of several lines", "a: x  \n         y\n\n\n z\nb: \"x\\ \n        y\\\n   z\"\n", "a: x\n  y\n\n\n  z\nb: \"x\\ \n  y\\\n  z\"\n"},
	{"lines under the first", "t:\n    a:  x\n        y\n    b: 'x\n        y'\n    c: [x,\n        y]\n", "t:\n  a: x\n     y\n  b: 'x\n      y'\n  c: [x,\n      y]\n"},
	{"brackets over lines", "t:\n    a: { # c\n            b: [\n      1,\n\n\n         # d\n      2\n        ], e: 3\n      }\n", "t:\n  a: { # c\n    b: [\n      1,\n\n      # d\n      2\n    ], e: 3\n  }\n"},
	{"comments", "a:\n# b\n    b:\n        c: 1\n        # c\n    # d\n    d:\n         # none\ne: 1\n   # end\n", "a:\n  # b\n  b:\n    c: 1\n    # c\n  # d\n  d:\n    # none\ne: 1\n# end\n"},
	{"one scalar", "permit (\n      principal\n);", "permit (\n      principal\n);"},
	{"only comments", "\n  # a\n\n\n# b", "# a\n\n# b\n"},
	{"values in a column", "t:\n    a:    1\n    # c\n    long: 2\n\n    b:    3\n", "t:\n  a:    1\n  # c\n  long: 2\n\n  b: 3\n"},
	{"a table", "a:  {b: 1,   c: 2} # x\nbb: {b: 100, c: 3} # y\n", "a:  { b: 1,   c: 2 } # x\nbb: { b: 100, c: 3 } # y\n"},
	{"comments in a column", "é: {b: 1}  # x\nc: 2       # y\nd: 3   # z\n", "é: { b: 1 } # x\nc: 2        # y\nd: 3 # z\n"},
	{"a comment that goes on", "t:\n    a: 1   # x\n           # y\n    b: 2\n", "t:\n  a: 1   # x\n         # y\n  b: 2\n"},
}

func TestLayout(t *testing.T) {
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			saved, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			return saved
		}
	}
	savedAs := map[string]func(string) string{
		"LF":       func(text string) string { return text },
		"CRLF":     strings.NewReplacer("\n", "\r\n").Replace,
		"CR":       strings.NewReplacer("\n", "\r").Replace,
		"BOM":      func(text string) string { return "\ufeff" + text },
		"UTF-16LE": utf16(unicode.LittleEndian),
		"UTF-16BE": utf16(unicode.BigEndian),
	}
	for _, c := range layouts {
		for form, save := range savedAs {
			for _, text := range []string{c.before, c.after} {
				if got, err := Format(source.New("a.yaml", save(text))); err != nil || got.File.Saved != save(c.after) {
					t.Errorf("%s, %s: %q gives %q, %v; want %q", c.name, form, text, got.File.Text, err, c.after)
				}
			}
		}
	}
}

func TestEditsTouchOnlyWhatChanges(t *testing.T) {
	got, err := Format(source.New("a.yaml", "a:\r\n    b: 1 \r\n    c: [2]\nd: {e: 3}\r\n"))
	want := []diag.Edit{
		{Span: source.Span{Start: 4, End: 6}},
		{Span: source.Span{Start: 12, End: 17}, Text: "\r\n"},
		{Span: source.Span{Start: 25, End: 26}, Text: "\r\n"},
		{Span: source.At(30), Text: " "},
		{Span: source.At(34), Text: " "},
	}
	if err != nil || !slices.Equal(got.Edits, want) {
		t.Errorf("got %+v, %v", got.Edits, err)
	}
}

func TestWhatCannotBeReadIsLeftAlone(t *testing.T) {
	for _, text := range []string{"a:   {b: 1\n", "a:   1\na: 2\n", "a:   1\n---\nb: 2\n", "a:   \x00", "a:   caf\xe9", "\ufeffa:   caf\xe9", "a:   " + strings.Repeat("x", source.MaxSize)} {
		if got, err := Format(source.New("a.yaml", text)); !errors.As(err, new(SyntaxError)) || got.File.Saved != text {
			t.Errorf("%.20q: %v", text, err)
		}
	}
	const halfASurrogatePair = "\xff\xfea\x00:\x00 \x00 \x00\x00\xd8x\x00"
	if got, err := Format(source.New("a.yaml", halfASurrogatePair)); !errors.Is(err, errEncoding) || got.File.Saved != halfASurrogatePair {
		t.Errorf("bad UTF-16: %v", err)
	}
	if got, err := Format(source.New("a.json", `{"a":1}`)); err != nil || len(got.Edits) > 0 {
		t.Errorf("JSON: %v, %v", got.Edits, err)
	}
}

func TestTheLastCheckSeesEveryKindOfChange(t *testing.T) {
	old := source.New("a.yaml", "a: &x ['1', 2] # c\n")
	for _, text := range []string{"a: &x ['1', 3] # c\n", "a: &x [\"1\", 2] # c\n", "a: &y ['1', 2] # c\n", "b: &x ['1', 2] # c\n", "a: &x ['1', 2]\n", "a: &x ['1', !!str 2] # c\n", "a: &x ['1', 2 # c\n"} {
		changed := source.New("a.yaml", text)
		if isSameDocument(new(syntax.Parser).Parse(old), new(syntax.Parser).Parse(changed), old, changed) {
			t.Errorf("%q counts as the same", text)
		}
	}
}
