package manifest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func withRule(rule string) string { return header + "tools: { t: { args: { a: " + rule + " } } }\n" }

func nested(levels int) string {
	return withRule("{ const: " + strings.Repeat("[", levels-5) + strings.Repeat("]", levels-5) + " }")
}

func aliasBomb() string {
	text := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		text += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
	}
	return text
}

func numbered(format string, count int) string {
	var text strings.Builder
	for n := range count {
		fmt.Fprintf(&text, format, n)
	}
	return text.String()
}

var pastALimit = map[string]string{
	"size.yaml":      "#" + strings.Repeat(" ", source.MaxSize),
	"depth.yaml":     nested(65) + "unknown: 1\n",
	"brackets.yaml":  "a: " + strings.Repeat("[", 4<<20),
	"dashes.yaml":    strings.Repeat("- ", 2<<20),
	"brackets.json":  strings.Repeat("[", 4<<20),
	"nodes.yaml":     "a: [" + strings.Repeat("1,", 3<<20) + "]",
	"nodes.json":     "[" + strings.Repeat("1,", 3<<20) + "1]",
	"tools.yaml":     header + "tools:\n" + numbered("  t%d: {}\n", 100_001),
	"tools.json":     `{"tools": {` + numbered(`"t%d": {},`, 100_000) + `"last": {}}}`,
	"tag.yaml":       withRule("{ enum: [" + strings.Repeat("1,", 200_000) + "!!str 1] }"),
	"aliases.yaml":   aliasBomb(),
	"pattern.yaml":   withRule("{ pattern: "+strings.Repeat("a", MaxEmbedded+1)+" }") + "unknown: 1\n",
	"condition.yaml": header + "tools: { t: { approval: { when: " + strings.Repeat("(", 65) + " } } }",
}

func TestPastALimitThatIsTheOnlyError(t *testing.T) {
	for name, text := range pastALimit {
		if got := compile(name, text).Report.Diagnostics; len(got) != 1 || got[0].Code != diag.TooLarge {
			t.Errorf("%s: %.300v", name, fmt.Sprint(got))
		}
	}
}

func TestAtALimitThereIsNoError(t *testing.T) {
	for name, text := range map[string]string{
		"size":         header + "#" + strings.Repeat(" ", source.MaxSize-len(header)-1),
		"depth":        nested(64),
		"plain values": withRule("{ enum: [" + strings.Repeat("1,", 200_000) + "1] }"),
		"pattern":      withRule("{ pattern: " + strings.Repeat("a", MaxEmbedded) + " }"),
	} {
		if got := compile("m.yaml", text).Report.Diagnostics; got != nil {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func TestBytesThatAreNoText(t *testing.T) {
	for saved, says := range map[string]string{"release: caf\xe9\n": "not UTF-8", "r\x00e\x00": "NUL"} {
		if got := compile("m.yaml", saved).Report.Diagnostics; len(got) != 1 || got[0].Code != diag.Syntax || !strings.Contains(got[0].Message, says) {
			t.Errorf("%q: %v", saved, got)
		}
	}
}
