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
	// queue has the paths to check, the next one last. isQueued is false for those that have since been checked with another.
	queue    []string
	isQueued map[string]bool
	// workspace is as of the last Queue.
	workspace *Workspace
	covered   map[string]bool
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
	return &Survey{watcher: newWatcher(saved), guard: guard, isQueued: map[string]bool{}}
}

// Links are as of the last Queue.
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

// Queue puts each file whose diagnostics may differ after a change to some paths ahead of those that wait already.
func (s *Survey) Queue(changed []string, editor EditorState) {
	w := New(s.watcher.in)
	maps.Copy(w.buffers.Open, editor.Buffers)
	s.workspace, s.covered = w, editor.Covered
	before, keys := s.links, w.keysOf(changed...)
	for _, path := range changed {
		keys = append(keys, before.readers[path]...)
	}
	s.relink(w, changed, editor)
	affected := slices.Clone(keys)
	for _, path := range before.linked(keys) {
		affected = append(append(affected, path), before.members[path].named.Files...)
	}
	for _, path := range slices.Backward(affected) {
		s.queue = append(s.queue, path)
		s.isQueued[path] = true
	}
}

// Cover replaces the Covered of the last Queue.
func (s *Survey) Cover(covered map[string]bool) { s.covered = covered }

// Queued are the paths that wait to be checked.
func (s *Survey) Queued() map[string]bool { return maps.Clone(s.isQueued) }

// Check reports on queued files, until there are no more or isEnough says so. The report of a file with no diagnostics has no File.
func (s *Survey) Check(isEnough func() bool) map[string]diag.Report {
	reports := map[string]diag.Report{}
	for len(s.isQueued) > 0 && !isEnough() {
		next := s.queue[len(s.queue)-1]
		s.queue = s.queue[:len(s.queue)-1]
		if !s.isQueued[next] {
			continue
		}
		group, settled := s.links.linked([]string{next}), []string{next}
		for _, path := range group {
			settled = append(settled, s.links.members[path].keys...)
		}
		for _, path := range settled {
			delete(s.isQueued, path)
			reports[path] = diag.Report{}
		}
		if slices.ContainsFunc(group, func(path string) bool { return !s.covered[path] }) {
			s.guard(func() { s.checkGroup(group, reports) })
			clear(s.workspace.entries)
		}
	}
	if len(s.isQueued) == 0 {
		s.queue, s.workspace = nil, nil
	}
	return reports
}

// relink finds out what the changed files name now, and has all that watched.
func (s *Survey) relink(w *Workspace, changed []string, editor EditorState) {
	members := map[string]member{}
	maps.Copy(members, s.links.members)
	// What a file names includes what its rules files name.
	stale := slices.Concat(changed, s.links.lackingPolicyBeside(changed))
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

func (s *Survey) checkGroup(group []string, reports map[string]diag.Report) {
	w := s.workspace
	var found []Found
	for _, path := range group {
		// A file that cannot be read has no place for a diagnostic. Those that name it say so.
		if _, err := w.current(path); err == nil {
			found = append(found, Found{Path: path, Kind: s.links.members[path].kind})
		}
	}
	checked, _ := w.CheckAll(found) // it fails only for a file that has just changed, and the next poll sees that
	for _, report := range checked {
		if len(report.Diagnostics) > 0 {
			reports[report.File.Path] = capped(report)
		}
	}
}

// A survey keeps this many diagnostics of one file, so that a huge one costs little for as long as it is not opened.
const maxSurveyed = 1000

// capped keeps errors rather than warnings.
func capped(report diag.Report) diag.Report {
	if len(report.Diagnostics) <= maxSurveyed {
		return report
	}
	isError := func(d diag.Diagnostic) bool { return d.Severity == diag.Error }
	errors := slices.DeleteFunc(slices.Clone(report.Diagnostics), func(d diag.Diagnostic) bool { return !isError(d) })
	others := slices.DeleteFunc(slices.Clone(report.Diagnostics), isError)
	return diag.NewReport(report.File, append(errors, others...)[:maxSurveyed])
}
