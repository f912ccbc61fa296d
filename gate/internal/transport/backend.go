package transport

import (
	"bytes"
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/gate/internal/proxy"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
)

// backend is one connection to the server, with the HTTP requests that wait on it. It serves a session,
// or a task's requests without a session, or in front of an HTTP server one such request.
type backend struct {
	connection *proxy.Connection
	// session is "" without one, and owner names the task.
	session, owner string
	// idPrefix is set if agents that know nothing of each other share the backend. Their ids and progress tokens are then replaced by its own.
	idPrefix string
	// unasked is for a session's GET stream.
	unasked *outbox

	// These are the service's, under its lock.
	users     int
	lastUsed  time.Time
	idleTimer *time.Timer

	mu sync.Mutex
	// version is the protocol version that a session's handshake has agreed on.
	version string
	count   int
	// These are by what the server has been given.
	exchanges, byToken map[mcp.Key]*exchange
	// stopListening ends the GET stream, and is nil if none is open.
	stopListening *context.CancelFunc
}

func (b *backend) isShared() bool { return b.idPrefix != "" }

// exchange is a request whose POST is open.
type exchange struct {
	// id and token are the agent's, and sentID and sentToken the server's.
	id, token, sentID, sentToken jsontext.Value
	by                           agent
	takesEvents                  bool
	out                          *outbox
}

const (
	subscriptionKey = "io.modelcontextprotocol/subscriptionId"
	// abandonedCallTimeout is for a session's call whose agent has hung up, which in a session is no cancellation.
	abandonedCallTimeout = 10 * time.Minute
)

// ask sends a request on its way. It is held for approval no longer than ctx lasts.
func (b *backend) ask(ctx context.Context, m *mcp.Message, by agent, takesEvents bool) *exchange {
	e := &exchange{id: m.ID.Clone(), token: m.Meta(mcp.ProgressToken).Clone(), by: by, takesEvents: takesEvents, out: newOutbox()}
	b.remember(e)
	if b.isShared() {
		m = m.With("id", e.sentID)
	}
	if b.isShared() && e.token != nil {
		m = m.With("params", replacing(e.sentToken, "_meta", mcp.ProgressToken)(m.Members.Get("params")))
	}
	isHandshake := m.Method == mcp.Initialize
	b.connection.FromAgent(ctx, m, by.task, func(line []byte) {
		b.forget(e)
		if isHandshake {
			b.noteVersion(line)
		}
		if b.isShared() {
			line = e.withOwnSubscription(replacing(e.id, "id")(line), "result")
		}
		e.out.finish(line)
	})
	return e
}

func (b *backend) remember(e *exchange) {
	b.mu.Lock()
	defer b.mu.Unlock()
	e.sentID, e.sentToken = e.id, e.token
	if b.isShared() {
		b.count++
		e.sentID = mcp.Quote(b.idPrefix + strconv.Itoa(b.count))
		e.sentToken = e.sentID
	}
	// One that reuses an id is refused, and must not take the first one's place.
	if b.exchanges[mcp.KeyOf(e.sentID)] != nil {
		return
	}
	b.exchanges[mcp.KeyOf(e.sentID)] = e
	if e.token != nil && b.byToken[mcp.TokenKey(e.sentToken)] == nil {
		b.byToken[mcp.TokenKey(e.sentToken)] = e
	}
}

func (b *backend) forget(e *exchange) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.exchanges[mcp.KeyOf(e.sentID)] == e {
		delete(b.exchanges, mcp.KeyOf(e.sentID))
	}
	if b.byToken[mcp.TokenKey(e.sentToken)] == e {
		delete(b.byToken, mcp.TokenKey(e.sentToken))
	}
}

func (b *backend) noteVersion(handshakeAnswer []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.version, _ = mcp.String(mcp.Members(mcp.Members(handshakeAnswer).Get("result")).Get("protocolVersion"))
}

func (b *backend) agreedVersion() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.version
}

// replacing changes the member at a path, if there is one.
func replacing(value jsontext.Value, path ...string) func(jsontext.Value) jsontext.Value {
	if len(path) == 0 {
		return func(jsontext.Value) jsontext.Value { return value }
	}
	return mcp.Within(path[0], replacing(value, path[1:]...))
}

// withOwnSubscription gives the agent its own id back, in the `_meta` of a message's member.
func (e *exchange) withOwnSubscription(text jsontext.Value, member string) jsontext.Value {
	if !bytes.Contains(text, []byte("subscriptionId")) {
		return text // most messages need not be split again
	}
	return replacing(e.id, member, "_meta", subscriptionKey)(text)
}

// abandon is for an agent that has hung up. Without a session that is a cancellation; in one, the call goes on and is settled.
func (b *backend) abandon(e *exchange) {
	b.forget(e)
	cancel := func() {
		if !e.out.isFinished() {
			b.connection.Pass(proxy.Cancellation(e.sentID), e.by.task)
		}
	}
	if b.session == "" {
		cancel()
	} else {
		time.AfterFunc(abandonedCallTimeout, cancel)
	}
}

// notify passes on a notification or a response, and gives the error if it is refused. A cancellation also ends its request's POST.
func (b *backend) notify(m *mcp.Message, by agent) (refusal []byte) {
	var cancelled *exchange
	if m.Method == mcp.Cancelled {
		b.mu.Lock()
		cancelled = b.exchanges[mcp.KeyOf(m.Params.Get("requestId"))]
		b.mu.Unlock()
	}
	refusal = b.connection.Notify(m, by.task)
	if cancelled != nil {
		b.forget(cancelled)
		cancelled.out.finish(nil)
	}
	return refusal
}

// listen makes way for a GET stream, and gives what to call at its end.
func (b *backend) listen(stop context.CancelFunc) (done func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.stopListening != nil {
		(*b.stopListening)()
	}
	b.stopListening = &stop
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.stopListening == &stop {
			b.stopListening = nil
		}
	}
}
