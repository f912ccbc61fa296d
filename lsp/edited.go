package lsp

import (
	"maps"
	"runtime"
	"slices"
	"time"

	"go.lsp.dev/protocol"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// An edit to a rules file may concern many manifests, and one to a manifest the files that it includes.
// So the edited file's own diagnostics go first, and the others follow unless a newer edit has come.

// ownListing is the diagnostics of an edited file, without checking any file that depends on it. ok is false if the file shares nothing.
func (s *server) ownListing(path string) (l listing, ok bool) {
	kind := s.workspace.Kind(path)
	if !s.edited[path] || kind != workspace.Manifest && kind != workspace.Rules {
		return l, false
	}
	release, err := s.workspace.Release(path)
	if err != nil || kind == workspace.Manifest && release.Manifest.Included == nil {
		return l, false
	}
	own := s.workspace.ReviewManifest(release)
	return s.listing(diag.NewReport(own.File, slices.Concat(own.Diagnostics, missingFrom(own, s.fromIncluders[path].Diagnostics)))), true
}

// ownNews is the edited files' own diagnostics, for a client that has them pushed.
func (s *server) ownNews() (news []*protocol.PublishDiagnosticsParams) {
	if s.phase != running || s.client.pulls {
		return nil
	}
	for _, path := range slices.Sorted(maps.Keys(s.edited)) {
		if l, ok := s.ownListing(path); ok && s.show(path, l) {
			news = append(news, s.pushed(path, l))
		}
	}
	return news
}

// compileIncluders compiles the manifests that include an edited rules file one at a time, so that a message need wait for one at most.
// It gives false if it has stopped for a newer change.
func (s *server) compileIncluders() bool {
	var edited, manifests []string
	s.step(func() {
		edited = slices.DeleteFunc(slices.Collect(maps.Keys(s.edited)), func(path string) bool { return s.workspace.Kind(path) != workspace.Rules })
		if len(edited) > 0 {
			defer s.focus()()
			manifests = s.workspace.ManifestPaths()
		}
	})
	if len(manifests) > 0 && s.changesWithin(includersDelay) {
		return false
	}
	for _, path := range manifests {
		runtime.Gosched() // lets a waiting message take the lock
		if len(s.changed) > 0 {
			return false
		}
		s.step(func() {
			if release, err := s.workspace.Release(path); err == nil && slices.ContainsFunc(edited, release.Includes) {
				s.workspace.ReviewManifest(release)
			}
		})
	}
	return true
}

// Compiling the includers takes every processor, so the editor first gets this long to show the edited file's diagnostics.
const includersDelay = 10 * time.Millisecond

// changesWithin waits for a newer change, and leaves its signal for publishLoop.
func (s *server) changesWithin(timeout time.Duration) bool {
	select {
	case <-s.changed:
		signal(s.changed)
		return true
	case <-time.After(timeout):
		return false
	}
}

// noteFromIncluders keeps the diagnostics of a rules file that only its includers can show.
// They stay in place while it is edited, until those are checked again, and so do not flicker.
func (s *server) noteFromIncluders(whole diag.Report) {
	if release, err := s.workspace.Release(whole.File.Path); err == nil {
		s.fromIncluders[whole.File.Path] = diag.Report{File: whole.File, Diagnostics: missingFrom(s.workspace.ReviewManifest(release), whole.Diagnostics)}
	}
}

func missingFrom(report diag.Report, diagnostics []diag.Diagnostic) []diag.Diagnostic {
	type place struct {
		code diag.Code
		span source.Span
	}
	isReported := map[place]bool{}
	for _, d := range report.Diagnostics {
		isReported[place{d.Code, d.Span}] = true
	}
	return slices.DeleteFunc(slices.Clone(diagnostics), func(d diag.Diagnostic) bool { return isReported[place{d.Code, d.Span}] })
}

// followEdit moves a report's diagnostics to the next version of its file. One whose text is all gone is dropped.
func followEdit(report diag.Report, next *source.File) diag.Report {
	before, after := report.File.Text, next.Text
	start, end := 0, len(before)
	growth := len(after) - len(before)
	for start < min(len(before), len(after)) && before[start] == after[start] {
		start++
	}
	for end > start && end+growth > start && before[end-1] == after[end+growth-1] {
		end--
	}
	moved := diag.Report{File: next}
	for _, d := range report.Diagnostics {
		switch {
		case d.Span.Start >= end:
			d.Span = d.Span.Shift(growth)
		case d.Span.End <= start:
		case d.Span.Start >= start && d.Span.End <= end:
			continue
		default:
			d.Span = source.Span{Start: min(d.Span.Start, start), End: max(d.Span.End, end) + growth}
		}
		// A related place in this file would have to move too, and is back with the next full check.
		d.Related = slices.DeleteFunc(slices.Clone(d.Related), func(related diag.Related) bool { return related.File == nil })
		moved.Diagnostics = append(moved.Diagnostics, d)
	}
	return moved
}
