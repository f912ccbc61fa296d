package decision

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Outcome is what becomes of a call.
type Outcome string

// The outcomes.
const (
	Allow           Outcome = "allow"
	Deny            Outcome = "deny"
	RequireApproval Outcome = "require_approval"
)

// The reasons for a refusal, beyond those of rules.
const (
	UndeclaredTool   rule.Reason = "undeclared_tool"
	PolicyDenied     rule.Reason = "policy_denied"
	ApprovalRequired rule.Reason = "approval_required"
	FailClosed       rule.Reason = "fail_closed"

	PrerequisiteMissing rule.Reason = "prerequisite_missing"
	FlowBlocked         rule.Reason = "flow_blocked"
	LimitExceeded       rule.Reason = "limit_exceeded"
	OperationConflict   rule.Reason = "operation_conflict"
	AlreadyDone         rule.Reason = "already_done"

	ReconcileBeforeRetry rule.Reason = "reconcile_before_retry"
)

// Refusal is what the caller is told. It repeats nothing that was sent but the tool's name.
type Refusal struct {
	Reason rule.Reason `json:"reason,omitzero"`
	Tool   string      `json:"tool"`
	// Release is the manifest digest.
	Release     string   `json:"release"`
	Path        string   `json:"path,omitzero"`
	Policies    []string `json:"policies,omitzero"`
	Approvers   []string `json:"approvers,omitzero"`
	Fingerprint string   `json:"fingerprint,omitzero"`
	// Hint is the author's sentence for the model.
	Hint string `json:"hint,omitzero"`
}

// Verdict is the decision on one call. An allowed call has no Reason.
type Verdict struct {
	Outcome Outcome `json:"decision"`
	Refusal
	// IdempotencyKey is the rendered template of an allowed call. It holds arguments, so it is never logged.
	IdempotencyKey *string `json:"idempotency_key,omitzero"`
	// Effects are zero for a call that is denied.
	Effects Effects `json:"-"`
	// IsReplay: in a Simulation, the call is allowed as a retry, which is answered without being forwarded.
	IsReplay bool `json:"-"`
	// Grounds are the lines that decided.
	Grounds []Ground `json:"-"`
}

// Ground is a place in the manifest or the policy, and its part in a verdict. It holds no argument value.
type Ground struct {
	File *source.File
	Span source.Span
	Why  string
	// Detail, if set, gives Why with the names that an author needs. The caller may have sent them, so it is never for the agent,
	// the ledger or the gate's log. It is a function so that printing a Ground does not show it.
	Detail func() string
}

// ForAuthor is the fullest account of the ground.
func (g Ground) ForAuthor() string {
	if g.Detail == nil {
		return g.Why
	}
	return g.Detail()
}
