package lsp

import (
	"context"

	"go.lsp.dev/protocol"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/ide"
)

var symbolKinds = map[ide.Kind]protocol.SymbolKind{
	ide.KindRelease: protocol.SymbolKindModule, ide.KindTool: protocol.SymbolKindFunction,
	ide.KindArgument: protocol.SymbolKindField, ide.KindPolicy: protocol.SymbolKindFunction, ide.KindKey: protocol.SymbolKindProperty,
	ide.KindType: protocol.SymbolKindClass,
}

func (s *server) DocumentSymbol(_ context.Context, params *protocol.DocumentSymbolParams) (protocol.DocumentSymbolResult, error) {
	d, ok := s.serve(params.TextDocument)
	switch {
	case !ok:
		return protocol.DocumentSymbolSlice{}, nil
	case s.client.nestsSymbols:
		return protocol.DocumentSymbolSlice(d.nested(d.Symbols())), nil
	}
	flat := protocol.SymbolInformationSlice{}
	var add func(symbols []ide.Symbol, container string)
	add = func(symbols []ide.Symbol, container string) {
		for _, symbol := range symbols {
			flat = append(flat, s.symbolInformation(symbol.Name, container, symbol.Kind, ide.Location{File: d.file, Span: symbol.Span}))
			add(symbol.Children, symbol.Name)
		}
	}
	add(d.Symbols(), "")
	return flat, nil
}

func (m mapper) nested(symbols []ide.Symbol) []protocol.DocumentSymbol {
	converted := make([]protocol.DocumentSymbol, len(symbols))
	for i, symbol := range symbols {
		converted[i] = protocol.DocumentSymbol{
			Name: symbol.Name, Detail: &symbol.Detail, Kind: symbolKinds[symbol.Kind],
			Range: m.rangeOf(symbol.Span), SelectionRange: m.rangeOf(symbol.NameSpan), Children: m.nested(symbol.Children),
		}
	}
	return converted
}

func (s *server) symbolInformation(name, container string, kind ide.Kind, place ide.Location) protocol.SymbolInformation {
	return protocol.SymbolInformation{
		BaseSymbolInformation: protocol.BaseSymbolInformation{Name: name, Kind: symbolKinds[kind], ContainerName: &container},
		Location:              s.location(place),
	}
}

func (s *server) Symbols(_ context.Context, params *protocol.WorkspaceSymbolParams) (protocol.WorkspaceSymbolResult, error) {
	s.awaitScans()
	symbols := protocol.SymbolInformationSlice{}
	for _, tool := range ide.FindTools(s.workspace, params.Query) {
		symbols = append(symbols, s.symbolInformation(tool.Name, tool.Release, ide.KindTool, tool.Location))
	}
	return symbols, nil
}

func (s *server) FoldingRanges(_ context.Context, params *protocol.FoldingRangeParams) ([]protocol.FoldingRange, error) {
	folds := []protocol.FoldingRange{}
	if d, ok := s.serve(params.TextDocument); ok {
		for _, span := range d.Folds() {
			lines := d.rangeOf(span)
			folds = append(folds, protocol.FoldingRange{StartLine: lines.Start.Line, EndLine: lines.End.Line})
		}
	}
	return folds, nil
}
