package pattern

import (
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Kind is what a token does.
type Kind uint8

// The kinds of token.
const (
	// Literal is one character that stands for itself, or \Q…\E.
	Literal Kind = iota
	// Escape is one character, spelt with a backslash.
	Escape
	// Class is a dot, a set in brackets, or an escape such as \d.
	Class
	Anchor
	Repeat
	Bar
	// Open is a group's parenthesis with its name or flags.
	Open
	Close
	// Flags is a group such as (?i), which holds nothing.
	Flags
)

// Token is one part of a pattern. Go's parser keeps no places.
type Token struct {
	Kind Kind
	Span source.Span
}

var (
	escapeForm = lazy.Regexp(`^\\(?s:[xpP]\{[^}]*\}|x[0-9a-fA-F]{2}|[0-7]{1,3}|[pP]?.)?`)
	classForm  = lazy.Regexp(`^\[\^?\]?(?s:\[:\^?[a-z]+:\]|\\.|[^\]])*\]?`)
	repeatForm = lazy.Regexp(`^(?:[*+?]|\{(?:0|[1-9][0-9]*)(?:,(?:0|[1-9][0-9]*)?)?\})\??`)
	groupForm  = lazy.Regexp(`^\((?:\?P?<\w*>|\?[a-zA-Z-]*[:)])?`)
)

// Tokens splits any text, whether or not it is a pattern.
func Tokens(text string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for start := 0; start < len(text); {
			kind, length := firstToken(text[start:])
			if !yield(Token{Kind: kind, Span: source.Span{Start: start, End: start + length}}) {
				return
			}
			start += length
		}
	}
}

func firstToken(text string) (kind Kind, length int) {
	switch text[0] {
	case '\\':
		return firstEscape(text)
	case '[':
		return Class, len(classForm().FindString(text))
	case '.':
		return Class, 1
	case '^', '$':
		return Anchor, 1
	case '|':
		return Bar, 1
	case ')':
		return Close, 1
	case '(':
		group := groupForm().FindString(text)
		if strings.HasSuffix(group, ")") {
			return Flags, len(group)
		}
		return Open, len(group)
	case '*', '+', '?', '{':
		if repeat := repeatForm().FindString(text); repeat != "" {
			return Repeat, len(repeat)
		}
	}
	_, length = utf8.DecodeRuneInString(text)
	return Literal, length
}

func firstEscape(text string) (kind Kind, length int) {
	escape := escapeForm().FindString(text)
	letter := escape[1:min(2, len(escape))]
	switch {
	case letter == "Q":
		_, after, _ := strings.Cut(text, `\E`)
		return Literal, len(text) - len(after)
	case strings.ContainsAny(letter, "dDsSwWpP"):
		return Class, len(escape)
	case strings.ContainsAny(letter, "AzbB"):
		return Anchor, len(escape)
	}
	return Escape, len(escape)
}
