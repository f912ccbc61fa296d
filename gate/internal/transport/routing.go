package transport

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
)

// route finds a stream for a message of the server's that answers no request. It never waits for an agent.
func (b *backend) route(m *mcp.Message) {
	if m.IsResponse() {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	e := b.exchangeFor(m)
	switch {
	case e != nil && e.takesEvents && b.isShared():
		e.out.add(e.restored(m))
	case e != nil && e.takesEvents:
		e.out.add(m.Text)
	case b.session != "":
		b.unasked.add(m.Text)
	case m.IsRequest():
		go b.connection.Pass(m.DefaultResponse("without a session, no agent can be asked"), nil)
	}
}

// exchangeFor is the request that a message is about, or nil. A process does not say that of a log line, or of a request of its own.
func (b *backend) exchangeFor(m *mcp.Message) *exchange {
	switch {
	case m.Method == mcp.Progress:
		return b.byToken[mcp.TokenKey(m.Params.Get(mcp.ProgressToken))]
	case m.Meta(subscriptionKey) != nil:
		return b.exchanges[mcp.KeyOf(m.Meta(subscriptionKey))]
	case m.Via != "":
		return b.exchanges[m.Via]
	case b.isShared() && m.Method == mcp.Cancelled && b.exchanges[mcp.KeyOf(m.Params.Get("requestId"))] != nil:
		return b.exchanges[mcp.KeyOf(m.Params.Get("requestId"))]
	case b.stopListening != nil, b.isShared() && (len(b.exchanges) > 1 || !m.IsRequest() && m.Method != mcp.Logged):
		return nil
	}
	for _, e := range b.exchanges {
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
		return replacing(e.token, "params", mcp.ProgressToken)(m.Text)
	case m.Method == mcp.Cancelled && mcp.KeyOf(m.Params.Get("requestId")) == mcp.KeyOf(e.sentID):
		return replacing(e.id, "params", "requestId")(m.Text)
	}
	return e.withOwnSubscription(m.Text, "params")
}
