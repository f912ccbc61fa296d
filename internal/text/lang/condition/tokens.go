package condition

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Kind is a token's form. What a Word means depends on where it stands.
type Kind uint8

// The kinds of token.
const (
	End Kind = iota
	// Word is a path, a number, true or false, or a mistake for one.
	Word
	// Quoted is a string, perhaps without its closing quote.
	Quoted
	// Sign is a run of the characters that operators are made of, or any other one character.
	Sign
)

// Token is one part of a condition.
type Token struct {
	Kind Kind
	Text string
	Span source.Span
}

var numberForm = lazy.Regexp(`^-?[0-9]+(\.[0-9]+)?$`)

// Tokens splits any text, whether or not it is a condition. The last is an End.
func Tokens(text string) []Token {
	var tokens []Token
	for rest := text; ; {
		rest = strings.TrimLeft(rest, " \t\r\n")
		kind, length := firstToken(rest)
		tokens = append(tokens, Token{Kind: kind, Text: rest[:length], Span: source.Span{End: length}.Shift(len(text) - len(rest))})
		rest = rest[length:]
		if kind == End {
			return tokens
		}
	}
}

func firstToken(text string) (kind Kind, length int) {
	first, size := utf8.DecodeRuneInString(text)
	switch {
	case text == "":
		return End, 0
	case first == '\'' || first == '"':
		_, after, _ := strings.Cut(text[1:], text[:1])
		return Quoted, len(text) - len(after)
	case isWordRune(first):
		return Word, len(text) - len(strings.TrimLeftFunc(text, isWordRune))
	}
	for _, signs := range []string{"<>=!", "&", "|"} {
		if rest := strings.TrimLeft(text, signs); rest != text {
			return Sign, len(text) - len(rest)
		}
	}
	return Sign, size
}

// isWordRune takes in more than a path may hold, so that an error can speak of the whole word.
func isWordRune(r rune) bool { return r == '.' || lang.IsNameRune(r) || unicode.IsLetter(r) }

func (t Token) isClosed() bool { return len(t.Text) > 1 && t.Text[0] == t.Text[len(t.Text)-1] }
