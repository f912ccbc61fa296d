package operator

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
)

// Task names the history of one task.
type Task struct {
	ID string
	// Mode is enforce or shadow.
	Mode     string
	Manifest *manifest.Manifest
}

func (t Task) in(s *store.Store) (store.Task, error) {
	secret, err := s.OperationKey()
	return store.NewTask(secret, t.Mode, t.Manifest.Release, t.ID), err
}

// History is empty for a task that has done nothing which is kept.
func (t Task) History(s *store.Store) (store.TaskHistory, error) {
	stored, err := t.in(s)
	if err != nil {
		return store.TaskHistory{}, err
	}
	return s.TaskHistory(stored)
}

// Forget drops the task's history, records that in the ledger, and reports whether there was any.
func (t Task) Forget(s *store.Store) (wasKnown bool, err error) {
	stored, err := t.in(s)
	if err != nil {
		return false, err
	}
	digest := t.Manifest.Digest()
	entry := ledger.Entry{
		Event: ledger.Forget, Mode: t.Mode, Release: digest, ReleaseName: t.Manifest.Release, PolicyVersion: digest,
		TaskID: ledger.Optional(t.ID), Decision: string(decision.Allow), Reason: "ok",
	}
	// The entry is durable first. With a ledger in another database, one transaction could drop the marks and then fail to say so.
	if err := s.Do(store.Ledger, func(tx *store.Tx) { tx.Append(entry) }); err != nil {
		return false, err
	}
	err = s.Do(store.Operations, func(tx *store.Tx) { wasKnown = tx.ForgetTask(stored) })
	return wasKnown, err
}
