package diag

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

const (
	maxQuoted = 60
	maxListed = 20
)

// Quote puts a user's text into a message: in double quotes, cut when it is long, and Printable.
// Backslashes stay single, so that a pattern reads as it was written.
func Quote(text string) string {
	count := 0
	for offset := range text {
		count++
		if count > maxQuoted {
			return `"` + Printable(text[:offset]) + `…"`
		}
	}
	return `"` + Printable(text) + `"`
}

// Printable escapes what a terminal would obey or hide: control and format characters,
// others that draw nothing, unusual spaces, and bytes that are not UTF-8.
func Printable(text string) string {
	var shown strings.Builder
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		if unicode.IsPrint(r) && (r != utf8.RuneError || size > 1) && (!source.IsInvisibleGraphic(r) || source.IsPartOfEmoji(text, at)) {
			shown.WriteRune(r)
		} else {
			shown.WriteString(strings.Trim(strconv.QuoteToASCII(text[at:at+size]), `"`))
		}
		at += size
	}
	return shown.String()
}

// List joins words as in "a, b or c", cutting a long list short.
func List(words []string, conjunction string) string {
	return listWithMore(words[:min(len(words), maxListed)], len(words)-maxListed, conjunction)
}

func listWithMore(words []string, more int, conjunction string) string {
	if more > 0 {
		return fmt.Sprintf("%s %s %d more", strings.Join(words, ", "), conjunction, more)
	}
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
}

// QuotedList is List with each name quoted.
func QuotedList(names []string, conjunction string) string {
	quoted := make([]string, min(len(names), maxListed))
	for i := range quoted {
		quoted[i] = Quote(names[i])
	}
	return listWithMore(quoted, len(names)-maxListed, conjunction)
}
