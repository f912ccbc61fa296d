package lsp

import (
	"maps"
	"reflect"
	"slices"

	"go.lsp.dev/protocol"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// focus narrows the workspace to the files that bear on the open ones, so that an edit costs the same however many others there are.
func (s *server) focus() (undo func()) {
	state := &s.survey
	needsUsers := s.noteNamed()
	if state.linked == nil {
		all := maps.Clone(state.named)
		for path := range s.open {
			all[path] = state.named[path]
		}
		state.linked = s.workspace.LinkedTo(state.links, all, func(file workspace.Found) bool {
			return !state.hasLinksOf(file.Path) && (needsUsers || file.Kind == workspace.Tests)
		})
	}
	s.workspace.Focus(state.linked)
	return func() { s.workspace.Focus(nil) }
}

// An editor sends these requests by itself, as the user types or moves about. They need only the files that are linked to an open one.
var focusedMethods = []string{
	protocol.MethodTextDocumentCodeAction, protocol.MethodTextDocumentCodeLens, protocol.MethodTextDocumentInlayHint, protocol.MethodTextDocumentHover,
	protocol.MethodTextDocumentSemanticTokensFull, protocol.MethodTextDocumentSemanticTokensRange, protocol.MethodTextDocumentDocumentSymbol,
	protocol.MethodTextDocumentFoldingRange, protocol.MethodTextDocumentDocumentLink, protocol.MethodTextDocumentDocumentHighlight,
}

// noteNamed tells the survey of each open file that names other files than before. It reports whether an open file's
// own diagnostics depend on the files that name it, so that those cannot be left until the survey has found them.
func (s *server) noteNamed() (needsUsers bool) {
	state, named := &s.survey, map[string]workspace.Named{}
	for path := range s.open {
		kind := s.workspace.Kind(path)
		needsUsers = needsUsers || kind == workspace.Policy || kind == workspace.Rules || !workspace.MayBeOurs(path)
		if kind != workspace.Other {
			named[path] = s.workspace.NamedBy(path, kind)
		}
		before, wasOurs := state.named[path]
		if wasOurs != (kind != workspace.Other) || !before.Equal(named[path]) {
			state.recheck(path)
		}
	}
	state.named = named
	return needsUsers
}

// noteCovered hands the survey each file that the open ones no longer cover. Until it has checked that, the client keeps what it has.
func (s *server) noteCovered(reports map[string]diag.Report, listings map[string]listing) {
	state, covered := &s.survey, make(map[string]bool, len(reports))
	for path := range reports {
		covered[path] = true
	}
	for path := range state.covered {
		if !covered[path] {
			state.recheck(path)
		}
	}
	state.covered, state.coveredListings, state.isCoverStale = covered, maps.Clone(listings), false
}

// closedListings are those of the files that are not open, and have or had diagnostics.
func (s *server) closedListings() map[string]listing {
	state, listings := &s.survey, map[string]listing{}
	for _, paths := range []map[string]listing{s.shown, state.listings, state.coveredListings} {
		for path := range paths {
			l := listing{items: []protocol.Diagnostic{}}
			_, isOpen := s.open[path]
			switch {
			case isOpen:
				continue
			case state.covered[path]:
				l.items = append(l.items, state.coveredListings[path].items...)
			case state.isBehindOn(path):
				l.items = append(l.items, s.shown[path].items...)
			default:
				l.items = append(l.items, state.listings[path].items...)
			}
			listings[path] = l
		}
	}
	return listings
}

// surveyNews is the survey's diagnostics to push. A client that pulls them is instead asked to pull again.
func (s *server) surveyNews() (news []*protocol.PublishDiagnosticsParams) {
	state := &s.survey
	if s.phase != running || !state.hasNews || s.client.pulls && !s.client.refreshes {
		return nil
	}
	state.hasNews = false
	listings := s.closedListings()
	for _, path := range slices.Sorted(maps.Keys(listings)) {
		l, before := listings[path], s.shown[path].items
		switch {
		case state.isBehindOn(path):
		case !s.client.pulls:
			if s.show(path, l) {
				news = append(news, s.pushed(path, l))
			}
		case (state.isPulled || before != nil) && len(before)+len(l.items) > 0 && !reflect.DeepEqual(l.items, before):
			s.ask(protocol.MethodWorkspaceDiagnosticRefresh, nil)
			return nil
		}
	}
	return news
}
