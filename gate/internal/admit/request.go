package admit

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/typed"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Kind says which part of the manifest decides a request.
type Kind int

// The kinds.
const (
	// Unreadable is a message that could not be read. It always has an Objection.
	Unreadable Kind = iota
	ToolCall
	ResourceRead
	// Subscription is the one kind that is recorded only if it is refused.
	Subscription
	Prompt
	// Method is any other request.
	Method
)

// Request is what an agent asks of a server.
type Request struct {
	// Rules is the snapshot that decides it.
	Rules  *Rules
	Task   jsonval.Object
	Kind   Kind
	Method string
	// Name is the tool's on the server, or the prompt's, or "" if that is not a string.
	Name string
	// Arguments are JSON, or nil: those of a tool or a prompt, or all the parameters of another request.
	Arguments []byte
	// URIs are the resources that it reads or subscribes to.
	URIs []jsonval.Value
	// FollowLinks is set if the server shares the gate's disk.
	FollowLinks typed.Resolver
	// IsNotification says that it will get no answer.
	IsNotification bool

	// RequestState is the canonical JSON of what the server gave when it asked for input, or nil. HasInput says that the call brings input.
	RequestState []byte
	HasInput     bool
	// TakesHandle reports whether the agent could use the handle that an operation got. It may be nil.
	TakesHandle func(operationID string, handle []byte) bool

	// Objection is why the request cannot be forwarded, in any mode, or zero.
	Objection Objection
}

// Objection is a refusal that does not come from the rules.
type Objection struct {
	Reason rule.Reason
	// Why is for the log, and may be empty.
	Why string
}

// The reasons for a refusal that only a gate gives.
const (
	ApprovalInvalid       rule.Reason = "approval_invalid"
	ApprovalExpired       rule.Reason = "approval_expired"
	ApprovalDenied        rule.Reason = "approval_denied"
	RequestIDMissing      rule.Reason = "request_id_missing"
	RequestIDInUse        rule.Reason = "request_id_in_use"
	OperationsUnavailable rule.Reason = "operations_unavailable"
	ReconcileBeforeRetry              = decision.ReconcileBeforeRetry
	OperationUnknown      rule.Reason = "operation_unknown"
	ToolDrift             rule.Reason = "tool_drift"
	UpstreamUnavailable   rule.Reason = "upstream_unavailable"
)

// Ruling is what becomes of a request: it is forwarded, or replayed, or else refused.
type Ruling struct {
	// Verdict is what enforce mode decides.
	decision.Verdict
	IsForwarded bool
	Replay      *Replay
	// OperationID is set if the request is an attempt at a side effect, or is answered by an earlier one.
	OperationID string
	// Pending is set if the request is refused for want of an approval, and may be held until a person decides, or because the same call is still running.
	Pending *Pending
}

// Replay is what an earlier attempt got. It has the result or, while that is not known, a handle that the agent takes.
type Replay struct {
	Result, Handle []byte
	// IsAssumed says that the manifest leaves open whether the same call is a retry, so the agent must be told that it was not run.
	IsAssumed bool
}
