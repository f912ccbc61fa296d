package proxy

import (
	"bytes"

	"github.com/cloakpipe-tools/cloakpipe/gate/internal/admit"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/upstream"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// listener is the side of a connection that hears from the server. It implements upstream.Listener.
type listener struct{ *Connection }

func (l listener) Receive(m *mcp.Message) {
	if m.IsResponse() {
		l.receiveResponse(m)
		return
	}
	if m.Method == mcp.Progress && l.requests.fallsBehind(m) {
		return
	}
	if m.Method == mcp.ToolsChanged {
		l.forgetTools()
	}
	l.handles().noteNotification(m).wait()
	l.options.Unasked(m)
}

func (l listener) Garbled(line []byte) {
	l.proxy.Log.Warn("the server wrote a line that is no message", "line", diag.Printable(string(line[:min(len(line), 1000)])))
}

func (l listener) Missed() { l.forgetTools() }

func (l listener) SessionExpired() {
	l.forgetTools()
	go l.handles().giveUpAll().wait()
}

func (c *Connection) forgetTools() {
	c.state.tools.invalidate()
	if c.writesHeaders() {
		c.proxy.mirrors.Clear()
	}
}

func (l listener) IsOnlyClient() bool { return l.options.IsAgentOnStdio }

func (l listener) Failed(key mcp.Key, failure upstream.Failure) {
	r, _ := l.requests.claim(key)
	if r == nil {
		return
	}
	if !r.isCancelled {
		l.proxy.Log.Warn("a request got no answer from the server", "why", failure.Why)
	}
	switch {
	case failure.IsUnsent:
		l.abandon(r, admit.Result{Outcome: admit.NotSent})
	case failure.IsNotRun:
		l.abandon(r, admit.Result{Outcome: admit.NotRun})
	case failure.IsRefusal:
		l.abandon(r, admit.Result{Outcome: admit.Errored})
	default:
		l.requests.orphan(r)
		l.abandon(r, lost)
	}
}

func (l listener) Ended(why error) {
	l.whyEnded = why
	close(l.ended)
}

func (l listener) receiveResponse(m *mcp.Message) {
	r, isKnown := l.requests.claim(mcp.KeyOf(m.ID))
	if r == nil && isKnown {
		l.proxy.Log.Warn("the server answered a request twice, or one that it was not sent")
		return
	}
	if r == nil {
		l.receiveStray(m)
		return
	}
	if r.isToolCall && mcp.ErrorCode(m.Members) == mcp.HeaderMismatch {
		l.forgetTools() // the tool's schema may have changed
	}
	switch {
	case r.awaitsResult():
		l.answerWhenSettled(r, l.settle(r, resultOf(r, m)), m.Text)
	case listMembers[r.method] != "" && !r.isOwn:
		l.requests.answer(r, l.proxy.filterLists(m, r.rules, r.task))
	case r.isToolCall && l.sharesServer() && bytes.Contains(m.Text, []byte("taskId")):
		l.answerWhenSettled(r, l.settle(r, resultOf(r, m)), m.Text) // so that a handle's owner is known
	case r.method == mcp.ListTasks && l.sharesServer():
		l.answerWhenSettled(r, l.handles().noteResponse(r, m), l.handles().onlyOwn(m, r.task))
	default:
		l.answerWhenSettled(r, l.handles().noteResponse(r, m), m.Text)
	}
}

// sharesServer reports whether the server cannot tell this connection's task from others.
func (c *Connection) sharesServer() bool { return c.options.Shared != nil && !c.server.IsIsolated() }

// handles are those that this connection's agent could name to the server.
func (c *Connection) handles() *handles {
	if c.sharesServer() {
		return &c.options.Shared.handles
	}
	return &c.state.handles
}

// receiveStray takes a response to no open request.
func (l listener) receiveStray(m *mcp.Message) {
	if late := l.requests.takeOrphan(mcp.KeyOf(m.ID)); late != nil {
		go l.settle(late, resultOf(late, m)).wait()
		return
	}
	// An agent may take it for the answer to a list that it asked for, under an id that is spelt otherwise.
	l.options.Unasked(&mcp.Message{Text: l.proxy.filterLists(m, l.proxy.Admitter.Rules(), nil), ID: m.ID})
}

func (c *Connection) settle(r *request, result admit.Result) (pending settlements) {
	if r.ticket == nil {
		return nil
	}
	pending = pending.with(r.ticket.Settle(result))
	if result.Outcome == admit.Running {
		pending = append(pending, c.handles().follow(r, result.Body)...)
	}
	return pending
}

// answerWhenSettled makes an operation's new state, and what a result proves, durable before the agent hears of it, and holds up no other message meanwhile.
func (c *Connection) answerWhenSettled(r *request, pending settlements, line []byte) {
	if pending == nil {
		c.requests.answer(r, line)
		return
	}
	size := reserve(c.inbound, len(line))
	go func() {
		defer c.inbound.Release(size)
		pending.wait()
		c.requests.answer(r, line)
	}()
}

// abandon answers for a server that will not.
func (c *Connection) abandon(r *request, result admit.Result) {
	data := refusal{Refusal: decision.Refusal{Reason: admit.UpstreamUnavailable, Tool: r.name, Release: r.rules.Manifest.Digest()}}
	if r.ticket != nil && r.ticket.LeavesUnknown(result.Outcome) {
		data.Reason, data.OperationID = admit.OperationUnknown, r.ticket.OperationID()
	}
	var line []byte
	if !r.isCancelled {
		line = c.proxy.refuse(r.caller, data)
	}
	if pending := c.settle(r, result); pending != nil {
		c.answerWhenSettled(r, pending, line)
	} else {
		go c.requests.answer(r, line) // an agent that is not reading must not keep operations from being settled
	}
}
