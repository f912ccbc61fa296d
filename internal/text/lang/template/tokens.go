package template

import (
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Kind is what a token is.
type Kind uint8

// The kinds of token. Text outside of braces has none.
const (
	Bracket Kind = iota
	Function
	Argument
	TaskValue
)

// Token is one part of a placeholder.
type Token struct {
	Kind Kind
	Span source.Span
}

var tokenForm = lazy.Regexp(`[{}()]|[\w.-]+`)

// Tokens splits the placeholders of any text, whether or not they are well formed.
func Tokens(text string) (tokens []Token) {
	for _, placeholder := range braced().FindAllStringIndex(text, -1) {
		for _, match := range tokenForm().FindAllStringIndex(text[placeholder[0]:placeholder[1]], -1) {
			token := Token{Kind: Argument, Span: source.Span{Start: match[0], End: match[1]}.Shift(placeholder[0])}
			written := token.Span.In(text)
			switch {
			case strings.ContainsAny(written, "{}()"):
				token.Kind = Bracket
			case strings.HasPrefix(text[token.Span.End:], "("):
				token.Kind = Function
			case strings.HasPrefix(written, TaskPrefix):
				token.Kind = TaskValue
			}
			tokens = append(tokens, token)
		}
	}
	return tokens
}
