package admit

import (
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
)

const (
	renewInterval   = store.Lease / 5
	tidyInterval    = 10 * time.Minute
	backlogInterval = 500 * time.Millisecond
	// Calls queue behind upkeep, so it waits less than they do.
	upkeepTimeout = time.Second
	maxBacklog    = 10_000
)

// upkeep renews this gate's leases, concludes those of dead gates, and writes what could not be written when it happened.
type upkeep struct {
	store          *store.Store
	log            *slog.Logger
	stopping       chan struct{}
	running        sync.WaitGroup
	writingBacklog sync.Mutex

	mu        sync.Mutex
	leases    map[*attempt]bool
	backlog   []func(*store.Tx)
	dropped   int
	isStopped bool
}

func newUpkeep(s *store.Store, log *slog.Logger) *upkeep {
	return &upkeep{store: s, log: log, stopping: make(chan struct{}), leases: map[*attempt]bool{}}
}

func (u *upkeep) holdLease(a *attempt) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.leases[a] = true
}

func (u *upkeep) releaseLease(a *attempt) {
	u.mu.Lock()
	defer u.mu.Unlock()
	delete(u.leases, a)
}

// addToBacklog keeps a job until the store works again.
func (u *upkeep) addToBacklog(job func(*store.Tx)) {
	u.mu.Lock()
	defer u.mu.Unlock()
	switch {
	case u.isStopped:
		u.log.Error("a refusal or an outcome was never recorded, since the store did not work")
	case len(u.backlog) < maxBacklog:
		u.backlog = append(u.backlog, job)
	default:
		u.dropped++
	}
}

func (u *upkeep) start() {
	u.running.Go(u.run)
	u.running.Go(u.indexLedger)
}

// indexLedger has a goroutine of its own, since catching up with an old ledger takes longer than a lease.
func (u *upkeep) indexLedger() {
	for pause, isBehind := backlogInterval, false; ; pause = backlogInterval {
		if isBehind || u.store.IndexIsDue() {
			isBehind, _ = u.store.ExtendIndex() // after an error, the next block or a reader makes up for it
		}
		if isBehind {
			pause = time.Millisecond
		}
		select {
		case <-u.stopping:
			return
		case <-time.After(pause):
		}
	}
}

func (u *upkeep) run() {
	var renewed, tidied time.Time
	for {
		u.writeBacklog(upkeepTimeout)
		if now := time.Now(); now.Sub(renewed) >= renewInterval {
			tidies := now.Sub(tidied) >= tidyInterval
			if u.renewLeases(tidies) == nil && tidies {
				tidied = now
			}
			renewed = now
		}
		u.store.ClearLog()
		select {
		case <-u.stopping:
			return
		case <-time.After(backlogInterval):
		}
	}
}

func (u *upkeep) renewLeases(tidies bool) error {
	return u.store.Submit(store.Operations|store.Ledger, upkeepTimeout, func(tx *store.Tx) {
		u.mu.Lock()
		held := slices.Collect(maps.Keys(u.leases))
		u.mu.Unlock()
		for _, a := range held {
			tx.Renew(a.operationID, a.name)
		}
		tx.ConcludeLapsed()
		tx.ForgetEndedSlots()
		if tidies {
			tx.ForgetStaleApprovals()
			tx.ForgetAnsweredRequests()
			tx.ForgetEndedReplayWindows()
		}
	}).Wait()
}

// writeBacklog reports whether nothing is left of it.
func (u *upkeep) writeBacklog(timeout time.Duration) (isEmpty bool) {
	u.writingBacklog.Lock()
	defer u.writingBacklog.Unlock()
	u.mu.Lock()
	jobs := u.backlog
	u.mu.Unlock()
	if len(jobs) == 0 {
		return true
	}
	err := u.store.Submit(store.Operations|store.Ledger, timeout, func(tx *store.Tx) {
		for _, job := range jobs {
			job(tx)
		}
	}).Wait()
	if err != nil {
		return false
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.log.Info("the store works again, and holds what happened meanwhile", "records", len(jobs), "lost", u.dropped)
	u.backlog, u.dropped = slices.Clone(u.backlog[len(jobs):]), 0
	return len(u.backlog) == 0
}

// stop gives the backlog one last try, with no waiting for a busy database.
func (u *upkeep) stop() {
	close(u.stopping)
	u.store.StopWaiting()
	u.running.Wait()
	u.writeBacklog(0)
	u.mu.Lock()
	defer u.mu.Unlock()
	u.isStopped = true
	if lost := len(u.backlog) + u.dropped; lost > 0 {
		u.log.Error("some refusals or outcomes were never recorded, since the store did not work", "records", lost)
	}
}
