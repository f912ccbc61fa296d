package store

import (
	"errors"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
)

// ErrNotThisLedger says that the ledger has no entry with a head's hash at its seq.
var ErrNotThisLedger = errors.New("its entries are not those of this ledger")

// ErrArchivedMeanwhile says that entries were dropped before a reader came to them.
var ErrArchivedMeanwhile = errors.New("entries were archived while the ledger was being read; try again")

// FirstSeq is that of the first entry which is not archived.
func (s *Store) FirstSeq() (int64, error) {
	archived, err := s.ArchivedHead()
	return archived.Count, err
}

// ArchivedHead is the end of what has been archived.
func (s *Store) ArchivedHead() (ledger.Head, error) {
	first, err := s.readLines(`ORDER BY seq LIMIT 1`)
	switch {
	case first == nil:
		return ledger.Start, err
	case ledger.IsCheckpoint(first[0].line):
		return ledger.Head{Count: first[0].seq + 1, Hash: ledger.HashAfter(first[0].line)}, err
	}
	return ledger.Head{Count: first[0].seq, Hash: ledger.Start.Hash}, err
}

// DropThrough puts a checkpoint in the place of the entries up to a head, in one transaction. The ledger must have been claimed.
func (s *Store) DropThrough(head ledger.Head) error {
	var refused error
	err := s.Do(Ledger, func(tx *Tx) {
		last := head.Count - 1
		refused = nil
		if tx.hashAt(last) != head.Hash {
			refused = ErrNotThisLedger
			return
		}
		line, err := head.Checkpoint(s.key, tx.Now)
		tx.note(s.holder(Ledger), err)
		tx.exec(Ledger, `DELETE FROM ledger WHERE seq <= $1`, last)
		tx.insert(Ledger, insertLine, last, pack(line))
		tx.unindexThrough(last)
	})
	if err != nil {
		return err
	}
	pause() // so that gates get the lock between two of these
	return refused
}
