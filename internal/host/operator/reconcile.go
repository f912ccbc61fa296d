package operator

import (
	"fmt"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// Reconcile settles an unknown operation, or with force one in any state. One that was not applied counts towards no limit.
func Reconcile(s *store.Store, id string, state store.State, force bool) error {
	return reconcile(s, id, state, force, "")
}

// reconcile records by, the id of the person's key if there is one, as the approver.
func reconcile(s *store.Store, id string, state store.State, force bool, by string) error {
	var refused error
	err := s.Do(store.Operations|store.Ledger, func(tx *store.Tx) {
		op := tx.Operation(id)
		refused = nil
		switch {
		case op == nil:
			refused = Refusal("there is no operation " + diag.Quote(id))
		case op.StateAt(tx.Now) != store.Unknown && !force:
			refused = Refusal(fmt.Sprintf("%s is %s, not unknown; --force settles it all the same", id, op.State))
		default:
			if op.State != state {
				op.State, op.Result, op.Handle = state, nil, nil
			}
			tx.SetRefunded(op, state == store.NotApplied)
			tx.Update(*op)
			if tx.SigningKey() != nil {
				entry := op.OutcomeEntry(ledger.Reconcile)
				entry.Approver = by
				tx.Append(entry)
			}
		}
	})
	if err != nil {
		return err
	}
	return refused
}
