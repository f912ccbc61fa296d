package syntax

import "strings"

// filler starts the only words that the lexer does not try to read as numbers.
const filler = '_'

// mask is the text that goccy's lexer is given: all that cannot be structure becomes a filler, byte for byte,
// and only white space is added or dropped. The lexer then finds where tokens start and end, and their
// values are read from the real text. Unmasked, it takes the `12:30` of `{a: [12:30]}` for a key and a value,
// loses count of escapes and tabs, and needs quadratic time for a run of `<` or of empty lines.
func mask(text string) string {
	masked := make([]byte, 0, len(text)+len(text)/8+1)
	for line := range strings.Lines(text) {
		indent, content := indentOf(line), strings.Trim(line, whiteSpace)
		if content != "" {
			masked = append(appendMasked(append(masked, line[:indent]...), content), '\n')
		}
	}
	return string(masked)
}

func appendMasked(masked []byte, line string) []byte {
	var lastWord byte // the last byte that was no white space
	inHeader := false // of a block scalar, such as |2-
	for i := 0; i < len(line); i++ {
		c := line[i]
		inHeader = c == '|' || c == '>' || inHeader && (c == '+' || c == '-' || '0' <= c && c <= '9')
		switch {
		case isSpace(c):
			masked = append(masked, ' ')
			continue
		case c == ',':
			masked = append(masked, ", "...) // or the lexer reads on in an anchor's name
		case c == '\\' && strings.HasPrefix(line[i+1:], `\`):
			masked = append(masked, filler, filler)
			i++
		case inHeader || isStructure(line, i, lastWord):
			masked = append(masked, c)
		default:
			masked = append(masked, filler)
		}
		lastWord = c
	}
	return masked
}

func isStructure(line string, i int, lastWord byte) bool {
	switch line[i] {
	case '[', ']', '{', '}', '"', '\'', '&', '!':
		return true
	case '-', '?':
		return spaceAt(line, i+1)
	case '#':
		return i == 0 || isSpace(line[i-1])
	case '\\':
		return strings.HasPrefix(line[i+1:], `"`)
	case ':':
		// After a quoted key, as in JSON, a colon needs no space.
		return endsKey(line, i) || lastWord == '"' || lastWord == '\''
	}
	return false
}

// endsKey reports whether a colon ends a plain key in flow style.
func endsKey(text string, colon int) bool {
	return spaceAt(text, colon+1) || strings.IndexByte(flowIndicators, text[colon+1]) >= 0
}
