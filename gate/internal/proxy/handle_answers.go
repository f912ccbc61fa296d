package proxy

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// replayLifetime is how long a handle that the gate has made can be redeemed.
const replayLifetime = 10 * time.Minute

var noSuchTask = mcp.Failure(mcp.InvalidParams, "there is no such task")

// addReplay gives a handle for a stored result, since a call that has asked for a task takes nothing else.
// The server's own handle would not do: it may be from another process, and its result would not say that it is a replay.
func (h *handles) addReplay(operationID, owner string, result mcp.Object) mcp.Object {
	// A keyed operation can be replayed in several tasks.
	id := fmt.Sprintf("cloakpipe-%x", sha256.Sum256([]byte(operationID+owner)))
	related := mcp.Object{}.With("taskId", mcp.Quote(id))
	result = withMeta(markReplayed(result, operationID), "io.modelcontextprotocol/related-task", related.Text())
	h.mu.Lock()
	defer h.mu.Unlock()
	h.add(id, &handle{owner: owner, replayed: result}, replayLifetime)
	return mcp.Object{}.With("task", completedTask(id).Text())
}

func completedTask(id string) mcp.Object {
	now := mcp.Quote(time.Now().UTC().Format(time.RFC3339))
	return mcp.Object{}.With("taskId", mcp.Quote(id)).With("status", mcp.Quote("completed")).
		With("createdAt", now).With("lastUpdatedAt", now).With("ttl", fmt.Append(nil, replayLifetime.Milliseconds()))
}

// answer is the gate's own, to a request about a handle that it has made, or that belongs to another task. It is nil for all else.
func (h *handles) answer(m *mcp.Message, task jsonval.Object) []byte {
	ids := handlesIn(m)
	if ids == nil {
		return nil
	}
	owner := decision.TaskName(task)
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, id := range ids {
		found := h.byID[id]
		switch {
		case found == nil || found.owner == owner && found.replayed == nil:
		case found.owner == owner && m.Method == mcp.GetTask:
			return completeResult(callerOf(m), completedTask(id))
		case found.owner == owner && m.Method == mcp.GetTaskResult:
			return completeResult(callerOf(m), found.replayed)
		default:
			return mcp.Response(m.ID, "error", noSuchTask)
		}
	}
	return nil
}

// handlesIn gives the ids of the handles that a message of the agent's names.
func handlesIn(m *mcp.Message) (ids []string) {
	switch m.Method {
	case mcp.GetTask, mcp.GetTaskResult, mcp.UpdateTask, mcp.CancelTask:
		return []string{stringIn(m.Params, "taskId")}
	case mcp.Listen:
		for _, item := range mcp.Items(mcp.Members(m.Params.Get("notifications")).Get("taskIds")) {
			id, _ := mcp.String(item)
			ids = append(ids, id)
		}
	}
	return ids
}

// onlyOwn takes out of a tasks/list response every handle that is not known to be a task's own.
func (h *handles) onlyOwn(response *mcp.Message, task jsonval.Object) []byte {
	owner := decision.TaskName(task)
	h.mu.Lock()
	defer h.mu.Unlock()
	return response.Members.Map("result", mcp.Within("tasks", func(list jsontext.Value) jsontext.Value {
		return mcp.Array(slices.DeleteFunc(mcp.Items(list), func(item jsontext.Value) bool {
			found := h.byID[stringIn(mcp.Members(item), "taskId")]
			return found == nil || found.owner != owner
		}))
	})).Text()
}
