package proxy

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/gate/internal/admit"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/upstream"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

const (
	maxQueued = 256
	// A request that has waited this long for the store lets other messages by.
	stallTimeout = 100 * time.Millisecond
)

// step is one of the agent's messages, in line for the server.
type step struct {
	// message is nil if it could not be read.
	message *mcp.Message
	// request is nil for all but a request, and for one whose id could not be taken.
	request *request
	// ticket is nil for what needs no admission.
	ticket *admit.Ticket
	// ownAnswer, if set, takes the place of the server's answer, and of a refusal.
	ownAnswer []byte
	// reply takes the gate's answer to what is not forwarded. It is nil for a message that gets none.
	reply Reply
	// done is closed once it is forwarded or answered. It may be nil.
	done chan struct{}
	size int64
}

// FromAgent takes a message that is sent in a task. Only a request gets a reply. It waits while the connection is full.
// A call that needs approval is held no longer than ctx lasts; ctx ends nothing else.
func (c *Connection) FromAgent(ctx context.Context, m *mcp.Message, task jsonval.Object, reply Reply) {
	if !m.IsRequest() {
		reply = nil
	}
	c.take(&step{message: m, reply: reply}, task, c.newHold(ctx, m))
}

// Pass takes a response, or a notification that needs no admission.
func (c *Connection) Pass(m *mcp.Message, task jsonval.Object) { c.take(&step{message: m}, task, nil) }

// Notify takes a notification or a response. If that needs admission it waits for the ruling, and gives the error for a refusal.
func (c *Connection) Notify(m *mcp.Message, task jsonval.Object) (refusal []byte) {
	if !needsAdmission(m) {
		c.Pass(m, task)
		return nil
	}
	s := &step{message: m, done: make(chan struct{})}
	c.take(s, task, nil)
	<-s.done
	return s.ownAnswer
}

// RefuseUnreadable takes the place of a message that cannot be read in one way.
func (c *Connection) RefuseUnreadable(ambiguity *mcp.Ambiguity, task jsonval.Object, reply Reply) {
	c.enqueue(&step{reply: reply, size: reserve(c.outbound, 0), ticket: c.proxy.decideUnreadable(ambiguity, task)})
}

func (c *Connection) take(s *step, task jsonval.Object, mayHold *hold) {
	m, rules := s.message, c.proxy.Admitter.Rules()
	if m.Method == mcp.Cancelled && !m.IsRequest() && c.requests.withdraw(mcp.KeyOf(m.Params.Get("requestId"))) {
		return
	}
	s.size = reserve(c.outbound, len(m.Text))
	var objection admit.Objection
	if m.IsRequest() {
		r := newRequest(m, rules, task, s.reply)
		r.hold = mayHold
		objection = c.requests.open(r)
		if objection.Reason == "" {
			s.request = r
		}
	}
	if objection.Reason == "" {
		s.ownAnswer = c.answerInServersPlace(m, rules, task)
	}
	c.decide(s, rules, task, objection)
}

// decide puts a step in line, with its ticket if it needs one.
func (c *Connection) decide(s *step, rules *admit.Rules, task jsonval.Object, objection admit.Objection) {
	m, isAnswered := s.message, s.ownAnswer != nil
	c.afterToolList(m, rules, func(listed listFinding) {
		if listed.versionError != nil && objection.Reason == "" {
			s.ownAnswer = mcp.Response(m.ID, "error", listed.versionError)
		}
		if objection.Reason != "" || needsAdmission(m) && !isAnswered {
			asked := c.requestFor(m, rules, task)
			asked.Objection = cmp.Or(objection, listed.objection)
			s.ticket = c.proxy.Admitter.Decide(asked)
			m.Mirrors = c.proxy.MirrorsFor(m)
			m.MayResend = asked.Kind != admit.Method && (asked.Kind != admit.ToolCall || s.ticket.CallsReadTool())
		} else {
			m.MayResend = true
		}
		c.enqueue(s)
	})
}

// answerInServersPlace gives nil for all that the server may answer.
func (c *Connection) answerInServersPlace(m *mcp.Message, rules *admit.Rules, task jsonval.Object) []byte {
	if m.Method == mcp.Complete {
		return ownCompletion(m, rules)
	}
	return c.handles().answer(m, task)
}

func (c *Connection) enqueue(s *step) {
	c.entering.Add(1)
	defer c.entering.Add(-1)
	if isClosed(c.closed) {
		c.forward(s)
	} else {
		c.queue <- s
	}
}

// forwardInOrder keeps the order of arrival, although only some messages wait for the store.
func (c *Connection) forwardInOrder() {
	var held []*step
	timer := time.NewTimer(stallTimeout)
	for {
		if len(held) == 0 {
			s, isOpen := c.next()
			if !isOpen {
				return
			}
			held = append(held, s)
		}
		if ticket := held[0].ticket; ticket != nil {
			timer.Reset(stallTimeout)
			select {
			case <-ticket.Done():
			case <-timer.C:
				held = c.letOthersBy(held)
			}
		}
		c.forward(held[0])
		held[0] = nil
		held = held[1:]
	}
}

// next goes on after the connection is closed, while a message is on its way in.
func (c *Connection) next() (*step, bool) {
	select {
	case s := <-c.queue:
		return s, true
	case <-c.closed:
	}
	for c.entering.Load() > 0 && len(c.queue) == 0 {
		time.Sleep(time.Millisecond)
	}
	if len(c.queue) == 0 {
		return nil, false
	}
	return <-c.queue, true
}

// letOthersBy keeps a busy database from holding up pings and answers to the server. Calls keep their order, and their cancellations stay behind them.
func (c *Connection) letOthersBy(held []*step) []*step {
	for len(held) < maxQueued {
		select {
		case <-held[0].ticket.Done():
			return held
		case s := <-c.queue:
			if s.ticket != nil || slices.ContainsFunc(held, s.cancels) {
				held = append(held, s)
			} else {
				c.forward(s)
			}
		}
	}
	return held
}

func (s *step) cancels(other *step) bool {
	return s.message.Method == mcp.Cancelled && other.request != nil && other.request.key == mcp.KeyOf(s.message.Params.Get("requestId"))
}

func (c *Connection) forward(s *step) {
	defer c.outbound.Release(s.size)
	if s.done != nil {
		defer close(s.done)
	}
	if s.ticket != nil {
		ruling := s.ticket.Wait()
		if !ruling.IsForwarded && s.ownAnswer == nil {
			s.ownAnswer = c.answerRuling(s, ruling)
		}
		if s.request != nil {
			s.request.ticket, s.request.name = s.ticket, s.ticket.Subject()
		}
		if c.beginHold(s, ruling.Pending) {
			return
		}
	}
	switch {
	case s.ownAnswer != nil:
		c.answerItself(s)
		return
	case s.message.IsResponse():
		c.requests.noteResponse(mcp.KeyOf(s.message.ID))
	case s.message.Method == mcp.Cancelled:
		// The operation is unknown before the server can answer the cancellation with an error.
		if r := c.requests.cancel(mcp.KeyOf(s.message.Params.Get("requestId"))); r != nil {
			go c.settle(r, lost).wait()
		}
	}
	c.send(s)
}

func (c *Connection) answerRuling(s *step, ruling admit.Ruling) []byte {
	to := s.caller()
	if ruling.Replay == nil {
		return c.proxy.refuse(to, refusalOf(ruling))
	}
	if stored := ruling.Replay.Result; stored != nil {
		s.ticket.Learn(success(stored))
	}
	result := replayedResult(ruling)
	if to.asksForTask && ruling.Replay.Result != nil {
		result = c.handles().addReplay(ruling.OperationID, decision.TaskName(s.request.task), result)
	}
	return completeResult(to, markReplayed(result, ruling.OperationID))
}

func (s *step) caller() caller {
	if s.message == nil {
		return caller{}
	}
	return callerOf(s.message)
}

// answerItself waits for the agent to take the answer, but lets the connection close meanwhile.
func (c *Connection) answerItself(s *step) {
	if s.reply == nil {
		return
	}
	taken := make(chan struct{})
	size := reserve(c.inbound, 0)
	go func() {
		defer c.inbound.Release(size)
		defer close(taken)
		if s.request != nil {
			c.requests.answer(s.request, s.ownAnswer)
		} else {
			s.reply(s.ownAnswer)
		}
	}()
	select {
	case <-taken:
	case <-c.closing:
	}
}

func (c *Connection) send(s *step) {
	notSent := admit.Result{Outcome: admit.NotSent}
	if s.request != nil && !c.requests.markSent(s.request) {
		c.abandon(s.request, notSent)
		return
	}
	err := c.server.Send(s.message)
	isUnsent := errors.Is(err, upstream.ErrUnsent)
	switch {
	case err != nil && s.request != nil:
		listener{c}.Failed(s.request.key, upstream.Failure{Why: err, IsUnsent: isUnsent})
	case isUnsent && s.ticket != nil:
		settlements{}.with(s.ticket.Settle(notSent)).wait()
	}
}

// Cancellation is the notification that cancels the request with an id.
func Cancellation(id []byte) *mcp.Message {
	return mcp.NewMessage(nil, mcp.Cancelled, mcp.Object{}.With("requestId", id))
}
