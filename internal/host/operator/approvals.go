// Package operator does what a person does on a gate's database: approve or deny a call, and say what became of an operation.
package operator

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/approval"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/duration"
)

// Refusal is the error for a request that was understood, and cannot be carried out.
type Refusal string

func (r Refusal) Error() string { return string(r) }

const (
	defaultExpiry     = 15 * time.Minute
	fingerprintDigits = 64
	errNotWaiting     = Refusal("no such call waits; `cloakpipe approvals list` shows those that do")
)

// Query names a call that a gate has seen.
type Query struct {
	// Digits are the first hex digits of its fingerprint, in lower case.
	Digits string
	// TaskID may be empty, unless the call was made in several tasks.
	TaskID string
}

// find prefers a call that waits to one that has been answered. It gives nil if there is neither.
func find(s *store.Store, query Query) (*approval.Call, error) {
	found, err := s.ApprovalsStartingWith("sha256:" + query.Digits)
	found = slices.DeleteFunc(found, func(known store.Approval) bool { return query.TaskID != "" && known.TaskID != query.TaskID })
	if err != nil || len(found) == 0 {
		return nil, err
	}
	waiting := slices.DeleteFunc(slices.Clone(found), func(known store.Approval) bool { return !known.Waits || known.TaskID == "" })
	switch {
	case found[0].Fingerprint != found[len(found)-1].Fingerprint:
		return nil, Refusal("several fingerprints start with " + query.Digits + "; give more of it")
	case len(waiting) == 1:
		return &waiting[0].Call, nil
	case len(found) > 1:
		return nil, Refusal("that call was made in several tasks; name one with --task-id")
	}
	return &found[0].Call, nil
}

// FindToApprove gives a call of which enough is known to sign a receipt.
func FindToApprove(s *store.Store, query Query) (approval.Call, error) {
	call, err := find(s, query)
	switch {
	case err != nil:
		return approval.Call{}, err
	case call == nil:
		return approval.Call{}, errNotWaiting
	case call.Tool == "":
		return approval.Call{}, Refusal("that call was denied before it was made, so spell it out with --manifest, --tool, --args and --task-context")
	case call.TaskID == "":
		return approval.Call{}, Refusal("that call was made with no taskId in its task context, and a receipt is for one task")
	}
	return *call, nil
}

// Approval is a signed receipt, which counts once it is stored or put in a gate's folder.
type Approval struct {
	Call     approval.Call
	Receipt  []byte
	Lasts    time.Duration
	notAfter time.Time
}

// Sign approves a call from now on. A zero lasts or an empty operationID takes its default.
func Sign(call approval.Call, key *keys.Private, lasts time.Duration, operationID string) (Approval, error) {
	lasts = cmp.Or(lasts, min(defaultExpiry, cmp.Or(call.TTL, defaultExpiry)))
	if call.TTL > 0 && lasts > call.TTL {
		return Approval{}, fmt.Errorf("--expires cannot be longer than the ttl of %s, which is %s", diag.Quote(call.Tool), duration.Format(call.TTL))
	}
	now := time.Now()
	receipt, err := call.Sign(key, cmp.Or(operationID, rand.Text()), now, lasts)
	return Approval{Call: call, Receipt: receipt, Lasts: lasts, notAfter: now.Add(lasts)}, err
}

// StoreIn puts the receipt in the database, and ends the call's wait.
func (a Approval) StoreIn(s *store.Store) error {
	return s.Do(store.Operations, func(tx *store.Tx) {
		known := tx.Approval(a.Call)
		known.Approve(a.Receipt, a.notAfter)
		tx.PutApproval(known)
	})
}

// Deny refuses a call until someone approves it again. With a whole fingerprint and a task, the call need not have been made yet.
func Deny(s *store.Store, query Query) (approval.Call, error) {
	call, err := find(s, query)
	if err != nil {
		return approval.Call{}, err
	}
	if call == nil {
		if len(query.Digits) != fingerprintDigits || query.TaskID == "" {
			return approval.Call{}, errNotWaiting
		}
		call = &approval.Call{Fingerprint: "sha256:" + query.Digits, TaskID: query.TaskID}
	}
	filed, err := filedReceipts(s, *call)
	if err != nil {
		return approval.Call{}, err
	}
	return *call, s.Do(store.Operations, func(tx *store.Tx) {
		known := tx.Approval(*call)
		// A receipt's date and its file's can both be later than the denial, so each is noted by what was signed.
		for _, receipt := range append(filed, known.Receipt) {
			if id := approval.IDOf(receipt); id != "" {
				tx.DenyReceipt(id)
			}
		}
		known.Deny(tx.Now)
		tx.PutApproval(known)
	})
}

// filedReceipts are the call's receipts in those of the gates' folders that this machine has.
func filedReceipts(s *store.Store, call approval.Call) (receipts [][]byte, err error) {
	folders, err := s.ReceiptFolders()
	for _, folder := range folders {
		if filed := call.ReadFrom(folder); filed != nil {
			receipts = append(receipts, filed.Receipt)
		}
	}
	return receipts, err
}
