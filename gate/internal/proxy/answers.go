package proxy

import (
	"cmp"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/gate/internal/admit"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
)

// caller is what the shape of the gate's own answer depends on.
type caller struct {
	id                                jsontext.Value
	isToolCall, isModern, asksForTask bool
	// probesRemovedMethod is for a subscription that names no resource, in a version that has no such method.
	probesRemovedMethod bool
}

func callerOf(m *mcp.Message) caller {
	isToolCall := m.Method == mcp.CallTool
	c := caller{id: m.ID.Clone(), isToolCall: isToolCall, isModern: m.IsModern(), asksForTask: isToolCall && asksForTask(m)}
	c.probesRemovedMethod = c.isModern && (m.Method == mcp.Subscribe || m.Method == mcp.Unsubscribe) && m.Params.Get("uri") == nil
	return c
}

func (c caller) errorCode(reason rule.Reason) int {
	if c.probesRemovedMethod && reason == decision.UndeclaredResource {
		return mcp.MethodNotFound // as MCP requires of every server
	}
	return ErrorCode(reason, c.isModern)
}

// refusal is the `data` of the agent's error.
type refusal struct {
	decision.Refusal
	OperationID string `json:"operationId,omitzero"`
}

func refusalOf(ruling admit.Ruling) refusal {
	data := refusal{Refusal: ruling.Refusal}
	if data.Reason == decision.OperationConflict || data.Reason == admit.ReconcileBeforeRetry || data.Reason == decision.AlreadyDone {
		data.OperationID = ruling.OperationID
	}
	return data
}

// ErrorCode is the JSON-RPC code of a refusal.
func ErrorCode(reason rule.Reason, isModern bool) int {
	code := -32001
	switch reason {
	case mcp.Unreadable:
		return mcp.ParseError
	case mcp.Batch, mcp.NotAnObject, mcp.Noncanonical:
		return mcp.InvalidRequest
	case admit.ReconcileBeforeRetry, admit.OperationUnknown:
		code = -32002
	case admit.UpstreamUnavailable:
		code = -32003
	default:
	}
	if isModern {
		return code + 1000 // 2026-07-28 has retired that range
	}
	return code
}

func (p *Proxy) refuse(to caller, data refusal) []byte {
	text, _ := json.Marshal(data, jsontext.AllowInvalidUTF8(true)) // it holds only strings
	message := "tool call refused by CloakPipe: " + string(data.Reason)
	if !to.isToolCall {
		message = "request refused by CloakPipe: " + string(data.Reason)
	}
	if !to.isToolCall && data.Tool == "" {
		text = mcp.Members(text).With("tool", jsontext.Value("null")).Text()
	}
	// A client that has asked for a task takes no other result.
	if !to.isToolCall || !p.RefuseAsResults || to.asksForTask {
		return mcp.Response(to.id, "error", fmt.Appendf(nil, `{"code":%d,"message":"%s","data":%s}`, to.errorCode(data.Reason), message, text))
	}
	// The model sees only the text.
	if data.Path != "" {
		message += " at " + data.Path
	}
	message += ". " + cmp.Or(advice[data.Reason], "Nothing was done. Tell the user.")
	if data.Hint != "" {
		message += " Hint: " + data.Hint
	}
	return completeResult(to, withMeta(withText(nil, message).With("isError", jsontext.Value("true")), "cloakpipe", text))
}

const (
	outcomeIsOpen = "The same call may have taken effect already. Do not try it again, in this or any other way: ask the user to check."
	tryAgainLater = "Nothing was done. Try the same call again later, and tell the user if it still fails."
	needsApproval = "Nothing was done. Ask the user to have this call approved, and then send exactly the same call again."
)

// advice tells the model what to do after a refusal.
var advice = map[rule.Reason]string{
	decision.UndeclaredTool:      "This tool is not available to you. Use one of the listed tools, or tell the user.",
	rule.UndeclaredArgument:      "Leave out every argument that the tool's schema does not list, and try again.",
	rule.ArgumentMissing:         "Add that argument, and try again.",
	rule.ArgumentInvalid:         "That value is not allowed. Correct it if it was a mistake, and otherwise tell the user.",
	rule.ScopeMismatch:           "That value is outside this task. Use only the values that belong to the task, or that a tool has returned in it, or tell the user.",
	rule.TaskContextMissing:      "The task is not set up for this call, so trying again will not help. Tell the user.",
	decision.PolicyDenied:        "A policy does not allow this call. Do not look for a way around it: tell the user.",
	decision.PrerequisiteMissing: "Nothing was done. Another tool must first have answered with success in this task. Do the earlier step, and then try again.",
	decision.FlowBlocked:         "What this task has done so far rules this call out. Do not look for a way around it: tell the user.",
	decision.LimitExceeded:       "This call would pass a limit, and was not run. Do not split it up or look for another way: tell the user.",
	decision.ApprovalRequired:    needsApproval,
	admit.ApprovalInvalid:        needsApproval,
	admit.ApprovalExpired:        needsApproval,
	admit.ApprovalDenied:         "A person has denied this call. Do not try it again: tell the user.",
	decision.OperationConflict:   "This operation was started before with other arguments, and this call was not run. Tell the user.",
	decision.AlreadyDone:         "The same call has taken effect before, and was not run again. If it must run again, tell the user.",
	admit.ReconcileBeforeRetry:   outcomeIsOpen,
	admit.OperationUnknown:       outcomeIsOpen,
	admit.RequestIDInUse:         "Nothing was done. Send the call again as a new request.",
	admit.ToolDrift:              "The tool has changed since it was reviewed, and cannot be used. Tell the user.",
	admit.OperationsUnavailable:  tryAgainLater,
	admit.UpstreamUnavailable:    "The server gave no answer. Try again later, and tell the user if it still fails.",
	decision.FailClosed:          tryAgainLater,
}

const notRunAgain = "CloakPipe: this call was not run again. The same call was done a moment ago, and this is its result."

func replayedResult(ruling admit.Ruling) mcp.Object {
	earlier := ruling.Replay
	switch {
	case earlier.Result == nil:
		return mcp.Members(earlier.Handle)
	case earlier.IsAssumed:
		return withText(mcp.Members(earlier.Result), notRunAgain)
	}
	return mcp.Members(earlier.Result)
}

func markReplayed(result mcp.Object, operationID string) mcp.Object {
	return withMeta(result, "cloakpipe", fmt.Appendf(nil, `{"replayed":true,"operationId":"%s"}`, operationID))
}

// withText adds a last text block to a result.
func withText(result mcp.Object, text string) mcp.Object {
	block := mcp.Object{}.With("type", mcp.Quote("text")).With("text", mcp.Quote(text))
	return result.With("content", mcp.Array(append(mcp.Items(result.Get("content")), block.Text())))
}

func withMeta(result mcp.Object, name string, value jsontext.Value) mcp.Object {
	return result.With("_meta", mcp.Members(result.Get("_meta")).With(name, value).Text())
}

func completeResult(to caller, result mcp.Object) []byte {
	if to.isModern && result.Get("resultType") == nil {
		result = result.With("resultType", mcp.Quote("complete"))
	}
	return mcp.Response(to.id, "result", result.Text())
}
