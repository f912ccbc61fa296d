package admit

import (
	"cmp"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
)

// shadow gives the function that makes the plan of shadow mode. The steps of a decision never ask for the mode.
func (t *Ticket) shadow() func(*store.Tx) plan {
	if t.Objection.Reason != "" {
		t.byRules = t.refusal(t.Objection.Reason, t.Objection.Why)
		return t.enforce
	}
	t.mayBeForwarded = true
	return t.watch
}

// shadowOperations are those that watch may read beside the call's own.
func (t *Ticket) shadowOperations() []string {
	if !t.rules.IsShadow {
		return nil
	}
	return []string{t.idOfItsOwn()}
}

// watch takes the verdict of enforce mode, and forwards the request all the same. It holds back only what the manifest calls a retry.
func (t *Ticket) watch(tx *store.Tx) plan {
	stored := t.storedOperation(tx)
	own, id := stored, ""
	if t.operation != nil {
		id = t.operation.id
	}
	if stored != nil && t.whyConflicting(stored) != "" {
		// It runs although its key is taken, so its own retries need an operation of their own.
		id = t.idOfItsOwn()
		own = tx.Operation(id)
	}
	p := t.planAfter(tx, cmp.Or(ifAllowed(stored), ifAllowed(own)))
	wouldBegin := p.attempt != nil
	p.IsForwarded, p.Replay, p.waiting, p.attempt = true, nil, nil, nil
	if t.operation == nil {
		return p
	}
	p.OperationID = id
	answer, isAnswered := t.answerFrom(tx, own)
	if isAnswered && wouldBegin {
		p.adopted = own // so that the next such call is taken for a retry, and not counted again
	}
	switch {
	case !isAnswered:
		p.attempt = newAttempt(id, t.continuationOf(own))
	case t.tool.AlwaysReplays() && answer.Replay != nil:
		answer.Verdict = p.Verdict
		return plan{Ruling: answer, effects: p.effects, isEvidence: p.isEvidence, adopted: p.adopted}
	case t.tool.AlwaysReplays() && answer.Reason != decision.OperationConflict:
		return plan{Ruling: answer}
	}
	return p
}

// ifAllowed gives nil for an operation that enforce mode would never have begun.
func ifAllowed(op *store.Operation) *store.Operation {
	if op == nil || op.Call.Decision != string(decision.Allow) {
		return nil
	}
	return op
}
