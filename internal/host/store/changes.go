package store

import (
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/approval"
)

// Revision numbers the changes to approvals that a held call must hear of. They are committed in the order of their numbers.
func (tx *Tx) Revision() int64 { return *awaited(tx, tx.wantRevision()) }

func (tx *Tx) wantRevision() *int64 {
	if tx.revision == nil {
		tx.revision = new(int64)
		tx.ask(Operations, into(tx.revision), `SELECT COALESCE(MAX(revision), 0) FROM approvals`)
	}
	return tx.revision
}

// Revise is PutApproval for such a change.
func (tx *Tx) Revise(a Approval) {
	if tx.isSplit() {
		before := tx.Approval(a.Call)
		before.Encrypted = tx.encryptedArguments(a.Call)
		tx.onUndo(Operations, func(tx *Tx) { tx.Revise(before) })
	}
	a.Revision = tx.Revision() + 1
	*tx.revision = a.Revision
	tx.PutApproval(a)
}

// RevisedAfter gives the calls that were decided after a revision, each with its own. Of a call it has only the fingerprint and the task.
// It leaves out one whose receipt goes in a folder, since the file may not be there yet.
func (s *Store) RevisedAfter(revision int64) (map[approval.Call]int64, error) {
	revised := map[approval.Call]int64{}
	const statement = `SELECT fingerprint, COALESCE(task_id, task), revision FROM approvals WHERE revision > $1 AND (receipt IS NOT NULL OR denied_at > 0)`
	err := s.lookUp(statement, []any{revision}, func(scan scanner) error {
		var call approval.Call
		var own int64
		err := scan(&call.Fingerprint, &call.TaskID, &own)
		revised[call] = own
		return err
	})
	if err != nil {
		return nil, err
	}
	return revised, nil
}

// Stamp differs from an earlier one if there is a new entry, or the waiting calls or the unknown operations have changed.
type Stamp struct {
	// Entries, Waiting and Unknown are how many there are.
	Entries, Waiting, Unknown int64

	revision, lastAsked, lastUnknown int64
}

// Stamp reads only indexes, and takes no lock.
func (s *Store) Stamp() (stamp Stamp, err error) {
	now := time.Now()
	err = s.lookUp(`SELECT * FROM (SELECT COUNT(*), COALESCE(MAX(asked_at), 0) FROM approvals WHERE waits = 1 AND asked_at > $1) AS waiting,
		(SELECT COUNT(*), COALESCE(MAX(updated_at), 0) FROM operations WHERE state = 'unknown') AS concluded,
		(SELECT COUNT(*) FROM operations WHERE state = 'in_flight' AND lease_until < $2) AS lapsed,
		(SELECT COALESCE(MAX(revision), 0) FROM approvals) AS revised`, []any{micros(now.Add(-WaitingTime)), micros(now)}, func(scan scanner) error {
		var lapsed int64
		err := scan(&stamp.Waiting, &stamp.lastAsked, &stamp.Unknown, &stamp.lastUnknown, &lapsed, &stamp.revision)
		stamp.Unknown += lapsed
		return err
	})
	if err != nil || s.holder(Ledger) == nil {
		return stamp, err
	}
	err = s.lookUpInLedger(`SELECT COALESCE(MAX(seq), -1) + 1 FROM ledger`, nil, into(&stamp.Entries))
	return stamp, err
}
