package admit

import (
	"crypto/rand"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Outcome is what is known of a forwarded request.
type Outcome int

// The outcomes.
const (
	// Lost is for a request that the server may have acted on, and whose answer is not expected any more.
	Lost Outcome = iota
	Succeeded
	// Errored is for an error from the server, which may have come after it acted.
	Errored
	// NotRun is for an error by which the protocol says that the server did nothing.
	NotRun
	// NotSent is for a request that never left the gate.
	NotSent
	NeedsInput
	// Running is for work that goes on in the background. Another result follows.
	Running
)

// Result is an outcome with what the server gave.
type Result struct {
	Outcome Outcome
	// Body is JSON: the result of a success, which may not be known; the request state for NeedsInput; the handle for Running.
	Body []byte
	// Data reads what a success has returned, or says why it cannot, with none of its values. It is nil if the result is not known.
	Data func() (jsonval.Value, error)
}

// attempt is one forwarding of an operation.
type attempt struct {
	operationID, name string
	// continued is the operation as it awaited the input that this attempt brings, or nil.
	continued *store.Operation
}

func newAttempt(operationID string, continued *store.Operation) *attempt {
	return &attempt{operationID: operationID, name: rand.Text(), continued: continued}
}

// current is the attempt's operation, or nil if a later attempt has begun.
func (a *attempt) current(tx *store.Tx) *store.Operation {
	if op := tx.Operation(a.operationID); op != nil && op.Attempt == a.name {
		return op
	}
	return nil
}

// takeBack frees the operation of an attempt that was never sent, and reports whether there was one to free.
func (a *attempt) takeBack(tx *store.Tx) bool {
	op := a.current(tx)
	if op == nil || op.State != store.InFlight && op.State != store.Unknown {
		return false
	}
	if a.continued != nil {
		op = a.continued
	} else {
		op.State = store.Failed
		tx.SetRefunded(op, true)
	}
	tx.Update(*op)
	return true
}

// IsOperation reports whether the forwarded request is an attempt at a side effect.
func (t *Ticket) IsOperation() bool { return t.plan.attempt != nil }

// LeavesUnknown reports whether an outcome leaves open what became of the request's side effect.
func (t *Ticket) LeavesUnknown(outcome Outcome) bool {
	return t.IsOperation() && t.stateAfter(outcome) == store.Unknown
}

func (t *Ticket) stateAfter(outcome Outcome) store.State {
	switch {
	case outcome == Succeeded:
		return store.Done
	case outcome == NotSent:
		return store.Failed
	case t.isGivenUp.Load():
		return store.Unknown
	case outcome == Running:
		return store.InFlight
	case outcome == NeedsInput:
		return store.AwaitingInput
	case outcome == NotRun, outcome == Errored && t.tool.RunsAgainAfterError():
		return store.Failed
	}
	return store.Unknown
}

// Settle records the result of a forwarded request. It gives nil if there is nothing to record.
// Else the caller must call wait, which returns once the record is durable, before the agent hears of the result.
func (t *Ticket) Settle(result Result) (wait func()) {
	t.captureResult(result)
	switch {
	case t.work == nil:
		return nil
	case result.Outcome == NotSent:
		return t.settleNotSent()
	case !t.IsOperation():
		return t.settleHistory(result)
	}
	if result.Outcome == Lost {
		t.isGivenUp.Store(true)
	}
	state, upkeep, proof := t.stateAfter(result.Outcome), t.admitter.upkeep, t.proofOf(result)
	var hasEnded bool
	work := t.admitter.store.SubmitWanting(t.wantsToSettle(result.Outcome), store.Operations|store.Ledger, store.BusyTimeout, func(tx *store.Tx) {
		hasEnded = t.moveOperation(tx, state, result)
		if proof != nil {
			tx.Learn(*proof)
		}
	})
	return func() {
		if err := work.Wait(); err != nil {
			state, hasEnded = store.Unknown, true
			t.admitter.log.Error("an operation's outcome was not stored, so it ends unknown", "operation", t.plan.OperationID, "why", err)
			upkeep.addToBacklog(func(tx *store.Tx) { t.moveOperation(tx, store.Unknown, Result{}) })
		}
		if state != store.InFlight {
			upkeep.releaseLease(t.plan.attempt)
		}
		if hasEnded {
			t.admitter.metrics.countOutcome(state)
		}
	}
}

// wantsToSettle are all that recording an outcome may read.
func (t *Ticket) wantsToSettle(outcome Outcome) (wants store.Wants) {
	if t.IsOperation() {
		wants.Operations = []string{t.plan.attempt.operationID}
	}
	if outcome == NotRun || outcome == NotSent {
		wants.Refunds = t.applied.charges
	}
	if outcome == NotSent && t.applied.counter != "" {
		wants.Counts = []store.Count{{Name: t.applied.counter}}
	}
	return wants
}

// moveOperation gives the operation a new state, if this attempt is still its latest. It reports whether that has ended the attempt.
func (t *Ticket) moveOperation(tx *store.Tx, state store.State, result Result) (hasEnded bool) {
	op := t.plan.attempt.current(tx)
	if op == nil {
		return false
	}
	// Background work may first be reported as complete, and show its result only when the agent asks for it.
	lacksResult := op.State == store.Done && op.Handle != nil && op.Result == nil
	switch {
	case op.State == store.InFlight && state == store.InFlight:
		op.Handle = result.Body
		if !t.tool.AlwaysReplays() {
			tx.OpenReplayWindow(t.taskKey, op.ID, MaxHandleAge)
		}
		tx.Update(*op)
		return false
	case lacksResult && state == store.Done:
		op.Result = result.Body
		tx.Update(*op)
		return false
	case op.State == store.InFlight:
	case lacksResult && result.Outcome == Errored:
	case state == store.Done && (op.State == store.Unknown || op.State == store.NotApplied):
	default:
		return false
	}
	op.State = state
	switch {
	case state == store.Done:
		op.Result = result.Body
		tx.SetRefunded(op, false) // an operator may have said that it was not applied
		if !t.tool.AlwaysReplays() && t.tool.Repeat != manifest.Run {
			tx.OpenReplayWindow(t.taskKey, op.ID, decision.ReplayWindow)
		}
	case state == store.AwaitingInput:
		op.RequestStateHash = t.admitter.hashRequestState(result.Body)
	case result.Outcome == NotRun && t.plan.spentGrant != nil:
		tx.Unspend(t.entry.Mode, t.plan.spentGrant)
	}
	// Any other error may have come after the server acted, even one that may be retried. So may a question that it has asked.
	if result.Outcome == NotRun && state == store.Failed && t.plan.attempt.continued == nil {
		tx.SetRefunded(op, true)
	}
	tx.Conclude(*op, ledger.Outcome)
	return true
}

// settleNotSent gives back all that the call has used up, so that retries through an outage cost no budget and no receipt.
// If the store fails, those may stay used up. Its marks always stay.
func (t *Ticket) settleNotSent() (wait func()) {
	p := t.plan
	record := func(tx *store.Tx) {
		if p.attempt == nil || p.attempt.takeBack(tx) {
			tx.Append(notSent(t.recordOf(p)))
		}
	}
	work := t.admitter.store.SubmitWanting(t.wantsToSettle(NotSent), store.Operations|store.Counters|store.Ledger, store.BusyTimeout, func(tx *store.Tx) {
		t.applied.uncount(tx)
		tx.Refund(t.ownCharges())
		if p.spentGrant != nil {
			tx.Unspend(t.entry.Mode, p.spentGrant)
		}
		record(tx)
	})
	return func() {
		if work.Wait() != nil {
			t.admitter.upkeep.addToBacklog(record)
		}
		if p.attempt != nil {
			t.admitter.upkeep.releaseLease(p.attempt)
			t.admitter.metrics.countOutcome(store.Failed)
		}
	}
}

// notSent is the entry that corrects a call's own.
func notSent(call ledger.Entry) ledger.Entry {
	call.Event, call.Outcome, call.Forwarded = ledger.Outcome, ledger.NotSent, false
	return call
}
