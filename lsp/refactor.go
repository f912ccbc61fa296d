package lsp

import (
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/ide"
)

var refactoringKinds = []protocol.CodeActionKind{
	ide.Extract: protocol.CodeActionKindRefactorExtract, ide.Inline: protocol.CodeActionKindRefactorInline, ide.Rewrite: protocol.CodeActionKindRefactorRewrite,
}

// refactorings are left out when an editor asks by itself, as it does whenever the cursor moves, because each one compiles the file.
func (s *server) refactorings(d served, params *protocol.CodeActionParams) (actions []protocol.CommandOrCodeAction) {
	only := params.Context.Only
	isWanted := func(kind protocol.CodeActionKind) bool {
		return len(only) == 0 || slices.Contains(only, protocol.CodeActionKindRefactor) || slices.Contains(only, kind)
	}
	if params.Context.TriggerKind == protocol.CodeActionTriggerKindAutomatic || !slices.ContainsFunc(refactoringKinds, isWanted) {
		return nil
	}
	for _, r := range ide.Refactorings(d.Document, d.span(params.Range).Start) {
		action := &protocol.CodeAction{Title: strings.ToUpper(r.Title[:1]) + r.Title[1:], Kind: new(refactoringKinds[r.Kind])}
		switch {
		case !isWanted(*action.Kind), r.Refusal != nil && !s.client.showsDisabled:
			continue
		case r.Refusal != nil:
			action.Disabled = protocol.CodeActionDisabled{Reason: r.Refusal.Error()}
		default:
			action.Edit = s.workspaceEdit(r.Edit)
		}
		actions = append(actions, action)
	}
	return actions
}
