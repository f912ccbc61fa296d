package render

import (
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// Code shows a user's text in Markdown, on one line and as it is: inside backticks, nothing is a link, a tag or a mention.
func Code(text string) string {
	text = diag.Printable(text)
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 || text == "" {
		text = " " + text + " "
	}
	return fence + text + fence
}

// Shortened is a user's text on one line, cut after so many characters.
func Shortened(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		text = string(runes[:most]) + "…"
	}
	return diag.Printable(text)
}
