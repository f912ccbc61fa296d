package workspace

import (
	"maps"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Survey keeps all the files of an editor's workspace checked. It shares nothing with the Workspace that serves the open files,
// so it can run beside that. After a change it checks only the files that are linked to the changed ones, and it keeps no compiled file.
// It is not safe for concurrent use.
type Survey struct {
	watcher *watcher
	links   Links
	// guard runs the work on one file, or one group of linked files.
	guard func(work func())
}

// EditorState is what a survey must know of the editor.
type EditorState struct {
	Buffers map[string]*source.File
	// Named has what open files name, which saves compiling them again.
	Named map[string]Named
	// Covered are the files whose diagnostics the editor has already.
	Covered map[string]bool
}

// NewSurvey takes a function that runs each piece of its work, and may recover from a panic there.
func NewSurvey(saved files.FS, guard func(work func())) *Survey {
	return &Survey{watcher: newWatcher(saved), guard: guard}
}

// Links are as of the last Check.
func (s *Survey) Links() Links { return s.links }

// Poll looks for changes on disk, which the next call of Changes gives.
func (s *Survey) Poll() { s.watcher.poll() }

// Changes are the files that have come, changed or gone, under some roots or at some paths that the editor has told of.
// Each has its kind, which is Other if it is gone or if no scan would find it.
func (s *Survey) Changes(roots, told []string) []Found {
	s.watcher.setRoots(roots)
	for _, path := range told {
		s.watcher.lookAgain(path)
	}
	return s.watcher.takeChanges()
}

// Check reports on each file whose diagnostics may differ after a change to some paths. The report for one that has none has no File.
func (s *Survey) Check(changed []string, editor EditorState) map[string]diag.Report {
	w := New(s.watcher.in)
	maps.Copy(w.buffers.Open, editor.Buffers)
	before, keys := s.links, w.keysOf(changed...)
	for _, path := range changed {
		keys = append(keys, before.readers[path]...)
	}
	s.relink(w, changed, editor)

	reports, done := map[string]diag.Report{}, map[string]bool{}
	affected := slices.Concat(changed, before.linked(keys, map[string]bool{}))
	for _, path := range affected {
		reports[path] = diag.Report{}
		for _, named := range before.members[path].named.Files {
			reports[named] = diag.Report{}
		}
	}
	for _, key := range slices.Concat(keys, affected) {
		group := s.links.linked([]string{key}, done)
		if slices.ContainsFunc(group, func(path string) bool { return !editor.Covered[path] }) {
			s.guard(func() { s.checkGroup(w, group, reports) })
			clear(w.entries)
		}
	}
	return reports
}

// relink finds out what the changed files name now, and has all that watched.
func (s *Survey) relink(w *Workspace, changed []string, editor EditorState) {
	members := map[string]member{}
	maps.Copy(members, s.links.members)
	// What a file names includes what its rules files name.
	stale := slices.Clone(changed)
	for _, key := range w.keysOf(changed...) {
		stale = append(stale, s.links.sharers[key]...)
	}
	slices.Sort(stale)
	for _, path := range slices.Compact(stale) {
		delete(members, path)
		kind := s.kind(w, path)
		if kind == Other {
			continue
		}
		named, isKnown := editor.Named[path]
		if !isKnown {
			s.guard(func() { named = w.NamedBy(path, kind) })
			// Only the rules files that it includes are likely to be needed again.
			maps.DeleteFunc(w.entries, func(other string, _ *entry) bool {
				return !manifest.IsRulesFile(other) || !slices.Contains(named.Files, other)
			})
		}
		members[path] = member{kind: kind, named: named, keys: w.keysOf(append([]string{path}, named.Files...)...)}
	}
	s.links = newLinks(members)
	watched := map[string]bool{}
	for _, each := range members {
		for _, path := range slices.Concat(each.named.Files, each.named.Neighbours) {
			watched[path] = true
		}
	}
	s.watcher.setNamed(watched)
}

func (s *Survey) kind(w *Workspace, path string) Kind {
	if w.buffers.Open[path] != nil {
		return w.Kind(path)
	}
	if entry := s.watcher.seen[path]; entry != nil {
		return entry.kind
	}
	return Other
}

func (s *Survey) checkGroup(w *Workspace, group []string, reports map[string]diag.Report) {
	var found []Found
	for _, path := range group {
		reports[path] = diag.Report{}
		// A file that cannot be read has no place for a diagnostic. Those that name it say so.
		if _, err := w.current(path); err == nil {
			found = append(found, Found{Path: path, Kind: s.links.members[path].kind})
		}
	}
	checked, _ := w.CheckAll(found) // it fails only for a file that has just changed, and the next poll sees that
	for _, report := range checked {
		if len(report.Diagnostics) > 0 {
			reports[report.File.Path] = report
		} else {
			reports[report.File.Path] = diag.Report{}
		}
	}
}
