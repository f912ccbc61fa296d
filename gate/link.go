package gate

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/cloakpipe-tools/cloakpipe/internal/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/upstream"
)

// Each direction of a link holds at most so many bytes, or one message.
const maxHeld = 32 << 20

// link carries messages between agents and one server. A transport only feeds it and takes its replies.
type link struct {
	gate     *Gate
	server   upstream.Server
	requests *requests
	// unasked takes the server's messages that answer no request.
	unasked func(*mcp.Message)
	// These are used only with a tools lock.
	census   *census
	isRemote bool
	room     waitingRoom

	// queue is in the order of arrival. outbound and inbound bound what waits for the store.
	queue chan *step
	// entering counts the messages on their way into queue.
	entering          atomic.Int64
	outbound, inbound *semaphore.Weighted
	// ended is closed once the server has, after its last message.
	ended    chan struct{}
	whyEnded error
	// closing is closed as the link starts to end, and closed once all that was owed has been answered.
	closing, closed chan struct{}
	close           func()
}

func (g *Gate) newLink(unasked func(*mcp.Message), known *census) *link {
	l := &link{
		gate: g, requests: newRequests(), unasked: unasked, queue: make(chan *step, maxQueued), census: known,
		outbound: semaphore.NewWeighted(maxHeld), inbound: semaphore.NewWeighted(maxHeld), ended: make(chan struct{}), closing: make(chan struct{}), closed: make(chan struct{}),
	}
	l.close = sync.OnceFunc(func() { go l.windUp() })
	return l
}

func (l *link) connect(server Server) (err error) {
	l.isRemote = server.isRemote
	if l.server, err = server.dial(l); err == nil {
		go l.forwardInOrder()
	}
	return err
}

// Receive implements upstream.Listener.
func (l *link) Receive(m *mcp.Message) {
	if m.Method == mcp.ToolsChanged {
		l.census.outdate()
	}
	if m.IsResponse() {
		l.receiveResponse(m)
	} else {
		l.unasked(m)
	}
}

// Garbled implements upstream.Listener.
func (l *link) Garbled(line []byte) {
	l.gate.log.Warn("the server wrote a line that is no message", "line", diag.Printable(string(line[:min(len(line), 1000)])))
}

// Missed implements upstream.Listener.
func (l *link) Missed() { l.census.outdate() }

func (l *link) RenewsSession() bool { return false }

// Failed implements upstream.Listener.
func (l *link) Failed(key mcp.Key, failure upstream.Failure) {
	r, _ := l.requests.claim(key)
	if r == nil {
		return
	}
	if !r.isCancelled {
		l.gate.log.Warn("a request got no answer from the server", "why", failure.Why)
	}
	switch {
	case failure.IsUnsent:
		l.abandonUnsent(r)
	case failure.IsRefusal && r.attempt != nil && !r.attempt.isIrreversible:
		l.abandon(r, ending{state: store.Failed})
	default:
		l.requests.orphan(r)
		l.abandon(r, unknown)
	}
}

func (l *link) receiveResponse(m *mcp.Message) {
	switch r, isKnown := l.requests.claim(mcp.KeyOf(m.ID)); {
	case r == nil && isKnown:
		l.gate.log.Warn("the server answered a request twice, or one that it was not sent")
	case r == nil:
		if late := l.requests.adopt(mcp.KeyOf(m.ID)); late != nil {
			go l.gate.settle(late.attempt, l.gate.endingOf(late, m))()
			return
		}
		// An agent may take it for the answer to its tools/list, under an id that is spelt otherwise.
		l.unasked(&mcp.Message{Text: l.gate.listing(m), ID: m.ID})
	case r.method == mcp.ListTools && !r.isOwn:
		l.requests.answer(r, l.gate.listing(m))
	case r.attempt == nil:
		l.requests.answer(r, m.Text)
	default:
		l.settleAndAnswer(r, l.gate.endingOf(r, m), m.Text)
	}
}

// settleAndAnswer makes an operation's new state durable before the agent hears of it, and holds up no other message meanwhile.
func (l *link) settleAndAnswer(r *request, end ending, line []byte) {
	size := take(l.inbound, len(line))
	wait := l.gate.settle(r.attempt, end)
	go func() {
		defer l.inbound.Release(size)
		wait()
		l.requests.answer(r, line)
	}()
}

// take waits for room for a message, and gives what to release.
func take(room *semaphore.Weighted, length int) int64 {
	size := int64(min(max(length, 1), maxHeld))
	_ = room.Acquire(context.Background(), size) // only its context could make it fail
	return size
}

func (l *link) abandonUnsent(r *request) {
	l.gate.refund(r.charge)
	l.abandon(r, r.attempt.unsent())
}

// abandon answers for a server that will not.
func (l *link) abandon(r *request, end ending) {
	data := refusal{Refusal: decision.Refusal{Reason: upstreamUnavailable, Tool: r.tool, Release: l.gate.rules.Load().entry.Release}}
	if r.attempt != nil && end.state == store.Unknown {
		data.Reason, data.OperationID = operationUnknown, r.attempt.operationID
	}
	var line []byte
	if !r.isCancelled {
		line = l.gate.refuse(r.asker, data)
	}
	if r.attempt != nil {
		l.settleAndAnswer(r, end, line)
	} else {
		go l.requests.answer(r, line) // an agent that is not reading must not keep operations from being settled
	}
}

// Ended implements upstream.Listener.
func (l *link) Ended(why error) {
	l.whyEnded = why
	close(l.ended)
}

// drain waits until every message that has arrived is forwarded and answered, or the server ends.
func (l *link) drain(ctx context.Context) {
	if l.outbound.Acquire(ctx, maxHeld) == nil {
		l.outbound.Release(maxHeld)
		l.requests.drain(ctx)
	}
}

// windUp ends the server, whose last answers still count, and answers all that it leaves.
func (l *link) windUp() {
	defer close(l.closed)
	l.requests.stopSending()
	close(l.closing)
	l.server.Close()
	select {
	case <-l.ended:
	case <-time.After(100 * time.Millisecond):
	}
	for _, r := range l.requests.claimAll() {
		l.abandon(r, unknown)
	}
	l.drain(context.Background())
	l.inbound.Release(take(l.inbound, maxHeld))
}

func (l *link) isClosing() bool {
	select {
	case <-l.closing:
		return true
	default:
		return false
	}
}
