package syntax

import (
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// lineAt is the line that holds offset, without its line break.
func lineAt(text string, offset int) source.Span {
	start := strings.LastIndexByte(text[:offset], '\n') + 1
	line := strings.TrimSuffix(text[start:nextLine(text, offset)], "\n")
	return source.Span{Start: start, End: start + len(strings.TrimSuffix(line, "\r"))}
}

// nextLine is the start of the line after offset's, or the end of text.
func nextLine(text string, offset int) int {
	if length := strings.IndexByte(text[offset:], '\n'); length >= 0 {
		return offset + length + 1
	}
	return len(text)
}

// restOfLine is the span from offset to the end of its line, without trailing white space.
func restOfLine(text string, offset int) source.Span {
	return source.Span{Start: offset, End: offset + len(strings.TrimRight(text[offset:nextLine(text, offset)], whiteSpace))}
}

// indentOf counts the spaces that line starts with.
func indentOf(line string) int {
	spaces := 0
	for spaces < len(line) && line[spaces] == ' ' {
		spaces++
	}
	return spaces
}

// spaceAt reports whether text has white space, or its end, at offset.
func spaceAt(text string, offset int) bool { return offset >= len(text) || isSpace(text[offset]) }

// startsWithWord reports whether text starts with word and then white space or its end.
func startsWithWord(text, word string) bool {
	return strings.HasPrefix(text, word) && spaceAt(text, len(word))
}
