package admit

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/approval"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
)

// plan is a ruling with all that it changes in the store. Making one only reads, so that shadow mode can amend it before it is carried out.
type plan struct {
	Ruling
	// attempt is nil unless an attempt at an operation begins.
	attempt *attempt
	// effects are what the call adds to the history.
	effects decision.Effects
	// isEvidence says that the call's result counts in its task's history. continuesRead says that it is a read which has been counted already.
	isEvidence, continuesRead bool
	// adopted is, in shadow mode, an operation that ran although it would have been refused, and that this call would have begun. Else it is nil.
	adopted *store.Operation
	// receiptDigest names the receipt that allowed the call, and approver its signer. spentGrant is set if this run uses that receipt up.
	receiptDigest ledger.Optional
	approver      string
	spentGrant    *approval.Grant
	// waiting is the call's new entry in the list of those that need approval, or nil.
	waiting *store.Approval
	// beginsWait says that it was not in that list before.
	beginsWait bool
	// deniedReceipt is the id of a receipt that was found to be older than a denial, or "".
	deniedReceipt string
}

// enforce makes the plan of enforce mode.
func (t *Ticket) enforce(tx *store.Tx) plan { return t.planAfter(tx, t.storedOperation(tx)) }

// planAfter takes the steps that follow the rules: operation, history, policy and approval. earlier is the call's operation so far, or nil.
func (t *Ticket) planAfter(tx *store.Tx, earlier *store.Operation) plan {
	if t.byRules.Outcome != decision.Allow || t.checked == nil {
		return plan{Ruling: Ruling{Verdict: t.byRules, IsForwarded: t.byRules.Outcome == decision.Allow}}
	}
	if ruling, isAnswered := t.answerFrom(tx, earlier); isAnswered {
		p := plan{Ruling: ruling}
		if p.Replay != nil {
			t.planReplay(tx, &p, earlier)
		}
		return p
	}
	continued := t.continuationOf(earlier)
	history := t.historyIn(tx)
	history.isCharged = continued != nil || t.continuesRead(tx)
	if continued != nil {
		history.countedTool = t.tool.Name
	}
	verdict := t.rules.Authorize(t.checked, decision.Circumstances{History: history, Time: tx.Now})
	p := plan{Ruling: Ruling{Verdict: verdict}}
	if p.Outcome == decision.Allow && t.mayNeedApproval() {
		t.heedEarlierRequest(tx, &p)
	}
	if p.Outcome == decision.RequireApproval {
		t.seekApproval(tx, &p, continued)
	}
	p.IsForwarded = p.Outcome == decision.Allow
	if p.IsForwarded {
		p.effects, p.isEvidence, p.continuesRead = verdict.Effects, true, history.isCharged && continued == nil
	}
	if history.isCharged {
		p.effects.Additions = nil
	}
	if continued != nil {
		p.effects.CountedTool = ""
	}
	if t.operation != nil {
		p.OperationID = t.operation.id
	}
	if t.operation != nil && p.IsForwarded {
		p.attempt = newAttempt(t.operation.id, continued)
	}
	return p
}

// carryOut writes the ticket's plan, and last its ledger entry.
func (t *Ticket) carryOut(tx *store.Tx) {
	p := t.plan
	entry := t.recordOf(p)
	entry.Time = ledger.Timestamp(tx.Now)
	if seq, hasLedger := tx.NextSeq(); hasLedger {
		entry.Kind, entry.Seq = ledger.Kind, seq
	}
	t.applied = t.historyIn(tx).apply(p.effects)
	if p.continuesRead {
		tx.UseContinuation(t.history.continuation)
	}
	if p.adopted != nil {
		p.adopted.Call, p.adopted.Footprint = t.keptCall(entry), t.footprint()
		tx.Update(*p.adopted)
	}
	if p.spentGrant != nil {
		tx.Spend(t.entry.Mode, p.spentGrant)
	}
	if p.waiting != nil {
		tx.PutApproval(*p.waiting)
	}
	if p.deniedReceipt != "" {
		tx.DenyReceipt(p.deniedReceipt)
	}
	if p.IsForwarded && t.hasSideEffect() && t.entry.TaskID != "" {
		tx.CloseReplayWindows(t.taskKey, p.OperationID)
	}
	if p.attempt != nil {
		tx.Begin(store.Operation{
			ID: p.OperationID, Tool: t.tool.Name, Attempt: p.attempt.name, ArgumentsHash: t.operation.argumentsHash, Call: t.keptCall(entry), Footprint: t.footprint(),
		})
		t.admitter.upkeep.holdLease(p.attempt)
	}
	tx.Append(entry)
	if p.waiting != nil && p.beginsWait {
		tx.Announce(*p.waiting)
	}
}

// keptCall lets a person tell which call to look up, should its outcome be unknown.
func (t *Ticket) keptCall(entry ledger.Entry) store.Call {
	return store.Call{Entry: entry, Shown: ledger.Recorded(t.tool.Shown(t.arguments))}
}

func (t *Ticket) recordOf(p plan) ledger.Entry {
	entry := t.entry
	entry.Decision, entry.Reason = string(p.Outcome), string(p.Reason)
	if p.Reason == "" {
		entry.Reason = "ok"
	}
	if p.Replay != nil {
		entry.Event = ledger.Replay
	}
	entry.Path, entry.OperationID = ledger.Optional(p.Path), ledger.Optional(p.OperationID)
	entry.Forwarded, entry.Approval, entry.Approver = p.IsForwarded, p.receiptDigest, p.approver
	return entry
}
