package ide

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/jsonval"
)

const (
	maxShown  = 200
	maxDetail = 40
)

// shortened is a user's text on one line, cut after so many characters.
func shortened(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		text = string(runes[:most]) + "…"
	}
	return diag.Printable(text)
}

// code shows a user's text as it is: inside backticks, nothing in it is Markdown.
func code(text string) string {
	text = shortened(text, maxShown)
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 || text == "" {
		text = " " + text + " "
	}
	return fence + text + fence
}

func codeList(texts []string, conjunction string) string {
	shown := make([]string, len(texts))
	for i, text := range texts {
		shown[i] = code(text)
	}
	return diag.List(shown, conjunction)
}

func asJSON(value jsonval.Value) string { return string(jsonval.Canonical(value)) }

func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

func bullets(lines []string) string {
	const most = 20
	if len(lines) > most {
		lines = append(lines[:most:most], "and more")
	}
	if len(lines) == 0 {
		return ""
	}
	return "- " + strings.Join(lines, "\n- ")
}
