package lsp

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/ide"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
)

// served is a file of ours, with the mapper for its positions.
type served struct {
	ide.Document
	mapper
}

// serve gives false for a file that is none of ours. Only a manifest can answer without knowing the rest of the workspace.
func (s *server) serve(id protocol.TextDocumentIdentifier) (d served, ok bool) {
	path, isFile := s.pathOf(id.URI)
	if !isFile {
		return d, false
	}
	if kind := s.workspace.Kind(path); kind != workspace.Manifest && kind != workspace.Plugin {
		s.awaitScans()
	}
	if _, isOpen := s.open[path]; isOpen && s.mayFocus {
		s.focus() // until the request is answered
	}
	d.Document = ide.Open(s.workspace, path)
	if d.Document == nil {
		return d, false
	}
	d.mapper = s.mapper(d.File())
	return d, true
}

var completionKinds = map[ide.Kind]protocol.CompletionItemKind{
	ide.KindKey: protocol.CompletionItemKindProperty, ide.KindChoice: protocol.CompletionItemKindEnumMember,
	ide.KindSnippet: protocol.CompletionItemKindSnippet, ide.KindFile: protocol.CompletionItemKindFile,
	ide.KindRelease: protocol.CompletionItemKindModule, ide.KindTool: protocol.CompletionItemKindFunction,
	ide.KindArgument: protocol.CompletionItemKindField, ide.KindVariable: protocol.CompletionItemKindVariable,
	ide.KindMember: protocol.CompletionItemKindProperty, ide.KindFunction: protocol.CompletionItemKindFunction,
	ide.KindKeyword: protocol.CompletionItemKindKeyword, ide.KindOperator: protocol.CompletionItemKindOperator,
	ide.KindType: protocol.CompletionItemKindClass, ide.KindMark: protocol.CompletionItemKindEnumMember,
}

func (s *server) Completion(_ context.Context, params *protocol.CompletionParams) (protocol.CompletionResult, error) {
	list := &protocol.CompletionList{Items: []protocol.CompletionItem{}}
	d, ok := s.serve(params.TextDocument)
	if !ok {
		return list, nil
	}
	for i, offer := range d.Complete(d.offset(params.Position)) {
		edit := d.edit(offer.Edit)
		item := protocol.CompletionItem{
			Label: offer.Label, Kind: completionKinds[offer.Kind], TextEdit: &edit, AdditionalTextEdits: d.edits(offer.Also),
			SortText: protocol.NewOptional(fmt.Sprintf("%05d", i)),
		}
		if offer.Filter != offer.Label {
			item.FilterText = protocol.NewOptional(offer.Filter)
		}
		if offer.Detail != "" {
			item.Detail = protocol.NewOptional(offer.Detail)
		}
		if offer.Doc != "" {
			item.Documentation = markdown(offer.Doc)
		}
		if offer.Snippet != "" && s.client.takesSnippets {
			edit.NewText, item.InsertTextFormat, item.InsertTextMode = offer.Snippet, protocol.InsertTextFormatSnippet, protocol.InsertTextModeAdjustIndentation
		}
		list.Items = append(list.Items, item)
	}
	return list, nil
}

func markdown(text string) *protocol.MarkupContent {
	return &protocol.MarkupContent{Kind: protocol.MarkupKindMarkdown, Value: text}
}

func (s *server) Hover(ctx context.Context, params *protocol.HoverParams) (*protocol.Hover, error) {
	if d, tallies, ok := s.serveWithCaptures(ctx, params.TextDocument, params.Position); ok {
		if text, about := ide.HoverWithCaptures(d.Document, d.offset(params.Position), tallies); text != "" {
			return &protocol.Hover{Contents: markdown(text), Range: new(d.rangeOf(about))}, nil
		}
	}
	return nil, nil
}

func (s *server) usageAt(at protocol.TextDocumentPositionParams) ide.Usage {
	d, ok := s.serve(at.TextDocument)
	if !ok {
		return ide.Usage{}
	}
	return ide.UsageAt(d.Document, d.offset(at.Position))
}

func (s *server) locations(places []ide.Location) []protocol.Location {
	converted := make([]protocol.Location, len(places))
	for i, place := range places {
		converted[i] = s.location(place)
	}
	return converted
}

func (s *server) location(place ide.Location) protocol.Location {
	return protocol.Location{URI: s.uriOf(place.File.Path), Range: s.mapper(place.File).rangeOf(place.Span)}
}

func (s *server) Definition(_ context.Context, params *protocol.DefinitionParams) (protocol.DefinitionResult, error) {
	return protocol.LocationSlice(s.locations(s.usageAt(params.TextDocumentPositionParams).Declarations)), nil
}

func (s *server) References(_ context.Context, params *protocol.ReferenceParams) ([]protocol.Location, error) {
	s.awaitScans() // other manifests may share the name
	usage := s.usageAt(params.TextDocumentPositionParams)
	if params.Context.IncludeDeclaration {
		return s.locations(slices.Concat(usage.Declarations, usage.Uses)), nil
	}
	return s.locations(usage.Uses), nil
}

func (s *server) DocumentHighlight(_ context.Context, params *protocol.DocumentHighlightParams) ([]protocol.DocumentHighlight, error) {
	highlights, usage := []protocol.DocumentHighlight{}, s.usageAt(params.TextDocumentPositionParams)
	path, _ := s.pathOf(params.TextDocument.URI)
	for i, place := range slices.Concat(usage.Declarations, usage.Uses) {
		highlight := protocol.DocumentHighlight{Range: s.location(place).Range, Kind: protocol.DocumentHighlightKindRead}
		if i < len(usage.Declarations) {
			highlight.Kind = protocol.DocumentHighlightKindWrite
		}
		if place.File.Path == path {
			highlights = append(highlights, highlight)
		}
	}
	return highlights, nil
}

func (s *server) DocumentLink(_ context.Context, params *protocol.DocumentLinkParams) ([]protocol.DocumentLink, error) {
	links := []protocol.DocumentLink{}
	if d, ok := s.serve(params.TextDocument); ok {
		for _, link := range d.Links() {
			target := s.uriOf(link.Path)
			if link.Line > 0 {
				target += uri.URI("#L" + strconv.Itoa(link.Line))
			}
			links = append(links, protocol.DocumentLink{Range: d.rangeOf(link.Span), Target: &target})
		}
	}
	return links, nil
}
