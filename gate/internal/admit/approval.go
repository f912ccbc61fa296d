package admit

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/approval"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

func (t *Ticket) mayNeedApproval() bool {
	return t.checked != nil && t.rules.MayNeedApprovalFor(t.checked)
}

func (t *Ticket) approvalCall() approval.Call {
	return approval.For(t.tool, t.entry.Release, t.checked.Fingerprint(), string(t.entry.TaskID))
}

// readFiledReceipt reads the folder before the store's lock is taken, since a slow disk would hold up every gate.
func (t *Ticket) readFiledReceipt() {
	if folder := t.admitter.config.ReceiptFolder; folder != "" && t.mayNeedApproval() {
		t.filedReceipt = t.approvalCall().ReadFrom(folder)
	}
}

// heedEarlierRequest is for a call that needs no approval now, but may have done so before, as when a limit's window has passed since.
// Once a person has denied it, only a receipt lets it pass. A request that nobody has answered is withdrawn.
func (t *Ticket) heedEarlierRequest(tx *store.Tx, p *plan) {
	known := tx.Approval(t.approvalCall())
	// Without a taskId nobody could lift a denial, so there it lasts as long as a call would wait.
	isDenied := !known.DeniedAt.IsZero() && (known.TaskID != "" || tx.Now.Sub(known.DeniedAt) < store.WaitingTime)
	switch {
	case isDenied:
		p.Verdict = t.refusal(decision.ApprovalRequired, "it needed approval earlier")
		p.Outcome, p.Approvers, p.Fingerprint = decision.RequireApproval, known.Approvers, known.Fingerprint
	case known.Waits && !t.isAskedElsewhere(known):
		known.Answer()
		p.waiting = &known
	}
}

func (t *Ticket) isAskedElsewhere(known store.Approval) bool {
	asked := known.Request.Entry.Server
	return asked != "" && asked != t.entry.Server
}

// seekApproval completes the plan for a call that needs a receipt. continued is the operation that it brings input to, or nil.
func (t *Ticket) seekApproval(tx *store.Tx, p *plan, continued *store.Operation) {
	if t.entry.TaskID == "" && t.admitter.approvers != nil {
		p.Verdict = t.refusal(rule.TaskContextMissing, "a call that needs approval needs a taskId in the task context")
		return
	}
	known := tx.Approval(t.approvalCall())
	// A receipt names no server, so a stored one is for the server that the approver was asked about.
	isAskedElsewhere := t.isAskedElsewhere(known)
	if isAskedElsewhere {
		known.Receipt = nil
	}
	found := t.judgeReceipts(tx, known, continued)
	p.deniedReceipt = found.deniedReceipt
	if isAskedElsewhere && found.digest == "" && known.WaitsAt(tx.Now) { // what an approver may be reading must not change
		p.Grounds = append(p.Grounds, decision.Ground{Why: "the same call waits for " + otherServerAdvice(known.Request.Entry.Server)})
		return
	}
	if found.digest != "" {
		p.Verdict, p.receiptDigest, p.approver, p.spentGrant = t.allowance(), found.digest, found.approver, found.toSpend
		if known.Waits {
			known.Answer()
			p.waiting = &known
		}
		return
	}
	reason, why := found.refusal(known)
	p.Reason = reason
	if reason != decision.ApprovalRequired {
		p.Outcome = decision.Deny
	}
	if why != "" {
		p.Grounds = append(p.Grounds, decision.Ground{Why: why})
	}
	switch {
	case reason != ApprovalDenied:
		p.beginsWait = !known.WaitsAt(tx.Now)
		t.ask(tx, &known, p.Verdict)
		p.waiting = &known
		if t.admitter.ApprovalWait() > 0 {
			call := approval.Call{Fingerprint: known.Fingerprint, TaskID: known.TaskID}
			p.Pending = &Pending{call: call, revision: tx.Revision(), filed: t.filedReceipt, rules: t.rules}
		}
	case known.Decision != nil && known.Decision.Reason != "":
		p.Hint = known.Decision.Reason
	}
}

// findings are what a call's receipts amount to.
type findings struct {
	// digest is that of the receipt that counts, or "". toSpend is its grant, if this run uses it up.
	digest   ledger.Optional
	toSpend  *approval.Grant
	approver string

	// These say why the others do not count.
	isSpent, isExpired   bool
	fault, deniedReceipt string
}

func (t *Ticket) judgeReceipts(tx *store.Tx, known store.Approval, continued *store.Operation) (found findings) {
	judge := func(receipt []byte, isDenied func(*approval.Grant) bool) {
		grant, fault := known.Judge(receipt, t.admitter.approvers, tx.Now)
		digest := ledger.Optional(jsonval.Digest(receipt))
		// A call that goes on with input has spent its receipt already.
		mustSpend := t.tool.Repeat == manifest.Run && (continued == nil || continued.Call.Approval != digest)
		switch {
		case grant == nil:
			found.fault = fault
		case isDenied(grant):
			found.deniedReceipt = grant.ID
		case mustSpend && tx.IsSpent(t.entry.Mode, grant):
			found.isSpent = true
		case tx.Now.After(grant.NotAfter):
			found.isExpired = true
		case mustSpend:
			found.digest, found.approver, found.toSpend = digest, grant.Approver, grant
		default:
			found.digest, found.approver = digest, grant.Approver
		}
	}
	if known.Receipt != nil && t.admitter.approvers != nil {
		judge(known.Receipt, func(*approval.Grant) bool { return false }) // a denial drops the stored receipt, so this one came later
	}
	if filed := t.filedReceipt; filed != nil && found.digest == "" {
		judge(filed.Receipt, func(grant *approval.Grant) bool {
			return !known.DeniedAt.IsZero() && (filed.MayPredate(grant, known.DeniedAt) || tx.IsDeniedReceipt(grant.ID))
		})
	}
	return found
}

// refusal is that for the receipt that came nearest to counting.
func (f findings) refusal(known store.Approval) (reason rule.Reason, why string) {
	switch {
	case f.isSpent:
		return decision.ApprovalRequired, "its receipt was spent by an earlier run"
	case f.isExpired:
		return ApprovalExpired, "its receipt has expired"
	case !known.DeniedAt.IsZero():
		return ApprovalDenied, "an approver has denied it"
	case f.fault != "":
		return ApprovalInvalid, "its receipt does not count: " + f.fault
	}
	return decision.ApprovalRequired, ""
}
