package lsp

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/ide"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

const (
	// roundDelay lets an edit's diagnostics go first, and a burst of edits take one round.
	roundDelay = 30 * time.Millisecond
	// A request waits this long for a round, and then gets the results of the last one.
	roundTimeout = 2 * time.Second
	// maxPause is longer than the time between two keystrokes.
	maxPause = 300 * time.Millisecond
)

// job gives a result for each of some manifests that has one. It may give up once isStale says so.
type job[R any] func(ctx context.Context, manifests []string, buffers map[string]*source.File, isStale func() bool) (results map[string]R, isDone bool)

// follower keeps a slow result up to date for the manifests that the client has asked about. It runs its job after each edit and at each poll,
// on a goroutine of its own and without the server's lock. That lock guards its fields.
type follower[R any] struct {
	server *server
	// name is for the log.
	name   string
	newJob func() job[R]
	start  func()
	wake   chan struct{}
	// manifests has those that each open file's tools belong to, and results is by manifest.
	manifests map[string][]string
	results   map[string]R
	// waiting are closed at the end of a round that starts after now.
	waiting []chan struct{}
}

func newFollower[R any](s *server, name string, newJob func() job[R]) *follower[R] {
	f := &follower[R]{server: s, name: name, newJob: newJob, wake: make(chan struct{}, 1), manifests: map[string][]string{}}
	f.start = sync.OnceFunc(func() { go f.loop() })
	return f
}

// follow gives the manifests of an open file, which are followed until it is closed.
func (f *follower[R]) follow(d served) []string {
	manifests := ide.ManifestsOf(d.Document)
	if !slices.Equal(f.manifests[d.file.Path], manifests) {
		f.manifests[d.file.Path] = manifests
		signal(f.wake)
	}
	f.start()
	return manifests
}

func (f *follower[R]) loop() {
	s, work, polls := f.server, f.newJob(), time.NewTicker(pollInterval)
	defer polls.Stop()
	var waiting []chan struct{}
	var editCount int64
	var longestRound time.Duration
	for {
		select {
		case <-s.lifetime.Done():
			return
		case <-f.wake:
			time.Sleep(roundDelay)
		case <-polls.C:
		}
		s.awaitPause(editCount, min(longestRound/10, maxPause))
		var paths []string
		buffers := map[string]*source.File{}
		s.step(func() {
			select {
			case <-f.wake:
			default:
			}
			maps.DeleteFunc(f.manifests, func(path string, _ []string) bool { return s.open[path].file == nil })
			paths, editCount = slices.Concat(slices.Collect(maps.Values(f.manifests))...), s.editCount.Load()
			for path, d := range s.open {
				buffers[path] = d.file
			}
			waiting, f.waiting = append(waiting, f.waiting...), nil
		})
		isStale := func() bool { return s.editCount.Load() != editCount || s.lifetime.Err() != nil }
		start := time.Now()
		results, isDone := f.run(&work, paths, buffers, isStale)
		longestRound = max(longestRound, time.Since(start))
		if isDone {
			s.step(func() { f.take(results) })
			for _, done := range waiting {
				close(done)
			}
			waiting = nil
		}
	}
}

// awaitPause waits until the user stops typing. A slow job could not end between two keystrokes, and would only slow their diagnostics.
func (s *server) awaitPause(editCount int64, pause time.Duration) {
	for pause > roundDelay && s.editCount.Load() != editCount {
		editCount = s.editCount.Load()
		time.Sleep(pause)
	}
}

// run replaces a job that has panicked.
func (f *follower[R]) run(work *job[R], paths []string, buffers map[string]*source.File, isStale func() bool) (results map[string]R, isDone bool) {
	defer func() {
		if cause := recover(); cause != nil {
			f.server.logPanic(f.name, cause)
			*work, isDone = f.newJob(), true
		}
	}()
	return (*work)(f.server.lifetime, paths, buffers, isStale)
}

func (f *follower[R]) take(results map[string]R) {
	if s := f.server; len(results)+len(f.results) > 0 && !reflect.DeepEqual(results, f.results) && s.client.refreshesLenses && s.phase == running {
		s.ask(protocol.MethodWorkspaceCodeLensRefresh, nil)
	}
	f.results = results
}

// nextRound is closed once the results have every edit until now.
func (f *follower[R]) nextRound() <-chan struct{} {
	done := make(chan struct{})
	f.waiting = append(f.waiting, done)
	signal(f.wake)
	return done
}

type deadlineKey struct{}

// withRoundDeadline lets a request wait more than once. Its first wait starts the timeout and releases the connection, which may be done only once.
func withRoundDeadline(ctx context.Context) context.Context {
	return context.WithValue(ctx, deadlineKey{}, sync.OnceValue(func() time.Time {
		jsonrpc2.Async(ctx)
		return time.Now().Add(roundTimeout)
	}))
}

// awaitRounds lets go of the lock, and lets later messages be served, so nothing that was read from the workspace is good after it.
func (s *server) awaitRounds(ctx context.Context, rounds ...<-chan struct{}) {
	if rounds == nil {
		return
	}
	s.workspace.Focus(nil)
	ctx, cancel := context.WithDeadline(ctx, ctx.Value(deadlineKey{}).(func() time.Time)())
	defer cancel()
	s.mu.Unlock()
	defer s.mu.Lock()
	for _, done := range rounds {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
}
