package proxy

import (
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/gate/internal/admit"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
)

// A server may answer a call with a handle, which names work that goes on in the background. MCP calls that work a task.
// The gate never polls: it learns how the work has ended from what the server tells the agent.

const (
	maxHandles     = 10_000
	tasksExtension = "io.modelcontextprotocol/tasks"
)

// isModernHandle tells a handle of 2026-07-28, which is the task itself, from an earlier one, which holds the task as a member.
func isModernHandle(result mcp.Object) bool { return stringIn(result, "resultType") == "task" }

func taskIn(result mcp.Object) mcp.Object {
	if isModernHandle(result) {
		return result
	}
	return mcp.Members(result.Get("task"))
}

// asksForTask reports whether a call of 2025-11-25 wants a handle, and can take no other result.
func asksForTask(call *mcp.Message) bool {
	return !call.IsModern() && isPresent(call.Params.Get("task"))
}

func takesHandle(call *mcp.Message, handle []byte) bool {
	if !isModernHandle(mcp.Members(handle)) {
		return asksForTask(call)
	}
	capabilities := mcp.Members(call.Meta("io.modelcontextprotocol/clientCapabilities"))
	return isPresent(mcp.Members(capabilities.Get("extensions")).Get(tasksExtension))
}

// handles are those that one server has given out, by their ids.
type handles struct {
	mu   sync.Mutex
	byID map[string]*handle
}

type handle struct {
	// owner names the task that it was given to.
	owner  string
	expiry *time.Timer
	// ticket is that of its call, while something about that may still be learnt. Else it is nil.
	ticket    *admit.Ticket
	isRunning bool
	// replayed is set if the gate has made the handle itself, to hand out this stored result.
	replayed mcp.Object
}

// settlements are records on their way to the store.
type settlements []func()

func (s settlements) with(wait func()) settlements {
	if wait == nil {
		return s
	}
	return append(s, wait)
}

func (s settlements) wait() {
	for _, wait := range s {
		wait()
	}
}

var lost = admit.Result{Outcome: admit.Lost}

// follow takes the handle that a call was answered with.
func (h *handles) follow(r *request, result jsontext.Value) (pending settlements) {
	task := taskIn(mcp.Members(result))
	id, added := stringIn(task, "taskId"), &handle{owner: decision.TaskName(r.task)}
	if r.awaitsResult() {
		added.ticket, added.isRunning = r.ticket, r.isOperation()
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	pending = pending.with(h.settle(id, lost)) // a server that uses an id again has forgotten the earlier work
	if id == "" || !h.add(id, added, lifetimeOf(task)) {
		return pending.with(r.ticket.Settle(lost))
	}
	return pending.with(h.noteStatus(task))
}

// add reports whether there was room. The caller holds h.mu.
func (h *handles) add(id string, added *handle, lifetime time.Duration) bool {
	h.drop(id)
	for other, found := range h.byID {
		if len(h.byID) < maxHandles {
			break
		}
		if !found.isRunning {
			h.drop(other)
		}
	}
	if len(h.byID) >= maxHandles {
		return false
	}
	if h.byID == nil {
		h.byID = map[string]*handle{}
	}
	added.expiry = time.AfterFunc(lifetime, func() { h.expire(id, added) })
	h.byID[id] = added
	return true
}

// follows reports whether this server has given a handle for an operation. To any other, its id means nothing or something else.
func (h *handles) follows(operationID string, result []byte) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	found := h.byID[stringIn(taskIn(mcp.Members(result)), "taskId")]
	return found != nil && found.ticket != nil && found.ticket.OperationID() == operationID
}

func lifetimeOf(task mcp.Object) time.Duration {
	for _, member := range []string{"ttlMs", "ttl"} {
		milliseconds, err := strconv.ParseFloat(string(task.Get(member)), 64)
		if err == nil && milliseconds > 0 && milliseconds < float64(admit.MaxHandleAge.Milliseconds()) {
			return time.Duration(milliseconds) * time.Millisecond
		}
	}
	return admit.MaxHandleAge
}

func (h *handles) expire(id string, expired *handle) {
	var pending settlements
	h.mu.Lock()
	if h.byID[id] == expired {
		pending = pending.with(h.settle(id, lost))
		h.drop(id)
	}
	h.mu.Unlock()
	pending.wait()
}

// noteNotification looks at a message of the server's that answers no request.
func (h *handles) noteNotification(m *mcp.Message) (pending settlements) {
	if m.Method != mcp.TaskStatus && m.Method != mcp.TaskChanged {
		return nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return pending.with(h.noteStatus(m.Params))
}

// noteResponse looks at the response to any request that is not a side effect.
func (h *handles) noteResponse(r *request, response *mcp.Message) (pending settlements) {
	if r.method != mcp.GetTask && r.method != mcp.CancelTask && r.method != mcp.ListTasks && r.method != mcp.GetTaskResult {
		return nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	result := response.Members.Get("result")
	switch {
	case !isPresent(result):
		// The error may be about this request alone, so it never frees a retry.
		isAboutTask := r.method == mcp.GetTaskResult || r.method == mcp.GetTask && mcp.ErrorCode(response.Members) == mcp.InvalidParams
		if isAboutTask && !r.isCancelled {
			pending = pending.with(h.settle(r.handleID, lost))
		}
	case r.method == mcp.GetTaskResult:
		pending = pending.with(h.noteResult(r.handleID, result))
	case r.method == mcp.ListTasks:
		for _, task := range mcp.Items(mcp.Members(result).Get("tasks")) {
			pending = pending.with(h.noteStatus(mcp.Members(task)))
		}
	default:
		pending = pending.with(h.noteStatus(mcp.Members(result)))
	}
	return pending
}

func (h *handles) noteStatus(task mcp.Object) (wait func()) {
	id := stringIn(task, "taskId")
	switch stringIn(task, "status") {
	case "completed":
		if result := task.Get("result"); isPresent(result) {
			return h.noteResult(id, result)
		}
		return h.settle(id, admit.Result{Outcome: admit.Succeeded})
	case "failed":
		defer h.stopFollowing(id)
		return h.settle(id, admit.Result{Outcome: admit.Errored})
	case "cancelled":
		return h.settle(id, lost)
	}
	return nil
}

func (h *handles) noteResult(id string, result jsontext.Value) (wait func()) {
	ended := toolResult(result, false)
	if ended.Outcome != admit.Succeeded && ended.Outcome != admit.Errored {
		return nil
	}
	defer h.stopFollowing(id)
	return h.settle(id, ended)
}

// settle keeps the handle, since a late success still counts. The caller holds h.mu.
func (h *handles) settle(id string, result admit.Result) (wait func()) {
	found := h.byID[id]
	isNews := result.Outcome == admit.Errored || result.Outcome == admit.Succeeded
	if found == nil || found.ticket == nil || !found.isRunning && !isNews {
		return nil
	}
	found.isRunning = false
	return found.ticket.Settle(result)
}

func (h *handles) drop(id string) {
	if found := h.byID[id]; found != nil {
		found.expiry.Stop()
		delete(h.byID, id)
	}
}

func (h *handles) stopFollowing(id string) {
	if found := h.byID[id]; found != nil {
		found.ticket = nil
	}
}

func (h *handles) areAllEnded() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, found := range h.byID {
		if found.isRunning {
			return false
		}
	}
	return true
}

// giveUpAll is for a server that has ended, or has forgotten its session.
func (h *handles) giveUpAll() (pending settlements) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for id := range h.byID {
		pending = pending.with(h.settle(id, lost))
		h.drop(id)
	}
	return pending
}
