package store

import "time"

// Prune forgets the operations that were settled before a time. It takes the lock in short turns, so that gates go on.
func (s *Store) Prune(before time.Time) (count int, err error) {
	const isPrunable = `state IN ('done', 'failed', 'not_applied') AND updated_at < $2`
	for after := ""; ; pause() {
		var pruned, page []string
		err := s.Do(Operations, func(tx *Tx) {
			if page, pruned = tx.ids(`SELECT id FROM operations WHERE id > $1 ORDER BY id LIMIT 500`, after), nil; page != nil {
				pruned = tx.ids(`DELETE FROM operations WHERE id > $1 AND id <= $3 AND `+isPrunable+` RETURNING id`, after, micros(before), page[len(page)-1])
			}
		})
		if err != nil || page == nil {
			return count, err
		}
		count, after = count+len(pruned), page[len(page)-1]
	}
}
