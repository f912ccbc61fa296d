package lsp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/ide"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/cover"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

const (
	// addTestsCommand takes a file's URI and the name of one of its tools.
	addTestsCommand = "cloakpipe.addTests"
	// gapsCommand turns the marks of what no test covers on or off, in all open files.
	gapsCommand = "cloakpipe.toggleUntested"
	// changeCommand shows its argument, which is all that a lens has no room for.
	changeCommand = "cloakpipe.showChange"
)

var actionCommands = map[string]func(*server, []protocol.LSPAny) error{
	addTestsCommand: (*server).addTests, gapsCommand: (*server).toggleGaps, changeCommand: (*server).showChange,
}

// inert keeps users' text from becoming a link in VS Code's messages, or an icon in its lenses. A witness stays the same JSON.
var inert = strings.NewReplacer("](", `]\u0028`, "$(", `$\u0028`)

// toolActions are offered on a tool's first line. It must be the last step of a request.
func (s *server) toolActions(ctx context.Context, d served, params *protocol.CodeActionParams) (actions []protocol.CommandOrCodeAction) {
	within, isInvoked := d.span(params.Range), params.Context.TriggerKind != protocol.CodeActionTriggerKindAutomatic
	if tools := ide.ToolsAt(d.Document, within); tools != nil {
		if action := s.addTestsAction(d, tools[0].Name, isInvoked); action != nil {
			actions = append(actions, action)
		}
		title := "Mark what no test covers"
		if s.gaps != nil {
			title = "Stop marking what no test covers"
		}
		actions = append(actions, &protocol.CodeAction{Title: title, Command: protocol.Command{Title: title, Command: gapsCommand}})
	}
	for _, lens := range s.followedLenses(ctx, d, within, isInvoked) {
		actions = append(actions, &protocol.CodeAction{Title: lens.Command.Title, Command: lens.Command})
	}
	return actions
}

// addTestsAction leaves the work to a command. A client that cannot be sent an edit gets it at once, but not when it asks by itself.
func (s *server) addTestsAction(d served, tool string, isInvoked bool) *protocol.CodeAction {
	const title = "Add tests for this tool"
	if isInvoked {
		s.workspace.Focus(nil)
		s.awaitScans()
	}
	target, has := s.testsTarget(d.file.Path)
	if !has {
		return nil
	}
	if s.client.appliesEdits {
		file, _ := protocol.Marshal(s.uriOf(d.file.Path)) // both are strings
		name, _ := protocol.Marshal(tool)
		return &protocol.CodeAction{Title: title, Command: protocol.Command{Title: title, Command: addTestsCommand, Arguments: []protocol.LSPAny{file, name}}}
	}
	if !isInvoked {
		return nil
	}
	edit, written, err := ide.AddTests(s.workspace, target, tool)
	if err != nil || written.Count == 0 {
		return nil
	}
	return &protocol.CodeAction{Title: title, Edit: s.workspaceEdit(edit)}
}

// testsTarget is false where the client could not make the file, or the manifest has no name yet.
func (s *server) testsTarget(path string) (target ide.TestsTarget, has bool) {
	target, has = ide.TestsTargetOf(s.workspace, path)
	return target, has && (!target.IsNew || s.client.createsFiles) && s.uriOf(path).IsFile()
}

func (s *server) addTests(arguments []protocol.LSPAny) error {
	var file uri.URI
	var tool string
	if !s.client.appliesEdits || len(arguments) != 2 || protocol.Unmarshal(arguments[0], &file) != nil || protocol.Unmarshal(arguments[1], &tool) != nil {
		return jsonrpc2.NewError(jsonrpc2.InvalidParams, addTestsCommand+" takes a file's URI and a tool's name, from a client that can apply an edit")
	}
	s.awaitScans()
	path, _ := s.pathOf(file)
	target, has := s.testsTarget(path)
	if !has {
		return refusal(errors.New("there is no file for the tests; make cloakpipe.tests.yaml beside the manifest"))
	}
	edit, written, err := ide.AddTests(s.workspace, target, tool)
	if err != nil {
		return refusal(errors.New(inert.Replace(err.Error())))
	}
	if written.Count == 0 {
		s.tell(summaryOf(written, target.Path))
		return nil
	}
	shown := &protocol.ShowDocumentParams{URI: s.uriOf(target.Path), TakeFocus: new(true), Selection: new(s.mapper(edit.File).rangeOf(written.Edit.Span))}
	go s.applyTests(s.workspaceEdit(edit), shown, s.client.showsDocuments, summaryOf(written, target.Path))
	return nil
}

// applyTests runs without the lock, since the client's answers come through the loop that holds it.
func (s *server) applyTests(edit *protocol.WorkspaceEdit, shown *protocol.ShowDocumentParams, canShow bool, summary string) {
	var result protocol.ApplyWorkspaceEditResult
	if _, err := s.conn.Call(s.lifetime, protocol.MethodWorkspaceApplyEdit, &protocol.ApplyWorkspaceEditParams{Edit: *edit}, &result); err != nil || !result.Applied {
		s.tell("The editor did not take the new tests. Try again.")
		return
	}
	if canShow {
		s.ask(protocol.MethodWindowShowDocument, shown)
	}
	s.tell(summary)
}

// summaryOf names the file, since an editor that cannot be asked to show it edits it out of sight.
func summaryOf(written cover.Written, path string) string {
	name := inert.Replace(diag.Printable(filepath.Base(path)))
	summary := fmt.Sprintf("Added %d tests to %s.", written.Count, name)
	switch written.Count {
	case 0:
		summary = "There is no test to add."
	case 1:
		summary = "Added 1 test to " + name + "."
	}
	if written.Open > 0 {
		summary += " No call was found for some of this tool's gaps; `cloakpipe test --coverage` lists them."
	}
	return summary
}

func (s *server) tell(text string) {
	if err := s.conn.Notify(s.lifetime, protocol.MethodWindowShowMessage, &protocol.ShowMessageParams{Type: protocol.MessageTypeInfo, Message: text}); err != nil {
		s.log.Debug("a message was not sent", "error", err)
	}
}

func (s *server) showChange(arguments []protocol.LSPAny) error {
	var text string
	if len(arguments) != 1 || protocol.Unmarshal(arguments[0], &text) != nil {
		return jsonrpc2.NewError(jsonrpc2.InvalidParams, changeCommand+" takes a lens's text")
	}
	s.tell(inert.Replace(text))
	return nil
}

func (s *server) toggleGaps([]protocol.LSPAny) error {
	s.awaitScans()
	if s.gaps == nil {
		s.gaps = map[string]diag.Report{}
	} else {
		s.gaps = nil
	}
	s.survey.isCoverStale = true
	signal(s.changed)
	return nil
}

// gapMarks are diagnostics, since every editor shows those. While an error hides the gaps, the last ones move with the text.
func (s *server) gapMarks(m mapper) (marks []protocol.Diagnostic) {
	path := m.file.Path
	if s.gaps == nil || s.open[path].file != m.file {
		return nil
	}
	maps.DeleteFunc(s.gaps, func(other string, _ diag.Report) bool { return s.open[other].file == nil })
	gaps, isKnown := ide.Gaps(s.workspace, m.file)
	if last, has := s.gaps[path]; !isKnown && has {
		gaps = followEdit(last, m.file)
	}
	s.gaps[path] = gaps
	for _, gap := range gaps.Diagnostics {
		marks = append(marks, protocol.Diagnostic{
			Range: m.rangeOf(gap.Span), Severity: severities[gap.Severity], Code: protocol.String("untested"),
			Source: protocol.NewOptional(serverName), Message: protocol.String(gap.Message),
		})
	}
	return marks
}
