package proxy

import (
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/gate/internal/admit"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
)

// A server may answer a call with a handle, which names work that goes on in the background. MCP calls that work a task.
// The gate never polls: it learns how the work has ended from what the server tells the agent.

const (
	maxHandles = 10_000
	// maxHandleAge is for a handle whose server keeps it longer, or does not say.
	maxHandleAge   = 24 * time.Hour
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

// handles are the side effects that one server is working on in the background.
type handles struct {
	mu   sync.Mutex
	byID map[string]*handle
}

type handle struct {
	ticket *admit.Ticket
	expiry *time.Timer
	// hasEnded is set for one that is kept only because its result may still be seen.
	hasEnded bool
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

// follow takes the handle that a side effect was answered with.
func (h *handles) follow(ticket *admit.Ticket, result jsontext.Value) (pending settlements) {
	task := taskIn(mcp.Members(result))
	id := stringIn(task, "taskId")
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.byID) >= maxHandles {
		h.dropEnded()
	}
	if id == "" || len(h.byID) >= maxHandles {
		return pending.with(ticket.Settle(lost))
	}
	if h.byID == nil {
		h.byID = map[string]*handle{}
	}
	pending = pending.with(h.settle(id, lost)) // a server that uses an id again has forgotten the earlier work
	h.drop(id)
	added := &handle{ticket: ticket}
	added.expiry = time.AfterFunc(lifetimeOf(task), func() { h.expire(id, added) })
	h.byID[id] = added
	return pending.with(h.noteStatus(task))
}

func lifetimeOf(task mcp.Object) time.Duration {
	for _, member := range []string{"ttlMs", "ttl"} {
		milliseconds, err := strconv.ParseFloat(string(task.Get(member)), 64)
		if err == nil && milliseconds > 0 && milliseconds < float64(maxHandleAge.Milliseconds()) {
			return time.Duration(milliseconds) * time.Millisecond
		}
	}
	return maxHandleAge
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
		defer h.drop(id)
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
	defer h.drop(id)
	return h.settle(id, ended)
}

// settle keeps the handle, since a late success still counts. The caller holds h.mu.
func (h *handles) settle(id string, result admit.Result) (wait func()) {
	found := h.byID[id]
	isNews := result.Outcome == admit.Errored || result.Outcome == admit.Succeeded
	if found == nil || found.hasEnded && !isNews {
		return nil
	}
	found.hasEnded = true
	return found.ticket.Settle(result)
}

func (h *handles) drop(id string) {
	if found := h.byID[id]; found != nil {
		found.expiry.Stop()
		delete(h.byID, id)
	}
}

func (h *handles) dropEnded() {
	for id, found := range h.byID {
		if found.hasEnded {
			h.drop(id)
		}
	}
}

func (h *handles) areAllEnded() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, found := range h.byID {
		if !found.hasEnded {
			return false
		}
	}
	return true
}

func (h *handles) giveUpAll() {
	var pending settlements
	h.mu.Lock()
	for id := range h.byID {
		pending = pending.with(h.settle(id, lost))
		h.drop(id)
	}
	h.mu.Unlock()
	pending.wait()
}
