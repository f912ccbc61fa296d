package store

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// TaskHistory is what can be told of a task. It marshals as `task show` prints it.
type TaskHistory struct {
	Marks     []string    `json:"marks"`
	Succeeded []string    `json:"succeeded"`
	Totals    []TaskTotal `json:"totals"`
}

// TaskTotal is a total that belongs to one task.
type TaskTotal struct {
	TotalLabel
	// Group tells apart the totals for the values of By, which are not stored.
	Group string         `json:"group,omitzero"`
	Total jsontext.Value `json:"total"`
}

// TaskHistory reads it, with each list sorted.
func (s *Store) TaskHistory(task Task) (history TaskHistory, err error) {
	first, last := task.bounds()
	err = s.holder(Operations).read(`SELECT id, kind, label, value FROM history WHERE id >= $1 AND id <= $2 AND kind <> $3`,
		[]any{first, last, valueKind}, history.scan)
	slices.Sort(history.Succeeded)
	slices.SortFunc(history.Totals, func(a, b TaskTotal) int {
		return cmp.Or(cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Sum, b.Sum), cmp.Compare(a.By, b.By), cmp.Compare(a.Group, b.Group))
	})
	return history, err
}

func (h *TaskHistory) scan(scan scanner) error {
	var key, label []byte
	var kind, value string
	if err := scan(&key, &kind, &label, &value); err != nil {
		return err
	}
	switch kind {
	case marksKind:
		h.Marks = strings.Fields(value)
	case successKind:
		h.Succeeded = append(h.Succeeded, string(label))
	case totalKind:
		total := TaskTotal{Total: jsontext.Value(value)}
		if err := json.Unmarshal(label, &total.TotalLabel); err != nil {
			return err
		}
		if total.By != "" {
			total.Group = hex.EncodeToString(key[len(key)-4:])
		}
		h.Totals = append(h.Totals, total)
	}
	return nil
}

// ForgetTask drops all that is kept for a task, and reports whether there was anything. Windows belong to no task, so they stay.
func (tx *Tx) ForgetTask(task Task) (wasKnown bool) {
	first, last := task.bounds()
	tx.writeHistory()
	clear(tx.records)
	wasKnown = tx.ids(`SELECT kind FROM history WHERE id >= $1 AND id <= $2 LIMIT 1`, first, last) != nil
	tx.exec(Operations, `DELETE FROM history WHERE id >= $1 AND id <= $2`, first, last)
	return wasKnown
}

// PruneProofs forgets what results last proved before a time. That can only make a gate refuse more, since marks and totals stay.
// It takes the lock in short turns, so that gates go on.
func (s *Store) PruneProofs(before time.Time) (count int, err error) {
	after := ""
	for {
		var page, pruned []string
		err := s.Do(Operations, func(tx *Tx) {
			page, pruned = tx.ids(`SELECT id FROM history WHERE id > $1 ORDER BY id LIMIT 2000`, blob(after)), nil
			if page != nil {
				pruned = tx.ids(`DELETE FROM history WHERE id > $1 AND id <= $2 AND at < $3 AND kind IN ($4, $5, $6) RETURNING kind`,
					blob(after), blob(page[len(page)-1]), micros(before), successKind, valueKind, continuationKind)
			}
		})
		if err != nil || page == nil {
			return count, err
		}
		count, after = count+len(pruned), page[len(page)-1]
		pause()
	}
}
