package lsp

import (
	"slices"

	"go.lsp.dev/protocol"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// client is what the editor has said that it can do. What it has not said, it cannot.
type client struct {
	unit source.Unit

	// Diagnostics.
	pulls, refreshes, relatedReports bool
	showsRelated, linksCodes         bool

	// Completion and hover.
	takesSnippets, adjustsIndentation bool
	knowsNewerKinds                   bool
	markdownInHover, markdownInItems  bool

	// Edits and code actions.
	checksVersions, createsFiles, appliesEdits bool
	takesActions, knowsPreferred               bool
	showsDisabled, preparesRenames             bool

	asksBeforeMoves, tellsOfMoves   bool
	watches, nestsSymbols           bool
	showsDocuments                  bool
	refreshesLenses, refreshesHints bool
	listsTests                      bool
	// endsNewFiles says that a file which the client creates has a final line end before any edit. No capability tells.
	endsNewFiles bool
	tokenTypes   []string
	// maxFolds is 0 for no limit.
	maxFolds int
}

func clientFrom(capabilities protocol.ClientCapabilities) client {
	text, folders := orZero(capabilities.TextDocument), orZero(capabilities.Workspace)
	pushed, pulled := orZero(text.PublishDiagnostics), orZero(text.Diagnostic)
	item, actions, edits := orZero(orZero(text.Completion).CompletionItem), orZero(text.CodeAction), orZero(folders.WorkspaceEdit)
	c := client{
		unit:           source.UTF16,
		pulls:          text.Diagnostic != nil,
		refreshes:      orZero(orZero(folders.Diagnostics).RefreshSupport),
		relatedReports: orZero(pulled.RelatedDocumentSupport),
		// Before version 3.18 of the protocol, a client that pulls could say these only of pushed diagnostics.
		showsRelated: orZero(pushed.RelatedInformation) || orZero(pulled.RelatedInformation),
		linksCodes:   orZero(pushed.CodeDescriptionSupport) || orZero(pulled.CodeDescriptionSupport),

		takesSnippets:      orZero(item.SnippetSupport),
		adjustsIndentation: slices.Contains(item.InsertTextModeSupport.ValueSet, protocol.InsertTextModeAdjustIndentation),
		knowsNewerKinds:    orZero(orZero(text.Completion).CompletionItemKind).ValueSet != nil,
		markdownInHover:    prefersMarkdown(orZero(text.Hover).ContentFormat),
		markdownInItems:    prefersMarkdown(item.DocumentationFormat),

		checksVersions:  orZero(edits.DocumentChanges),
		createsFiles:    slices.Contains(edits.ResourceOperations, protocol.ResourceOperationKindCreate),
		appliesEdits:    orZero(folders.ApplyEdit),
		takesActions:    actions.CodeActionLiteralSupport.CodeActionKind.ValueSet != nil,
		knowsPreferred:  orZero(actions.IsPreferredSupport),
		showsDisabled:   orZero(actions.DisabledSupport),
		preparesRenames: orZero(orZero(text.Rename).PrepareSupport),

		asksBeforeMoves: orZero(orZero(folders.FileOperations).WillRename),
		tellsOfMoves:    orZero(orZero(folders.FileOperations).DidRename),
		watches:         orZero(orZero(folders.DidChangeWatchedFiles).DynamicRegistration),
		nestsSymbols:    orZero(orZero(text.DocumentSymbol).HierarchicalDocumentSymbolSupport),
		refreshesLenses: orZero(orZero(folders.CodeLens).RefreshSupport),
		refreshesHints:  orZero(orZero(folders.InlayHint).RefreshSupport),
		showsDocuments:  orZero(orZero(capabilities.Window).ShowDocument).Support,
		listsTests:      listsTests(capabilities.Experimental),
		tokenTypes:      text.SemanticTokens.TokenTypes,
		maxFolds:        int(orZero(orZero(text.FoldingRange).RangeLimit)),
	}
	if slices.Contains(orZero(capabilities.General).PositionEncodings, protocol.PositionEncodingKindUTF8) {
		c.unit = source.Bytes
	}
	return c
}

// prefersMarkdown reads a list of formats, which has the client's favourite first.
func prefersMarkdown(formats []protocol.MarkupKind) bool {
	return len(formats) > 0 && formats[0] == protocol.MarkupKindMarkdown
}

func orZero[T any](optional *T) T {
	if optional == nil {
		return *new(T)
	}
	return *optional
}

// fitOffer changes the parts of the server's capabilities that depend on the client's.
func (c client) fitOffer(offer *protocol.ServerCapabilities) {
	if c.unit == source.Bytes {
		offer.PositionEncoding = protocol.PositionEncodingKindUTF8
	}
	if c.pulls {
		offer.DiagnosticProvider = &protocol.DiagnosticOptions{Identifier: new(serverName), InterFileDependencies: true, WorkspaceDiagnostics: true}
	}
	var operations protocol.FileOperationOptions
	if c.asksBeforeMoves {
		operations.WillRename, offer.Workspace.FileOperations = anyFile, &operations
	}
	if c.tellsOfMoves {
		operations.DidRename, offer.Workspace.FileOperations = anyFile, &operations
	}
	if !c.preparesRenames {
		offer.RenameProvider = protocol.Boolean(true)
	}
	if !c.takesActions {
		offer.CodeActionProvider = protocol.Boolean(true)
	}
}
