package proxy

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/cloakpipe-tools/cloakpipe/gate/internal/admit"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// These limit the requests that are unanswered, and those that were cancelled. A request with a long id counts as several.
const (
	maxOwed      = 1 << 15
	maxCancelled = 1 << 16
	maxOrphans   = 1000
	roomTimeout  = time.Second
)

// Reply takes a message for the agent, and may block.
type Reply func(line []byte)

// request is one of the agent's, from its arrival to its answer.
type request struct {
	caller
	key    mcp.Key
	method string
	// name is a tool's, and handleID that of the background work which a request asks about.
	name, handleID string
	rules          *admit.Rules
	task           jsonval.Object
	reply          Reply
	// ticket is set before it is sent, and is nil for what needs no admission.
	ticket *admit.Ticket
	// hold is nil unless it would be held for approval.
	hold *hold

	isSent, isCancelled bool
	// isOwn says that the gate has made it, and no agent.
	isOwn bool
	// sharesIDWithResponse says that the agent has sent a response under the same id, so an error of the server's may be about that.
	sharesIDWithResponse bool
}

func newRequest(m *mcp.Message, rules *admit.Rules, task jsonval.Object, reply Reply) *request {
	return &request{caller: callerOf(m), key: mcp.KeyOf(m.ID), method: m.Method, handleID: stringIn(m.Params, "taskId"), rules: rules, task: task, reply: reply}
}

func (r *request) isOperation() bool { return r.ticket != nil && r.ticket.IsOperation() }

// awaitsResult reports whether the store has to hear how the request ends.
func (r *request) awaitsResult() bool {
	return r.isOperation() || r.ticket != nil && r.ticket.AwaitsResult()
}

func (r *request) weight() int64 { return 1 + int64(len(r.id)+len(r.method)+len(r.handleID))/1024 }

// requests are those of one connection that have no answer yet.
type requests struct {
	// room is taken by each until it is answered or cancelled.
	room *semaphore.Weighted

	mu    sync.Mutex
	byKey map[mcp.Key]*request
	// cancelled keeps ids in use, oldest first, since a server may still answer them.
	cancelled       []*request
	cancelledWeight int64
	// orphans are side effects that were answered as unknown, and that a late success may yet settle.
	orphans map[mcp.Key]*request
	// ownProgress is, by token, the last that the gate has reported for a held call.
	ownProgress map[mcp.Key]float64
	isClosed    bool
}

func newRequests() *requests {
	return &requests{room: semaphore.NewWeighted(maxOwed), byKey: map[mcp.Key]*request{}, ownProgress: map[mcp.Key]float64{}}
}

// open takes note of a request, or says why it cannot be had. It waits for room only briefly,
// since the answers that would make room may depend on the agent's next message.
func (t *requests) open(r *request) admit.Objection {
	if !t.room.TryAcquire(r.weight()) {
		ctx, cancel := context.WithTimeout(context.Background(), roomTimeout)
		defer cancel()
		if t.room.Acquire(ctx, r.weight()) != nil {
			return admit.Objection{Reason: admit.UpstreamUnavailable, Why: "too many requests are unanswered"}
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byKey[r.key] != nil {
		t.room.Release(r.weight())
		return admit.Objection{Reason: admit.RequestIDInUse, Why: "an earlier request with this id has no answer yet"}
	}
	t.byKey[r.key] = r
	delete(t.orphans, r.key)
	return admit.Objection{}
}

// markSent is false once the connection is closed, and for a call that was cancelled while it was held.
func (t *requests) markSent(r *request) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	r.isSent = !t.isClosed && !r.hold.isWithdrawn()
	return r.isSent
}

// claim gives the caller the sole right to answer a request that was sent. isKnown is true also if the id is in use by one that was not.
func (t *requests) claim(key mcp.Key) (r *request, isKnown bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	r = t.byKey[key]
	if r == nil || !r.isSent {
		return nil, r != nil
	}
	r.isSent = false
	return r, true
}

func (t *requests) stopSending() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.isClosed = true
}

func (t *requests) claimAll() (all []*request) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, r := range t.byKey {
		if r.isSent {
			all, r.isSent = append(all, r), false
		}
	}
	return all
}

// answer frees the id first, since the agent may use it again at once. A nil line answers nothing.
func (t *requests) answer(r *request, line []byte) {
	t.mu.Lock()
	t.forget(r)
	isWanted := !r.hold.isWithdrawn()
	t.mu.Unlock()
	if line != nil && isWanted {
		r.reply(line)
	}
	if !r.isCancelled {
		t.room.Release(r.weight())
	}
}

func (t *requests) forget(r *request) {
	if t.byKey[r.key] == r {
		delete(t.byKey, r.key)
	}
	if r.hold != nil && r.hold.hasBegun {
		delete(t.ownProgress, mcp.TokenKey(r.hold.token))
	}
}

// cancel gives the request, if the server has it. No answer is owed from then on.
func (t *requests) cancel(key mcp.Key) *request {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := t.byKey[key]
	if r == nil || !r.isSent || r.isCancelled {
		return nil
	}
	r.isCancelled = true
	t.room.Release(r.weight())
	t.cancelled = append(t.cancelled, r)
	t.cancelledWeight += r.weight()
	for t.cancelledWeight > maxCancelled {
		oldest := t.cancelled[0]
		t.forget(oldest)
		t.cancelled, t.cancelledWeight = t.cancelled[1:], t.cancelledWeight-oldest.weight()
	}
	return r
}

// orphan keeps a side effect that has been given up on.
func (t *requests) orphan(r *request) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.orphans == nil || len(t.orphans) >= maxOrphans {
		t.orphans = map[mcp.Key]*request{}
	}
	if r.isOperation() {
		t.orphans[r.key] = &request{caller: r.caller, ticket: r.ticket}
	}
}

// takeOrphan gives the side effect that a late response is for, or nil.
func (t *requests) takeOrphan(key mcp.Key) *request {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer delete(t.orphans, key)
	return t.orphans[key]
}

// owesNothing reports whether every request is answered or cancelled.
func (t *requests) owesNothing() bool {
	isFree := t.room.TryAcquire(maxOwed)
	if isFree {
		t.room.Release(maxOwed)
	}
	return isFree
}

func (t *requests) noteResponse(key mcp.Key) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if r := t.byKey[key]; r != nil && r.isSent {
		r.sharesIDWithResponse = true
	}
}

// drain waits until no answer is owed.
func (t *requests) drain(ctx context.Context) {
	if t.room.Acquire(ctx, maxOwed) == nil {
		t.room.Release(maxOwed)
	}
}
