package cedar

import (
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Kind is a token's form.
type Kind uint8

// The kinds of token. A Quoted or a Comment may lack its end.
const (
	End Kind = iota
	Word
	Digits
	Quoted
	Comment
	// Sign is an operator, a bracket, or any other one character.
	Sign
)

// Token is one part of a policy file.
type Token struct {
	Kind Kind
	Text string
	Span source.Span
}

// Reserved are the words that cannot be identifiers.
var Reserved = []string{"true", "false", "if", "then", "else", "in", "like", "has", "is", "__cedar"}

// IsIdentifier reports whether name can follow a dot.
func IsIdentifier(name string) bool {
	kind, length := firstToken(name)
	return kind == Word && length == len(name) && !slices.Contains(Reserved, name)
}

// Tokens splits any text, whether or not it is Cedar.
func Tokens(text string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for token := tokenAt(text, 0); token.Kind != End && yield(token); {
			token = tokenAt(text, token.Span.End)
		}
	}
}

func tokenAt(text string, start int) Token {
	for start < len(text) && (text[start] == ' ' || text[start] == '\n' || text[start] == '\t' || text[start] == '\r') {
		start++
	}
	kind, length := firstToken(text[start:])
	return Token{Kind: kind, Text: text[start : start+length], Span: source.Span{Start: start, End: start + length}}
}

// codeAt is like tokenAt, but skips comments. It returns an unclosed comment, so that the parser reports it.
func codeAt(text string, start int) Token {
	token := tokenAt(text, start)
	for token.Kind == Comment && (token.Text[1] == '/' || strings.HasSuffix(token.Text[2:], "*/")) {
		token = tokenAt(text, token.Span.End)
	}
	return token
}

func firstToken(text string) (kind Kind, length int) {
	switch {
	case text == "":
		return End, 0
	case isDigit(text[0]):
		return Digits, runOf(text, isDigit)
	case isWordByte(text[0]):
		return Word, runOf(text, isWordByte)
	case text[0] == '"':
		return Quoted, stringLength(text)
	}
	switch text[:min(2, len(text))] {
	case "//":
		return Comment, runOf(text, isInLine)
	case "/*":
		_, after, _ := strings.Cut(text[2:], "*/")
		return Comment, len(text) - len(after)
	case "::", "==", "!=", "<=", ">=", "&&", "||":
		return Sign, 2
	}
	_, length = utf8.DecodeRuneInString(text)
	return Sign, length
}

func isDigit(b byte) bool    { return '0' <= b && b <= '9' }
func isWordByte(b byte) bool { return isDigit(b) || b == '_' || 'a' <= b|0x20 && b|0x20 <= 'z' }
func isInLine(b byte) bool   { return b != '\n' && b != '\r' }

func runOf(text string, belongs func(byte) bool) int {
	length := 0
	for length < len(text) && belongs(text[length]) {
		length++
	}
	return length
}

// stringLength ends an open string with its line.
func stringLength(text string) int {
	length := 1
	for escaped := false; length < len(text) && isInLine(text[length]); length++ {
		if text[length] == '"' && !escaped {
			return length + 1
		}
		escaped = !escaped && text[length] == '\\'
	}
	return length
}
