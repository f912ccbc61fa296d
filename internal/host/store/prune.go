package store

import (
	"fmt"
	"time"
)

// Prune forgets the operations that were settled before a time, and leaves none of their bytes in a SQLite file.
func (s *Store) Prune(before time.Time) (count int, err error) {
	count, err = s.deleteSettled(before)
	if err != nil {
		return count, err
	}
	// With none deleted it still goes on, to finish what an earlier run could not.
	d := s.holder(Operations)
	for _, step := range d.scrub {
		if err := d.retryWhileBusy(func() error { return step(d.pool) }); err != nil {
			return count, fmt.Errorf("the operations are forgotten, but their bytes may still be in the database's files; prune again once this is fixed: %w", d.failure(err))
		}
	}
	return count, nil
}

// deleteSettled takes the lock in short turns, so that gates go on.
func (s *Store) deleteSettled(before time.Time) (count int, err error) {
	const isPrunable = `state IN ('done', 'failed', 'not_applied') AND updated_at < $2`
	after := ""
	for {
		var pruned, page []string
		err := s.Do(Operations, func(tx *Tx) {
			page, pruned = tx.ids(`SELECT id FROM operations WHERE id > $1 ORDER BY id LIMIT 500`, after), nil
			if page != nil {
				clear(tx.operations)
				pruned = tx.ids(`DELETE FROM operations WHERE id > $1 AND id <= $3 AND `+isPrunable+` RETURNING id`, after, micros(before), page[len(page)-1])
			}
		})
		if err != nil || page == nil {
			return count, err
		}
		count, after = count+len(pruned), page[len(page)-1]
		pause()
	}
}
