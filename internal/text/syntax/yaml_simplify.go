package syntax

import "strings"

// filler replaces ordinary characters. It is the only first character for which the lexer does not try to parse a word as a number.
const filler = '_'

// simplifyForLexer returns the text that goccy's lexer is given. Every byte that cannot be YAML structure becomes a filler,
// and only white space is added or dropped. The lexer finds where tokens start and end, and their values are read from the real text.
// On the real text, the lexer takes the `12:30` of `{a: [12:30]}` for a key and a value, miscounts escapes and tabs,
// and needs quadratic time for a run of `<` or of empty lines.
func simplifyForLexer(text string) string {
	simplified := make([]byte, 0, len(text)+len(text)/8+1)
	for line := range strings.Lines(text) {
		indent, content := indentOf(line), strings.Trim(line, whiteSpace)
		if content != "" {
			simplified = append(appendSimplified(append(simplified, line[:indent]...), content), '\n')
		}
	}
	return string(simplified)
}

func appendSimplified(simplified []byte, line string) []byte {
	var lastWord byte // the last byte that was no white space
	inHeader := false // of a block scalar, such as |2-
	for i := 0; i < len(line); i++ {
		c := line[i]
		inHeader = c == '|' || c == '>' || inHeader && (c == '+' || c == '-' || '0' <= c && c <= '9')
		switch {
		case isSpace(c):
			simplified = append(simplified, ' ')
			continue
		case c == ',':
			simplified = append(simplified, ", "...) // or the lexer reads on in an anchor's name
		case c == '\\' && strings.HasPrefix(line[i+1:], `\`):
			simplified = append(simplified, filler, filler)
			i++
		case inHeader && c == '+':
			simplified = append(simplified, '-') // the lexer refuses a comment after an empty |+ block
		case inHeader || isStructure(line, i, lastWord):
			simplified = append(simplified, c)
		default:
			simplified = append(simplified, filler)
		}
		lastWord = c
	}
	return simplified
}

func isStructure(line string, i int, lastWord byte) bool {
	switch line[i] {
	case '[', ']', '{', '}', '"', '\'', '&', '!':
		return true
	case '-', '?':
		return spaceAt(line, i+1) && (i == 0 || isSpace(line[i-1]) || strings.IndexByte(flowIndicators+":", line[i-1]) >= 0)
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
