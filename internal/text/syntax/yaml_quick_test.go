package syntax

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
	"unsafe"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/yamlgen"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// everyField spells all that a reader sets.
func everyField(n *Node) string {
	spelt := fmt.Sprintf("(%d %d %t %q %v %v", n.Kind, n.Style, n.inFlow, n.Text, n.span, *n.extras())
	for _, item := range n.Items {
		spelt += everyField(item)
	}
	for _, pair := range n.Pairs {
		spelt += everyField(pair.Key) + ":" + everyField(pair.Value)
	}
	return spelt + ")"
}

func isReadQuickly(t interface{ Fatalf(string, ...any) }, text string) bool {
	text = source.New("", text).Text
	quick, _ := (&chunk{text: text}).readQuickly()
	if quick == nil || strings.ContainsFunc(text, isControl) {
		return false
	}
	c := &chunk{text: text}
	general, failed := c.readTokens(tokenize(text))
	if failed != nil || c.errors != nil {
		t.Fatalf("%q is read quickly, but has the error %v %v", text, failed, c.errors)
	}
	if everyField(quick) != everyField(general) {
		t.Fatalf("%q:\n quick   %s\n general %s", text, everyField(quick), everyField(general))
	}
	return true
}

const usualYAML = `  send: &send # a comment
    args:
      to: { type: string, pattern: "^a\\.b$", enum: [a, 'it''s', -1.5], items: &item {} }
      cc: *item
    hint: >-
      Some words
      and more.

    approval:
      when: amount > 5 && to != "x"
      show:
      - to
      - name: cc
        of: [
          1, {"a":2},
        ]
    <<: *send
    empty:
`

func TestUsualYAMLIsReadQuickly(t *testing.T) {
	for _, text := range []string{usualYAML, strings.ReplaceAll(usualYAML, "\n", "\r\n"), strings.TrimSpace(usualYAML), strings.Repeat("[", maxDepth) + strings.Repeat("]", maxDepth)} {
		if !isReadQuickly(t, text) {
			t.Errorf("%q is left to goccy", text)
		}
	}
	if isReadQuickly(t, "a: "+strings.Repeat("[", maxDepth)+strings.Repeat("]", maxDepth)) {
		t.Error("text that is nested too deeply is read")
	}
}

var yamlPieces = strings.Split("a~b1~é~\u00a0~ ~ ~  ~\n~\n~\n  ~\n    ~\r\n~\t~: ~: ~:~k: ~- ~-~, ~,~[~]~{~}~\"~'~\"q\"~'q'~\\~#~ #~&x ~&~*x~*~|~>~|-\n   t\n~?~!~%~<<~...~12:30", "~")

func TestTheQuickReaderAgreesWithGoccy(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		_, text := anyDocument(t)
		isReadQuickly(t, text)
		for range 20 {
			isReadQuickly(t, yamlgen.Mistype(t, text))
			pieces := strings.Join(rapid.SliceOfN(rapid.SampledFrom(yamlPieces), 0, 6).Draw(t, "pieces"), "")
			at := rapid.IntRange(0, len(usualYAML)).Draw(t, "at")
			for _, around := range [][2]string{{"", ""}, {"k: v", "\nl: w\n"}, {"k: [v", "]"}, {"- {k", ": v}"}, {usualYAML[:at], usualYAML[at:]}} {
				isReadQuickly(t, around[0]+pieces+around[1])
			}
		}
	})
}

func TestANodeStaysSmall(t *testing.T) {
	if size := unsafe.Sizeof(Node{}); size > 112 {
		t.Errorf("a node takes %d bytes", size)
	}
}

func FuzzQuickReader(f *testing.F) {
	f.Add(usualYAML)
	f.Fuzz(func(t *testing.T, text string) {
		if utf8.ValidString(text) {
			isReadQuickly(t, text)
		}
	})
}
