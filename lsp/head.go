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
	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/compare"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/gitrev"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/change"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// The manifests whose lenses the client has asked for are compared with git's HEAD on a goroutine of their own, without the server's lock.

const (
	// headDelay lets an edit's diagnostics go first, and a burst of edits be compared once.
	headDelay = 30 * time.Millisecond
	// A request waits this long for the comparison, and then gets the last one.
	headTimeout = 2 * time.Second
)

// headState is what the server shares with that goroutine. The server's lock guards it.
type headState struct {
	start func()
	wake  chan struct{}
	// manifests has those that each open file's tools belong to, and changes is by manifest.
	manifests map[string][]string
	changes   map[string][]change.Change
	// waiting are closed at the end of a comparison that starts after now.
	waiting []chan struct{}
}

func newHeadState(s *server) headState {
	return headState{start: sync.OnceFunc(func() { go s.headLoop() }), wake: make(chan struct{}, 1), manifests: map[string][]string{}}
}

func (s *server) headLoop() {
	comparer, polls := compare.NewWithHead(), time.NewTicker(pollInterval)
	defer polls.Stop()
	var waiting []chan struct{}
	for {
		select {
		case <-s.lifetime.Done():
			return
		case <-s.head.wake:
			time.Sleep(headDelay)
		case <-polls.C:
		}
		var paths []string
		buffers := map[string]*source.File{}
		s.step(func() {
			select {
			case <-s.head.wake:
			default:
			}
			maps.DeleteFunc(s.head.manifests, func(path string, _ []string) bool { return s.open[path].file == nil })
			paths = slices.Concat(slices.Collect(maps.Values(s.head.manifests))...)
			for path, d := range s.open {
				buffers[path] = d.file
			}
			waiting, s.head.waiting = append(waiting, s.head.waiting...), nil
		})
		if changes, isDone := s.compareWithHead(comparer, paths, buffers); isDone {
			s.step(func() { s.takeChanges(changes) })
			for _, done := range waiting {
				close(done)
			}
			waiting = nil
		}
	}
}

func (s *server) compareWithHead(comparer *compare.WithHead, paths []string, buffers map[string]*source.File) (changes map[string][]change.Change, isDone bool) {
	defer func() {
		if cause := recover(); cause != nil {
			s.logPanic("the comparison with HEAD", cause)
			*comparer, isDone = *compare.NewWithHead(), true
		}
	}()
	return comparer.Changes(s.lifetime, paths, buffers, func() bool { return len(s.head.wake) > 0 })
}

func (s *server) takeChanges(changes map[string][]change.Change) {
	if len(changes)+len(s.head.changes) > 0 && !reflect.DeepEqual(changes, s.head.changes) && s.client.refreshesLenses && s.phase == running {
		s.ask(protocol.MethodWorkspaceCodeLensRefresh, nil)
	}
	s.head.changes = changes
}

// awaitHead lets go of the lock, and lets later messages be served, so nothing that was read from the workspace is good after it.
func (s *server) awaitHead(ctx context.Context) {
	done := make(chan struct{})
	s.head.waiting = append(s.head.waiting, done)
	signal(s.head.wake)
	s.workspace.Focus(nil)
	jsonrpc2.Async(ctx)
	s.mu.Unlock()
	defer s.mu.Lock()
	select {
	case <-done:
	case <-ctx.Done():
	case <-time.After(headTimeout):
	}
}

// changeLenses are those on the lines of a span. If it waits, it must be the last step of a request.
func (s *server) changeLenses(ctx context.Context, d served, within source.Span, waits bool) (lenses []protocol.CodeLens) {
	tools := ide.ToolsAt(d.Document, within)
	placeOfOthers, showsOthers := ide.PlaceOfOtherTools(d.Document, within)
	if tools == nil && !showsOthers || s.open[d.file.Path].file == nil || gitrev.TopOf(d.file.Path) == "" {
		return nil
	}
	own, manifests := tools, ide.ManifestsOf(d.Document)
	if showsOthers && within.End-within.Start < len(d.file.Text) {
		own = ide.ToolsAt(d.Document, source.Span{End: len(d.file.Text)})
	}
	if !slices.Equal(s.head.manifests[d.file.Path], manifests) {
		s.head.manifests[d.file.Path] = manifests
		signal(s.head.wake)
	}
	s.head.start()
	if waits {
		s.awaitHead(ctx)
	}
	var others []change.Change
	for _, path := range manifests {
		others = append(others, s.head.changes[path]...)
	}
	byTool := map[string][]change.Change{}
	for _, each := range others {
		byTool[each.Tool] = append(byTool[each.Tool], each)
	}
	for _, tool := range tools {
		if changes := byTool[tool.Name]; changes != nil {
			lenses = append(lenses, protocol.CodeLens{Range: d.rangeOf(tool.Span), Command: showChanges(changes, false)})
		}
	}
	for _, tool := range own {
		delete(byTool, tool.Name)
	}
	others = slices.DeleteFunc(others, func(each change.Change) bool { return byTool[each.Tool] == nil })
	if showsOthers && len(others) > 0 {
		lenses = append(lenses, protocol.CodeLens{Range: d.rangeOf(placeOfOthers), Command: showChanges(others, true)})
	}
	return lenses
}

func showChanges(changes []change.Change, namesTool bool) protocol.Command {
	argument, _ := protocol.Marshal(render.ChangesInSentences(changes)) // it is a string
	return protocol.Command{Title: inert.Replace(render.ChangesInBrief(changes, namesTool)), Command: changeCommand, Arguments: []protocol.LSPAny{argument}}
}
