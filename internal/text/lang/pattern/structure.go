package pattern

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Alternative is one of the branches that a whole pattern consists of.
type Alternative struct {
	Span source.Span
	// Body is Span without any flags at its start.
	Body source.Span
	// Alone is a pattern for this branch only, under the flags that hold for it. It may be joined to other text.
	Alone string
}

// Alternatives splits a pattern at its bars, and at those of a group that is all of a branch.
func Alternatives(text string) []Alternative {
	return alternatives(text, slices.Collect(Tokens(text)), 0, "(?:", ")")
}

func alternatives(text string, tokens []Token, start int, opened, closers string) (all []Alternative) {
	for first := 0; first <= len(tokens); {
		end := endOfBranch(tokens, first)
		branch, span := tokens[first:end], source.At(start)
		if len(branch) > 0 {
			span.End = branch[len(branch)-1].Span.End
		}
		body := span
		for ; len(branch) > 0 && branch[0].Kind == Flags; branch = branch[1:] {
			opened, body.Start = opened+branch[0].Span.In(text), branch[0].Span.End
		}
		if isOneGroup(branch) {
			all = append(all, alternatives(text, branch[1:len(branch)-1], branch[0].Span.End, opened+branch[0].Span.In(text), closers+")")...)
		} else {
			all = append(all, Alternative{Span: span, Body: body, Alone: opened + closed(body.In(text)) + closers})
		}
		// Flags hold to the end of their group, across bars.
		depth := 0
		for _, token := range branch {
			depth += token.Kind.nesting()
			if depth == 0 && token.Kind == Flags {
				opened += token.Span.In(text)
			}
		}
		first, start = end+1, span.End+len("|")
	}
	return all
}

func (k Kind) nesting() int {
	switch k {
	case Open:
		return 1
	case Close:
		return -1
	default:
		return 0
	}
}

func endOfBranch(tokens []Token, end int) int {
	for depth := 0; end < len(tokens) && (depth > 0 || tokens[end].Kind != Bar); end++ {
		depth += tokens[end].Kind.nesting()
	}
	return end
}

func isOneGroup(tokens []Token) bool {
	depth := 0
	for i, token := range tokens {
		depth += token.Kind.nesting()
		if depth == 0 {
			return i > 0 && i == len(tokens)-1
		}
	}
	return false
}

// Alone is a pattern that may be joined to other text.
func Alone(text string) string { return "(?:" + closed(text) + ")" }

// closed ends an open \Q, which would take in whatever followed.
func closed(text string) string {
	if !strings.Contains(text, `\Q`) {
		return text
	}
	tokens := slices.Collect(Tokens(text))
	if last := tokens[len(tokens)-1].Span.In(text); strings.HasPrefix(last, `\Q`) && !strings.HasSuffix(last[2:], `\E`) {
		return text + `\E`
	}
	return text
}

// Character is the one character that a token stands for, however it is spelt: a, \. or [.].
func (t Token) Character(text string) (r rune, is bool) {
	written := t.Span.In(text)
	switch {
	case t.Kind == Escape:
		written = written[1:]
	case t.Kind == Class && len(written) > 2 && written[0] == '[':
		written = strings.TrimPrefix(written[1:len(written)-1], `\`)
	case t.Kind != Literal:
		return 0, false
	}
	r, size := utf8.DecodeRuneInString(written)
	isEscapedLetter := strings.Contains(t.Span.In(text), `\`) && (unicode.IsLetter(r) || unicode.IsDigit(r))
	return r, size == len(written) && !isEscapedLetter
}
