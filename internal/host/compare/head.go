package compare

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/gitrev"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/change"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// A git that has not answered by then is ended.
const gitTimeout = 20 * time.Second

// WithHead compares manifests with git's HEAD while they are edited. It has compiled files of its own,
// so that it can work beside an editor's. It is not safe for concurrent use.
type WithHead struct {
	present   edited
	checkouts map[string]*gitrev.Checkout
	manifests map[string]*followed
}

// followed is one manifest, since HEAD last changed.
type followed struct {
	stamp string
	// tracker is nil if HEAD has no such manifest, or one with errors.
	tracker *change.Tracker
	changes []change.Change
}

// NewWithHead reads nothing until it is asked.
func NewWithHead() *WithHead {
	return &WithHead{present: newEdited(), checkouts: map[string]*gitrev.Checkout{}, manifests: map[string]*followed{}}
}

// Changes gives those to the tools of some manifests, by their absolute paths. One that has errors keeps the changes that it last had.
// It gives up, but keeps its work, once isStale says so.
func (h *WithHead) Changes(ctx context.Context, paths []string, buffers map[string]*source.File, isStale func() bool) (all map[string][]change.Change, isDone bool) {
	h.present.setBuffers(buffers)
	maps.DeleteFunc(h.manifests, func(path string, _ *followed) bool { return !slices.Contains(paths, path) })
	all = map[string][]change.Change{}
	for _, path := range paths {
		f := h.follow(ctx, path)
		if f.tracker == nil {
			continue
		}
		if release, err := h.present.Release(path); isComparable(release, err) {
			changes, isDone := f.tracker.Compare(sideOf(release), isStale)
			if !isDone {
				return nil, false
			}
			f.changes = changes
		}
		if f.changes != nil {
			all[path] = f.changes
		}
	}
	return all, true
}

// follow reads a manifest from git, unless HEAD is as it was.
func (h *WithHead) follow(ctx context.Context, path string) *followed {
	top := gitrev.TopOf(path)
	if top == "" {
		return &followed{}
	}
	if h.checkouts[top] == nil {
		h.checkouts[top] = &gitrev.Checkout{Top: top}
	}
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	stamp := top + h.checkouts[top].Stamp(ctx)
	if f := h.manifests[path]; f != nil && f.stamp == stamp {
		return f
	}
	f := &followed{stamp: stamp}
	h.manifests[path] = f
	revision, err := h.checkouts[top].OpenHead(ctx)
	if err != nil {
		return f
	}
	defer revision.Close()
	if release, err := workspace.New(revision).Release(path); isComparable(release, err) && revision.Err() == nil {
		f.tracker = &change.Tracker{Before: sideOf(release)}
	}
	return f
}
