package jsonval

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Inert returns equivalent JSON that is safe to print: control and invisible characters are written as escapes.
// JSON itself requires that only for ASCII control characters.
func Inert(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return isControl(r) || source.IsInvisibleGraphic(r) }) {
		return text
	}
	var inert []byte
	for at, r := range text {
		if !isControl(r) && (!source.IsInvisibleGraphic(r) || source.IsPartOfEmoji(text, at)) {
			inert = utf8.AppendRune(inert, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			inert = fmt.Appendf(inert, `\u%04x`, unit)
		}
	}
	return string(inert)
}

// isControl leaves out what JSON has escaped already, and the white space between its values.
func isControl(r rune) bool {
	return r >= 0x7f && (unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) || r == 0xfffe || r == 0xffff)
}
