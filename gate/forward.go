package gate

import (
	"github.com/go-json-experiment/json/jsontext"

	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/upstream"
)

const (
	maxQueued = 256
	// A call that has waited this long for the store lets other messages by.
	stalled = 100 * time.Millisecond
)

// step is one of the agent's messages, in line for the server.
type step struct {
	// message is nil if it could not be read.
	message *mcp.Message
	// request is nil for all but a request, and for one with an objection.
	request   *request
	objection rule.Reason
	// versionError, if set, is the answer to a call that the server could list no tools for.
	versionError jsontext.Value
	// admission is nil for what passes unchecked.
	admission *admission
	reply     reply
	size      int64
}

// fromAgent takes a message, in a task. It waits while the link is full.
func (l *link) fromAgent(m *mcp.Message, task jsonval.Object, reply reply) {
	s := &step{message: m, reply: reply, size: take(l.outbound, len(m.Text))}
	if m.IsRequest() {
		s.request, s.objection = l.requests.open(m, reply)
	}
	proceed := func(census objection) {
		if m.Method == mcp.CallTool {
			m.Mirrors, s.admission = l.gate.mirrorsFor(m), l.gate.admit(m, task, cmp.Or(s.objection, census.reason))
			s.versionError = census.versionError
		}
		l.enqueue(s)
	}
	if l.gate.pins != nil && (m.Method == mcp.CallTool || m.Method == mcp.Cancelled) {
		l.afterCensus(waiter{message: m, proceed: proceed})
	} else {
		proceed(objection{})
	}
}

// refuseFromAgent takes the place of a message that cannot be read in one way.
func (l *link) refuseFromAgent(ambiguity *mcp.Ambiguity, task jsonval.Object, reply reply) {
	l.enqueue(&step{reply: reply, size: take(l.outbound, 0), admission: l.gate.refuseUnread(ambiguity, task)})
}

func (l *link) enqueue(s *step) {
	l.entering.Add(1)
	defer l.entering.Add(-1)
	select {
	case <-l.closed:
		l.forward(s)
	default:
		l.queue <- s
	}
}

// forwardInOrder keeps the order of arrival, although only calls wait for the store.
func (l *link) forwardInOrder() {
	var held []*step
	for timer := time.NewTimer(stalled); ; held = held[1:] {
		if len(held) == 0 {
			s, open := l.next()
			if !open {
				return
			}
			held = append(held, s)
		}
		if a := held[0].admission; a != nil {
			timer.Reset(stalled)
			select {
			case <-a.work.Done():
			case <-timer.C:
				held = l.letOthersBy(held)
			}
		}
		l.forward(held[0])
		held[0] = nil
	}
}

// next goes on after the link is closed, while a message is on its way in.
func (l *link) next() (*step, bool) {
	select {
	case s := <-l.queue:
		return s, true
	case <-l.closed:
	}
	for l.entering.Load() > 0 && len(l.queue) == 0 {
		time.Sleep(time.Millisecond)
	}
	if len(l.queue) == 0 {
		return nil, false
	}
	return <-l.queue, true
}

// letOthersBy keeps a busy database from holding up pings and answers to the server. Calls keep their order, and their cancellations stay behind them.
func (l *link) letOthersBy(held []*step) []*step {
	for done := held[0].admission.work.Done(); len(held) < maxQueued; {
		select {
		case <-done:
			return held
		case s := <-l.queue:
			if s.admission != nil || slices.ContainsFunc(held, s.cancels) {
				held = append(held, s)
			} else {
				l.forward(s)
			}
		}
	}
	return held
}

func (s *step) cancels(other *step) bool {
	return s.message.Method == mcp.Cancelled && other.request != nil && other.request.key == mcp.KeyOf(s.message.Params.Get("requestId"))
}

// unlessClosing waits for the agent to take an answer, but lets the link wind up meanwhile.
func (l *link) unlessClosing(answer func()) {
	done := make(chan struct{})
	size := take(l.inbound, 0)
	go func() {
		defer l.inbound.Release(size)
		defer close(done)
		answer()
	}()
	select {
	case <-done:
	case <-l.closing:
	}
}

func (l *link) forward(s *step) {
	defer l.outbound.Release(s.size)
	switch a := s.admission; {
	case a != nil && !a.wait().isForward:
		l.unlessClosing(func() { l.answerItself(s) })
		return
	case a != nil && s.request != nil:
		s.request.tool, s.request.attempt, s.request.charge = string(a.entry.Tool), a.attempt, a.charge
	case s.objection != "":
		l.gate.log.Info("refused", "reason", string(s.objection))
		data := refusal{Refusal: decision.Refusal{Reason: s.objection, Release: l.gate.rules.Load().entry.Release}}
		l.unlessClosing(func() { s.reply(l.gate.refuse(askerOf(s.message), data)) })
		return
	case s.message.IsResponse():
		l.requests.noteResponse(mcp.KeyOf(s.message.ID))
	case s.message.Method == mcp.Cancelled:
		// The operation is unknown before the server can answer the cancellation with an error.
		if r := l.requests.cancel(mcp.KeyOf(s.message.Params.Get("requestId"))); r != nil && r.attempt != nil {
			go l.gate.settle(r.attempt, unknown)()
		}
	}
	l.send(s)
}

func (l *link) answerItself(s *step) {
	switch {
	case s.request != nil && s.versionError != nil:
		l.requests.answer(s.request, mcp.Response(s.request.id, "error", s.versionError))
	case s.request != nil:
		l.requests.answer(s.request, s.admission.answer())
	case s.message == nil || s.message.ID != nil:
		s.reply(s.admission.answer())
	}
}

func (l *link) send(s *step) {
	if s.request != nil && !l.requests.markSent(s.request) {
		l.abandonUnsent(s.request)
		return
	}
	if err := l.server.Send(s.message); err != nil && s.request != nil {
		l.Failed(s.request.key, upstream.Failure{Why: err, IsUnsent: errors.Is(err, upstream.ErrUnsent)})
	}
}
