// Package ledger defines the entries that a gate records, and the chain of hashes and signatures that joins them.
package ledger

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
)

// Kind is the version of an entry's format.
const Kind = "cloakpipe.decision/v1"

// The events.
const (
	Call      = "call"
	Replay    = "replay"
	Outcome   = "outcome"
	Reconcile = "reconcile"
	// Approve and Deny are a person's decisions on a call.
	Approve = "approve"
	Deny    = "deny"
	// Forget is an operator's dropping of a task's history.
	Forget = "forget"
)

// The outcomes of an operation. Any call that was recorded as forwarded, and then never left the gate, has the outcome NotSent.
const (
	Committed = "committed"
	Failed    = "failed"
	Unknown   = "unknown"
	NotSent   = "not_sent"
)

// Entry is one record. Its members are in the order of their names, so that it marshals as canonical JSON.
type Entry struct {
	Approval        Optional       `json:"approval"`
	Approver        string         `json:"approver,omitempty"`
	ArgsFingerprint Optional       `json:"args_fingerprint"`
	Decision        string         `json:"decision"`
	Event           string         `json:"event"`
	Forwarded       bool           `json:"forwarded"`
	Kind            string         `json:"kind"`
	Mode            string         `json:"mode"`
	OperationID     Optional       `json:"operation_id"`
	Outcome         Optional       `json:"outcome"`
	Path            Optional       `json:"path"`
	PolicyDigest    Optional       `json:"policy_digest"`
	PolicyVersion   string         `json:"policy_version"`
	PrevHash        string         `json:"prev_hash"`
	Reason          string         `json:"reason"`
	Recorded        jsontext.Value `json:"recorded,omitzero"`
	Release         string         `json:"release"`
	ReleaseName     string         `json:"release_name,omitempty"`
	Seq             int64          `json:"seq"`
	Server          string         `json:"server,omitempty"`
	Signer          string         `json:"signer"`
	TaskID          Optional       `json:"task_id"`
	Tool            Optional       `json:"tool"`
	Time            string         `json:"ts"`
}

// Optional is a string that is null where it is empty.
type Optional string

// MarshalJSONTo implements json.MarshalerTo.
func (o Optional) MarshalJSONTo(encoder *jsontext.Encoder) error {
	if o == "" {
		return encoder.WriteToken(jsontext.Null)
	}
	return encoder.WriteToken(jsontext.String(string(o)))
}

// Timestamp spells a time for an entry, at a fixed width so that times sort as text.
func Timestamp(at time.Time) string { return at.UTC().Format("2006-01-02T15:04:05.000000Z") }

// Head is the end of a chain.
type Head struct {
	// Count is also the seq of the next entry.
	Count int64
	Hash  string
}

// Start is the head of a chain with no entry.
var Start = Head{Hash: strings.Repeat("0", 2*sha256.Size)}

// Unsigned is an object in canonical JSON, with its hash. Signing is the slow part of making an entry, and the next entry need not wait for it.
type Unsigned struct{ body, sum []byte }

// Link makes entry the next one, and moves the head. The signer's key must then sign it.
func (h *Head) Link(entry Entry, signer keys.Public) (Unsigned, error) {
	entry.Kind, entry.Seq, entry.PrevHash, entry.Signer = Kind, h.Count, h.Hash, signer.ID
	linked, err := unsigned(&entry)
	if err == nil {
		*h = Head{Count: h.Count + 1, Hash: hex.EncodeToString(linked.sum)}
	}
	return linked, err
}

func unsigned(object any) (Unsigned, error) {
	body, err := json.Marshal(object)
	return Unsigned{body: body, sum: hash(body)}, err
}

// Sign gives the JSON, with its last two members.
func (u Unsigned) Sign(key *keys.Private) []byte {
	line := append(make([]byte, 0, len(u.body)+256), u.body[:len(u.body)-1]...)
	line = hex.AppendEncode(append(line, `,"entry_hash":"`...), u.sum)
	line = hex.AppendEncode(append(line, `","sig":"`...), key.Sign(u.sum))
	return append(line, `"}`...)
}

func hash(body []byte) []byte {
	sum := sha256.New()
	sum.Write([]byte("cloakpipe.decision.v1\n"))
	sum.Write(body)
	return sum.Sum(nil)
}
