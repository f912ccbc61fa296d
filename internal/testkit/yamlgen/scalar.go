package yamlgen

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Scalar is a string as written, and where in that each of its characters stands.
type Scalar struct {
	Written string
	// Places has a span for each character that is no white space, by its byte offset in the value.
	Places map[int]source.Span
}

// Place is what surrounds a scalar.
type Place struct {
	// Indent is what the scalar's further lines start with: two spaces more than its key has.
	Indent  string
	Newline string
	InFlow  bool
	IsKey   bool
}

var (
	notPlain = regexp.MustCompile("^$|^[-?:,\\[\\]{}#&*!|>'\"%@`<~.+0-9\\s]|[\\s:]$|:\\s|\\s#|^(?i:true|false|null)$")
	// Only double quotes can keep white space beside a line break.
	spaceAtBreak = regexp.MustCompile(`[ \t]\n|\n[ \t]`)
	// The parser refuses a lone dash that starts a line in brackets, and a string may be folded before any word.
	notPlainInFlow = regexp.MustCompile(`[,\[\]{}?]|\s-(\s|$)`)
)

// String writes value in one of the styles that can hold it.
func String(t *rapid.T, value string, place Place) Scalar {
	printable := !strings.ContainsFunc(value, needsEscape)
	styles := []string{`"`}
	if printable && !spaceAtBreak.MatchString(value) && !(place.IsKey && strings.Contains(value, "\n")) {
		styles = append(styles, "'")
		if !notPlain.MatchString(value) && !(place.InFlow && notPlainInFlow.MatchString(value)) {
			styles = append(styles, "", "")
		}
	}
	if printable && !place.InFlow && !place.IsKey && strings.TrimSpace(value) != "" {
		styles = append(styles, "|", ">")
	}
	w := scalarWriter{t: t, Place: place, value: value, places: map[int]source.Span{}}
	if style := rapid.SampledFrom(styles).Draw(t, "style"); style == "|" || style == ">" {
		w.block(style)
	} else {
		w.inline(style)
	}
	return Scalar{Written: w.out.String(), Places: w.places}
}

func needsEscape(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsPrint(r) }

type scalarWriter struct {
	Place
	t      *rapid.T
	value  string
	out    strings.Builder
	places map[int]source.Span
}

func (w *scalarWriter) sometimes() bool { return rapid.IntRange(0, 3).Draw(w.t, "vary") == 3 }

func (w *scalarWriter) char(offset int, written string) {
	if !isSpace(w.value[offset]) {
		w.places[offset] = source.Span{Start: w.out.Len(), End: w.out.Len() + len(written)}
	}
	w.out.WriteString(written)
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\n' }

// canFold reports whether the character at offset is a single space between words.
func (w *scalarWriter) canFold(offset int) bool {
	return !w.IsKey && w.value[offset] == ' ' && offset > 0 && offset < len(w.value)-1 && !isSpace(w.value[offset-1]) && !isSpace(w.value[offset+1])
}

func (w *scalarWriter) inline(quote string) {
	w.out.WriteString(quote)
	for offset, r := range w.value {
		switch {
		case w.canFold(offset) && w.sometimes():
			w.out.WriteString(w.Newline + w.Indent)
		case quote == `"`:
			if !w.IsKey && !unicode.IsSpace(r) && w.sometimes() && w.sometimes() {
				w.out.WriteString(`\` + w.Newline + w.Indent)
			}
			w.char(offset, w.escaped(r))
		case r == '\n':
			if offset == 0 || w.value[offset-1] != '\n' {
				w.out.WriteString(w.Newline)
			}
			w.out.WriteString(w.Newline + w.Indent)
		case r == '\'' && quote == "'":
			w.char(offset, "''")
		default:
			w.char(offset, string(r))
		}
	}
	w.out.WriteString(quote)
}

func (w *scalarWriter) escaped(r rune) string {
	switch {
	case r == '"' || r == '\\':
		return `\` + string(r)
	case r == '\n':
		return `\n`
	case !needsEscape(r) && !w.sometimes():
		return string(r)
	case r < 0x100:
		return fmt.Sprintf(`\x%02x`, r)
	case r < 0x10000:
		return fmt.Sprintf(`\u%04X`, r)
	}
	return fmt.Sprintf(`\U%08x`, r)
}

func (w *scalarWriter) block(style string) {
	body := strings.TrimRight(w.value, "\n")
	w.out.WriteString(style)
	if isSpace(strings.TrimLeft(body, "\n")[0]) || w.sometimes() {
		w.out.WriteString("2")
	}
	w.out.WriteString([]string{"-", "", "+"}[min(len(w.value)-len(body), 2)])
	if w.sometimes() {
		w.out.WriteString("  # it's a \"note")
	}
	offset, previousFolds := 0, false
	for line := range strings.SplitSeq(body, "\n") {
		folds := style == ">" && line != "" && !isSpace(line[0])
		if folds && previousFolds {
			w.out.WriteString(w.Newline)
		}
		w.out.WriteString(w.Newline)
		if line != "" {
			w.out.WriteString(w.Indent)
			previousFolds = folds
		}
		for at, r := range line {
			if folds && w.canFold(offset+at) && w.sometimes() {
				w.out.WriteString(w.Newline + w.Indent)
			} else {
				w.char(offset+at, string(r))
			}
		}
		offset += len(line) + 1
	}
	w.out.WriteString(strings.Repeat(w.Newline, max(len(w.value)-len(body)-1, 0)))
}
