package render

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// shownLine is a source line in three parts, ready for a terminal.
type shownLine struct{ before, marked, after string }

// Each part of a line is cut to about this many bytes, for JSON on one line.
const maxPart = 120

func clip(before, marked, after string) shownLine {
	if len(before) > maxPart {
		before = "…" + before[runeStart(before, len(before)-maxPart/2):]
	}
	if len(marked) > maxPart {
		marked, after = marked[:runeStart(marked, maxPart)]+"…", ""
	}
	if len(after) > maxPart {
		after = after[:runeStart(after, maxPart/2)] + "…"
	}
	return shownLine{before: visible(before), marked: visible(marked), after: visible(after)}
}

func runeStart(text string, offset int) int {
	for offset > 0 && !utf8.RuneStart(text[offset]) {
		offset--
	}
	return offset
}

func visible(text string) string { return diag.Printable(strings.ReplaceAll(text, "\t", "    ")) }

// cells is how many columns of a terminal text takes.
func cells(text string) int {
	count := 0
	for _, r := range text {
		kind := width.LookupRune(r).Kind()
		switch {
		case unicode.In(r, unicode.Mn, unicode.Me):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			count += 2
		default:
			count++
		}
	}
	return count
}
