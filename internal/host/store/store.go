// Package store keeps a gate's ledger, operations, history and counters. All that changes them is a job in a transaction
// that holds the database's one write lock, so that gates which share a database decide one after another.
package store

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
)

// Parts is a set of the store's parts. Each may have a database of its own.
type Parts uint8

// The parts, in the order in which they are committed.
const (
	// Operations also holds approvals, and the history of tasks.
	Operations Parts = 1 << iota
	Counters
	Ledger
)

// BusyTimeout is how long a busy database is waited for.
const BusyTimeout = 10 * time.Second

// Locations are where the parts are. A part without one is left out.
type Locations map[Parts]string

// Options say how to open a store.
type Options struct {
	// Create makes a database that is absent.
	Create bool
	// OnlyReadsLedger leaves a database of an earlier version as it is, since the ledger's tables are the same in all. So a backup can be verified.
	OnlyReadsLedger bool
	// Intercept runs each statement in the store's place, so that a test can make any of them fail.
	Intercept func(statement string, run func() error) error
}

// Store is safe for concurrent use.
type Store struct {
	// databases are in the order of their locations, in which every gate takes their locks.
	databases []*database
	// key is nil until the ledger is claimed. Only jobs use it.
	key *keys.Private
	// reader is for look-ups that are made often. It is nil without the operations.
	reader chan *database
	// observer may be nil.
	observer func(Recorded)

	// hasAppended is set by the first entry. Only jobs use it.
	hasAppended bool
	indexIsDue  atomic.Bool
	ownRows     ownRows
	// logHasDropped says that arguments have been dropped since ClearLog last succeeded.
	logHasDropped atomic.Bool

	// holdBackUntil is when the next batch may ask for the lock. Only serve uses it.
	holdBackUntil time.Time

	hasStoppedWaiting atomic.Bool
	closing           sync.RWMutex
	isClosed          bool
	queue             chan *Work
	stopped           chan struct{}
}

// Open refuses, untouched, a database that is not ours or is from a newer release.
func Open(locations Locations, options Options) (*Store, error) {
	s := &Store{queue: make(chan *Work, maxBatch), stopped: make(chan struct{})}
	for _, part := range []Parts{Operations, Counters, Ledger} {
		if err := s.attach(part, locations[part], options); err != nil {
			return nil, errors.Join(err, s.closeDatabases())
		}
	}
	slices.SortFunc(s.databases, func(a, b *database) int { return cmp.Compare(a.identity, b.identity) })
	if d := s.holder(Operations); d != nil {
		s.reader = newReader(d)
	}
	go s.serve()
	return s, nil
}

func (s *Store) attach(part Parts, location string, options Options) error {
	if location == "" {
		return nil
	}
	d, err := connect(location, options.Create)
	if err != nil {
		return err
	}
	if same := slices.IndexFunc(s.databases, func(other *database) bool { return other.identity == d.identity }); same >= 0 {
		s.databases[same].parts |= part
		return d.close()
	}
	d.parts, s.databases = part, append(s.databases, d)
	err = d.migrate(options)
	d.intercept = options.Intercept
	return err
}

// holder is the database of a part, or nil.
func (s *Store) holder(part Parts) *database {
	for _, d := range s.databases {
		if d.parts&part != 0 {
			return d
		}
	}
	return nil
}

// StopWaiting makes work fail at once, from now on, where a database is busy.
func (s *Store) StopWaiting() { s.hasStoppedWaiting.Store(true) }

// Close finishes the work that is queued, without waiting for a busy database.
func (s *Store) Close() error {
	s.StopWaiting()
	s.closing.Lock()
	defer s.closing.Unlock()
	if s.isClosed {
		return nil
	}
	s.isClosed = true
	close(s.queue)
	<-s.stopped
	s.closeReader()
	return s.closeDatabases()
}

func (s *Store) closeDatabases() (err error) {
	for _, d := range s.databases {
		err = errors.Join(err, d.close())
	}
	return err
}
