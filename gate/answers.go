package gate

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/internal/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/store"
)

// The reasons for a refusal that only a gate gives.
const (
	approvalInvalid       rule.Reason = "approval_invalid"
	approvalExpired       rule.Reason = "approval_expired"
	approvalDenied        rule.Reason = "approval_denied"
	operationConflict     rule.Reason = "operation_conflict"
	requestIDMissing      rule.Reason = "request_id_missing"
	requestIDInUse        rule.Reason = "request_id_in_use"
	operationsUnavailable rule.Reason = "operations_unavailable"
	reconcileBeforeRetry  rule.Reason = "reconcile_before_retry"
	operationUnknown      rule.Reason = "operation_unknown"
	toolDrift             rule.Reason = "tool_drift"
	upstreamUnavailable   rule.Reason = "upstream_unavailable"
)

// refusal is the `data` of the agent's error.
type refusal struct {
	decision.Refusal
	OperationID string `json:"operationId,omitzero"`
}

// asker is what the shape of an answer depends on.
type asker struct {
	id               jsontext.Value
	isCall, isModern bool
}

func askerOf(m *mcp.Message) asker {
	if m == nil {
		return asker{}
	}
	return asker{id: m.ID.Clone(), isCall: m.Method == mcp.CallTool, isModern: m.IsModern()}
}

func (a *admission) refusal(reason rule.Reason, whys ...string) decision.Verdict {
	verdict := decision.Verdict{Outcome: decision.Deny, Refusal: decision.Refusal{Reason: reason, Tool: a.call.Tool, Release: a.entry.Release}}
	for _, why := range whys {
		verdict.Grounds = append(verdict.Grounds, decision.Ground{Why: why})
	}
	return verdict
}

func (a *admission) logRefusal() {
	verdict := a.ruling.verdict
	if verdict.Reason == "" {
		return
	}
	whys := make([]string, len(verdict.Grounds))
	for i, ground := range verdict.Grounds {
		if whys[i] = ground.Why; ground.File != nil {
			whys[i] = fmt.Sprintf("%s:%d: %s", render.Path(ground.File.Path), ground.File.LineOf(ground.Span.Start)+1, ground.Why)
		}
	}
	event, details := "refused", []any{"reason", string(verdict.Reason)}
	if a.ruling.isForward {
		event = "would have refused"
	}
	for _, detail := range [][2]string{
		{"tool", string(a.entry.Tool)}, {"path", verdict.Path}, {"operation", string(a.entry.OperationID)}, {"why", strings.Join(whys, "; ")},
	} {
		if detail[1] != "" {
			details = append(details, detail[0], detail[1])
		}
	}
	a.gate.log.Info(event, details...)
}

// answer is the gate's own, to a call that is not forwarded.
func (a *admission) answer() []byte {
	to := askerOf(a.message)
	if a.ruling.replay != nil {
		return replay(to, a.ruling.replay)
	}
	data := refusal{Refusal: a.ruling.verdict.Refusal}
	if data.Reason == operationConflict || data.Reason == reconcileBeforeRetry {
		data.OperationID = a.attempt.operationID
	}
	return a.gate.refuse(to, data)
}

func errorCode(reason rule.Reason, isModern bool) int {
	code := -32001
	switch reason {
	case mcp.Unreadable:
		return -32700
	case mcp.Batch, mcp.NotAnObject, mcp.Noncanonical:
		return mcp.InvalidRequest
	case reconcileBeforeRetry, operationUnknown:
		code = -32002
	case upstreamUnavailable:
		code = -32003
	default:
	}
	if isModern {
		return code + 1000 // 2026-07-28 has retired that range
	}
	return code
}

func (g *Gate) refuse(to asker, data refusal) []byte {
	message, members := "tool call refused by CloakPipe: "+string(data.Reason), mcp.Members(marshal(data))
	if !to.isCall {
		message, members = "request refused by CloakPipe: "+string(data.Reason), members.With("tool", jsontext.Value("null"))
	}
	if !to.isCall || !g.config.RefuseAsResults {
		return mcp.Response(to.id, "error", fmt.Appendf(nil, `{"code":%d,"message":"%s","data":%s}`, errorCode(data.Reason, to.isModern), message, []byte(members.Text())))
	}
	// The model sees only the text.
	if data.Path != "" {
		message += " at " + data.Path
	}
	return ownResult(to, textResult(message).With("isError", jsontext.Value("true")), members.Text())
}

func replay(to asker, op *store.Operation) []byte {
	result := mcp.Members(op.Result)
	if result == nil {
		result = textResult("This call was made before, and has taken effect. An operator has confirmed that it is done, or its result was not kept.")
	}
	return ownResult(to, result, fmt.Appendf(nil, `{"replayed":true,"operationId":"%s"}`, op.ID))
}

func textResult(text string) mcp.Object {
	return mcp.Object{}.With("content", fmt.Appendf(nil, `[{"type":"text","text":%s}]`, []byte(mcp.Quote(text))))
}

// ownResult marks a result as the gate's.
func ownResult(to asker, result mcp.Object, mark jsontext.Value) []byte {
	if to.isModern && result.Get("resultType") == nil {
		result = result.With("resultType", mcp.Quote("complete"))
	}
	return mcp.Response(to.id, "result", result.With("_meta", mcp.Members(result.Get("_meta")).With("cloakpipe", mark).Text()).Text())
}

func marshal(data refusal) []byte {
	text, _ := json.Marshal(data, jsontext.AllowInvalidUTF8(true)) // it holds only strings
	return text
}
