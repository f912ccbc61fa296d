// Package operator does what a person does on a gate's database: approve or deny a call, and say what became of an operation.
// Desk has all that a front end needs; the other functions are for the commands, which can also name a call that does not wait.
package operator

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/approval"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
)

// Refusal is the error for a request that was understood, and cannot be carried out.
type Refusal string

func (r Refusal) Error() string { return string(r) }

const (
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
func find(s *store.Store, query Query) (*store.Approval, error) {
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
		return &waiting[0], nil
	case len(found) > 1:
		return nil, Refusal("that call was made in several tasks; name one with --task-id")
	}
	return &found[0], nil
}

// Found is a call as a person has found it. Deciding it is refused if someone else has done so since.
type Found struct {
	known store.Approval
	// isStored is false for a call that was spelt out, and not looked up.
	isStored bool
}

// SpeltOut is a call that need not have been made. entry has what the ledger is to say of it, beyond what call does.
func SpeltOut(call approval.Call, entry ledger.Entry) Found {
	return Found{known: store.Approval{Call: call, Request: approval.Request{Entry: entry}}}
}

// AsKnownTo adds what a database has of a call that was spelt out, so that its entry and its messages are those of one that was looked up.
func (f Found) AsKnownTo(s *store.Store) (Found, error) {
	if f.isStored {
		return f, nil
	}
	known, err := find(s, Query{Digits: strings.TrimPrefix(f.known.Fingerprint, "sha256:"), TaskID: f.known.TaskID})
	if known == nil {
		return f, err
	}
	f.known.Waits, f.known.Decision = known.Waits, known.Decision
	if known.Request.Keys != nil {
		f.known.Request = known.Request
	}
	return f, nil
}

// Call is what a receipt would be for.
func (f Found) Call() approval.Call { return f.known.Call }

// Replaced is the decision that a new one would take the place of, or nil.
func (f Found) Replaced() *approval.Decision {
	if f.known.Waits {
		return nil
	}
	return f.known.Decision
}

// Distrusts reports whether the gate that took the call is known not to trust a key.
func (f Found) Distrusts(key *keys.Private) bool { return distrusts(f.known, key.ID) }

func distrusts(known store.Approval, keyID string) bool {
	return known.Request.Keys != nil && !slices.Contains(known.Request.Keys, keyID)
}

// FindToApprove gives a call for which key can sign a receipt.
func FindToApprove(s *store.Store, query Query, key *keys.Private) (Found, error) {
	known, err := find(s, query)
	if err != nil {
		return Found{}, err
	}
	if known == nil {
		return Found{}, errNotWaiting
	}
	found := Found{known: *known, isStored: true}
	// Two approvers who answer one request must not allow two runs.
	if made := found.Replaced(); made != nil && made.IsApproval && made.By != key.ID && slices.Contains(known.Request.Keys, made.By) {
		return Found{}, decidedMeanwhile(*known)
	}
	if err := found.canBeSigned(); err != nil {
		return Found{}, err
	}
	return found, checkArguments(s, *known, key)
}

func (f Found) canBeSigned() error {
	switch {
	case f.known.Tool == "":
		return Refusal("that call was denied before it was made, so spell it out with --manifest, --tool, --args and --task-context")
	case f.known.TaskID == "":
		return Refusal("that call was made with no taskId in its task context, and a receipt is for one task")
	}
	return nil
}

// FindToDeny gives a call to deny. With a whole fingerprint and a task, the call need not have been made yet.
func FindToDeny(s *store.Store, query Query) (Found, error) {
	known, err := find(s, query)
	switch {
	case err != nil:
		return Found{}, err
	case known != nil:
		return Found{known: *known, isStored: true}, nil
	case len(query.Digits) != fingerprintDigits || query.TaskID == "":
		return Found{}, errNotWaiting
	}
	return SpeltOut(approval.Call{Fingerprint: "sha256:" + query.Digits, TaskID: query.TaskID}, ledger.Entry{}), nil
}
