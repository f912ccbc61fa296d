// Package typed checks the strings that a rule can know the meaning of: paths, URLs, email addresses and commands.
// Each type accepts a small syntax that all parsers read alike. Each has a check, which takes linear time and
// says why a value fails without quoting it, and a Language that holds exactly the values that pass the check.
package typed

import (
	"regexp"
	"strings"
	"unicode"
)

// Language is the strings that match all of Match, and in which Avoid is not found. Both are in RE2 syntax, and Avoid may be "".
type Language struct{ Match, Avoid string }

// EntryError is why an entry of a list could never match, or would not mean what it seems to.
type EntryError struct {
	// Why completes a sentence that starts with the entry.
	Why string
	// Fix is what was plainly meant, or "".
	Fix string
}

// withFix offers a text in place of the entry, if that text parses.
func withFix[T any](why, fix string, parse func(string) (T, *EntryError)) *EntryError {
	if _, err := parse(fix); err != nil {
		return &EntryError{Why: why}
	}
	return &EntryError{Why: why, Fix: fix}
}

// These are the insides of character classes, for isControl and isSpace.
const (
	controlClass = `\x00-\x1f\x7f-\x9f\x{2028}\x{2029}`
	spaceClass   = ` \xa0\x{1680}\x{2000}-\x{200a}\x{202f}\x{205f}\x{3000}\x{feff}`
)

// isControl includes Unicode's line and paragraph separators, which end a line for many programs.
func isControl(r rune) bool {
	return r < ' ' || 0x7f <= r && r <= 0x9f || r == '\u2028' || r == '\u2029'
}

// isSpace includes the byte order mark, which JavaScript trims as white space.
func isSpace(r rune) bool { return r == '\ufeff' || unicode.IsSpace(r) && !isControl(r) }

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func isHexDigit(r rune) bool { return isDigit(r) || 'a' <= r && r <= 'f' || 'A' <= r && r <= 'F' }

func consistsOf(text string, belongs func(rune) bool) bool {
	for _, r := range text {
		if !belongs(r) {
			return false
		}
	}
	return true
}

// lowerASCII leaves all other letters alone. strings.ToLower would turn the Kelvin sign into a k.
func lowerASCII(text string) string {
	var lower []byte
	for i := range len(text) {
		if 'A' <= text[i] && text[i] <= 'Z' {
			if lower == nil {
				lower = []byte(text)
			}
			lower[i] += 'a' - 'A'
		}
	}
	if lower == nil {
		return text
	}
	return string(lower)
}

// anyCase matches a text in any ASCII case. The flag (?i) would also take the Kelvin sign for k, and the long s for s.
func anyCase(text string) string {
	var expression strings.Builder
	for _, r := range lowerASCII(text) {
		if isLetter(r) {
			expression.WriteString("[" + string(r) + string(unicode.ToUpper(r)) + "]")
		} else {
			expression.WriteString(regexp.QuoteMeta(string(r)))
		}
	}
	return expression.String()
}

// either matches what one of the expressions does, and nothing if there are none.
func either(expressions ...string) string {
	if len(expressions) == 0 {
		return `[^\x00-\x{10ffff}]`
	}
	return "(?:" + strings.Join(expressions, "|") + ")"
}

func optional(expression string) string { return "(?:" + expression + ")?" }

func mapped[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
