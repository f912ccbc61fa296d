package store

import (
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/approval"
)

// A transaction reads each row once, and keeps its copy in step with what it writes. What the jobs of a batch want
// is asked for together with the lock, so that the batch holds the lock for a fixed number of round trips.

// Wants are what a job may read. It may read more, at the price of a round trip for each row.
type Wants struct {
	History    []Key
	Operations []string
	// ReplayTask, if set, is the task in which the replay windows of those operations are read.
	ReplayTask []byte
	Counts     []Count
	// Refunds are the charges that it may take back.
	Refunds []Charge
	// Approval may be nil.
	Approval *WantedApproval
}

// Count names a counter. Window is 0 for one that is only changed.
type Count struct {
	Name   string
	Window time.Duration
}

// WantedApproval is a call whose receipts are judged.
type WantedApproval struct {
	Call approval.Call
	Mode string
	// FiledGrant is the id of the grant in a folder's receipt, or "".
	FiledGrant string
}

// prefetch asks for what a batch wants of some parts. It may run before the lock is granted, which can only make a window a little longer.
func (tx *Tx) prefetch(parts Parts, batch []*Work) {
	if parts&Ledger != 0 {
		tx.wantHead()
	}
	if parts&Counters != 0 {
		for _, w := range batch {
			for _, count := range w.wants.Counts {
				tx.wantCount(count)
			}
		}
	}
	if parts&Operations == 0 {
		return
	}
	var operations []string
	for _, w := range batch {
		operations = append(operations, w.wants.Operations...)
		tx.wantBesideOperations(&w.wants)
	}
	tx.wantOperations(operations)
	tx.wantRecords(historyOf(batch))
}

func (tx *Tx) wantBesideOperations(wants *Wants) {
	if wants.ReplayTask != nil {
		for _, id := range wants.Operations {
			tx.wantReplayWindow(wants.ReplayTask, id)
		}
	}
	for _, charge := range wants.Refunds {
		if charge.IsWindow {
			tx.wantSlots(charge)
		} else {
			tx.wantRecords([]Key{Key(charge.Key)})
		}
	}
	if wanted := wants.Approval; wanted != nil {
		tx.wantApproval(wanted.Call)
		tx.wantRevision()
		if wanted.FiledGrant != "" {
			tx.wantSpent(wanted.Mode, wanted.FiledGrant)
			tx.wantDenied(wanted.FiledGrant)
		}
	}
}

func historyOf(batch []*Work) (keys []Key) {
	for _, w := range batch {
		keys = append(keys, w.wants.History...)
	}
	return keys
}

// prefetchUnderLock reads what could not be asked for with the lock: the grants of stored receipts and, from a local database, the history.
func (tx *Tx) prefetchUnderLock(batch []*Work) {
	tx.wantRecords(historyOf(batch))
	for _, w := range batch {
		if wanted := w.wants.Approval; wanted != nil {
			if row := tx.approvals[keyOfApproval(wanted.Call)]; row != nil && row.receipt != nil {
				tx.wantSpent(wanted.Mode, approval.IDOf(row.receipt))
			}
		}
	}
	tx.await()
}

// copies are a transaction's own of a table's rows.
type copies[K comparable, Row any] map[K]*Row

// want gives the copy under a key. If that is new, it calls ask to have it filled.
func (c *copies[K, Row]) want(key K, ask func(*Row)) *Row {
	row := (*c)[key]
	if row == nil {
		row = new(Row)
		c.set(key, row)
		ask(row)
	}
	return row
}

func (c *copies[K, Row]) set(key K, row *Row) {
	if *c == nil {
		*c = copies[K, Row]{}
	}
	(*c)[key] = row
}

// awaited gives a copy once it is filled.
func awaited[Row any](tx *Tx, row *Row) *Row {
	tx.await()
	return row
}
