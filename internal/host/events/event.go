// Package events tells the world what a gate has recorded, in a log file and through webhooks.
// Nothing here can hold up or change a decision, and no message of it holds a webhook's URL.
package events

import (
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Schema is the version of an event's format.
const Schema = "cloakpipe.event/v1"

// Kind says what has happened.
type Kind string

// The kinds.
const (
	DecisionDeny       Kind = "decision.deny"
	ApprovalRequested  Kind = "approval.requested"
	ApprovalMismatch   Kind = "approval.mismatch"
	ShadowFinding      Kind = "shadow.finding"
	SideEffectReplayed Kind = "side_effect.replayed"
	SideEffectUnknown  Kind = "side_effect.unknown"
	ToolDrift          Kind = "tool.drift"
)

// Event is what the log and a generic webhook get.
type Event struct {
	Schema string `json:"schema"`
	Kind   Kind   `json:"kind"`
	// Fingerprint is the same for repeats.
	Fingerprint   string          `json:"fingerprint"`
	Time          string          `json:"ts"`
	Release       ledger.Optional `json:"release"`
	ReleaseDigest ledger.Optional `json:"release_digest"`
	PolicyVersion ledger.Optional `json:"policy_version"`
	Tool          ledger.Optional `json:"tool"`
	Reason        ledger.Optional `json:"reason"`
	Path          ledger.Optional `json:"path"`
	Server        ledger.Optional `json:"server"`
	Decision      ledger.Optional `json:"decision"`
	Mode          ledger.Optional `json:"mode"`
	OperationID   ledger.Optional `json:"operation_id"`
	LedgerSeq     *int64          `json:"ledger_seq"`
	EntryHash     ledger.Optional `json:"entry_hash"`
	Approval      *Approval       `json:"approval,omitzero"`

	isSample bool
}

// Approval is the call that waits, in an event of the kind ApprovalRequested.
type Approval struct {
	Fingerprint string          `json:"fingerprint"`
	TaskID      ledger.Optional `json:"task_id"`
	Approvers   []string        `json:"approvers"`
	// Shown is an object of the arguments that `show` names.
	Shown jsontext.Value `json:"shown"`
	// IsTooLarge says that the arguments were too large to keep, so that Shown may be empty too.
	IsTooLarge bool `json:"too_large,omitzero"`
}

// New is the event about an entry. hash is the entry's, or "" if it is in no ledger.
func New(kind Kind, entry ledger.Entry, hash string) *Event {
	e := &Event{
		Schema: Schema, Kind: kind, Time: entry.Time,
		Release: ledger.Optional(entry.ReleaseName), ReleaseDigest: ledger.Optional(entry.Release), PolicyVersion: ledger.Optional(entry.PolicyVersion),
		Tool: entry.Tool, Reason: ledger.Optional(entry.Reason), Path: entry.Path, Server: ledger.Optional(entry.Server),
		Decision: ledger.Optional(entry.Decision), Mode: ledger.Optional(entry.Mode), OperationID: entry.OperationID, EntryHash: ledger.Optional(hash),
	}
	if hash != "" {
		e.LedgerSeq = new(entry.Seq)
	}
	parts := []string{string(kind), entry.Reason, string(entry.Tool), string(entry.Path), entry.PolicyVersion}
	e.Fingerprint = jsonval.Digest([]byte(strings.Join(parts, "|")))
	return e
}

// Sample is a request for approval that stands for no call.
func Sample() *Event {
	digest := jsonval.Digest(nil)
	e := New(ApprovalRequested, ledger.Entry{
		Time: ledger.Timestamp(time.Now()), ReleaseName: "cloakpipe-events-test", Release: digest, PolicyVersion: digest,
		Tool: "refund", Reason: "approval_required", Decision: "require_approval", Mode: "enforce",
	}, "")
	e.Approval = &Approval{Fingerprint: digest, TaskID: "sample", Approvers: []string{"support-leads"}, Shown: jsontext.Value(`{"amount":300,"order":"A-1042"}`)}
	e.isSample = true
	return e
}

// encode writes one line of JSON, which is also safe to print on a terminal.
func encode(value any) ([]byte, error) {
	text, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return []byte(jsonval.Inert(string(text))), err
}
