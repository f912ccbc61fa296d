package lsp

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// The open files, and those that they name or are named by, are checked at each edit: they are covered.
// A survey checks all the others in the background, without the server's lock.

const (
	// Every client's files are polled: Neovim watches none on Linux, Helix tells only of its own saves, and none watches outside the workspace.
	pollInterval = 1500 * time.Millisecond
	// surveyDelay lets the open files go first, and a burst of changes be checked once.
	surveyDelay = 50 * time.Millisecond
	// firstFileWait is enough for an editor to send a large file.
	firstFileWait = 200 * time.Millisecond
	// A long check stops this often, to show its results and to take newer changes first.
	surveySlice = 200 * time.Millisecond
)

// surveyState is what the server shares with the survey. The server's lock guards it.
type surveyState struct {
	start func()
	wake  chan struct{}
	// finished is signalled each time that the survey's queue is empty, which passes counts.
	finished *sync.Cond
	passes   int
	// A changed path is waiting until the survey takes it, then linking while that finds out what it names, and then queued.
	waiting, linking, queued map[string]bool

	links workspace.Links
	// listings are the survey's results, where there are any. hasNews is true until the client has been told of the latest.
	listings map[string]listing
	hasNews  bool
	// checked are the files that it has been through since tellOfTests last ran.
	checked map[string]bool
	// isPulled is true once the client has pulled the whole workspace's diagnostics.
	isPulled bool

	covered map[string]bool
	// coveredListings are as of the last check of the open files. isCoverStale is true if anything has changed since.
	coveredListings map[string]listing
	isCoverStale    bool
	// named has what each open file of ours names, and linked the files that are linked to the open ones. That is nil when it is out of date.
	named  map[string]workspace.Named
	linked map[string]workspace.Kind
}

func newSurveyState(s *server) surveyState {
	return surveyState{
		start: sync.OnceFunc(func() { go s.surveyLoop() }), wake: make(chan struct{}, 1), finished: sync.NewCond(&s.mu),
		waiting: map[string]bool{}, listings: map[string]listing{}, checked: map[string]bool{},
	}
}

func (state *surveyState) recheck(paths ...string) {
	for _, path := range paths {
		state.waiting[path] = true
	}
	state.isCoverStale, state.linked = true, nil
	signal(state.wake)
}

func (state *surveyState) isPending() bool {
	return len(state.waiting)+len(state.linking)+len(state.queued) > 0
}

// hasLinksOf reports whether links is up to date on a file.
func (state *surveyState) hasLinksOf(path string) bool {
	return state.links.Has(path) && !state.waiting[path] && !state.linking[path]
}

func (state *surveyState) isBehindOn(path string) bool {
	return state.waiting[path] || state.linking[path] || state.queued[path]
}

func (s *server) surveyLoop() {
	survey, polls := workspace.NewSurvey(disk.FS, s.guardSurvey), time.NewTicker(pollInterval)
	defer polls.Stop()
	defer s.step(s.survey.finished.Broadcast)
	s.awaitFirstFile()
	for {
		select {
		case <-s.lifetime.Done():
			return
		case <-s.survey.wake:
			if len(survey.Queued()) == 0 {
				time.Sleep(surveyDelay)
			}
		case <-polls.C:
			survey.Poll()
		}
		s.surveyOnce(survey)
	}
}

// awaitFirstFile spares the survey compiling the saved copy of the file that the editor has started the server for.
func (s *server) awaitFirstFile() {
	for start := time.Now(); s.editCount.Load() == 0 && time.Since(start) < firstFileWait; {
		time.Sleep(surveyDelay)
	}
}

// guardSurvey keeps a panic on one file from ending the server, or the check of the others.
func (s *server) guardSurvey(work func()) {
	defer func() {
		if cause := recover(); cause != nil {
			s.logPanic("the check of the workspace", cause)
		}
	}()
	if s.lifetime.Err() == nil {
		work()
	}
}

func (s *server) surveyOnce(survey *workspace.Survey) {
	s.queueChanges(survey)
	if len(survey.Queued()) == 0 {
		return
	}
	// A large file may have been opened since it was queued, and must not be compiled a second time.
	s.step(func() { survey.Cover(s.survey.covered) })
	start := time.Now()
	reports := survey.Check(func() bool { return time.Since(start) > surveySlice })
	links, queued := survey.Links(), survey.Queued()
	s.step(func() { s.takeSurvey(links, queued, reports) })
}

// queueChanges hands the survey what the client has told of, and the server what the survey has seen on disk.
func (s *server) queueChanges(survey *workspace.Survey) {
	state := &s.survey
	var roots, changed []string
	s.step(func() {
		state.linking, state.waiting = state.waiting, map[string]bool{}
		roots, changed = slices.Clone(s.roots), slices.Collect(maps.Keys(state.linking))
	})
	onDisk := survey.Changes(roots, changed)
	if len(changed)+len(onDisk) == 0 {
		return
	}
	editor := workspace.EditorState{Buffers: map[string]*source.File{}}
	s.step(func() {
		s.workspace.Add(onDisk)
		for _, file := range onDisk {
			state.linking[file.Path], state.linked = true, nil
			signal(s.changed)
		}
		for path, d := range s.open {
			editor.Buffers[path] = d.file
		}
		if state.named == nil {
			s.noteNamed() // the survey has come before the first check of the open files
		}
		editor.Named, editor.Covered, changed = state.named, state.covered, slices.Sorted(maps.Keys(state.linking))
	})
	survey.Queue(changed, editor)
}

func (s *server) takeSurvey(links workspace.Links, queued map[string]bool, reports map[string]diag.Report) {
	state := &s.survey
	state.links, state.queued, state.linked, state.linking = links, queued, nil, nil
	state.hasNews, state.isCoverStale = true, true
	signal(s.changed)
	if len(queued) > 0 {
		signal(state.wake)
	} else {
		state.passes++
		state.finished.Broadcast()
	}
	for path, report := range reports {
		delete(state.listings, path)
		state.checked[path] = true
		if report.File != nil && !state.covered[path] {
			state.listings[path] = listing{items: s.listing(report).items}
		}
	}
}

// awaitSurvey lets go of the lock until every change so far has been checked.
func (s *server) awaitSurvey() {
	state := &s.survey
	// The pass under way may have missed a change, and checking the open files may ask for one more.
	for last := state.passes + 3; s.lifetime.Err() == nil; state.finished.Wait() {
		if state.isCoverStale {
			s.listings()
		}
		if !state.isPending() || state.passes >= last {
			return
		}
	}
}
