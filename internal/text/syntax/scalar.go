package syntax

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

const whiteSpace = " \t\r\n"

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

func skipSpace(text string, offset int) int {
	for offset < len(text) && isSpace(text[offset]) {
		offset++
	}
	return offset
}

// readInline gives a plain or quoted scalar its Text. It is Broken if it has a bad escape.
func (c *chunk) readInline(n *Node) {
	content := n.content()
	special := [...]string{Plain: "\n", SingleQuoted: "\n'", DoubleQuoted: "\n\\"}[n.Style]
	n.Text = content.In(c.text)
	if !strings.ContainsAny(n.Text, special) {
		return
	}
	b := stringBuilder{text: c.text[:content.End]}
	var firstBad source.Span
	var escapes []source.Span
	for at := content.Start; at < content.End; {
		next := strings.IndexAny(b.text[at:], special)
		if next < 0 {
			b.keep(at, content.End)
			break
		}
		next += at
		if b.text[next] == '\n' {
			kept := at + len(strings.TrimRight(b.text[at:next], whiteSpace))
			b.keep(at, kept)
			at = b.fold(kept, " ")
			continue
		}
		b.keep(at, next)
		var good bool
		at, good = b.escape(next)
		escapes = append(escapes, source.Span{Start: next, End: at})
		if !good && firstBad.Len() == 0 {
			firstBad = escapes[len(escapes)-1]
		}
	}
	b.finish(n)
	if firstBad.Len() > 0 && !n.Unclosed() {
		n.Kind = Broken
		c.errors = append(c.errors, badEscape(c.text, firstBad, escapes))
	}
}

// fold reads the white space at start. One line break becomes single, and each further one becomes a newline.
func (b *stringBuilder) fold(start int, single string) int {
	gap := source.Span{Start: start, End: skipSpace(b.text, start)}
	if breaks := strings.Count(gap.In(b.text), "\n"); breaks > 1 {
		b.put(strings.Repeat("\n", breaks-1), gap)
	} else {
		b.put(single, gap)
	}
	return gap.End
}

var (
	shortEscapes = map[rune]string{
		'0': "\x00", 'a': "\a", 'b': "\b", 't': "\t", '\t': "\t", 'n': "\n", 'v': "\v", 'f': "\f", 'r': "\r", 'e': "\x1b",
		' ': " ", '"': `"`, '/': "/", '\\': `\`, 'N': "\u0085", '_': "\u00a0", 'L': "\u2028", 'P': "\u2029",
	}
	hexEscapeDigits = map[rune]int{'x': 2, 'u': 4, 'U': 8}
)

// escape reads the doubled quote or backslash escape at start, and returns its end.
func (b *stringBuilder) escape(start int) (end int, good bool) {
	letter, size := utf8.DecodeRuneInString(b.text[start+1:])
	end = start + 1 + size
	value, good := shortEscapes[letter]
	switch {
	case b.text[start] == '\'':
		value, good = "'", true
	case letter == '\n' || letter == '\r':
		return b.fold(start+1, ""), true
	case hexEscapeDigits[letter] > 0:
		if r, after := hexEscape(b.text, start); utf8.ValidRune(r) {
			value, end, good = string(r), after, true
		} else if low, after := hexEscape(b.text, after); utf16.DecodeRune(r, low) != utf8.RuneError {
			value, end, good = string(utf16.DecodeRune(r, low)), after, true
		}
	}
	b.put(value, source.Span{Start: start, End: end})
	return end, good
}

// hexEscape reads \xFF, \uFFFF or \UFFFFFFFF, and gives -1 for anything else.
func hexEscape(text string, start int) (r rune, end int) {
	if start+2 > len(text) || text[start] != '\\' {
		return -1, start
	}
	end = min(start+2+hexEscapeDigits[rune(text[start+1])], len(text))
	code, err := strconv.ParseUint(text[start+2:end], 16, 31)
	if err != nil || end-start-2 != hexEscapeDigits[rune(text[start+1])] {
		return -1, start
	}
	return rune(code), end
}

// badEscape reports all of a string's bad escapes as one error. Such a string is nearly always a regular expression,
// so the fix also doubles the backslash of a valid escape such as \b, which would otherwise remain a backspace.
func badEscape(text string, first source.Span, all []source.Span) diag.Diagnostic {
	var edits []diag.Edit
	isMixed := false // next to a doubled backslash, a single one may be a typo
	for _, escape := range all {
		isMixed = isMixed || escape.In(text) == `\\`
		if !strings.ContainsAny(escape.In(text)[1:2], "\\\"/uU\r\n") || escape.Len() == len(`\u`) && strings.ContainsAny(escape.In(text), "uU") {
			edits = append(edits, diag.Edit{Span: source.At(escape.Start), Text: `\`})
		}
	}
	written := first.In(text)
	problem := "is no escape that double quotes allow"
	if digits := hexEscapeDigits[rune(written[1])]; digits > 0 {
		problem = "needs " + strconv.Itoa(digits) + " hex digits that name a character"
	}
	return diag.Errorf(diag.Syntax, first, `%s %s; for a backslash write \%[1]s, or use single quotes`, diag.Printable(written), problem).
		WithFix("double the backslash", edits...).SafeIf(!isMixed)
}
