package admit

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
)

// shadow gives the function that makes the plan of shadow mode. No other code in this package asks for the mode.
func (t *Ticket) shadow() func(*store.Tx) plan {
	if t.Objection.Reason != "" {
		t.byRules = t.refusal(t.Objection.Reason, t.Objection.Why)
		return t.enforce
	}
	t.mayBeForwarded = true
	return t.watch
}

// watch takes the verdict of enforce mode, and forwards the request all the same. It holds back only what the manifest calls a retry.
func (t *Ticket) watch(tx *store.Tx) plan {
	stored := t.storedOperation(tx)
	asEnforced := stored
	if stored != nil && stored.Call.Decision != string(decision.Allow) {
		asEnforced = nil // enforce mode would never have begun it
	}
	p := t.planAfter(tx, asEnforced)
	p.IsForwarded, p.Replay, p.waiting, p.attempt = true, nil, nil, nil
	if t.operation == nil {
		return p
	}
	p.OperationID = t.operation.id
	if stored != nil && !t.operation.hasArgumentsOf(stored) {
		// It runs although its key is taken, so its own retries need an operation of their own.
		p.OperationID = t.operation.idWithArguments(t.admitter)
		stored = tx.Operation(p.OperationID)
	}
	answer, isAnswered := t.answerFrom(tx, stored)
	switch {
	case !isAnswered:
		p.attempt = newAttempt(p.OperationID, t.continuationOf(stored))
	case t.tool.AlwaysReplays() && answer.Replay != nil:
		answer.Verdict = p.Verdict
		return plan{Ruling: answer}
	case t.tool.AlwaysReplays() && answer.Reason != decision.OperationConflict:
		return plan{Ruling: answer}
	}
	return p
}
