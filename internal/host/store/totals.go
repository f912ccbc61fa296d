package store

import (
	"cmp"
	"errors"
	"math/big"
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
			tx.exec(Operations, `INSERT INTO windows VALUES ($1, $2, $3, $4) ON CONFLICT (id, ends_at) DO UPDATE SET through = excluded.through`,
				key, r.at, cmp.Or(r.value, "0"), jsonval.Decimal(s.through))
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
	key := Key(charge.Key)
	if r := tx.records[key]; r != nil {
		r.flush()
		delete(tx.records, key)
	}
	changed := func(stored string) string {
		amount := tx.decimal(stored)
		return jsonval.Decimal(amount.Add(amount, change))
	}
	if charge.IsWindow {
		tx.amendSlots(charge, changed)
	} else {
		for _, value := range tx.ids(`SELECT value FROM history WHERE id = $1 AND at = $2`, charge.Key, charge.At) {
			tx.exec(Operations, `UPDATE history SET value = $2 WHERE id = $1`, charge.Key, changed(value))
		}
	}
	tx.onUndo(Operations, func(tx *Tx) { tx.amend(charge, new(big.Rat).Neg(change)) })
}

func (tx *Tx) amendSlots(charge Charge, changed func(string) string) {
	if charge.At < micros(tx.Now.Add(-clockMargin)) {
		return
	}
	type slot struct {
		endsAt           int64
		earlier, through string
	}
	var slots []slot
	tx.query(Operations, func(scan scanner) error {
		slots = append(slots, slot{})
		s := &slots[len(slots)-1]
		return scan(&s.endsAt, &s.earlier, &s.through)
	}, `SELECT ends_at, earlier, through FROM windows WHERE id = $1 AND ends_at >= $2 ORDER BY ends_at`, charge.Key, charge.At)
	if slots == nil || slots[0].endsAt != charge.At {
		return
	}
	for i, s := range slots {
		if i > 0 {
			s.earlier = changed(s.earlier)
		}
		tx.exec(Operations, `UPDATE windows SET earlier = $3, through = $4 WHERE id = $1 AND ends_at = $2`, charge.Key, s.endsAt, s.earlier, changed(s.through))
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
