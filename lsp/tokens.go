package lsp

import (
	"context"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/ide"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

type tokenType struct {
	kind ide.Kind
	name string
}

// The protocol's standard types, so that every theme has a colour for them.
var tokenTypes = []tokenType{
	{ide.KindArgument, "parameter"}, {ide.KindVariable, "variable"}, {ide.KindMember, "property"}, {ide.KindFunction, "function"},
	{ide.KindKeyword, "keyword"}, {ide.KindOperator, "operator"}, {ide.KindType, "type"}, {ide.KindString, "string"},
	{ide.KindNumber, "number"}, {ide.KindComment, "comment"}, {ide.KindAnnotation, "decorator"}, {ide.KindRegexp, "regexp"},
	{ide.KindTool, "method"}, {ide.KindMark, "enumMember"},
}

func tokenLegend() protocol.SemanticTokensLegend {
	legend := protocol.SemanticTokensLegend{TokenModifiers: []string{}}
	for _, t := range tokenTypes {
		legend.TokenTypes = append(legend.TokenTypes, t.name)
	}
	return legend
}

func (s *server) SemanticTokensFull(_ context.Context, params *protocol.SemanticTokensParams) (*protocol.SemanticTokens, error) {
	d, ok := s.serve(params.TextDocument)
	if !ok {
		return nil, nil
	}
	return d.encode(s.client.knownTokens(d.Tokens(source.Span{End: len(d.file.Text)}))), nil
}

func (s *server) SemanticTokensRange(_ context.Context, params *protocol.SemanticTokensRangeParams) (*protocol.SemanticTokens, error) {
	d, ok := s.serve(params.TextDocument)
	if !ok {
		return nil, nil
	}
	return d.encode(s.client.knownTokens(d.Tokens(d.span(params.Range)))), nil
}

// knownTokens leaves out the types that the client's list lacks, if it has given one.
func (c client) knownTokens(tokens []ide.Token) []ide.Token {
	for _, t := range tokenTypes {
		if len(c.tokenTypes) > 0 && !slices.Contains(c.tokenTypes, t.name) {
			tokens = slices.DeleteFunc(tokens, func(token ide.Token) bool { return token.Kind == t.kind })
		}
	}
	return tokens
}

// encode cuts tokens at line ends, which few clients can colour across.
func (m mapper) encode(tokens []ide.Token) *protocol.SemanticTokens {
	data := make([]uint32, 0, 5*len(tokens))
	var last protocol.Position
	for _, token := range tokens {
		index := slices.IndexFunc(tokenTypes, func(t tokenType) bool { return t.kind == token.Kind })
		offset := token.Span.Start
		for line := range strings.Lines(token.Span.In(m.file.Text)) {
			if part := m.rangeOf(source.Span{End: len(strings.TrimRight(line, "\r\n"))}.Shift(offset)); part.Start != part.End {
				if part.Start.Line > last.Line {
					last.Character = 0
				}
				data = append(data, part.Start.Line-last.Line, part.Start.Character-last.Character, part.End.Character-part.Start.Character, uint32(index), 0)
				last = part.Start
			}
			offset += len(line)
		}
	}
	return &protocol.SemanticTokens{Data: data}
}
