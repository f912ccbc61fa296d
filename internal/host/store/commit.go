package store

import (
	"errors"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	maxBatch = 256
	// maxHoldBack bounds how long a gate lets work gather before it asks for the lock again.
	maxHoldBack = 10 * time.Millisecond
)

var errClosed = errors.New("the store is closed")

// Work is a job on its way through the store.
type Work struct {
	parts    Parts
	wants    Wants
	job      func(*Tx)
	deadline time.Time
	done     chan struct{}
	err      error
}

// Done is closed once the job is durable, or has failed.
func (w *Work) Done() <-chan struct{} { return w.done }

// Wait gives nil once the job is durable. After an error it may be durable all the same, if only the commit's answer was lost.
func (w *Work) Wait() error {
	<-w.done
	return w.err
}

func (w *Work) finish(err error) {
	w.err, w.job, w.wants = err, nil, Wants{}
	close(w.done)
}

// Submit queues a job that uses some parts. Jobs run in the order of submission, and those that wait together share one commit.
// A job may be run again after a rollback, so it must set all of its results each time.
func (s *Store) Submit(parts Parts, timeout time.Duration, job func(*Tx)) *Work {
	return s.SubmitWanting(Wants{}, parts, timeout, job)
}

// SubmitWanting is Submit for a job that says what it will read, so that this is read for a whole batch at once.
func (s *Store) SubmitWanting(wants Wants, parts Parts, timeout time.Duration, job func(*Tx)) *Work {
	w := &Work{parts: parts, wants: wants, job: job, deadline: time.Now().Add(timeout), done: make(chan struct{})}
	s.closing.RLock()
	defer s.closing.RUnlock()
	if s.isClosed {
		w.finish(errClosed)
	} else {
		s.queue <- w
	}
	return w
}

// Do is Submit and Wait.
func (s *Store) Do(parts Parts, job func(*Tx)) error { return s.Submit(parts, BusyTimeout, job).Wait() }

func (s *Store) serve() {
	defer close(s.stopped)
	for first := range s.queue {
		if len(s.queue) < maxBatch/2 {
			time.Sleep(time.Until(s.holdBackUntil))
		}
		batch := []*Work{first}
		for len(batch) > 0 {
			for len(batch) < maxBatch && len(s.queue) > 0 {
				batch = append(batch, <-s.queue)
			}
			batch = s.attempt(batch)
		}
	}
}

// attempt runs a batch in one transaction, and returns the work that is still to be tried.
func (s *Store) attempt(batch []*Work) []*Work {
	var parts Parts
	for _, w := range batch {
		parts |= w.parts
	}
	asked := time.Now()
	tx, blocked := s.begin(parts, batch)
	if blocked != nil {
		return s.giveUpOn(batch, blocked)
	}
	beginning := time.Since(asked)
	for _, w := range batch {
		w.job(tx)
	}
	sent := time.Now()
	err := tx.commit()
	if len(batch) > 1 {
		s.holdBack(beginning - time.Since(sent))
	}
	if err != nil && !tx.mayBeDurable && len(batch) > 1 {
		// One job's fault, such as a result too large for the disk, must not refuse the others.
		for _, w := range batch {
			for alone := []*Work{w}; len(alone) > 0; {
				alone = s.attempt(alone)
			}
		}
		return nil
	}
	for _, w := range batch {
		w.finish(err)
	}
	return nil
}

// holdBack takes how much longer beginning took than committing, which is about the time that other gates had the lock. They are likely
// to have it as long again. A batch is fixed once it asks for the lock, so asking later gives a larger one for the same wait.
func (s *Store) holdBack(waited time.Duration) {
	if waited > 2*time.Millisecond { // a shorter sleep is not precise
		s.holdBackUntil = time.Now().Add(min(waited/2, maxHoldBack))
	}
}

// giveUpOn fails the work that needs a database which is broken, or has been busy for too long.
func (s *Store) giveUpOn(batch []*Work, blocked *Failure) []*Work {
	mayWait := errors.Is(blocked, errBusy) && !s.hasStoppedWaiting.Load()
	if mayWait {
		pause()
	}
	return slices.DeleteFunc(batch, func(w *Work) bool {
		fails := w.parts&blocked.Parts != 0 && (!mayWait || time.Now().After(w.deadline))
		if fails {
			w.finish(blocked)
		}
		return fails
	})
}

// pause is short and uneven. SQLite's own waits grow, so that a gate which is always writing would starve the others.
func pause() { time.Sleep(200*time.Microsecond + rand.N(time.Millisecond)) }
