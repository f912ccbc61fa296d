package gate

import (
	"errors"
	"io/fs"
	"os"

	"github.com/cloakpipe-tools/cloakpipe/internal/approval"
	"github.com/cloakpipe-tools/cloakpipe/internal/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/workspace"
)

const maxReceipt = 1 << 20

func (a *admission) approvalCall() approval.Call {
	return approval.For(a.tool, a.entry.Release, a.checked.Fingerprint(), string(a.entry.TaskID))
}

// seekApproval decides a call that needs a receipt. It gives the digest of the one that allowed it.
func (a *admission) seekApproval(tx *store.Tx, needed decision.Verdict) (decision.Verdict, ledger.Optional) {
	call := a.approvalCall()
	if call.TaskID == "" && a.gate.approvers != nil {
		return a.refusal(rule.TaskContextMissing, "a call that needs approval needs a taskId in the task context"), ""
	}
	known := tx.Approval(call)
	receipt, reason, why := a.findReceipt(tx, known)
	switch {
	case a.gate.config.Shadow:
	case receipt != nil && known.Waits:
		known.Answer()
		tx.PutApproval(known)
	case receipt == nil && reason != approvalDenied:
		known.Ask(tx.Now, needed.Approvers, a.shown())
		tx.PutApproval(known)
	}
	if receipt != nil {
		return decision.Verdict{Outcome: decision.Allow}, ledger.Optional(jsonval.Digest(receipt))
	}
	if needed.Reason = reason; reason != decision.ApprovalRequired {
		needed.Outcome = decision.Deny
	}
	if why != "" {
		needed.Grounds = append(needed.Grounds, decision.Ground{Why: why})
	}
	return needed, ""
}

// findReceipt gives one that counts, or else the refusal for the receipt that came nearest.
func (a *admission) findReceipt(tx *store.Tx, known store.Approval) (counts []byte, reason rule.Reason, why string) {
	var fault string
	var isSpent, isExpired bool
	for _, receipt := range a.gate.receipts(known) {
		switch grant, wrong := known.Judge(receipt, a.gate.approvers, tx.Now); {
		case grant == nil:
			fault = wrong
		case !grant.ApprovedAt.After(known.DeniedAt):
		case a.tool.Repeat == manifest.Run && tx.IsSpent(a.entry.Mode, grant):
			isSpent = true
		case tx.Now.After(grant.NotAfter):
			isExpired = true
		default:
			if a.tool.Repeat == manifest.Run {
				tx.Spend(a.entry.Mode, grant)
				a.charge.mode, a.charge.grant = a.entry.Mode, grant
			}
			return receipt, "", ""
		}
	}
	switch {
	case isSpent:
		return nil, decision.ApprovalRequired, "its receipt was spent by an earlier run"
	case isExpired:
		return nil, approvalExpired, "its receipt has expired"
	case !known.DeniedAt.IsZero():
		return nil, approvalDenied, "an approver has denied it"
	case fault != "":
		return nil, approvalInvalid, "its receipt does not count: " + fault
	}
	return nil, decision.ApprovalRequired, ""
}

// receipts are the database's and the folder's. A file that cannot be read is an empty receipt, and so an invalid one.
func (g *Gate) receipts(known store.Approval) (receipts [][]byte) {
	if g.approvers != nil && known.Receipt != nil {
		receipts = append(receipts, known.Receipt)
	}
	if g.config.Approvals == "" {
		return receipts
	}
	path := known.File(g.config.Approvals)
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return receipts
	}
	if err == nil && info.Mode().IsRegular() && info.Size() <= maxReceipt {
		if file, err := workspace.ReadFile(path); err == nil {
			return append(receipts, []byte(file.Saved))
		}
	}
	return append(receipts, []byte{})
}

// shown holds the only arguments that are ever stored.
func (a *admission) shown() []byte {
	shown := jsonval.Object{}
	if a.tool.Approval != nil {
		for _, name := range a.tool.Approval.Show {
			if value, present := a.checked.Arguments[name.Text]; present {
				shown[name.Text] = value
			}
		}
	}
	return jsonval.Canonical(shown)
}
