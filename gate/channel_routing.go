package gate

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/mcp"
)

// route finds a stream for a message of the server's that answers no request. It never waits for an agent.
func (c *channel) route(m *mcp.Message) {
	if m.IsResponse() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch e := c.concerned(m); {
	case e != nil && e.takesEvents && c.isShared:
		if len(c.asked) >= maxAsked {
			clear(c.asked)
		}
		if m.IsRequest() {
			c.asked[mcp.KeyOf(m.ID)] = e.by.name
		}
		e.out.add(e.restored(m))
	case e != nil && e.takesEvents:
		e.out.add(m.Text)
	case c.session != "":
		c.unasked.add(m.Text)
	case m.IsRequest():
		go c.link.fromAgent(m.Unattended("without a session, no agent can be asked"), nil, func([]byte) {})
	}
}

// concerned is the request that a message is about, or nil. A process does not say that of a log line, or of a request of its own.
func (c *channel) concerned(m *mcp.Message) *exchange {
	switch {
	case m.Method == mcp.Progress:
		return c.byToken[tokenKey(m.Params.Get(progressToken))]
	case m.Meta(subscriptionKey) != nil:
		return c.exchanges[mcp.KeyOf(m.Meta(subscriptionKey))]
	case m.Via != "":
		return c.exchanges[m.Via]
	case c.isShared && m.Method == mcp.Cancelled && c.exchanges[mcp.KeyOf(m.Params.Get("requestId"))] != nil:
		return c.exchanges[mcp.KeyOf(m.Params.Get("requestId"))]
	case c.stopListening != nil, !c.hasOneTask, c.isShared && (len(c.exchanges) > 1 || !m.IsRequest() && m.Method != mcp.Logged):
		return nil
	}
	for _, e := range c.exchanges {
		if e.takesEvents {
			return e
		}
	}
	return nil
}

// restored is a shared server's message, in the agent's own terms.
func (e *exchange) restored(m *mcp.Message) []byte {
	switch {
	case m.Method == mcp.Progress:
		return replacing(e.token, "params", progressToken)(m.Text)
	case m.Method == mcp.Cancelled && mcp.KeyOf(m.Params.Get("requestId")) == mcp.KeyOf(e.sentID):
		return replacing(e.id, "params", "requestId")(m.Text)
	}
	return e.withOwnSubscription(m.Text, "params")
}
