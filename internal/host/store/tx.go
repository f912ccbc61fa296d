package store

import (
	"cmp"
	"crypto/sha256"
	"database/sql"
	"math/bits"
	"slices"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
)

// Tx is a transaction over the parts that its jobs named. Its methods return no error: after the first failure
// they do nothing and find nothing, and the jobs fail as a whole.
type Tx struct {
	// Now is when the locks were taken.
	Now time.Time

	store *Store
	// open are the databases that are not yet committed.
	open    []*database
	failure *Failure
	// undo takes back what one database has committed, should a later one fail.
	undo []func(*Tx)

	// latest is the entry that was appended last. appended are all of them, if the store has an observer.
	latest    Recorded
	appended  []Recorded
	indexRows block
	unsigned  []unsignedEntry

	// mayBeDurable is set once a commit may have reached a database.
	mayBeDurable bool
	// dataVersion is valid only if what the transaction knows may be handed over.
	dataVersion sql.NullInt64
	// hasAsked says that a queued read has yet to fill one of the copies below.
	hasAsked bool

	head           *ledger.Head
	revision       *int64
	counters       copies[string, counter]
	records        copies[Key, record]
	slots          copies[Key, slots]
	operations     copies[string, operationRow]
	replayWindows  copies[string, replayWindows]
	approvals      copies[approvalKey, approvalRow]
	spentGrants    copies[string, bool]
	deniedReceipts copies[string, bool]
}

// begin takes the locks, and reads what the batch wants.
func (s *Store) begin(parts Parts, batch []*Work) (*Tx, *Failure) {
	tx := &Tx{store: s, Now: time.Now()}
	for _, d := range s.databases {
		if d.parts&parts == 0 {
			continue
		}
		tx.open = append(tx.open, d)
		if d.pipelines() {
			tx.prefetch(d.parts&parts, batch)
		}
		err := d.begin()
		if !d.isLocked {
			tx.open = tx.open[:len(tx.open)-1]
			tx.rollback()
			return nil, d.failure(err)
		}
		tx.note(d, err)
	}
	tx.Now = time.Now()
	tx.takeOver()
	tx.prefetchUnderLock(batch)
	return tx, nil
}

func (tx *Tx) rollback() {
	for _, d := range tx.open {
		d.rollback()
	}
}

func (tx *Tx) flush() {
	tx.hasAsked = false
	for i := 0; i < len(tx.open) && tx.failure == nil; i++ {
		tx.note(tx.open[i], tx.open[i].flush())
	}
}

// commit takes the ledger's database last, so that an entry never tells of what was not stored.
func (tx *Tx) commit() error {
	tx.writeEntries()
	tx.writeCounters()
	tx.writeHistory()
	if tx.isSplit() {
		tx.flush()
	}
	slices.SortFunc(tx.open, func(a, b *database) int { return cmp.Compare(bits.Len8(uint8(a.parts)), bits.Len8(uint8(b.parts))) })
	var committed Parts
	for tx.failure == nil && len(tx.open) > 0 {
		isInDoubt, err := tx.open[0].commit()
		tx.mayBeDurable = tx.mayBeDurable || isInDoubt
		tx.note(tx.open[0], err)
		if tx.failure == nil {
			committed, tx.open = committed|tx.open[0].parts, tx.open[1:]
		}
	}
	if tx.failure == nil {
		tx.handOver()
		tx.store.ownRows.extend(tx.indexRows)
		tx.notifyObserver()
		return nil
	}
	tx.rollback()
	if committed != 0 && tx.undo != nil {
		tx.store.compensate(committed, tx.undo)
	}
	return tx.failure
}

// compensate may fail too. What then stays errs on the safe side: a call counted, a receipt spent, an operation unknown.
func (s *Store) compensate(committed Parts, undo []func(*Tx)) {
	deadline := time.Now().Add(time.Second)
	tx, blocked := s.begin(committed, nil)
	for blocked != nil {
		if time.Now().After(deadline) {
			return
		}
		pause()
		tx, blocked = s.begin(committed, nil)
	}
	for _, step := range slices.Backward(undo) {
		step(tx)
	}
	tx.undo = nil
	_ = tx.commit()
}

// isSplit reports whether one commit could succeed and the next fail.
func (tx *Tx) isSplit() bool { return len(tx.open) > 1 }

// onUndo notes how to take back a change to a part.
func (tx *Tx) onUndo(part Parts, step func(*Tx)) {
	if tx.isSplit() {
		tx.undo = append(tx.undo, func(undoing *Tx) {
			if slices.Contains(undoing.open, tx.store.holder(part)) {
				step(undoing)
			}
		})
	}
}

func (tx *Tx) note(d *database, err error) {
	if err != nil && tx.failure == nil {
		tx.failure = d.failure(err)
	}
}

// on is a part's database, or nil if the store leaves the part out or the transaction has failed.
func (tx *Tx) on(part Parts) *database {
	d := tx.store.holder(part)
	if d == nil || tx.failure != nil {
		return nil
	}
	if !slices.Contains(tx.open, d) {
		panic("store: a job uses a part that it did not name")
	}
	return d
}

func (tx *Tx) enqueue(part Parts, q queued) {
	if d := tx.on(part); d != nil {
		tx.note(d, d.enqueue(q))
	}
}

func (tx *Tx) exec(part Parts, statement string, args ...any) {
	tx.enqueue(part, queued{statement: statement, args: args})
}

func (tx *Tx) insert(part Parts, into *insertion, row ...any) {
	if d := tx.on(part); d != nil {
		tx.note(d, d.insert(into, row))
	}
}

// ask is a query whose rows may be visited only at the next await.
func (tx *Tx) ask(part Parts, visit func(scanner) error, statement string, args ...any) {
	tx.hasAsked = true
	tx.enqueue(part, queued{statement, args, visit})
}

func (tx *Tx) await() {
	if tx.hasAsked {
		tx.flush()
	}
}

func (tx *Tx) query(part Parts, visit func(scanner) error, statement string, args ...any) {
	tx.ask(part, visit, statement, args...)
	tx.await()
}

// into reads the one row of a query, if it has one.
func into(targets ...any) func(scanner) error {
	return func(scan scanner) error { return scan(targets...) }
}

// appendTo reads a query's one column.
func appendTo(all *[]string) func(scanner) error {
	return func(scan scanner) error {
		*all = append(*all, "")
		return scan(&(*all)[len(*all)-1])
	}
}

// micros is a time as it is stored. The zero time is 0.
func micros(at time.Time) int64 {
	if at.IsZero() {
		return 0
	}
	return at.UnixMicro()
}

// storedTime scans what micros gave.
type storedTime struct{ *time.Time }

func (t storedTime) Scan(value any) error {
	stored, _ := value.(int64)
	*t.Time = timeAt(stored)
	return nil
}

// timeAt undoes micros.
func timeAt(stored int64) time.Time {
	if stored == 0 {
		return time.Time{}
	}
	return time.UnixMicro(stored).UTC()
}

// blob is text as it is stored. It is never nil, which would be NULL.
func blob(text string) []byte { return append([]byte{}, text...) }

// maxKeyBytes is well below the 2,704 bytes that PostgreSQL allows for an entry of an index.
const maxKeyBytes = 1024

// indexKey is users' text as it is stored in an indexed column. Long text is hashed, behind a byte that no UTF-8 starts with.
func indexKey(text string) []byte {
	if len(text) <= maxKeyBytes {
		return blob(text)
	}
	sum := sha256.Sum256([]byte(text))
	return append([]byte{0xff}, sum[:]...)
}
