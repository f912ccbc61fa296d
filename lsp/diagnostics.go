package lsp

import (
	"maps"
	"reflect"
	"slices"

	"go.lsp.dev/protocol"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// listing is a file's diagnostics as the client gets them.
type listing struct {
	// version is absent for a file that is not open.
	version protocol.Optional[int32]
	items   []protocol.Diagnostic
}

// listings are those of the open files of ours, and of the files that they name or are named by.
func (s *server) listings() map[string]listing {
	clear(s.edited)
	defer s.focus()()
	reports := map[string]diag.Report{}
	for _, path := range slices.Sorted(maps.Keys(s.open)) {
		kind := s.workspace.Kind(path)
		if kind == workspace.Other && len(s.workspace.ReleasesOf(path)) > 0 {
			kind = workspace.Policy // which may have any name
		}
		found := s.reportsFor(path, kind)
		for _, report := range found {
			for _, tests := range s.workspace.TestsOf(report.File.Path) {
				if run, err := s.workspace.Run(tests); err == nil && tests != path {
					found = append(found, run.Report)
					s.hasLenses = true
				}
			}
		}
		s.hasLenses = s.hasLenses || kind == workspace.Tests
		for i, report := range found {
			if _, has := reports[report.File.Path]; i == 0 || !has {
				reports[report.File.Path] = report
			}
		}
	}
	listings := make(map[string]listing, len(reports))
	for path, report := range reports {
		if _, isOpen := s.open[path]; isOpen || len(report.Diagnostics) > 0 || len(s.shown[path].items) > 0 {
			listings[path] = s.listing(report)
		}
	}
	// An open file may have stopped being ours.
	for path := range s.open {
		_, wasShown := s.shown[path]
		if _, stays := reports[path]; wasShown && !stays {
			listings[path] = s.emptyListing(path)
		}
	}
	s.noteCovered(reports, listings)
	return listings
}

// reportsFor are an open file's report, and then those of the files that it names or is named by.
func (s *server) reportsFor(path string, kind workspace.Kind) []diag.Report {
	if kind == workspace.Rules {
		found := s.workspace.ReviewDependants(path)
		s.noteFromIncluders(found[0])
		return found
	}
	found, _ := s.workspace.Check(path, kind) // an open file is always readable
	if kind == workspace.Policy {
		for _, release := range s.workspace.ReleasesOf(path) {
			found = append(found, s.workspace.ReviewManifest(release))
		}
	}
	return found
}

func (s *server) emptyListing(path string) listing {
	l := listing{items: []protocol.Diagnostic{}}
	if d, isOpen := s.open[path]; isOpen {
		l.version = protocol.NewOptional(d.version)
	}
	return l
}

func (s *server) listing(report diag.Report) listing {
	l, m := s.emptyListing(report.File.Path), s.mapper(report.File)
	l.items = slices.Grow(l.items, len(report.Diagnostics))
	for _, d := range report.Diagnostics {
		l.items = append(l.items, s.diagnostic(m, d))
	}
	l.items = append(l.items, s.gapMarks(m)...)
	return l
}

var severities = map[diag.Severity]protocol.DiagnosticSeverity{
	diag.Error: protocol.DiagnosticSeverityError, diag.Warning: protocol.DiagnosticSeverityWarning, diag.Info: protocol.DiagnosticSeverityInformation,
}

func (s *server) diagnostic(m mapper, d diag.Diagnostic) protocol.Diagnostic {
	converted := protocol.Diagnostic{
		Range: m.rangeOf(d.Span), Severity: severities[d.Severity], Code: protocol.String(d.Code),
		Source: protocol.NewOptional(serverName), Message: protocol.String(d.Message),
	}
	if s.client.linksCodes {
		converted.CodeDescription.Href = s.explanation(d.Code)
	}
	if !s.client.showsRelated {
		return converted
	}
	for _, related := range d.Related {
		in := m
		if related.File != nil {
			in = s.mapper(related.File)
		}
		converted.RelatedInformation = append(converted.RelatedInformation, protocol.DiagnosticRelatedInformation{
			Location: protocol.Location{URI: s.uriOf(in.file.Path), Range: in.rangeOf(related.Span)}, Message: related.Message,
		})
	}
	return converted
}

// show records that the client gets l, and reports whether l differs from what the client has.
func (s *server) show(path string, l listing) bool {
	before, had := s.shown[path]
	s.shown[path] = l
	if len(l.items) == 0 && l.version.IsZero() {
		delete(s.shown, path)
		return len(before.items) > 0
	}
	return !had || !reflect.DeepEqual(before, l)
}

// publishLoop compiles as soon as anything changes. Edits that come meanwhile are compiled together, once.
func (s *server) publishLoop() {
	for {
		select {
		case <-s.lifetime.Done():
			return
		case <-s.changed:
		}
		hasSentOwn := s.publish(s.ownNews)
		if !s.compileIncluders() || hasSentOwn && len(s.changed) > 0 {
			continue
		}
		s.publish(func() []*protocol.PublishDiagnosticsParams { return append(s.news(), s.surveyNews()...) })
		s.tellOfTests()
	}
}

// step does a part of the publisher's work, under the lock.
func (s *server) step(work func()) {
	_ = s.locked("diagnostics", func() error { // it has logged its only error
		work()
		return nil
	})
}

// publish reports whether there was anything to send.
func (s *server) publish(gather func() []*protocol.PublishDiagnosticsParams) bool {
	var news []*protocol.PublishDiagnosticsParams
	s.step(func() { news = gather() })
	for _, params := range news {
		if err := s.conn.Notify(s.lifetime, protocol.MethodTextDocumentPublishDiagnostics, params); err != nil {
			s.log.Debug("diagnostics were not sent", "error", err)
		}
	}
	return news != nil
}

func (s *server) pushed(path string, l listing) *protocol.PublishDiagnosticsParams {
	return &protocol.PublishDiagnosticsParams{URI: s.uriOf(path), Version: l.version, Diagnostics: l.items}
}

// news is the diagnostics to push. A client that pulls is instead asked to pull again, if a file that it has not edited is out of date.
func (s *server) news() (news []*protocol.PublishDiagnosticsParams) {
	defer s.refreshLenses()
	defer s.refreshHints()
	if s.phase != running || s.client.pulls && !s.client.refreshes {
		return nil
	}
	listings := s.listings()
	for _, path := range slices.Sorted(maps.Keys(listings)) {
		l, before := listings[path], s.shown[path]
		switch {
		case !s.client.pulls:
			if s.show(path, l) {
				news = append(news, s.pushed(path, l))
			}
		case l.version == before.version && (s.client.relatedReports || s.survey.isPulled || !l.version.IsZero()) && !reflect.DeepEqual(l, before):
			s.ask(protocol.MethodWorkspaceDiagnosticRefresh, nil)
			return nil
		}
	}
	return news
}
