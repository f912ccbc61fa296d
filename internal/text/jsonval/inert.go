package jsonval

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Inert returns equivalent JSON that is safe to print: control and invisible characters are written as escapes.
// JSON itself requires that only for ASCII control characters.
func Inert(text string) string {
	isActive := func(r rune) bool {
		return r >= 0x7f && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) || r == 0xfffe || r == 0xffff
	}
	if !strings.ContainsFunc(text, isActive) {
		return text
	}
	var inert []byte
	for _, r := range text {
		if !isActive(r) {
			inert = utf8.AppendRune(inert, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			inert = fmt.Appendf(inert, `\u%04x`, unit)
		}
	}
	return string(inert)
}
