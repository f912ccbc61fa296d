package store

import (
	"crypto/rand"
	"fmt"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
)

// State is where an operation stands.
type State string

// The states.
const (
	InFlight      State = "in_flight"
	Done          State = "done"
	Failed        State = "failed"
	AwaitingInput State = "awaiting_input"
	Unknown       State = "unknown"
	NotApplied    State = "not_applied"
)

// States lists them.
var States = []State{InFlight, Done, Failed, AwaitingInput, Unknown, NotApplied}

var outcomes = map[State]ledger.Optional{Done: ledger.Committed, Failed: ledger.Failed, NotApplied: ledger.Failed, Unknown: ledger.Unknown}

// Lease is how long an operation stays in flight unless its gate renews it. So a dead gate's operations turn unknown.
const Lease = 25 * time.Second

// Operation is a side effect, over all of its attempts.
type Operation struct {
	ID        string
	Tool      string
	State     State
	UpdatedAt time.Time

	// Attempt is a random name for the latest time that it was forwarded, and Call that call's entry, which has a Kind only if its Seq is known.
	Attempt                         string
	Call                            Call
	ArgumentsHash, RequestStateHash []byte
	// Result is the server's. An operation that was reconciled as done has none.
	Result []byte
	// Handle is the server's first answer, if that only named work which went on in the background.
	Handle []byte
	// Footprint is nil if the attempt has added no mark, and nothing to a total.
	Footprint  *Footprint
	leaseUntil time.Time
}

// StateAt is unknown for an operation whose gate has fallen silent, even before another gate records that.
func (op *Operation) StateAt(now time.Time) State {
	if op.State == InFlight && now.After(op.leaseUntil) {
		return Unknown
	}
	return op.State
}

// OperationKey is the secret under which operations and the history are named. It is made on first use.
func (s *Store) OperationKey() (key []byte, err error) {
	if err := s.checkNoneLeftBehind(); err != nil {
		return nil, err
	}
	err = s.Do(Operations, func(tx *Tx) {
		tx.exec(Operations, `INSERT INTO secrets VALUES ('operations', $1) ON CONFLICT DO NOTHING`, []byte(rand.Text()+rand.Text()))
		tx.query(Operations, into(&key), `SELECT value FROM secrets WHERE name = 'operations'`)
	})
	return key, err
}

// checkNoneLeftBehind refuses a new database for the operations while another of the store's has some. They would all run again.
func (s *Store) checkNoneLeftBehind() error {
	const selectAny = `SELECT EXISTS (SELECT 1 FROM operations) OR EXISTS (SELECT 1 FROM history) OR EXISTS (SELECT 1 FROM windows)`
	own, isInUse := s.holder(Operations), false
	if own == nil || len(s.databases) == 1 {
		return nil
	}
	if err := own.read(`SELECT EXISTS (SELECT 1 FROM secrets WHERE name = 'operations')`, nil, into(&isInUse)); err != nil || isInUse {
		return err
	}
	for _, other := range s.databases {
		if err := other.read(selectAny, nil, into(&isInUse)); err != nil {
			return err
		} else if isInUse {
			return fmt.Errorf("%s has the operations and the history so far, and %s has none, so side effects would run again; "+
				"to move them, stop the gates and make it a copy of the first", other.name, own.name)
		}
	}
	return nil
}

// Operation is the one with an id, or nil.
func (tx *Tx) Operation(id string) *Operation {
	tx.wantOperations([]string{id})
	row := awaited(tx, tx.operations[id])
	if row.state == "" {
		return nil
	}
	op, err := row.decode()
	tx.note(tx.store.holder(Operations), err)
	return op
}

// Begin stores a new attempt, in flight.
func (tx *Tx) Begin(op Operation) {
	op.State, op.leaseUntil = InFlight, tx.Now.Add(Lease)
	tx.Update(op)
}

// Conclude stores an operation's new state, and records the outcome that it stands for as an event.
func (tx *Tx) Conclude(op Operation, event string) {
	tx.Update(op)
	if outcomes[op.State] != "" {
		tx.Append(op.OutcomeEntry(event))
	}
}

// OutcomeEntry records the outcome that the operation's state stands for, as an event.
func (op *Operation) OutcomeEntry(event string) ledger.Entry {
	entry := op.Call.Entry
	entry.Event, entry.Outcome, entry.Forwarded, entry.Time = event, outcomes[op.State], event == ledger.Outcome, ""
	return entry
}

// Update stores an operation, and records nothing in the ledger.
func (tx *Tx) Update(op Operation) {
	op.UpdatedAt = tx.Now
	if op.State != InFlight && op.State != Unknown {
		op.Call.Shown = nil
	}
	if tx.isSplit() {
		before := tx.Operation(op.ID)
		tx.onUndo(Operations, func(tx *Tx) {
			now := tx.Operation(op.ID)
			switch {
			case now == nil || now.Attempt != op.Attempt || now.State != op.State: // it has moved on
			case before == nil:
				delete(tx.operations, op.ID)
				tx.exec(Operations, `DELETE FROM operations WHERE id = $1`, op.ID)
			default:
				tx.put(before)
			}
		})
	}
	tx.put(&op)
}

// Renew extends the lease on an attempt that is still in flight.
func (tx *Tx) Renew(id, attempt string) {
	if row := tx.operations[id]; row != nil && row.attempt == attempt && row.state == string(InFlight) {
		row.leaseUntil = micros(tx.Now.Add(Lease))
	}
	tx.exec(Operations, `UPDATE operations SET lease_until = $3 WHERE id = $1 AND attempt = $2 AND state = 'in_flight'`, id, attempt, micros(tx.Now.Add(Lease)))
}

// ConcludeLapsed records as unknown the operations whose gate has fallen silent.
func (tx *Tx) ConcludeLapsed() {
	lapsed := tx.ids(`SELECT id FROM operations WHERE state = 'in_flight' AND lease_until < $1 LIMIT 1000`, micros(tx.Now))
	tx.wantOperations(lapsed)
	for _, id := range lapsed {
		if op := tx.Operation(id); op != nil {
			op.State = Unknown
			tx.Conclude(*op, ledger.Outcome)
		}
	}
}

func (tx *Tx) ids(statement string, args ...any) (ids []string) {
	tx.query(Operations, appendTo(&ids), statement, args...)
	return ids
}
