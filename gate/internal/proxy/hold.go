package proxy

import (
	"context"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/semaphore"

	"github.com/cloakpipe-tools/cloakpipe/gate/internal/admit"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
)

// This file holds a call that needs approval, out of the line that all others go on in.

const (
	maxHoldBytes = 64 << 20
	// Progress is reported at once, and then after pauses that double.
	firstProgressPause, longestProgressPause = time.Second, 10 * time.Second
	// Progress must rise, and the server's own will follow under the same token, so the gate's stays close to zero.
	progressStep = 1e-6
)

// HoldRoom bounds the calls that some connections hold, by their number and their size.
type HoldRoom struct {
	bytes *semaphore.Weighted
	// least is what the smallest call counts as.
	least int64
}

// NewHoldRoom is for at most so many calls.
func NewHoldRoom(calls int) *HoldRoom {
	return &HoldRoom{bytes: semaphore.NewWeighted(maxHoldBytes), least: maxHoldBytes / int64(max(calls, 1))}
}

// hold is the state of a call that is held if it needs approval.
type hold struct {
	// agent ends when the agent can wait no longer.
	agent context.Context
	until time.Time
	// token is nil unless the agent has asked for progress. reports counts what it has been sent.
	token   jsontext.Value
	reports int

	// hasBegun is set, and cancelled is closed, under the lock of the requests.
	hasBegun  bool
	cancelled chan struct{}
}

// MayHold reports whether a message is held if it needs approval.
func (p *Proxy) MayHold(m *mcp.Message) bool {
	return p.Admitter.ApprovalWait() > 0 && m.Method == mcp.CallTool && m.IsRequest()
}

func (c *Connection) newHold(agent context.Context, m *mcp.Message) *hold {
	if !c.proxy.MayHold(m) {
		return nil
	}
	h := &hold{agent: agent, until: time.Now().Add(c.proxy.Admitter.ApprovalWait()), cancelled: make(chan struct{})}
	if token := m.Meta(mcp.ProgressToken); token.Kind() == '"' || token.Kind() == '0' {
		h.token = token.Clone()
	}
	return h
}

// isWithdrawn reports whether the call was held and cancelled, so that it is neither forwarded nor answered. h may be nil.
func (h *hold) isWithdrawn() bool { return h != nil && h.hasBegun && isClosed(h.cancelled) }

// beginHold reports whether it has taken over a step, whose ownAnswer is the refusal.
func (c *Connection) beginHold(s *step, pending *admit.Pending) bool {
	if pending == nil || s.request == nil || s.request.hold == nil {
		return false
	}
	// Of two that were held for one approval, the second goes on waiting, for the result of the first. No other retry waits.
	if !pending.AwaitsPerson() && !s.request.hold.hasBegun {
		return false
	}
	room := c.options.HoldRoom
	size := max(int64(len(s.message.Text)), room.least)
	if !room.bytes.TryAcquire(size) {
		c.proxy.Log.Warn("a call that needs approval is not held, since too many are", "tool", s.request.name)
		return false
	}
	c.requests.markHeld(s.request)
	go func() {
		isChanged := c.awaitChange(s.request, pending)
		room.bytes.Release(size)
		if isChanged {
			s.request.rules = c.proxy.Admitter.Rules()
			again := &step{message: s.message, request: s.request, reply: s.reply, size: reserve(c.outbound, len(s.message.Text))}
			c.decide(again, s.request.rules, s.request.task, admit.Objection{})
		} else {
			c.requests.answer(s.request, s.ownAnswer)
		}
	}()
	return true
}

// awaitChange reports whether the call is to be decided afresh. If not, its refusal stands.
func (c *Connection) awaitChange(r *request, pending *admit.Pending) bool {
	h := r.hold
	waiting, stopWaiting := context.WithDeadline(h.agent, h.until)
	defer stopWaiting()
	changed, stopWatching := c.proxy.Admitter.Watch(pending)
	defer stopWatching()
	for pause := firstProgressPause; ; pause = min(2*pause, longestProgressPause) {
		var nextReport <-chan time.Time
		if h.token != nil && !isClosed(h.cancelled) {
			c.reportProgress(h, pending)
			nextReport = time.After(pause)
		}
		select {
		case <-nextReport:
			continue
		case <-changed:
			return h.agent.Err() == nil && !isClosed(h.cancelled) && !isClosed(c.closing)
		case <-waiting.Done():
		case <-h.cancelled:
		case <-c.closing:
		case <-c.proxy.Admitter.Closing():
		}
		return false
	}
}

func (c *Connection) reportProgress(h *hold, pending *admit.Pending) {
	message := "Waiting for a person to approve this call."
	if !pending.AwaitsPerson() {
		message = "Waiting for the result of the same call, which is running."
	}
	progress := float64(h.reports) * progressStep
	h.reports++
	c.requests.noteProgress(h.token, progress)
	c.options.Unasked(mcp.NewMessage(nil, mcp.Progress, mcp.Object{}.With(mcp.ProgressToken, h.token).
		With("progress", strconv.AppendFloat(nil, progress, 'f', 6, 64)).With("message", mcp.Quote(message))))
}

func (t *requests) markHeld(r *request) {
	t.mu.Lock()
	defer t.mu.Unlock()
	r.hold.hasBegun = true
}

// withdraw takes a cancellation as it arrives, ahead of all that is in line. It reports whether that was for a held call, which the server knows nothing of.
func (t *requests) withdraw(key mcp.Key) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := t.byKey[key]
	if r == nil || r.hold == nil || r.isSent {
		return false
	}
	if !isClosed(r.hold.cancelled) {
		close(r.hold.cancelled)
	}
	return r.hold.hasBegun
}

func (t *requests) noteProgress(token jsontext.Value, progress float64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ownProgress[mcp.TokenKey(token)] = progress
}

// fallsBehind reports whether a server's progress is no more than what the gate has reported while it held the call.
func (t *requests) fallsBehind(m *mcp.Message) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	own, wasHeld := t.ownProgress[mcp.TokenKey(m.Params.Get(mcp.ProgressToken))]
	progress, err := strconv.ParseFloat(string(m.Params.Get("progress")), 64)
	return wasHeld && err == nil && progress <= own
}
