package gate

import (
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/store"
)

const (
	renewEvery  = store.Lease / 5
	tidyEvery   = 10 * time.Minute
	catchUpPace = 500 * time.Millisecond
	// Calls queue behind upkeep, so it waits less than they do.
	upkeepPatience = time.Second
	maxBacklog     = 10_000
)

// upkeep renews this gate's leases, concludes those of dead gates, and writes what could not be written when it happened.
type upkeep struct {
	store         *store.Store
	log           *slog.Logger
	stop, stopped chan struct{}
	catchingUp    sync.Mutex

	mu       sync.Mutex
	held     map[*attempt]bool
	backlog  []func(*store.Tx)
	dropped  int
	isClosed bool
}

func startUpkeep(s *store.Store, log *slog.Logger) *upkeep {
	u := &upkeep{store: s, log: log, stop: make(chan struct{}), stopped: make(chan struct{}), held: map[*attempt]bool{}}
	go u.run()
	return u
}

func (u *upkeep) hold(t *attempt) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.held[t] = true
}

func (u *upkeep) release(t *attempt) {
	u.mu.Lock()
	defer u.mu.Unlock()
	delete(u.held, t)
}

// catchUpLater keeps a job until the store works again.
func (u *upkeep) catchUpLater(job func(*store.Tx)) {
	u.mu.Lock()
	defer u.mu.Unlock()
	switch {
	case u.isClosed:
		u.log.Error("a refusal or an outcome was never recorded, since the store did not work")
	case len(u.backlog) < maxBacklog:
		u.backlog = append(u.backlog, job)
	default:
		u.dropped++
	}
}

// hasCaughtUp reports whether all that a failure has left is written, and tries that first.
func (u *upkeep) hasCaughtUp() bool {
	u.catchUp(0)
	u.mu.Lock()
	defer u.mu.Unlock()
	return len(u.backlog) == 0
}

func (u *upkeep) run() {
	defer close(u.stopped)
	var renewed, tidied time.Time
	for {
		u.catchUp(upkeepPatience)
		if now := time.Now(); now.Sub(renewed) >= renewEvery {
			if tidies := now.Sub(tidied) >= tidyEvery; u.renew(tidies) && tidies {
				tidied = now
			}
			renewed = now
		}
		select {
		case <-u.stop:
			return
		case <-time.After(catchUpPace):
		}
	}
}

func (u *upkeep) renew(tidies bool) (worked bool) {
	return u.store.Submit(store.Operations|store.Ledger, upkeepPatience, func(tx *store.Tx) {
		u.mu.Lock()
		held := slices.Collect(maps.Keys(u.held))
		u.mu.Unlock()
		for _, t := range held {
			tx.Renew(t.operationID, t.name)
		}
		if tx.ConcludeLapsed(); tidies {
			tx.ForgetStaleApprovals()
		}
	}).Wait() == nil
}

func (u *upkeep) catchUp(patience time.Duration) {
	u.catchingUp.Lock()
	defer u.catchingUp.Unlock()
	u.mu.Lock()
	jobs := u.backlog
	u.mu.Unlock()
	if len(jobs) == 0 || u.store.Submit(store.Operations|store.Ledger, patience, func(tx *store.Tx) {
		for _, job := range jobs {
			job(tx)
		}
	}).Wait() != nil {
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.log.Info("the store works again, and holds what happened meanwhile", "records", len(jobs), "lost", u.dropped)
	u.backlog, u.dropped = slices.Clone(u.backlog[len(jobs):]), 0
}

// closeStore gives the backlog one last try, with no waiting for a busy database.
func (u *upkeep) closeStore() error {
	close(u.stop)
	u.store.StopWaiting()
	<-u.stopped
	u.catchUp(0)
	u.mu.Lock()
	lost := len(u.backlog) + u.dropped
	u.isClosed = true
	u.mu.Unlock()
	if lost > 0 {
		u.log.Error("some refusals or outcomes were never recorded, since the store did not work", "records", lost)
	}
	return u.store.Close()
}
