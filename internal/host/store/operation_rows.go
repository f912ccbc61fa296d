package store

import (
	"errors"

	"github.com/go-json-experiment/json"
)

// operationRow is an Operation as it is stored. It is decoded for each job, so that a damaged one fails no other. Its state is "" if there is none.
type operationRow struct {
	id, state, attempt, tool                                   string
	updatedAt, leaseUntil                                      int64
	call                                                       storedJSON
	argumentsHash, requestStateHash, result, handle, footprint []byte
}

const selectOperation = `SELECT id, state, attempt, arguments_hash, request_state_hash, updated_at, lease_until, tool, call_entry, packed_call, result, handle, footprint
	FROM operations WHERE id = `

// wantOperations asks for those that the transaction does not know yet.
func (tx *Tx) wantOperations(ids []string) {
	var missing []string
	for _, id := range ids {
		tx.operations.want(id, func(*operationRow) { missing = append(missing, id) })
	}
	if d := tx.on(Operations); missing != nil && d != nil && d.pipelines() {
		// The limit leaves a planner no choice but the primary key.
		tx.ask(Operations, tx.scanOperation, `SELECT found.* FROM unnest($1::text[]) AS wanted (key), LATERAL (`+selectOperation+`wanted.key LIMIT 1) AS found`, missing)
		return
	}
	for _, id := range missing {
		tx.ask(Operations, tx.scanOperation, selectOperation+`$1`, id)
	}
}

func (tx *Tx) scanOperation(scan scanner) error {
	var r operationRow
	err := scan(&r.id, &r.state, &r.attempt, &r.argumentsHash, &r.requestStateHash,
		&r.updatedAt, &r.leaseUntil, &r.tool, &r.call.plain, &r.call.packed, &r.result, &r.handle, &r.footprint)
	if err == nil {
		*tx.operations[r.id] = r
	}
	return err
}

func (r *operationRow) decode() (*Operation, error) {
	op := &Operation{
		ID: r.id, Tool: r.tool, State: State(r.state), Attempt: r.attempt, UpdatedAt: timeAt(r.updatedAt), leaseUntil: timeAt(r.leaseUntil),
		ArgumentsHash: r.argumentsHash, RequestStateHash: r.requestStateHash, Result: r.result, Handle: r.handle,
	}
	err := json.Unmarshal([]byte(r.call.String()), &op.Call)
	if r.footprint != nil {
		err = errors.Join(err, json.Unmarshal(r.footprint, &op.Footprint))
	}
	return op, err
}

func (op *Operation) encode() (*operationRow, error) {
	call, err := json.Marshal(&op.Call)
	r := &operationRow{
		id: op.ID, tool: op.Tool, state: string(op.State), attempt: op.Attempt, updatedAt: micros(op.UpdatedAt), leaseUntil: micros(op.leaseUntil),
		argumentsHash: op.ArgumentsHash, requestStateHash: op.RequestStateHash, result: op.Result, handle: op.Handle, call: storedJSON{packed: pack(call)},
	}
	if err == nil && op.Footprint != nil {
		r.footprint, err = json.Marshal(op.Footprint)
	}
	return r, err
}

const replaceOperation = ` ON CONFLICT (id) DO UPDATE SET state = excluded.state, attempt = excluded.attempt, request_state_hash = excluded.request_state_hash,
	updated_at = excluded.updated_at, lease_until = excluded.lease_until, call_entry = '', packed_call = excluded.packed_call,
	arguments_hash = excluded.arguments_hash, result = excluded.result, handle = excluded.handle, footprint = excluded.footprint`

var insertOperation = &insertion{
	table: "operations",
	one:   `INSERT INTO operations VALUES ($1, $2, $3, $4, $5, $6, $7, $8, '', $9, $10, $11, $12)` + replaceOperation,
	many: `INSERT INTO operations (id, state, attempt, arguments_hash, request_state_hash, updated_at, lease_until, tool, result, handle, footprint, packed_call, call_entry)
		SELECT *, '' FROM unnest($1::text[], $2::text[], $3::text[], $4::bytea[], $5::bytea[], $6::bigint[], $7::bigint[],
			$8::bytea[], $9::bytea[], $10::bytea[], $11::bytea[], $12::bytea[])` + replaceOperation,
}

func (tx *Tx) put(op *Operation) {
	r, err := op.encode()
	tx.note(tx.store.holder(Operations), err)
	tx.insert(Operations, insertOperation, r.id, r.state, r.attempt, r.argumentsHash, r.requestStateHash,
		r.updatedAt, r.leaseUntil, blob(r.tool), r.result, r.handle, r.footprint, r.call.packed)
	known := tx.operations[op.ID]
	if known == nil {
		return
	}
	if known.state != "" { // as in the table, it keeps its first value
		r.tool = known.tool
	}
	*known = *r
}
