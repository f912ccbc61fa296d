package ide

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

const (
	maxShown  = 200
	maxDetail = 40
)

func code(text string) string { return render.Code(render.Shortened(text, maxShown)) }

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
