// Package marked reads test texts in which «these» mark ranges, and checks diagnostics against them.
package marked

import (
	"fmt"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Strip gives text without its marks, and the spans that they stood around, in the order of their starts.
func Strip(text string) (plain string, spans []source.Span) {
	var out strings.Builder
	var open []int
	for len(text) > 0 {
		if rest, found := strings.CutPrefix(text, "«"); found {
			text, open, spans = rest, append(open, len(spans)), append(spans, source.At(out.Len()))
		} else if rest, found := strings.CutPrefix(text, "»"); found {
			spans[open[len(open)-1]].End = out.Len()
			text, open = rest, open[:len(open)-1]
		} else {
			out.WriteByte(text[0])
			text = text[1:]
		}
	}
	return out.String(), spans
}

// Show is text with one span marked.
func Show(text string, span source.Span) string {
	return text[:span.Start] + "«" + span.In(text) + "»" + text[span.End:]
}

// SyntaxError is a marked text with one syntax error.
type SyntaxError struct {
	Text string
	// Says is a part of the message.
	Says string
	// Fixed is the text after the fix. It is empty if there must be none.
	Fixed string
}

// Check returns an error unless parse reports the expected syntax error. The fixed text must parse.
func (f SyntaxError) Check(parse func(string) *diag.Diagnostic) error {
	text, spans := Strip(f.Text)
	got := parse(text)
	if got == nil {
		return fmt.Errorf("%s: no error", f.Text)
	}
	fixed := ""
	if len(got.Fixes) > 0 {
		fixed = got.Fixes[0].Apply(text)
	}
	if got.Span != spans[0] || !strings.Contains(got.Message, f.Says) || fixed != f.Fixed || fixed != "" && parse(fixed) != nil {
		return fmt.Errorf("got %q, want %q", SyntaxError{Text: Show(text, got.Span), Says: got.Message, Fixed: fixed}, f)
	}
	return nil
}

// Want splits `CODE | part of the message | part of the fixed text`. The message may be left out, and the last part is there only for a fix.
func Want(line string) []string {
	parts := strings.Split(strings.TrimSpace(line), " | ")
	if len(parts) == 1 {
		return append(parts, "")
	}
	return parts
}
