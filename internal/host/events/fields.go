package events

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

// This file lays out an agent's text for a chat: on one line, with no link, and within a size.

// field is one line of a message. Neither part holds a line break or an invisible character.
type field struct{ name, value string }

const (
	maxNameLength = 64
	// minValueLength is the least that is shown of a value before whole lines are left out.
	minValueLength = 32
)

var word = lazy.Regexp(`^[\w./-]+$`)

// wordOrQuoted quotes all but a plain word, so that no text can pass for the message's own.
func wordOrQuoted(text string) string {
	if word().MatchString(text) {
		return text
	}
	return asJSON(strings.ToValidUTF8(text, "\ufffd"))
}

func asJSON(value jsonval.Value) string { return jsonval.Inert(string(jsonval.Exact(value))) }

// layOut writes fields in at most limit UTF-16 units, after escape. It cuts the longest values first, then leaves out lines, and says so.
func layOut(fields []field, limit int, escape func(string) string) string {
	for longest := limit; ; longest = max(minValueLength, longest*9/10) {
		text, shown := fill(fields, longest, limit, escape)
		if shown == len(fields) {
			return text
		}
		if longest == minValueLength {
			const note = "\n[%d more left out]"
			text, shown = fill(fields, longest, limit-len(fmt.Sprintf(note, len(fields))), escape)
			return strings.TrimPrefix(text+fmt.Sprintf(note, len(fields)-shown), "\n")
		}
	}
}

// fill writes as many of the fields as fit.
func fill(fields []field, longest, limit int, escape func(string) string) (text string, shown int) {
	var lines []string
	for _, f := range fields {
		line := escape(defang(cut(f.name, maxNameLength)) + ": " + defang(cut(f.value, longest)))
		limit -= utf16Length(line) + len("\n")
		if limit < 0 {
			break
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n"), len(lines)
}

func cut(text string, longest int) string {
	count := 0
	for offset := range text {
		if count == longest {
			return fmt.Sprintf("%s… [cut, %d more bytes]", text[:offset], len(text)-offset)
		}
		count++
	}
	return text
}

// utf16Length is never less than a service's own count of characters.
func utf16Length(text string) (length int) {
	for _, r := range text {
		length += utf16.RuneLen(r)
	}
	return length
}

// defang puts brackets around the character that makes a link or a mention, as in https[:]//example[.]com and [@]here.
// Chat clients find bare links by themselves, even in text that has no formatting.
func defang(text string) string {
	var safe strings.Builder
	runes := []rune(" " + text + " ")
	for i := 1; i < len(runes)-1; i++ {
		before, r, after := runes[i-1], runes[i], runes[i+1]
		switch {
		case makesLink(before, r, after):
			safe.WriteString("[" + string(r) + "]")
		case r == '[' && strings.ContainsRune(dots+":@", after):
			safe.WriteString(`\u005b`) // the agent's own bracket, which must not be read as ours
		default:
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// dots are those that a host name may have.
const dots = ".。．｡"

func makesLink(before, r, after rune) bool {
	switch {
	case strings.ContainsRune(dots, r):
		return before != ' ' && unicode.IsLetter(after)
	case r == ':':
		return after == '/' || unicode.IsLetter(before) && after != ' '
	case r == '@':
		return after != ' '
	}
	return false
}
