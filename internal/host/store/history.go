package store

import (
	"database/sql"
	"slices"
	"strconv"
	"strings"
)

// The kinds of row in the table `history`.
const (
	marksKind        = "marks"
	totalKind        = "total"
	successKind      = "success"
	valueKind        = "value"
	continuationKind = "continuation"
)

// record is what a transaction knows under one key. It is read once, and written once, however many calls of a batch use it.
type record struct {
	// at is 0 if nothing is stored. For a task's total it is when that began, and for a window the end of its latest slot.
	at int64
	// value is the marks, or a total in decimal.
	value string
	// expired is, for a window, the part of value that has left it. It is "" if all has.
	expired string
	// readAt is the time by which that was judged.
	readAt int64

	// sum is nil until the record is used as a total.
	sum *sum
	// write is nil unless the record has changed.
	write func()
}

// wantRecords asks, in one query, for those of the keys that the transaction does not know yet.
func (tx *Tx) wantRecords(keys []Key) {
	var missing []Key
	for _, key := range keys {
		tx.records.want(key, func(r *record) { r.readAt, missing = micros(tx.Now), append(missing, key) })
	}
	if missing == nil {
		return
	}
	// Subqueries leave a planner no choice but the primary keys.
	tx.ask(Operations, tx.scanRecord, `SELECT wanted.id,
		COALESCE(
			(SELECT at || ' ' || value FROM history WHERE id = wanted.id),
			(SELECT ends_at || ' ' || through FROM windows WHERE id = wanted.id ORDER BY ends_at DESC LIMIT 1)),
		(SELECT earlier FROM windows WHERE id = wanted.id AND ends_at > $2 ORDER BY ends_at LIMIT 1)
		FROM `+tx.store.holder(Operations).keyTable+` AS wanted`, keyList(missing), micros(tx.Now))
}

func (tx *Tx) scanRecord(scan scanner) (err error) {
	var key []byte
	var row, expired sql.NullString
	if err := scan(&key, &row, &expired); err != nil || !row.Valid {
		return err
	}
	at, value, _ := strings.Cut(row.String, " ")
	r := tx.records[Key(key)]
	r.value, r.expired = value, expired.String
	r.at, err = strconv.ParseInt(at, 10, 64)
	return err
}

func (tx *Tx) record(key Key) *record {
	tx.wantRecords([]Key{key})
	return awaited(tx, tx.records[key])
}

func (tx *Tx) writeHistory() {
	for _, r := range tx.records {
		r.flush()
	}
}

func (r *record) flush() {
	if r.write != nil {
		r.write()
		r.write = nil
	}
}

const putHistory = `INSERT INTO history VALUES ($1, $2, $3, $4, $5) ON CONFLICT (id) DO UPDATE SET value = excluded.value, at = excluded.at`

// Marks are those that a task carries, sorted.
func (tx *Tx) Marks(task Task) []string { return strings.Fields(tx.record(task.Marks()).value) }

// Mark adds marks to a task. They stay even if another database's commit fails.
func (tx *Tx) Mark(task Task, marks []string) {
	if len(marks) == 0 {
		return
	}
	all := append(tx.Marks(task), marks...)
	slices.Sort(all)
	r, value := tx.record(task.Marks()), strings.Join(slices.Compact(all), " ")
	if value != r.value {
		r.at, r.value = micros(tx.Now), value
		r.write = func() {
			tx.exec(Operations, putHistory, blob(string(task.Marks())), marksKind, blob(""), r.value, r.at)
		}
	}
}

// Knows reports whether a success or a continuation is stored.
func (tx *Tx) Knows(key Key) bool { return tx.record(key).at != 0 }

// Proof is what a tool's success proves, under the keys of its task.
type Proof struct {
	Tool    string
	Success Key
	// Values have each key once.
	Values []Key
}

// Learn stores a proof.
func (tx *Tx) Learn(proof Proof) {
	tx.putFact(proof.Success, successKind, proof.Tool)
	if proof.Values != nil {
		// SQLite needs the WHERE to tell this ON from a join's.
		tx.exec(Operations, `INSERT INTO history SELECT id, $2, $3, '', $4 FROM `+tx.store.holder(Operations).keyTable+` AS learnt
			WHERE true ON CONFLICT (id) DO UPDATE SET at = excluded.at`, keyList(proof.Values), valueKind, blob(""), micros(tx.Now))
	}
}

// AllowContinuation notes that a call may go on once without being counted again.
func (tx *Tx) AllowContinuation(key Key) { tx.putFact(key, continuationKind, "") }

// UseContinuation uses that up.
func (tx *Tx) UseContinuation(key Key) {
	tx.record(key).at = 0
	tx.exec(Operations, `DELETE FROM history WHERE id = $1`, blob(string(key)))
}

func (tx *Tx) putFact(key Key, kind, label string) {
	if r := tx.records[key]; r != nil {
		r.at = micros(tx.Now)
	}
	tx.exec(Operations, putHistory, blob(string(key)), kind, blob(label), "", micros(tx.Now))
}
