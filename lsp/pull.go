package lsp

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
)

// Diagnostic answers a pull. Files that are not open, which no client pulls for, go along as related.
func (s *server) Diagnostic(_ context.Context, params *protocol.DocumentDiagnosticParams) (protocol.DocumentDiagnosticReport, error) {
	path, isFile := s.pathOf(params.TextDocument.URI)
	// A client that can be asked to pull again need not wait for the files that depend on this one.
	if s.client.pulls && s.client.refreshes {
		if own, ok := s.ownListing(path); ok {
			s.show(path, own)
			return &protocol.RelatedFullDocumentDiagnosticReport{FullDocumentDiagnosticReport: fullReport(own)}, nil
		}
	}
	if s.workspace.Kind(path) != workspace.Manifest {
		s.awaitScans()
	}
	listings := s.listings()
	// A file that this client knows only as related to another must be cleared in the same way.
	if s.client.relatedReports && !s.survey.isPulled {
		for other := range s.shown {
			if _, stays := listings[other]; !stays {
				listings[other] = s.emptyListing(other)
			}
		}
	}
	own, listed := listings[path]
	if !listed || !s.survey.covered[path] {
		own = s.emptyListing(path)
		if _, isOpen := s.open[path]; isFile && !isOpen {
			if reports, _ := s.workspace.Check(path, s.workspace.Kind(path)); reports != nil {
				own = s.listing(reports[0])
			}
		}
	}
	report := &protocol.RelatedFullDocumentDiagnosticReport{FullDocumentDiagnosticReport: fullReport(own)}
	if !s.client.pulls || !listed {
		return report, nil
	}
	s.show(path, own)
	for other, l := range listings {
		if s.client.relatedReports && other != path && l.version.IsZero() && s.show(other, l) {
			if report.RelatedDocuments == nil {
				report.RelatedDocuments = map[uri.URI]protocol.FullDocumentDiagnosticReportOrUnchangedDocumentDiagnosticReport{}
			}
			report.RelatedDocuments[s.uriOf(other)] = new(fullReport(l))
		}
	}
	return report, nil
}

func fullReport(l listing) protocol.FullDocumentDiagnosticReport {
	return protocol.FullDocumentDiagnosticReport{Kind: string(protocol.DocumentDiagnosticReportKindFull), Items: l.items}
}

// DiagnosticWorkspace answers a pull for the files that are not open. Other messages are served while it waits for the survey.
func (s *server) DiagnosticWorkspace(ctx context.Context, params *protocol.WorkspaceDiagnosticParams) (*protocol.WorkspaceDiagnosticReport, error) {
	s.survey.isPulled = true
	s.survey.start()
	jsonrpc2.Async(ctx)
	s.awaitSurvey()
	listings, previous := s.closedListings(), map[string]string{}
	for _, each := range params.PreviousResultIds {
		path, isFile := filePath(each.URI)
		if _, isOpen := s.open[path]; isFile && !isOpen {
			previous[path] = each.Value
			if _, stays := listings[path]; !stays {
				listings[path] = s.emptyListing(path)
			}
		}
	}
	report := &protocol.WorkspaceDiagnosticReport{Items: []protocol.WorkspaceDocumentDiagnosticReport{}}
	for _, path := range slices.Sorted(maps.Keys(listings)) {
		if s.client.pulls {
			s.show(path, listings[path])
		}
		report.Items = append(report.Items, workspaceReport(s.uriOf(path), listings[path], previous[path]))
	}
	return report, nil
}

// workspaceReport gives an empty list no id, so that the client stops asking about the file.
func workspaceReport(of uri.URI, l listing, previousID string) protocol.WorkspaceDocumentDiagnosticReport {
	full := &protocol.WorkspaceFullDocumentDiagnosticReport{URI: of, FullDocumentDiagnosticReport: fullReport(l)}
	if len(l.items) == 0 {
		return full
	}
	items, _ := protocol.Marshal(l.items) // they hold only strings and numbers
	digest := sha256.Sum256(items)
	full.ResultID = new(hex.EncodeToString(digest[:12]))
	if *full.ResultID != previousID {
		return full
	}
	unchanged := protocol.UnchangedDocumentDiagnosticReport{Kind: string(protocol.DocumentDiagnosticReportKindUnchanged), ResultID: previousID}
	return &protocol.WorkspaceUnchangedDocumentDiagnosticReport{URI: of, UnchangedDocumentDiagnosticReport: unchanged}
}
