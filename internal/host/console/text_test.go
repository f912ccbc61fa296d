package console

import (
	"html"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
)

var marks = regexp.MustCompile(`<mark class="(?:hidden|blank)">([^<]*)</mark>`)

func TestHiddenCharactersAreMarked(t *testing.T) {
	for text, want := range map[string]string{
		"Grüße, 世界 שלום":                    "Grüße, 世界 שלום",
		"a\u202eb":                          "a[right-to-left override U+202E]b",
		"a\u200b\u200b\u3164\ufe00\u2800":   "a[zero-width space U+200B × 2, U+3164, U+FE00, U+2800]",
		"\U000e003c\U000e0062\U000e007f":    "[invisible text: &lt;b, U+E007F]",
		" a\r\n\tb\n":                       "[␣]a[␍]\n[⇥]\tb[↵]\n",
		"a" + strings.Repeat("\n ", 9):      "a[9 line breaks, 9 spaces]\n",
		"a" + strings.Repeat(" ", 99) + "b": "a[99 spaces]b",
		"\xff\x00\u0085\u2028":              "\uFFFD[null U+0000, U+0085, U+2028]",
	} {
		if got := marks.ReplaceAllString(string(new(revealer).text(text)), "[$1]"); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestAnEmojiIsNoHiddenText(t *testing.T) {
	for text, isSuspect := range map[string]bool{
		"👩\u200d💻": false, "👩🏽\u200d⚕\ufe0f": false, "🏳\ufe0f\u200d🌈": false, "I ❤\ufe0f tea": false, "1\ufe0f\u20e3": false, "™\ufe0f": false,
		"a\u200db": true, "👩\u200db": true, "a\u200d💻": true, "👩\u200d": true, "👩\u200d\u200d💻": true, "a\ufe0f": true, "❤\ufe0f\ufe01": true,
	} {
		var v revealer
		if got := string(v.text(text)); v.foundHidden != isSuspect || (got != text) != isSuspect {
			t.Errorf("%+q: got %+q, and the warning is %t", text, got, v.foundHidden)
		}
	}
}

func TestAnyTextStaysTextAndLosesNothing(t *testing.T) {
	letters := rapid.OneOf(rapid.Rune(), rapid.SampledFrom([]rune("<>&\"' \n\r\t\u202e\u200b\U000e003c")))
	proptest.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(letters).Draw(t, "text")
		revealed := string(new(revealer).text(text))
		rest := marks.ReplaceAllString(revealed, "")
		if strings.ContainsAny(rest, `<>"`) || strings.ContainsFunc(revealed, func(r rune) bool { return !unicode.IsPrint(r) && r != '\n' && r != '\t' }) {
			t.Fatalf("%q", revealed)
		}
		drawn := func(text string) string {
			return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || isHidden(r) }), "")
		}
		if drawn(html.UnescapeString(rest)) != drawn(text) {
			t.Fatalf("%q", revealed)
		}
	})
}

func renderDetails(t *testing.T, arguments string) string {
	rendered, err := New(Config{}).renderCards("details", layOut([]byte(arguments), nil))
	if err != nil {
		t.Fatal(err)
	}
	return string(rendered)
}

func TestArgumentsAreLaidOutForReading(t *testing.T) {
	tags := regexp.MustCompile(`(</?(?:dl|dt|dd|div|ol|li|p)\b[^>]*>)+`)
	for arguments, want := range map[string]string{
		`{"orderId":100.000000000000001,"dry_run":false}`: "|Dry run|no|Order ID|100.000000000000001|",
		`{"order_id":1,"orderId":2,"Order ID":3}`:         "|“Order ID”|3|“orderId”|2|“order_id”|1|",
		`{"a":["x",{"b":null}],"z":""}`:                   "|Z|empty text|A|x|B|no value|",
		`{"a":[[[[["deep"]]]]]}`:                          `|A|["deep"]|Shown as JSON, because it has so many parts.|`,
	} {
		got := strings.NewReplacer("<bdi>", "", "</bdi>", "", "<code>", "", "</code>", "").Replace(tags.ReplaceAllString(renderDetails(t, arguments), "|"))
		if html.UnescapeString(got) != want {
			t.Errorf("%s: got %s, want %s", arguments, got, want)
		}
	}
}

func TestHugeArgumentsAreShownWholeInFewElements(t *testing.T) {
	for _, value := range []string{`[` + strings.Repeat(`0,`, 50_000) + `"end"]`, `"` + strings.Repeat(`a\u200b`, 20_000) + `end"`} {
		rendered := renderDetails(t, `{"amount":5,"value":`+value+`}`)
		if strings.Count(rendered, "</") > maxMarks+100 || !strings.Contains(rendered, "end") || !strings.Contains(rendered, "Scroll in the box") {
			t.Errorf("%.20s has %d elements", value, strings.Count(rendered, "</"))
		}
	}
}

// The gate's packages are internal to it, so this reads their source.
func TestTheGatesCodesAndGroundsHavePlainWords(t *testing.T) {
	var source strings.Builder
	for _, folder := range []string{"gate", "internal/compile"} {
		root := os.DirFS(filepath.Join(programs.Root(), folder))
		err := fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
				text, _ := fs.ReadFile(root, name)
				source.Write(text)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	codes := regexp.MustCompile(`\sReason = "(\w+)"|rule\.Reason = "(\w+)"`).FindAllStringSubmatch(source.String(), -1)
	for _, code := range codes {
		if reasons[code[1]+code[2]] == "" {
			t.Errorf("%s has no plain words", code[0])
		}
	}
	if len(codes) < 20 {
		t.Errorf("only %d codes were found", len(codes))
	}
	for written := range plainGrounds {
		if !strings.Contains(source.String(), `"`+written) {
			t.Errorf("the gate no longer says %q", written)
		}
	}
}
