package typed

import (
	"strings"
	"unicode/utf8"
)

// The ways in which a path, of a file or in a URL, could climb out of a folder. Dots and slashes include
// the characters that Unicode normalization turns into them.
const (
	slashClass = `/\\\x{fe68}\x{ff0f}\x{ff3c}`
	// parentSegment matches from the start of a segment. Some servers drop the spaces after it, or all from a `;` on.
	parentSegment = `(?:[.\x{2024}\x{fe52}\x{ff0e}]{2}|\x{2025}) *(?:$|[;%?#` + slashClass + `])`
	// unsafeEscape is what isUnsafeEscape finds.
	unsafeEscape = `%(?:25)*(?:2[eEfF]|5[cC]|0[09aAdD]|[cC][01]|[025]?%(?:25)*(?:3[025]|[46][356]))`
)

func isSlash(r rune) bool {
	return r == '/' || r == '\\' || r == '\ufe68' || r == '\uff0f' || r == '\uff3c'
}

func isDot(r rune) bool { return r == '.' || r == '\u2024' || r == '\ufe52' || r == '\uff0e' }

// whyTraverses says how a path could lead out of a folder, or is "".
func whyTraverses(path string) string {
	startsSegment := true
	for i, r := range path {
		if startsSegment && !isLetter(r) && startsWithParent(path[i:]) {
			return "has a `..` segment"
		}
		if r == '%' && isUnsafeEscape(path[i+1:]) {
			return "has a percent-encoded dot, slash, backslash or control character"
		}
		startsSegment = isSlash(r)
	}
	return ""
}

func startsWithParent(text string) bool {
	const twoDots = '\u2025'
	first, size := utf8.DecodeRuneInString(text)
	if first != twoDots {
		second, secondSize := utf8.DecodeRuneInString(text[size:])
		if !isDot(first) || !isDot(second) {
			return false
		}
		size += secondSize
	}
	rest := strings.TrimLeft(text[size:], " ")
	next, _ := utf8.DecodeRuneInString(rest)
	return rest == "" || isSlash(next) || strings.ContainsRune(";%?#", next)
}

// isUnsafeEscape takes what follows a `%`. It sees through any number of rounds of encoding.
func isUnsafeEscape(text string) bool {
	text = skipEncodedPercents(text)
	switch escapeCode(text) {
	case "2e", "2f", "5c":
		return true
	case "00", "09", "0a", "0d": // C ends a string at a NUL, and URL parsers drop tabs and line breaks
		return true
	case "c0", "c1": // overlong UTF-8 for an ASCII character
		return true
	}
	// The digits of an escape may be encoded themselves, as in %%32%65 and %2%65.
	if text != "" && strings.ContainsRune("025", rune(text[0])) {
		text = text[1:]
	}
	inner, isEncoded := strings.CutPrefix(text, "%")
	if !isEncoded {
		return false
	}
	switch escapeCode(skipEncodedPercents(inner)) {
	case "30", "32", "35", "43", "45", "46", "63", "65", "66":
		return true
	}
	return false
}

func skipEncodedPercents(text string) string {
	for strings.HasPrefix(text, "25") {
		text = text[len("25"):]
	}
	return text
}

func escapeCode(text string) string { return lowerASCII(text[:min(2, len(text))]) }
