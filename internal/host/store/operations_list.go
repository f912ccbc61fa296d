package store

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
)

// Call is what an operation keeps of its latest call. It is stored as JSON.
type Call struct {
	ledger.Entry
	// Shown is a JSON object of the arguments that `show` names, or nil. It is dropped once the outcome is known, and never reaches the ledger.
	Shown jsontext.Value `json:"shown,omitzero"`
}

// ListedOperation is what a person needs to look an operation up. It marshals as `operations list` prints it.
type ListedOperation struct {
	ID        string    `json:"operationId"`
	Tool      string    `json:"tool"`
	State     State     `json:"state"`
	UpdatedAt time.Time `json:"updatedAt"`
	// Release is the name or, for an operation from before names were recorded, the digest.
	Release string          `json:"release"`
	TaskID  ledger.Optional `json:"taskId"`
	// Seq is that of the latest attempt's entry. It is nil without a ledger, and for an operation from before it was kept.
	Seq *int64 `json:"seq"`
	// Recorded is a JSON object of the arguments that the tool's `record` names, or nil.
	Recorded jsontext.Value `json:"recorded"`
	Shown    jsontext.Value `json:"shown,omitzero"`
	Server   string         `json:"-"`
	CalledAt time.Time      `json:"-"`
}

const selectOperations = `SELECT id, tool, state, updated_at, lease_until, call_entry, packed_call FROM operations `

// Operations lists all of them as they stand now, the oldest first.
func (s *Store) Operations() ([]ListedOperation, error) {
	return s.listOperations(time.Now(), selectOperations)
}

// UnknownOperations lists those whose outcome a person must find out.
func (s *Store) UnknownOperations() ([]ListedOperation, error) {
	now := time.Now()
	return s.listOperations(now, selectOperations+`WHERE state = 'unknown' UNION ALL `+selectOperations+`WHERE state = 'in_flight' AND lease_until < $1`, micros(now))
}

// InFlight are the ids of those that a gate is still running. It takes no lock.
func (s *Store) InFlight() (map[string]bool, error) {
	ids := map[string]bool{}
	err := s.lookUp(`SELECT id FROM operations WHERE state = 'in_flight' AND lease_until >= $1`, []any{micros(time.Now())}, func(scan scanner) error {
		var id string
		err := scan(&id)
		ids[id] = true
		return err
	})
	return ids, err
}

func (s *Store) listOperations(now time.Time, query string, args ...any) (all []ListedOperation, err error) {
	err = s.holder(Operations).read(query+` ORDER BY updated_at, id`, args, func(scan scanner) error {
		var op Operation
		var call storedJSON
		if err := scan(&op.ID, &op.Tool, &op.State, storedTime{&op.UpdatedAt}, storedTime{&op.leaseUntil}, &call.plain, &call.packed); err != nil {
			return err
		}
		err := json.Unmarshal([]byte(call.String()), &op.Call)
		listed := ListedOperation{
			ID: op.ID, Tool: op.Tool, State: op.StateAt(now), UpdatedAt: op.UpdatedAt,
			Release: op.Call.Agent(), TaskID: op.Call.TaskID, Recorded: op.Call.Recorded, Shown: op.Call.Shown, Server: op.Call.Server, CalledAt: op.Call.At(),
		}
		if op.Call.Kind != "" {
			listed.Seq = new(op.Call.Seq)
		}
		all = append(all, listed)
		return err
	})
	return all, err
}
