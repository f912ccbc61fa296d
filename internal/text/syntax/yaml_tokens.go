package syntax

import (
	"strings"

	"github.com/goccy/go-yaml/scanner"
	yamltoken "github.com/goccy/go-yaml/token"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

type tokenKind uint8

const (
	scalarToken   tokenKind = iota
	emptyToken              // a value that is left out
	propertyToken           // an anchor or a tag
	colonToken
	dashToken
	questionToken
	commaToken
	openToken
	closeToken
	invalidToken
)

// token is one of the lexer's tokens, with its position in the real text.
type token struct {
	kind  tokenKind
	style Style
	// startsLine means that only white space comes before it on its line.
	startsLine bool
	inFlow     bool
	span       source.Span
	// line and column count from 0, the column in bytes.
	line, column int
}

// The rest of the lexer's types are plain scalars.
var tokenKinds = map[yamltoken.Type]token{
	yamltoken.SingleQuoteType:   {style: SingleQuoted},
	yamltoken.DoubleQuoteType:   {style: DoubleQuoted},
	yamltoken.LiteralType:       {style: Block},
	yamltoken.FoldedType:        {style: Block},
	yamltoken.AnchorType:        {kind: propertyToken},
	yamltoken.TagType:           {kind: propertyToken},
	yamltoken.MappingValueType:  {kind: colonToken},
	yamltoken.SequenceEntryType: {kind: dashToken},
	yamltoken.MappingKeyType:    {kind: questionToken},
	yamltoken.CollectEntryType:  {kind: commaToken},
	yamltoken.MappingStartType:  {kind: openToken},
	yamltoken.SequenceStartType: {kind: openToken},
	yamltoken.MappingEndType:    {kind: closeToken},
	yamltoken.SequenceEndType:   {kind: closeToken},
	yamltoken.InvalidType:       {kind: invalidToken},
}

// tokenize reads text up to its end or its first invalid token, and drops the comments.
func tokenize(text string) []token {
	// If the lexer mistakes a character of a plain scalar for structure, replace that character and lex again.
	for budget := rereadAllowance; ; budget -= len(text) {
		tokens, misread := lex(text)
		if misread < 0 || budget < 0 {
			return tokens
		}
		text = text[:misread] + "x" + text[misread+1:]
	}
}

func lex(text string) (tokens []token, misread int) {
	var lexer scanner.Scanner
	lexer.Init(simplifyForLexer(text))
	lexed, _ := lexer.Scan() // an error comes as the last token too
	tokens, misread = make([]token, 0, len(lexed)), -1
	place := tokenLocator{text: text}
	depth, awaitsBlockText := 0, false
	var before *token // nil after a comment
	for _, raw := range lexed {
		t := place.next(raw)
		t.inFlow = depth > 0
		inPlainText := t.inFlow && before != nil && before.isPlain()
		switch {
		case raw.Type == yamltoken.CommentType:
			before = nil
			continue
		case t.kind != invalidToken && awaitsBlockText, t.isPlain() && (inPlainText || before.isAnchorSign(text, t)):
			awaitsBlockText = false
			if t.span.Len() > 0 {
				tokens[len(tokens)-1].span.End = t.span.End
			}
			continue
		case inPlainText && misread < 0 && t.continuesPlain(text):
			misread = t.span.Start
		case t.kind == openToken:
			depth++
		case t.kind == closeToken:
			depth = max(depth-1, 0)
		}
		tokens = append(tokens, t)
		before, awaitsBlockText = &tokens[len(tokens)-1], t.style == Block
	}
	return tokens, misread
}

func (t *token) isPlain() bool { return t.kind == scalarToken && t.style == Plain }

// continuesPlain reports whether t belongs to the plain scalar before it, in flow style. The lexer wrongly ends such a scalar
// at a line that is indented less than its key, and at a colon that simplifyForLexer had to keep.
func (t *token) continuesPlain(text string) bool {
	if t.kind == colonToken {
		return !endsKey(text, t.span.Start)
	}
	return t.startsLine && strings.IndexByte(`"'|>&!?`, text[t.span.Start]) >= 0
}

// isAnchorSign reports whether t is the & before name, which the lexer gives as a token of its own.
func (t *token) isAnchorSign(text string, name token) bool {
	return t != nil && t.span.In(text) == "&" && t.span.End == name.span.Start
}

// tokenLocator finds tokens in the real text. The lexer's own positions drift, but apart from white space,
// the bytes of a token's Origin correspond one to one to those of the text.
type tokenLocator struct {
	text                    string
	offset, line, lineStart int
}

func (p *tokenLocator) next(raw *yamltoken.Token) token {
	t := tokenKinds[raw.Type]
	left := len(raw.Origin) - strings.Count(raw.Origin, " ") - strings.Count(raw.Origin, "\n")
	if left == 0 {
		return token{kind: t.kind, span: source.At(p.offset)}
	}
	previousEnd := p.offset
	for p.offset < len(p.text) && isSpace(p.text[p.offset]) {
		p.step()
	}
	t.span.Start, t.line, t.column, t.startsLine = p.offset, p.line, p.offset-p.lineStart, previousEnd <= p.lineStart
	for ; left > 0 && p.offset < len(p.text); p.step() {
		if !isSpace(p.text[p.offset]) {
			left--
		}
	}
	t.span.End = p.offset
	return t
}

func (p *tokenLocator) step() {
	p.offset++
	if p.text[p.offset-1] == '\n' {
		p.line, p.lineStart = p.line+1, p.offset
	}
}
