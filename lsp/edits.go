package lsp

import (
	"context"
	"errors"
	"slices"
	"strings"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/ide"
)

func refusal(err error) error {
	return jsonrpc2.NewError(jsonrpc2.Code(protocol.LSPErrorCodesRequestFailed), err.Error())
}

func (s *server) PrepareRename(_ context.Context, params *protocol.PrepareRenameParams) (protocol.PrepareRenameResult, error) {
	s.awaitScans() // another manifest may share the policy
	d, ok := s.serve(params.TextDocument)
	if !ok {
		return nil, nil
	}
	current, span, err := ide.PrepareRename(d.Document, d.offset(params.Position))
	switch {
	case errors.Is(err, ide.ErrNoName):
		return nil, nil
	case err != nil:
		return nil, refusal(err)
	}
	return &protocol.PrepareRenamePlaceholder{Range: d.rangeOf(span), Placeholder: current}, nil
}

func (s *server) Rename(_ context.Context, params *protocol.RenameParams) (*protocol.WorkspaceEdit, error) {
	s.awaitScans()
	d, ok := s.serve(params.TextDocument)
	if !ok {
		return nil, nil
	}
	edits, err := ide.Rename(d.Document, d.offset(params.Position), params.NewName)
	if err != nil {
		return nil, refusal(err)
	}
	return s.workspaceEdit(edits...), nil
}

func (s *server) CodeAction(ctx context.Context, params *protocol.CodeActionParams) ([]protocol.CommandOrCodeAction, error) {
	actions := []protocol.CommandOrCodeAction{}
	d, widenings, ok := s.serveWithWidenings(ctx, params)
	if !ok {
		return actions, nil
	}
	within, only := d.span(params.Range), params.Context.Only
	offersFixAll := slices.Contains(only, protocol.CodeActionKindSourceFixAll) || slices.Contains(only, protocol.CodeActionKindSource)
	if len(only) == 0 || slices.Contains(only, protocol.CodeActionKindQuickFix) {
		for _, action := range d.Actions(within) {
			actions = append(actions, s.quickFix(d.mapper, action))
			offersFixAll = offersFixAll || len(only) == 0 && action.IsSafe
		}
	}
	if offersFixAll {
		if edit, changes := ide.FixAll(s.workspace, d.file.Path); changes {
			actions = append(actions, &protocol.CodeAction{Title: "Make every safe fix", Kind: new(protocol.CodeActionKindSourceFixAll), Edit: s.workspaceEdit(edit)})
		}
	}
	actions = append(append(actions, widenings...), s.refactorings(d, params)...)
	if len(only) > 0 {
		return actions, nil
	}
	// For editors without lenses.
	for _, lens := range d.Lenses() {
		if lens.Span.Meets(within) {
			actions = append(actions, &protocol.CodeAction{Title: lens.Title, Command: runTests(lens.Title, params.TextDocument.URI)})
		}
	}
	return append(actions, s.toolActions(ctx, d, params)...), nil
}

func (s *server) quickFix(m mapper, action ide.Action) *protocol.CodeAction {
	return &protocol.CodeAction{
		Title: strings.ToUpper(action.Title[:1]) + action.Title[1:], Kind: new(protocol.CodeActionKindQuickFix), IsPreferred: new(action.IsSafe),
		Diagnostics: []protocol.Diagnostic{s.diagnostic(m, action.Diagnostic)}, Edit: s.workspaceEdit(action.Edit),
	}
}

// workspaceEdit names the versions that it is for where the client can check them, so that a stale edit is refused.
func (s *server) workspaceEdit(files ...ide.FileEdit) *protocol.WorkspaceEdit {
	converted := &protocol.WorkspaceEdit{}
	if !s.client.checksVersions && !slices.ContainsFunc(files, func(file ide.FileEdit) bool { return file.IsNew }) {
		converted.Changes = map[uri.URI][]protocol.TextEdit{}
		for _, file := range files {
			converted.Changes[s.uriOf(file.File.Path)] = s.mapper(file.File).edits(file.Edits)
		}
		return converted
	}
	for _, file := range files {
		change := &protocol.TextDocumentEdit{}
		change.TextDocument.URI = s.uriOf(file.File.Path)
		if d, isOpen := s.open[file.File.Path]; isOpen {
			change.TextDocument.Version = new(d.version)
		}
		for _, edit := range s.mapper(file.File).edits(file.Edits) {
			if file.IsNew && s.client.endsNewFiles {
				edit.NewText = strings.TrimSuffix(edit.NewText, "\n")
			}
			change.Edits = append(change.Edits, &edit)
		}
		if file.IsNew {
			converted.DocumentChanges = append(converted.DocumentChanges, &protocol.CreateFile{Kind: "create", URI: change.TextDocument.URI})
		}
		converted.DocumentChanges = append(converted.DocumentChanges, change)
	}
	return converted
}
