package admit

import (
	"maps"
	"math"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/approval"
)

const (
	watchInterval = 200 * time.Millisecond
	// Some file systems keep times to two seconds, so a folder can change again for that long without showing it.
	folderSettleTime = 2 * time.Second
	noRevision       = int64(math.MaxInt64)
)

// Pending is a call that waits for a person, or for the same call to end, with what its ruling rested on.
type Pending struct {
	// call has only the fingerprint and the task.
	call     approval.Call
	revision int64
	filed    *approval.Filed
	rules    *Rules
	// running, if set, is the operation that it waits for. It then has no call.
	running string

	changed chan struct{}
	// isFileChecked says that the watcher has looked for its receipt in the folder.
	isFileChecked bool
}

// AwaitsPerson is false for a call that waits for the same call to end.
func (p *Pending) AwaitsPerson() bool { return p.running == "" }

// watcher tells held calls when to be decided afresh. It asks the database once for all of them, and not at all while there is none.
type watcher struct {
	mu      sync.Mutex
	pending map[*Pending]bool
	// after is the earliest revision whose successors a pending call may not have been checked against.
	after int64

	// These are only for the watcher's goroutine.
	folderTime, folderChangedAt time.Time
	isFailing                   bool
}

// Watch closes changed once the call may have another ruling: a person has decided, the same call has ended, or the rules have changed. The caller must call stop.
func (a *Admitter) Watch(p *Pending) (changed <-chan struct{}, stop func()) {
	w := &a.watcher
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.pending) == 0 {
		w.pending, w.after = map[*Pending]bool{}, noRevision
	}
	p.changed = make(chan struct{})
	w.pending[p], w.after = true, min(w.after, p.revision)
	a.metrics.held.Inc()
	return p.changed, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.pending, p)
		a.metrics.held.Dec()
	}
}

// Closing is closed as the Admitter starts to close. No call is watched from then on.
func (a *Admitter) Closing() <-chan struct{} { return a.upkeep.stopping }

func (a *Admitter) watchPending() {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for {
		select {
		case <-a.Closing():
			return
		case <-ticker.C:
			a.checkPending()
		}
	}
}

func (a *Admitter) checkPending() {
	w := &a.watcher
	w.mu.Lock()
	pending, after := slices.Collect(maps.Keys(w.pending)), w.after
	w.after = noRevision
	w.mu.Unlock()
	if len(pending) == 0 {
		return
	}
	revised, err := a.store.RevisedAfter(after)
	if err != nil && !w.isFailing {
		a.log.Warn("held calls cannot hear of decisions until the store works again", "why", err)
	}
	w.isFailing = err != nil
	for _, revision := range revised {
		after = max(after, revision)
	}
	folder, rules := a.config.ReceiptFolder, a.Rules()
	mayHaveNewFiles := folder != "" && w.mayHaveNewFiles(folder)
	inFlight := sync.OnceValues(a.store.InFlight)
	changed := slices.DeleteFunc(pending, func(p *Pending) bool {
		if !p.AwaitsPerson() {
			running, err := inFlight()
			return err != nil || running[p.running]
		}
		return revised[p.call] <= p.revision && p.rules.isSameAs(rules) && (folder == "" || !p.hasOtherFile(folder, mayHaveNewFiles))
	})
	w.mu.Lock()
	defer w.mu.Unlock()
	w.after = min(w.after, after)
	for _, p := range changed {
		delete(w.pending, p)
		close(p.changed)
	}
}

// mayHaveNewFiles saves a look for each call while the folder stays as it is.
func (w *watcher) mayHaveNewFiles(folder string) bool {
	info, err := os.Stat(folder)
	if err != nil {
		return false
	}
	if !info.ModTime().Equal(w.folderTime) {
		w.folderTime, w.folderChangedAt = info.ModTime(), time.Now()
	}
	return time.Since(w.folderChangedAt) <= folderSettleTime+watchInterval
}

// hasOtherFile always reads a file that was there, since writing to it does not change its folder.
func (p *Pending) hasOtherFile(folder string, mayHaveNewFiles bool) bool {
	if p.isFileChecked && p.filed == nil && !mayHaveNewFiles {
		return false
	}
	p.isFileChecked = true
	now := p.call.ReadFrom(folder)
	return now != nil && (p.filed == nil || !now.WrittenAt.Equal(p.filed.WrittenAt) || !slices.Equal(now.Receipt, p.filed.Receipt))
}

func (r *Rules) isSameAs(other *Rules) bool {
	return r.entry.Release == other.entry.Release && r.entry.PolicyDigest == other.entry.PolicyDigest
}
