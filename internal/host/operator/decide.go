package operator

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/approval"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/duration"
)

const (
	defaultExpiry = 15 * time.Minute
	// MaxReasonLength is the most characters in a denial's reason.
	MaxReasonLength = 2000
)

// Approval is a signed receipt, which counts once it is stored or put in a gate's folder.
type Approval struct {
	Found
	Receipt  []byte
	Lasts    time.Duration
	by       string
	notAfter time.Time
}

// Sign approves the call from now on. A zero lasts or an empty operationID takes its default.
func (f Found) Sign(key *keys.Private, lasts time.Duration, operationID string) (Approval, error) {
	call := f.Call()
	lasts = cmp.Or(lasts, min(defaultExpiry, cmp.Or(call.TTL, defaultExpiry)))
	if call.TTL > 0 && lasts > call.TTL {
		return Approval{}, fmt.Errorf("--expires cannot be longer than the ttl of %s, which is %s", diag.Quote(call.Tool), duration.Format(call.TTL))
	}
	now := time.Now()
	receipt, err := call.Sign(key, cmp.Or(operationID, rand.Text()), now, lasts)
	return Approval{Found: f, Receipt: receipt, Lasts: lasts, by: key.ID, notAfter: now.Add(lasts)}, err
}

// StoreIn puts the receipt in the database, and ends the call's wait unless its gate distrusts the key.
func (a Approval) StoreIn(s *store.Store) error {
	return a.record(s, func(known *store.Approval) { known.Approve(a.Receipt, a.notAfter) })
}

// NoteIn is StoreIn for a receipt that goes in a folder: the database gets only the decision.
func (a Approval) NoteIn(s *store.Store) error { return a.record(s, (*store.Approval).Answer) }

func (a Approval) record(s *store.Store, change func(*store.Approval)) error {
	entry := a.entry(ledger.Approve, decision.Allow, "ok")
	entry.Approval = ledger.Optional(jsonval.Digest(a.Receipt))
	return a.decide(s, approval.Decision{IsApproval: true, By: a.by}, entry, func(_ *store.Tx, known *store.Approval) {
		if !a.isStored && !known.Waits {
			known.Request.Entry.Server = "" // an approval in advance answers no server's request
		}
		change(known)
	})
}

// Deny refuses the call until someone approves it again. by is a key's id, and reason a hint for the agent. Either may be empty.
func (f Found) Deny(s *store.Store, by, reason string) error {
	reason = strings.ToValidUTF8(strings.TrimSpace(reason), "\uFFFD")
	if utf8.RuneCountInString(reason) > MaxReasonLength {
		return Refusal(fmt.Sprintf("a reason may have at most %d characters", MaxReasonLength))
	}
	filed, err := filedReceipts(s, f.Call())
	if err != nil {
		return err
	}
	entry := f.entry(ledger.Deny, decision.Deny, "approval_denied")
	return f.decide(s, approval.Decision{By: by, Reason: reason}, entry, func(tx *store.Tx, known *store.Approval) {
		// A receipt's date and its file's can both be later than the denial, so each is noted by what was signed.
		for _, receipt := range append(filed, known.Receipt) {
			if id := approval.IDOf(receipt); id != "" {
				tx.DenyReceipt(id)
			}
		}
		known.Deny(tx.Now)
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

func (f Found) entry(event string, outcome decision.Outcome, reason string) ledger.Entry {
	entry, call := f.known.Request.Entry, f.Call()
	entry.Event, entry.Decision, entry.Reason, entry.Mode = event, string(outcome), reason, "enforce"
	entry.Release, entry.PolicyVersion, entry.Tool, entry.TaskID = call.Release, call.Release, ledger.Optional(call.Tool), ledger.Optional(call.TaskID)
	return entry
}

// decide stores a decision with its entry, unless another has been made since the call was found.
func (f Found) decide(s *store.Store, made approval.Decision, entry ledger.Entry, change func(*store.Tx, *store.Approval)) error {
	var refused error
	err := s.Do(store.Operations|store.Ledger, func(tx *store.Tx) {
		known := tx.Approval(f.Call())
		refused = nil
		if f.isStored && known.Revision != f.known.Revision {
			refused = decidedMeanwhile(known)
			return
		}
		before := known
		change(tx, &known)
		if made.IsApproval && before.Waits && distrusts(before, made.By) {
			// The call must stay before those who can approve it. The receipt is kept for a gate that is given the key later.
			known.Waits, known.Shown = true, before.Shown
			tx.PutApproval(known)
		} else {
			made.At = tx.Now.UTC()
			known.Decision = &made
			tx.Revise(known)
		}
		if key := tx.SigningKey(); key != nil {
			entry.Approver, entry.ArgsFingerprint = made.By, ledger.FingerprintKeyOf(key).Hide(known.Fingerprint)
			tx.Append(entry)
		}
	})
	s.ClearLog()
	return cmp.Or(err, refused)
}

func decidedMeanwhile(known store.Approval) Refusal {
	if known.Decision == nil {
		return "that call no longer waits"
	}
	return Refusal("someone else was first: that call was " + Describe(*known.Decision))
}

// Describe says who decided what, as in "approved by ed25519:… at …".
func Describe(made approval.Decision) string {
	text := "denied"
	if made.IsApproval {
		text = "approved"
	}
	if made.By != "" {
		text += " by " + diag.Printable(made.By)
	}
	return text + " at " + made.At.Format(time.RFC3339)
}
