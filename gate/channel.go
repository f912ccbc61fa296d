package gate

import (
	"bytes"
	"cmp"
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/mcp"
	"github.com/go-json-experiment/json/jsontext"
)

// channel is a link with the HTTP requests that wait on it: a session's, one request's, or the one that is shared.
type channel struct {
	link *link
	// session is "" without one, and owner names the task that has opened it.
	session, owner string
	// isShared: agents that know nothing of each other use it, so ids and progress tokens are replaced by its own, which start with prefix.
	isShared bool
	prefix   string
	// hasOneTask: a message that names no request cannot reach the wrong task.
	hasOneTask bool
	unasked    *outbox

	// These are the service's, under its lock.
	users int
	left  time.Time
	idle  *time.Timer

	mu    sync.Mutex
	count int
	// These are by what the server has been given.
	exchanges, byToken map[mcp.Key]*exchange
	// asked names the task that each request of a shared server has gone to.
	asked map[mcp.Key]string
	// stopListening ends the GET stream, and is nil if none is open.
	stopListening *context.CancelFunc
}

// exchange is a request whose POST is open.
type exchange struct {
	// id and token are the agent's, and sentID and sentToken the server's.
	id, token, sentID, sentToken jsontext.Value
	by                           caller
	takesEvents                  bool
	out                          *outbox
}

const (
	subscriptionKey = "io.modelcontextprotocol/subscriptionId"
	progressToken   = "progressToken"
	// A server's requests that are never answered are forgotten past so many.
	maxAsked = 10_000
)

// ask sends a request on its way.
func (c *channel) ask(m *mcp.Message, by caller, takesEvents bool) *exchange {
	e := &exchange{id: m.ID.Clone(), token: m.Meta(progressToken).Clone(), by: by, takesEvents: takesEvents, out: newOutbox()}
	e.sentID, e.sentToken = e.id, e.token
	c.mu.Lock()
	if c.count++; c.isShared {
		e.sentID = mcp.Quote(c.prefix + strconv.Itoa(c.count))
		e.sentToken = e.sentID
	}
	// One that reuses an id is refused, and must not take the first one's place.
	if c.exchanges[mcp.KeyOf(e.sentID)] == nil {
		if c.exchanges[mcp.KeyOf(e.sentID)] = e; e.token != nil && c.byToken[tokenKey(e.sentToken)] == nil {
			c.byToken[tokenKey(e.sentToken)] = e
		}
	}
	c.mu.Unlock()
	if c.isShared {
		m = m.With("id", e.sentID)
		if e.token != nil {
			m = m.With("params", replacing(e.sentToken, "_meta", progressToken)(m.Members.Get("params")))
		}
	}
	c.link.fromAgent(m, by.task, func(line []byte) {
		if c.forget(e); c.isShared {
			line = e.withOwnSubscription(replacing(e.id, "id")(line), "result")
		}
		e.out.finish(line)
	})
	return e
}

// tokenKey is also for a token with a fraction, which no id has.
func tokenKey(token jsontext.Value) mcp.Key { return cmp.Or(mcp.KeyOf(token), mcp.Key(token)) }

// replacing changes the member at a path, if there is one.
func replacing(value jsontext.Value, path ...string) func(jsontext.Value) jsontext.Value {
	if len(path) == 0 {
		return func(jsontext.Value) jsontext.Value { return value }
	}
	return within(path[0], replacing(value, path[1:]...))
}

// withOwnSubscription gives the agent its own id back, in the `_meta` of a message's member.
func (e *exchange) withOwnSubscription(text jsontext.Value, member string) jsontext.Value {
	if !bytes.Contains(text, []byte("subscriptionId")) {
		return text // most messages need not be split again
	}
	return replacing(e.id, member, "_meta", subscriptionKey)(text)
}

func (c *channel) forget(e *exchange) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.exchanges[mcp.KeyOf(e.sentID)] == e {
		delete(c.exchanges, mcp.KeyOf(e.sentID))
	}
	if c.byToken[tokenKey(e.sentToken)] == e {
		delete(c.byToken, tokenKey(e.sentToken))
	}
}

// abandon is for an agent that has hung up. From 2026-07-28 on that is a cancellation; before, the call goes on and is settled.
func (c *channel) abandon(e *exchange, cancels bool) {
	c.forget(e)
	cancel := func() {
		if !e.out.isFinished() {
			c.link.fromAgent(cancellation(e.sentID), e.by.task, func([]byte) {})
		}
	}
	if cancels {
		cancel()
	} else {
		time.AfterFunc(orphanPatience, cancel)
	}
}

// find is the one request of a task that a cancellation names, or nil.
func (c *channel) find(cancellation *mcp.Message, by caller) (found *exchange) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := mcp.KeyOf(cancellation.Params.Get("requestId"))
	for _, e := range c.exchanges {
		if e.by.name == by.name && mcp.KeyOf(e.id) == key {
			if found != nil {
				return nil
			}
			found = e
		}
	}
	return found
}

// tell passes on a notification or a response, unless on a shared channel it is about another task's request.
func (c *channel) tell(m *mcp.Message, by caller) {
	var cancelled *exchange
	if m.Method == mcp.Cancelled {
		cancelled = c.find(m, by)
	}
	switch {
	case !c.isShared:
	case cancelled != nil:
		m = m.With("params", m.Params.With("requestId", cancelled.sentID).Text())
	case m.Method == mcp.Cancelled, m.IsResponse() && !c.wasAsked(m, by):
		return
	}
	c.link.fromAgent(m, by.task, func([]byte) {})
	if cancelled != nil {
		c.forget(cancelled)
		cancelled.out.finish(nil)
	}
}

func (c *channel) wasAsked(response *mcp.Message, by caller) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	name, has := c.asked[mcp.KeyOf(response.ID)]
	if has && name == by.name {
		delete(c.asked, mcp.KeyOf(response.ID))
	}
	return has && name == by.name
}

// listen makes way for a GET stream, and gives what to call at its end.
func (c *channel) listen(stop context.CancelFunc) (done func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopListening != nil {
		(*c.stopListening)()
	}
	c.stopListening = &stop
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.stopListening == &stop {
			c.stopListening = nil
		}
	}
}
