package store

import (
	"time"

	"github.com/go-json-experiment/json"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/approval"
)

// A call waits this long after the agent last made it.
const waitingTime = 24 * time.Hour

// Approval is what is known of one call, in one task, that needs a person's approval.
type Approval struct {
	approval.Call
	Approvers []string
	// Shown is a JSON object of the arguments that an approver may see. It is kept only while the call waits.
	Shown             []byte
	Waits             bool
	AskedAt, DeniedAt time.Time
	Receipt           []byte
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
	if until := event.Add(waitingTime); until.After(a.keepUntil) {
		a.keepUntil = until
	}
}

const selectApprovals = `SELECT fingerprint, COALESCE(task_id, task), waits, asked_at, denied_at, keep_until, tool, release, ttl, approvers, shown, receipt FROM approvals `

func collectApprovals(all *[]Approval) func(scanner) error {
	return func(scan scanner) error {
		var a Approval
		var approvers []byte
		var seconds int64
		if err := scan(&a.Fingerprint, &a.TaskID, &a.Waits, storedTime{&a.AskedAt}, storedTime{&a.DeniedAt}, storedTime{&a.keepUntil},
			&a.Tool, &a.Release, &seconds, &approvers, &a.Shown, &a.Receipt); err != nil {
			return err
		}
		a.TTL = time.Duration(seconds) * time.Second
		err := json.Unmarshal(approvers, &a.Approvers)
		*all = append(*all, a)
		return err
	}
}

// Approval is what is known of a call, which may be nothing yet.
func (tx *Tx) Approval(call approval.Call) Approval {
	var found []Approval
	tx.query(Operations, collectApprovals(&found), selectApprovals+`WHERE fingerprint = $1 AND task = $2`, call.Fingerprint, indexKey(call.TaskID))
	if found == nil {
		return Approval{Call: call}
	}
	found[0].Call = call
	return found[0]
}

// PutApproval stores it.
func (tx *Tx) PutApproval(a Approval) {
	approvers, err := json.Marshal(a.Approvers)
	tx.note(tx.store.holder(Operations), err)
	var waits int64
	if a.Waits {
		waits = 1
	}
	tx.exec(Operations, `INSERT INTO approvals VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13) ON CONFLICT (fingerprint, task) DO UPDATE SET
		waits = $3, asked_at = $4, denied_at = $5, keep_until = $6, tool = $7, release = $8, ttl = $9, approvers = $10, shown = $11, receipt = $12`,
		a.Fingerprint, indexKey(a.TaskID), waits, micros(a.AskedAt), micros(a.DeniedAt), micros(a.keepUntil),
		blob(a.Tool), a.Release, int64(a.TTL/time.Second), string(approvers), a.Shown, a.Receipt, blob(a.TaskID))
}

// Waiting lists the calls that wait, the oldest first.
func (s *Store) Waiting() (all []Approval, err error) {
	err = s.holder(Operations).read(selectApprovals+`WHERE waits = 1 AND asked_at > $1 ORDER BY asked_at, fingerprint`,
		[]any{micros(time.Now().Add(-waitingTime))}, collectApprovals(&all))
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
	tx.exec(Operations, `UPDATE approvals SET waits = 0, shown = NULL WHERE waits = 1 AND asked_at < $1`, micros(tx.Now.Add(-waitingTime)))
	tx.exec(Operations, `DELETE FROM approvals WHERE keep_until < $1 AND denied_at = 0`, micros(tx.Now))
	tx.exec(Operations, `DELETE FROM spent_grants WHERE keep_until < $1`, micros(tx.Now))
}
