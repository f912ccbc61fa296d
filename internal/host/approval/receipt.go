// Package approval signs and judges receipts: a person's signed statement that one call, in one task, may run.
package approval

import (
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/secure-systems-lab/go-securesystemslib/dsse"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

const (
	payloadType   = "application/vnd.in-toto+json"
	statementType = "https://in-toto.io/Statement/v1"
	predicateType = "https://cloakpipe.co/attestations/approval/v1alpha1"
	// An approver's clock may be this far ahead of the gate's.
	maxSkew = time.Minute
)

// Call is what a receipt is for.
type Call struct {
	// Release is the manifest digest.
	Fingerprint, Release, Tool, TaskID string
	// TTL is the longest that a receipt may be valid, or 0 for no limit.
	TTL time.Duration
}

// For is a call to a declared tool.
func For(tool *manifest.Tool, release, fingerprint, taskID string) Call {
	call := Call{Fingerprint: fingerprint, Release: release, Tool: tool.Name, TaskID: taskID}
	if tool.Approval != nil {
		call.TTL = tool.Approval.TTL
	}
	return call
}

type statement struct {
	Type          string    `json:"_type"`
	Subject       []subject `json:"subject"`
	PredicateType string    `json:"predicateType"`
	Predicate     predicate `json:"predicate"`
}

type subject struct {
	Name   string `json:"name"`
	Digest struct {
		SHA256 string `json:"sha256"`
	} `json:"digest"`
}

type predicate struct {
	Release     string    `json:"release"`
	Tool        string    `json:"tool"`
	TaskID      string    `json:"taskId"`
	OperationID string    `json:"operationId"`
	Approver    string    `json:"approver"`
	ApprovedAt  time.Time `json:"approvedAt"`
	NotAfter    time.Time `json:"notAfter"`
}

func (c Call) subject() subject {
	s := subject{Name: "tool-call:" + c.Tool}
	s.Digest.SHA256 = strings.TrimPrefix(c.Fingerprint, "sha256:")
	return s
}

// Sign makes a receipt. Its times have microseconds, to tell it from a denial in the same second.
func (c Call) Sign(key *keys.Private, operationID string, at time.Time, lasts time.Duration) ([]byte, error) {
	at = at.UTC().Truncate(time.Microsecond)
	payload, err := json.Marshal(statement{
		Type: statementType, Subject: []subject{c.subject()}, PredicateType: predicateType,
		Predicate: predicate{
			Release: c.Release, Tool: c.Tool, TaskID: c.TaskID, OperationID: operationID, Approver: key.ID, ApprovedAt: at, NotAfter: at.Add(lasts),
		},
	})
	if err != nil {
		return nil, err
	}
	encode := base64.StdEncoding.EncodeToString
	receipt, err := json.Marshal(dsse.Envelope{
		PayloadType: payloadType, Payload: encode(payload),
		Signatures: []dsse.Signature{{KeyID: key.ID, Sig: encode(key.Sign(dsse.PAE(payloadType, payload)))}},
	})
	return append(receipt, '\n'), err
}

// Grant is what a valid receipt allows. It may have expired.
type Grant struct {
	// ID is the digest of what was signed. Unlike that of the receipt's bytes, only the approver can change it.
	ID string
	// Approver is the id of the key that signed it.
	Approver             string
	ApprovedAt, NotAfter time.Time
}

// IDOf is the ID that a receipt's grant would have, whether or not the receipt counts. It is "" for what is no envelope.
func IDOf(receipt []byte) string {
	_, payload, isEnvelope := open(receipt)
	if !isEnvelope {
		return ""
	}
	return jsonval.Digest(payload)
}

func open(receipt []byte) (envelope dsse.Envelope, payload []byte, isEnvelope bool) {
	if json.Unmarshal([]byte(source.New("", string(receipt)).Text), &envelope) != nil {
		return envelope, nil, false
	}
	payload, err := envelope.DecodeB64Payload()
	return envelope, payload, err == nil && envelope.PayloadType == payloadType
}

// Judge gives the receipt's grant, or else says what is wrong with it.
func (c Call) Judge(receipt []byte, trusted []keys.Public, now time.Time) (grant *Grant, fault string) {
	var signed statement
	envelope, payload, isEnvelope := open(receipt)
	if !isEnvelope || json.Unmarshal(payload, &signed) != nil || signed.Type != statementType || signed.PredicateType != predicateType {
		return nil, "it is not an approval in a DSSE envelope"
	}
	said := signed.Predicate
	approver := slices.IndexFunc(trusted, func(key keys.Public) bool { return key.ID == said.Approver })
	lasts := said.NotAfter.Sub(said.ApprovedAt)
	switch {
	case approver < 0:
		return nil, "its approver is not a trusted key"
	case !isSigned(envelope, payload, trusted[approver]):
		return nil, "its approver did not sign it"
	case !slices.Equal(signed.Subject, []subject{c.subject()}) || said.Release != c.Release || said.Tool != c.Tool:
		return nil, "it is for another call"
	case said.TaskID != c.TaskID:
		return nil, "it is for another task"
	case said.ApprovedAt.IsZero() || lasts <= 0:
		return nil, "it does not end after it starts"
	case said.ApprovedAt.Sub(now) > maxSkew:
		return nil, "it is dated in the future"
	case c.TTL > 0 && lasts > c.TTL:
		return nil, "it lasts longer than the tool's ttl"
	}
	return &Grant{ID: jsonval.Digest(payload), Approver: said.Approver, ApprovedAt: said.ApprovedAt, NotAfter: said.NotAfter}, ""
}

func isSigned(envelope dsse.Envelope, payload []byte, key keys.Public) bool {
	return slices.ContainsFunc(envelope.Signatures, func(signature dsse.Signature) bool {
		// The library exports its reading of DSSE's two base64 alphabets only for payloads.
		decoded, err := (&dsse.Envelope{Payload: signature.Sig}).DecodeB64Payload()
		return err == nil && key.Signed(dsse.PAE(payloadType, payload), decoded)
	})
}
