package store

import (
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/approval"
)

// WaitingTime is how long a call waits after the agent last made it.
const WaitingTime = 24 * time.Hour

// Approval is what is known of one call, in one task, that needs a person's approval.
type Approval struct {
	approval.Call
	Approvers []string
	// Shown is a JSON object of the arguments that an approver may see. It is kept only while the call waits.
	Shown             []byte
	Waits             bool
	AskedAt, DeniedAt time.Time
	Receipt           []byte
	Request           approval.Request
	// Decision is the latest, or nil. Revision is 0 until the call is first revised.
	Decision *approval.Decision
	Revision int64
	// Encrypted are the whole arguments. Only WithArguments reads them, and storing nil leaves those of a waiting call as they are.
	Encrypted []byte
	// keepUntil is when all but a denial is forgotten.
	keepUntil time.Time
}

// Ask makes the call wait.
func (a *Approval) Ask(now time.Time, approvers []string, shown []byte) {
	a.Waits, a.AskedAt, a.Approvers, a.Shown = true, now, approvers, shown
	a.keepFor(now)
}

// Answer ends the wait.
func (a *Approval) Answer() { a.Waits, a.Shown = false, nil }

// Approve stores a receipt.
func (a *Approval) Approve(receipt []byte, notAfter time.Time) {
	a.Answer()
	a.Receipt = receipt
	a.keepFor(notAfter)
}

// Deny drops the stored receipt, and notes the time for those that lie in a folder.
func (a *Approval) Deny(now time.Time) {
	a.Answer()
	a.DeniedAt, a.Receipt = now, nil
}

func (a *Approval) keepFor(event time.Time) {
	if until := event.Add(WaitingTime); until.After(a.keepUntil) {
		a.keepUntil = until
	}
}

const selectApprovals = `SELECT fingerprint, COALESCE(task_id, task), waits, asked_at, denied_at, keep_until, tool, release, ttl, approvers, shown, receipt,
	request, decision, revision FROM approvals `

// approvalRow is an Approval as it is stored. It is decoded for each job, so that a damaged one fails no other.
type approvalRow struct {
	fingerprint, taskID, tool, release           string
	waits                                        bool
	askedAt, deniedAt, keepUntil, ttl, revision  int64
	approvers, shown, receipt, request, decision []byte
}

func (r *approvalRow) scan(scan scanner) error {
	return scan(&r.fingerprint, &r.taskID, &r.waits, &r.askedAt, &r.deniedAt, &r.keepUntil,
		&r.tool, &r.release, &r.ttl, &r.approvers, &r.shown, &r.receipt, &r.request, &r.decision, &r.revision)
}

func (r *approvalRow) decode() (Approval, error) {
	a := Approval{
		Call:  approval.Call{Fingerprint: r.fingerprint, TaskID: r.taskID, Tool: r.tool, Release: r.release, TTL: time.Duration(r.ttl) * time.Second},
		Waits: r.waits, AskedAt: timeAt(r.askedAt), DeniedAt: timeAt(r.deniedAt), keepUntil: timeAt(r.keepUntil),
		Shown: r.shown, Receipt: r.receipt, Revision: r.revision,
	}
	err := json.Unmarshal(r.approvers, &a.Approvers)
	if r.request != nil { // format 1 had neither
		err = errors.Join(err, json.Unmarshal(r.request, &a.Request), json.Unmarshal(r.decision, &a.Decision))
	}
	return a, err
}

func (a *Approval) encode() (*approvalRow, error) {
	approvers, approversErr := json.Marshal(a.Approvers)
	request, requestErr := json.Marshal(&a.Request, jsontext.AllowInvalidUTF8(true)) // a file's name may be any bytes
	decision, decisionErr := json.Marshal(a.Decision)
	return &approvalRow{
		fingerprint: a.Fingerprint, taskID: a.TaskID, tool: a.Tool, release: a.Release, waits: a.Waits,
		askedAt: micros(a.AskedAt), deniedAt: micros(a.DeniedAt), keepUntil: micros(a.keepUntil), ttl: int64(a.TTL / time.Second), revision: a.Revision,
		approvers: approvers, shown: a.Shown, receipt: a.Receipt, request: request, decision: decision,
	}, errors.Join(approversErr, requestErr, decisionErr)
}

func collectApprovals(all *[]Approval) func(scanner) error {
	return func(scan scanner) error {
		var row approvalRow
		if err := row.scan(scan); err != nil {
			return err
		}
		a, err := row.decode()
		*all = append(*all, a)
		return err
	}
}

type approvalKey struct{ fingerprint, taskID string }

func keyOfApproval(call approval.Call) approvalKey { return approvalKey{call.Fingerprint, call.TaskID} }

func (tx *Tx) wantApproval(call approval.Call) *approvalRow {
	return tx.approvals.want(keyOfApproval(call), func(row *approvalRow) {
		tx.ask(Operations, row.scan, selectApprovals+`WHERE fingerprint = $1 AND task = $2`, call.Fingerprint, indexKey(call.TaskID))
	})
}

// Approval is what is known of a call, which may be nothing yet.
func (tx *Tx) Approval(call approval.Call) Approval {
	row := awaited(tx, tx.wantApproval(call))
	if row.approvers == nil {
		return Approval{Call: call}
	}
	a, err := row.decode()
	tx.note(tx.store.holder(Operations), err)
	a.Call = call
	return a
}

// PutApproval stores it.
func (tx *Tx) PutApproval(a Approval) {
	row, err := a.encode()
	tx.note(tx.store.holder(Operations), err)
	tx.approvals.set(keyOfApproval(a.Call), row)
	var waits int64
	if a.Waits {
		waits = 1
	}
	tx.exec(Operations, `INSERT INTO approvals VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16) ON CONFLICT (fingerprint, task) DO UPDATE SET
		waits = $3, asked_at = $4, denied_at = $5, keep_until = $6, tool = $7, release = $8, ttl = $9, approvers = $10, shown = $11, receipt = $12,
		request = $14, decision = $15, revision = $16`,
		a.Fingerprint, indexKey(a.TaskID), waits, row.askedAt, row.deniedAt, row.keepUntil,
		blob(a.Tool), a.Release, row.ttl, string(row.approvers), a.Shown, a.Receipt, blob(a.TaskID), row.request, row.decision, a.Revision)
	switch {
	case !a.Waits:
		tx.dropArguments(`fingerprint = $1 AND task = $2`, a.Fingerprint, indexKey(a.TaskID))
	case a.Encrypted != nil:
		tx.keepArguments(a)
	}
}

// Waiting lists the calls that wait, the oldest first.
func (s *Store) Waiting() (all []Approval, err error) {
	err = s.holder(Operations).read(selectApprovals+`WHERE waits = 1 AND asked_at > $1 ORDER BY asked_at, fingerprint`,
		[]any{micros(time.Now().Add(-WaitingTime))}, collectApprovals(&all))
	return all, err
}

// ApprovalsStartingWith lists the calls that wait, are approved or are denied, by a prefix of their fingerprint that holds no wildcard.
func (s *Store) ApprovalsStartingWith(prefix string) (all []Approval, err error) {
	err = s.holder(Operations).read(selectApprovals+`WHERE fingerprint LIKE $1 AND (keep_until > $2 OR denied_at > 0) ORDER BY fingerprint, task`,
		[]any{prefix + "%", micros(time.Now())}, collectApprovals(&all))
	return all, err
}

// ForgetStaleApprovals drops what has been kept long enough.
func (tx *Tx) ForgetStaleApprovals() {
	clear(tx.approvals)
	clear(tx.spentGrants)
	tx.dropArguments(`(fingerprint, task) IN (SELECT fingerprint, task FROM approvals WHERE waits = 1 AND asked_at < $1)`, micros(tx.Now.Add(-WaitingTime)))
	tx.exec(Operations, `UPDATE approvals SET waits = 0, shown = NULL WHERE waits = 1 AND asked_at < $1`, micros(tx.Now.Add(-WaitingTime)))
	// The latest revision stays, so that no number is used twice.
	tx.exec(Operations, `DELETE FROM approvals WHERE keep_until < $1 AND denied_at = 0 AND (revision = 0 OR revision < (SELECT MAX(revision) FROM approvals))`, micros(tx.Now))
	tx.exec(Operations, `DELETE FROM spent_grants WHERE keep_until < $1`, micros(tx.Now))
}
