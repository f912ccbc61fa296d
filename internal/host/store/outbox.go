package store

import (
	"math"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/approval"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
)

// This file keeps what a gate's events are made from: the entries of each commit, and the outbox of requests for approval.

const (
	// claimLease outlasts one request to a webhook, and a busy database after it.
	claimLease = 15 * time.Second
	// Calls queue behind the outbox's work, so it waits less than they do.
	outboxTimeout = time.Second
	never         = int64(math.MaxInt64)
)

// Recorded is an entry as it was appended.
type Recorded struct {
	Entry ledger.Entry
	// Hash is "" if the entry is in no ledger.
	Hash string
	// Request is the call that began to wait for approval with this entry, or nil.
	Request *Approval
}

// Observe has observer called with each entry once that is durable, in order. It must come before the first entry, and observer must not block.
func (s *Store) Observe(observer func(Recorded)) { s.observer = observer }

func (tx *Tx) noteAppended(entry ledger.Entry, hash string) {
	tx.latest = Recorded{Entry: entry, Hash: hash}
	if tx.store.observer != nil {
		tx.appended = append(tx.appended, tx.latest)
	}
}

func (tx *Tx) notifyObserver() {
	for _, recorded := range tx.appended {
		tx.store.observer(recorded)
	}
}

// WaitsAt reports whether the call is in the list of those that wait.
func (a *Approval) WaitsAt(now time.Time) bool { return a.Waits && now.Sub(a.AskedAt) < WaitingTime }

// Announce puts a call in the outbox. It has begun to wait with the entry that was appended last.
func (tx *Tx) Announce(a Approval) {
	if tx.appended != nil {
		tx.appended[len(tx.appended)-1].Request = &a
	}
	kept := tx.latest.Entry
	kept.Recorded = nil // no event holds these
	entry, err := json.Marshal(&kept)
	tx.note(tx.store.holder(Operations), err)
	task := indexKey(a.TaskID)
	tx.exec(Operations, `DELETE FROM deliveries WHERE fingerprint = $1 AND task = $2`, a.Fingerprint, task)
	tx.exec(Operations, `INSERT INTO outbox VALUES ($1, $2, $3, $4, $5) ON CONFLICT (fingerprint, task) DO UPDATE SET release_name = $3, entry = $4, hash = $5`,
		a.Fingerprint, task, blob(kept.ReleaseName), string(entry), tx.latest.Hash)
}

// ForgetAnsweredRequests drops from the outbox the calls that wait no longer.
func (tx *Tx) ForgetAnsweredRequests() {
	for _, table := range []string{"outbox", "deliveries"} {
		tx.exec(Operations, `DELETE FROM `+table+` WHERE NOT EXISTS
			(SELECT 1 FROM approvals a WHERE a.fingerprint = `+table+`.fingerprint AND a.task = `+table+`.task AND a.waits = 1)`)
	}
}

// Delivery is one gate's claim on taking a request for approval to one webhook.
type Delivery struct {
	Recorded
	store       *Store
	fingerprint string
	task        []byte
	webhook     []byte
	// leaseUntil also tells this claim from a later one.
	leaseUntil int64
}

// fromDue selects the waiting calls of a release ($2) that are due at a webhook ($1) now ($3), and were asked for since $4.
const fromDue = ` FROM outbox o JOIN approvals a ON a.fingerprint = o.fingerprint AND a.task = o.task
	LEFT JOIN deliveries d ON d.fingerprint = o.fingerprint AND d.task = o.task AND d.webhook = $1
	WHERE o.release_name = $2 AND COALESCE(d.due_at, 0) <= $3 AND a.waits = 1 AND a.asked_at > $4`

func dueArguments(webhook []byte, release string, now time.Time) []any {
	return []any{webhook, blob(release), micros(now), micros(now.Add(-WaitingTime))}
}

// ClaimDelivery claims the next of a release's requests that is due at a webhook, or gives nil. It takes the lock only if there is one.
func (s *Store) ClaimDelivery(webhook []byte, release string) (*Delivery, error) {
	for {
		d := &Delivery{store: s, webhook: webhook}
		// Those that have failed go last, so that one which a receiver cannot take holds up no other.
		err := s.holder(Operations).read(`SELECT o.fingerprint, o.task`+fromDue+` ORDER BY COALESCE(d.due_at, 0), a.asked_at LIMIT 1`,
			dueArguments(webhook, release, time.Now()), into(&d.fingerprint, &d.task))
		if err != nil || d.fingerprint == "" {
			return nil, err
		}
		if err := s.Submit(Operations|Ledger, outboxTimeout, func(tx *Tx) { d.claim(tx, release) }).Wait(); err != nil {
			return nil, err
		}
		if d.Request != nil {
			return d, nil
		}
	}
}

// claim leaves Request nil if another gate was faster, or a person has decided meanwhile.
func (d *Delivery) claim(tx *Tx, release string) {
	d.Recorded = Recorded{}
	var entry []byte
	tx.query(Operations, into(&entry, &d.Hash), `SELECT o.entry, o.hash`+fromDue+` AND o.fingerprint = $5 AND o.task = $6`,
		append(dueArguments(d.webhook, release, tx.Now), d.fingerprint, d.task)...)
	if entry == nil {
		return
	}
	tx.note(tx.store.holder(Operations), json.Unmarshal(entry, &d.Entry))
	d.Request = new(tx.Approval(approval.Call{Fingerprint: d.fingerprint, TaskID: string(d.Entry.TaskID)}))
	if tx.isSplit() && tx.hashAt(d.Entry.Seq) != d.Hash { // the ledger's commit may have failed after the outbox's
		d.Hash = ""
	}
	d.leaseUntil = micros(tx.Now.Add(claimLease))
	tx.exec(Operations, `INSERT INTO deliveries VALUES ($1, $2, $3, $4) ON CONFLICT (fingerprint, task, webhook) DO UPDATE SET due_at = $4`,
		d.fingerprint, d.task, d.webhook, d.leaseUntil)
}

// Finish gives up the claim. retryAt is zero if the request was delivered.
func (d *Delivery) Finish(retryAt time.Time) error {
	dueAt := never
	if !retryAt.IsZero() {
		dueAt = micros(retryAt)
	}
	return d.store.Submit(Operations, outboxTimeout, func(tx *Tx) {
		tx.exec(Operations, `UPDATE deliveries SET due_at = $5 WHERE fingerprint = $1 AND task = $2 AND webhook = $3 AND due_at = $4`,
			d.fingerprint, d.task, d.webhook, d.leaseUntil, dueAt)
	}).Wait()
}
