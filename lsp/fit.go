package lsp

import (
	"slices"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
)

// fit takes out of an answer what the client has not declared that it takes.
// Every answer passes through here, so a feature can be written for the most capable client.
func (c client) fit(answer any) any {
	switch answer := answer.(type) {
	case *protocol.Hover:
		if answer != nil && !c.markdownInHover {
			answer.Contents = &protocol.MarkupContent{Kind: protocol.MarkupKindPlainText, Value: plainText(answer.Contents)}
		}
	case []protocol.InlayHint:
		for i, hint := range answer {
			if hint.Tooltip != nil && !c.markdownInHover {
				answer[i].Tooltip = protocol.String(plainText(hint.Tooltip))
			}
		}
	case *protocol.CompletionList:
		for i := range answer.Items {
			c.fitCompletion(&answer.Items[i])
		}
	case []protocol.CommandOrCodeAction:
		for i, offered := range answer {
			if action, is := offered.(*protocol.CodeAction); is {
				answer[i] = c.fitAction(action)
			}
		}
		return slices.DeleteFunc(answer, func(action protocol.CommandOrCodeAction) bool { return action == nil })
	case []protocol.FoldingRange:
		if c.maxFolds > 0 {
			return answer[:min(len(answer), c.maxFolds)]
		}
	}
	return answer
}

func plainText(markdown any) string {
	return render.WithoutMarkdown(markdown.(*protocol.MarkupContent).Value)
}

func (c client) fitCompletion(item *protocol.CompletionItem) {
	if item.Documentation != nil && !c.markdownInItems {
		item.Documentation = protocol.String(plainText(item.Documentation))
	}
	if !c.adjustsIndentation {
		item.InsertTextMode = 0
	}
	// The first version of the protocol ends at Reference.
	if item.Kind > protocol.CompletionItemKindReference && !c.knowsNewerKinds {
		item.Kind = protocol.CompletionItemKindValue
	}
}

// fitAction gives nil for an action that the client could not carry out.
func (c client) fitAction(action *protocol.CodeAction) protocol.CommandOrCodeAction {
	createsFile := slices.ContainsFunc(orZero(action.Edit).DocumentChanges, func(change protocol.DocumentChange) bool {
		_, is := change.(*protocol.CreateFile)
		return is
	})
	if !c.knowsPreferred {
		action.IsPreferred = nil
	}
	switch {
	case createsFile && !c.createsFiles:
		return nil
	case c.takesActions:
		return action
	case action.Edit == nil:
		return &action.Command
	case c.appliesEdits:
		edit, _ := protocol.Marshal(action.Edit) // it holds only strings and numbers
		return &protocol.Command{Title: action.Title, Command: applyCommand, Arguments: []protocol.LSPAny{edit}}
	}
	return nil
}

// applyCommand carries a code action's edit for a client that takes only commands. The server hands the edit back, to be applied.
const applyCommand = "cloakpipe.applyEdit"

func (s *server) apply(arguments []protocol.LSPAny) error {
	var params protocol.ApplyWorkspaceEditParams
	if !s.client.appliesEdits || len(arguments) != 1 || protocol.Unmarshal(arguments[0], &params.Edit) != nil {
		return jsonrpc2.NewError(jsonrpc2.InvalidParams, applyCommand+" takes a code action's edit, from a client that can apply one")
	}
	s.ask(protocol.MethodWorkspaceApplyEdit, &params)
	return nil
}
