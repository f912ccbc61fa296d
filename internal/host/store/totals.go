package store

import (
	"cmp"
	"errors"
	"math/big"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// A window is kept in slots. Each slot's row has the sum of all that came before it, and the sum through its own end,
// so a window costs two look-ups however many calls it holds. A call stays in the window until its slot ends.
const (
	slotsPerWindow = 3600
	shortestSlot   = 10 * time.Millisecond
	// clockMargin keeps a slot that has ended for a gate whose clock is behind.
	clockMargin = time.Minute
)

// sum is a total as a transaction changes it. What counts is through, less expired.
type sum struct{ through, expired *big.Rat }

// Charge is what one call has added to one total.
type Charge struct {
	Key []byte `json:"key"`
	// At is the end of the window's slot, or when the task's total began. So nothing is taken from a total that has begun anew.
	At       int64  `json:"at"`
	IsWindow bool   `json:"window,omitzero"`
	Amount   string `json:"amount"`
}

func (tx *Tx) decimal(text string) *big.Rat {
	amount, isNumber := new(big.Rat).SetString(cmp.Or(text, "0"))
	if !isNumber {
		tx.note(tx.store.holder(Operations), errors.New("a total in it is damaged"))
		return new(big.Rat)
	}
	return amount
}

func (tx *Tx) sumOf(r *record, isWindow bool) *sum {
	if r.sum == nil {
		r.sum = &sum{through: tx.decimal(r.value), expired: new(big.Rat)}
		if isWindow {
			r.sum.expired = tx.decimal(cmp.Or(r.expired, r.value))
		}
	}
	return r.sum
}

// Total is what has been added to a total, and for a window has not left it.
func (tx *Tx) Total(total Total) *big.Rat {
	s := tx.sumOf(tx.record(total.Key), total.window != 0)
	return new(big.Rat).Sub(s.through, s.expired)
}

// Add adds a call's amount to a total.
func (tx *Tx) Add(total Total, amount *big.Rat) Charge {
	r, key, isWindow := tx.record(total.Key), blob(string(total.Key)), total.window != 0
	s := tx.sumOf(r, isWindow)
	s.through.Add(s.through, amount)
	switch {
	case r.write != nil:
	case isWindow:
		r.at = max(r.at, slotEnd(tx.Now, total.window)) // a clock that is behind adds to the latest slot, so that sums only grow
		r.write = func() {
			written := slot{endsAt: r.at, earlier: cmp.Or(r.value, "0"), through: jsonval.Decimal(s.through)}
			tx.slots[total.Key].put(written)
			tx.exec(Operations, `INSERT INTO windows VALUES ($1, $2, $3, $4) ON CONFLICT (id, ends_at) DO UPDATE SET through = excluded.through`,
				key, written.endsAt, written.earlier, written.through)
		}
	default:
		r.at = cmp.Or(r.at, micros(tx.Now))
		r.write = func() {
			label, err := json.Marshal(total.label)
			tx.note(tx.store.holder(Operations), err)
			tx.exec(Operations, putHistory, key, totalKind, label, jsonval.Decimal(s.through), r.at)
		}
	}
	charge := Charge{Key: key, At: r.at, IsWindow: isWindow, Amount: jsonval.Decimal(amount)}
	tx.onUndo(Operations, func(tx *Tx) { tx.Refund([]Charge{charge}) })
	return charge
}

// slotEnd is when a call that is made now leaves a window. It is rounded up, so that the window is never too short.
func slotEnd(now time.Time, window time.Duration) int64 {
	slot := max(window/slotsPerWindow, shortestSlot).Microseconds()
	return ((micros(now)+window.Microseconds())/slot + 1) * slot
}

// Refund takes back the charges of a call that is known not to have run. The caller sees to it that this happens once.
func (tx *Tx) Refund(charges []Charge) {
	for _, charge := range charges {
		amount := tx.decimal(charge.Amount)
		tx.amend(charge, amount.Neg(amount))
	}
}

// amend changes a total in the place where a charge was added to it.
func (tx *Tx) amend(charge Charge, change *big.Rat) {
	if charge.IsWindow {
		tx.amendWindow(charge, change)
	} else if r := tx.record(Key(charge.Key)); r.at == charge.At {
		s := tx.sumOf(r, false)
		s.through.Add(s.through, change)
		if r.write == nil {
			r.write = func() {
				tx.exec(Operations, `UPDATE history SET value = $2 WHERE id = $1`, charge.Key, jsonval.Decimal(s.through))
			}
		}
	}
	tx.onUndo(Operations, func(tx *Tx) { tx.amend(charge, new(big.Rat).Neg(change)) })
}

// slot is a row of a window.
type slot struct {
	endsAt           int64
	earlier, through string
}

// slots are all of one window's that end at from or later, in order.
type slots struct {
	from int64
	rows []slot
}

// put does to the copy what Add does to the table. s may be nil.
func (s *slots) put(latest slot) {
	switch {
	case s == nil:
	case s.rows != nil && s.rows[len(s.rows)-1].endsAt == latest.endsAt:
		s.rows[len(s.rows)-1].through = latest.through
	default:
		s.rows = append(s.rows, latest)
	}
}

// wantSlots asks for a charge's slot, and the later ones.
func (tx *Tx) wantSlots(charge Charge) *slots {
	if known := tx.slots[Key(charge.Key)]; known != nil && known.from <= charge.At {
		return known
	}
	read := &slots{from: charge.At}
	tx.slots.set(Key(charge.Key), read)
	tx.ask(Operations, func(scan scanner) error {
		var s slot
		err := scan(&s.endsAt, &s.earlier, &s.through)
		read.rows = append(read.rows, s)
		return err
	}, `SELECT ends_at, earlier, through FROM windows WHERE id = $1 AND ends_at >= $2 ORDER BY ends_at`, charge.Key, charge.At)
	return read
}

func (tx *Tx) amendWindow(charge Charge, change *big.Rat) {
	if charge.At < micros(tx.Now.Add(-clockMargin)) {
		return
	}
	r := tx.records[Key(charge.Key)]
	if r != nil {
		r.flush()
	}
	rows := awaited(tx, tx.wantSlots(charge)).rows
	own := slices.IndexFunc(rows, func(s slot) bool { return s.endsAt == charge.At })
	if own < 0 {
		return
	}
	changed := func(stored string) string {
		amount := tx.decimal(stored)
		return jsonval.Decimal(amount.Add(amount, change))
	}
	for i := own; i < len(rows); i++ {
		s := &rows[i]
		s.through = changed(s.through)
		if i > own {
			s.earlier = changed(s.earlier)
		}
		tx.exec(Operations, `UPDATE windows SET earlier = $3, through = $4 WHERE id = $1 AND ends_at = $2`, charge.Key, s.endsAt, s.earlier, s.through)
	}
	if r == nil {
		return
	}
	s := tx.sumOf(r, true)
	s.through.Add(s.through, change)
	r.value = jsonval.Decimal(s.through)
	if charge.At <= r.readAt {
		s.expired.Add(s.expired, change)
	}
}

// ForgetEndedSlots frees the room of calls that have left their windows: the oldest first, and only so many that calls hardly wait.
func (tx *Tx) ForgetEndedSlots() {
	tx.exec(Operations, `DELETE FROM windows WHERE (id, ends_at) IN (SELECT id, ends_at FROM windows WHERE ends_at < $1 ORDER BY ends_at LIMIT 10000)`,
		micros(tx.Now.Add(-clockMargin)))
}

// Footprint is what the latest attempt at an operation has added to the history.
type Footprint struct {
	Marks   []string `json:"marks,omitzero"`
	Charges []Charge `json:"charges,omitzero"`
	// IsRefunded says that the charges have been taken back.
	IsRefunded bool `json:"refunded,omitzero"`
}

// SetRefunded takes an operation's charges back, or makes them again, unless that has been done. The caller then stores the operation.
func (tx *Tx) SetRefunded(op *Operation, isRefunded bool) {
	if op.Footprint == nil || op.Footprint.IsRefunded == isRefunded {
		return
	}
	op.Footprint.IsRefunded = isRefunded
	if isRefunded {
		tx.Refund(op.Footprint.Charges)
		return
	}
	for _, charge := range op.Footprint.Charges {
		tx.amend(charge, tx.decimal(charge.Amount))
	}
}
