package lsp

import (
	"context"
	"slices"

	"go.lsp.dev/protocol"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/ide"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/capture"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/compare"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/replay"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func newCapturesFollower(s *server) *follower[*replay.Tally] {
	return newFollower(s, "the replay of captures", func() job[*replay.Tally] { return compare.NewWithCaptures().Tallies })
}

// followCaptures gives an open file's manifests, and says whether a request should wait for their replay. They are followed
// even without captures, so that the first ones show.
func (s *server) followCaptures(d served) (manifests []string, isWorthWaiting bool) {
	if s.open[d.file.Path].file == nil || !s.uriOf(d.file.Path).IsFile() {
		return nil, false
	}
	manifests = s.captures.follow(d)
	return manifests, slices.ContainsFunc(manifests, func(path string) bool {
		return s.captures.results[path] != nil || files.IsFolder(s.workspace.Saved(), capture.FolderBeside(path))
	})
}

func (s *server) talliesOf(manifests []string) (tallies ide.Tallies) {
	for _, path := range manifests {
		if tally := s.captures.results[path]; tally != nil {
			tallies = append(tallies, ide.ManifestTally{Path: path, Tally: tally})
		}
	}
	return tallies
}

// captureLenses say how many captured calls pass, for the tools on the lines of a span.
func (s *server) captureLenses(d served, within source.Span) (later laterLenses) {
	tools := ide.ToolsAt(d.Document, within)
	placeOfOthers, showsOthers := ide.PlaceOfOtherTools(d.Document, within)
	if tools == nil && !showsOthers {
		return later
	}
	manifests, isWorthWaiting := s.followCaptures(d)
	if isWorthWaiting {
		later.nextRound = s.captures.nextRound
	}
	later.build = func() (lenses []protocol.CodeLens) {
		add := func(span source.Span, summaries []ide.Summary) {
			for _, summary := range summaries {
				lenses = append(lenses, protocol.CodeLens{Range: d.rangeOf(span), Command: showText(summary.Title, summary.Text)})
			}
		}
		tallies := s.talliesOf(manifests)
		if showsOthers {
			add(placeOfOthers, tallies.OfNoTool())
		}
		for _, tool := range tools {
			add(tool.Span, tallies.OfTool(tool.Name))
		}
		return lenses
	}
	return later
}

// serveWithCaptures is serve, and on a tool or a rule also waits for the replay. It gives false if the file is edited meanwhile.
func (s *server) serveWithCaptures(ctx context.Context, id protocol.TextDocumentIdentifier, at protocol.Position) (d served, tallies ide.Tallies, ok bool) {
	d, ok = s.serve(id)
	if !ok || !ide.IsOnRule(d.Document, d.offset(at)) {
		return d, nil, ok
	}
	manifests, isWorthWaiting := s.followCaptures(d)
	if !isWorthWaiting {
		return d, nil, true
	}
	asked, mayFocus := s.open[d.file.Path].file, s.mayFocus
	s.awaitRounds(ctx, s.captures.nextRound())
	s.mayFocus = mayFocus // another request may have set it
	d, ok = s.serve(id)
	return d, s.talliesOf(manifests), ok && s.open[asked.Path].file == asked
}

// serveWithWidenings leaves them out when an editor asks by itself, as it does whenever the cursor moves, because each one is compiled.
func (s *server) serveWithWidenings(ctx context.Context, params *protocol.CodeActionParams) (d served, actions []protocol.CommandOrCodeAction, ok bool) {
	only := params.Context.Only
	if params.Context.TriggerKind == protocol.CodeActionTriggerKindAutomatic || len(only) > 0 && !slices.Contains(only, protocol.CodeActionKindQuickFix) {
		d, ok = s.serve(params.TextDocument)
		return d, nil, ok
	}
	d, tallies, ok := s.serveWithCaptures(ctx, params.TextDocument, params.Range.Start)
	if !ok {
		return d, nil, false
	}
	for _, widening := range ide.Widenings(d.Document, d.offset(params.Range.Start), tallies) {
		actions = append(actions, &protocol.CodeAction{
			Title: inert.Replace(widening.Title), Kind: new(protocol.CodeActionKindQuickFix), IsPreferred: new(false), Edit: s.workspaceEdit(widening.Edit),
		})
	}
	return d, actions, true
}
