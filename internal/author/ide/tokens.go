package ide

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/condition"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/pattern"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/template"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Token is a span that the editor colours.
type Token struct {
	Kind Kind
	Span source.Span
}

func wholeToken(kind Kind) func(string) []Token {
	return func(text string) []Token { return []Token{{Kind: kind, Span: source.Span{End: len(text)}}} }
}

var patternKinds = map[pattern.Kind]Kind{
	pattern.Literal: KindRegexp, pattern.Escape: KindNumber, pattern.Class: KindType, pattern.Anchor: KindKeyword, pattern.Flags: KindKeyword,
	pattern.Repeat: KindFunction, pattern.Bar: KindOperator, pattern.Open: KindOperator, pattern.Close: KindOperator,
}

func patternTokens(text string) (tokens []Token) {
	for token := range pattern.Tokens(text) {
		if last := len(tokens) - 1; last >= 0 && token.Kind == pattern.Literal && tokens[last].Kind == KindRegexp {
			tokens[last].Span.End = token.Span.End
		} else {
			tokens = append(tokens, Token{Kind: patternKinds[token.Kind], Span: token.Span})
		}
	}
	return tokens
}

var templateKinds = map[template.Kind]Kind{
	template.Bracket: KindOperator, template.Function: KindFunction, template.Argument: KindArgument, template.TaskValue: KindVariable,
}

func templateTokens(text string) (tokens []Token) {
	for _, token := range template.Tokens(text) {
		tokens = append(tokens, Token{Kind: templateKinds[token.Kind], Span: token.Span})
	}
	return tokens
}

func conditionTokens(text string) (tokens []Token) {
	parts := condition.Tokens(text)
	for i, role := range condition.Roles(parts)[:len(parts)-1] {
		kind := KindOperator
		written := parts[i].Text
		switch {
		case role == condition.AsPath:
			kind = KindArgument
		case role != condition.AsLiteral:
		case written == "true" || written == "false":
			kind = KindKeyword
		case condition.IsNumber(written):
			kind = KindNumber
		default:
			kind = KindString
		}
		tokens = append(tokens, Token{Kind: kind, Span: parts[i].Span})
	}
	return tokens
}

var cedarKeywords = slices.Concat(cedar.Effects, cedar.Reserved, []string{"when", "unless"})

func (p *policyFile) Tokens(within source.Span) (tokens []Token) {
	arguments := map[int]bool{}
	for _, r := range referencesIn(p.set) {
		rest, _ := r.under(policy.ArgumentsPath)
		for _, name := range r.Names[len(r.Names)-len(rest):] {
			arguments[name.Span.Start] = true
		}
	}
	marks := marksInPolicies(p.set)
	var before cedar.Token
	for token := range cedar.Tokens(p.File().Text) {
		if kind, has := cedarKind(before, token, p.File().Text[token.Span.End:]); has && token.Span.Meets(within) {
			if arguments[token.Span.Start] {
				kind = KindArgument
			}
			tokens = append(tokens, aroundMarks(Token{Kind: kind, Span: token.Span}, marks)...)
		}
		before = token
	}
	return tokens
}

// aroundMarks cuts a string at the marks in it.
func aroundMarks(whole Token, marks []markUse) (tokens []Token) {
	for i := 0; whole.Kind == KindString && i < len(marks); i++ {
		if span := marks[i].Span; whole.Span.Covers(span) {
			tokens = append(tokens, Token{Kind: KindString, Span: source.Span{Start: whole.Span.Start, End: span.Start}}, Token{Kind: KindMark, Span: span})
			whole.Span.Start = span.End
		}
	}
	return slices.DeleteFunc(append(tokens, whole), func(token Token) bool { return token.Span.Len() == 0 })
}

func cedarKind(before, token cedar.Token, after string) (kind Kind, has bool) {
	isWord := token.Kind == cedar.Word
	switch {
	case token.Text == "@", isWord && before.Text == "@":
		return KindAnnotation, true
	case token.Kind == cedar.Sign:
		return KindOperator, strings.ContainsAny(token.Text, "=<>!&|+-*")
	case !isWord:
		return map[cedar.Kind]Kind{cedar.Digits: KindNumber, cedar.Quoted: KindString, cedar.Comment: KindComment}[token.Kind], true
	case before.Text != "." && slices.Contains(cedarKeywords, token.Text):
		return KindKeyword, true
	case strings.HasPrefix(after, "("):
		return KindFunction, true
	case strings.HasPrefix(after, "::"), before.Text == "is":
		return KindType, true
	case before.Text != "." && slices.Contains(cedar.Variables, token.Text):
		return KindVariable, true
	}
	return KindMember, true
}
