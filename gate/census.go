package gate

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/rule"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	listPatience = 30 * time.Second
	maxListPages = 1000
	// A server without sessions, or without a GET stream, tells nobody of a change unasked.
	censusLife = time.Minute
)

// census is the tools that one server has lately listed.
type census struct {
	mu sync.Mutex
	// listed is nil when it must be asked again.
	listed map[string]bool
	at     time.Time
	// changes counts the server's list_changed.
	changes int
}

func (c *census) outdate() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listed = nil
	c.changes++
}

func (c *census) current(expires bool) (listed map[string]bool, changes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if expires && time.Since(c.at) > censusLife {
		return nil, c.changes
	}
	return c.listed, c.changes
}

// record keeps a list, unless the server has announced a change since it was asked for.
func (c *census) record(listed map[string]bool, changes int) (isCurrent bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if changes == c.changes {
		c.listed, c.at = listed, time.Now()
	}
	return changes == c.changes
}

// waitingRoom holds a link's calls, and their cancellations, while the gate lists the tools.
type waitingRoom struct {
	mu      sync.Mutex
	waiting []waiter
}

type waiter struct {
	message *mcp.Message
	proceed func(objection)
}

// objection is why a call cannot go on, or zero.
type objection struct {
	reason rule.Reason
	// versionError is the server's, if it does not speak the call's protocol version. From it the agent learns which to use.
	versionError jsontext.Value
}

// afterCensus lets a message proceed, in its order, once the server's tools are known.
func (l *link) afterCensus(w waiter) {
	l.room.mu.Lock()
	listed, _ := l.census.current(l.isRemote || w.message.IsModern())
	if l.room.waiting == nil && (listed != nil || w.message.Method != mcp.CallTool) {
		l.room.mu.Unlock()
		w.proceed(objection{reason: l.drift(w.message, listed)})
		return
	}
	defer l.room.mu.Unlock()
	if l.room.waiting = append(l.room.waiting, w); len(l.room.waiting) == 1 {
		go l.emptyRoom(w)
	}
}

// emptyRoom keeps the first waiter in the room until it has gone on, so that no later message overtakes it.
func (l *link) emptyRoom(first waiter) {
	// A failure may be due to one call's _meta, so the next tries again, unless the server has been silent.
	var failure objection
	for started := time.Now(); ; {
		if time.Since(started) < listPatience {
			failure = objection{}
		}
		listed, _ := l.census.current(l.isRemote || first.message.IsModern())
		if listed == nil && failure.reason == "" && first.message.Method == mcp.CallTool {
			listed, failure = l.takeCensus(first.message)
		}
		if first.message.Method == mcp.CallTool {
			first.proceed(objection{reason: cmp.Or(failure.reason, l.drift(first.message, listed)), versionError: failure.versionError})
		} else {
			first.proceed(objection{})
		}
		l.room.mu.Lock()
		if l.room.waiting = l.room.waiting[1:]; len(l.room.waiting) == 0 {
			l.room.waiting = nil
			l.room.mu.Unlock()
			return
		}
		first = l.room.waiting[0]
		l.room.mu.Unlock()
	}
}

// drift objects to a call to a tool that is not as pinned. An undeclared one is left to the rules, where they are enforced.
func (l *link) drift(m *mcp.Message, listed map[string]bool) rule.Reason {
	name, _ := mcp.String(m.Params.Get("name"))
	if m.Method != mcp.CallTool || listed[name] && l.gate.pins.holds(name) || !l.gate.config.Shadow && l.gate.rules.Load().manifest.Tool(name) == nil {
		return ""
	}
	return toolDrift
}

// takeCensus lists the tools on behalf of a call, and again if they change meanwhile.
func (l *link) takeCensus(call *mcp.Message) (listed map[string]bool, failure objection) {
	ctx, cancel := context.WithTimeout(context.Background(), listPatience)
	defer cancel()
	first := mcp.Object{}
	if call.IsModern() {
		first = first.With("_meta", slices.DeleteFunc(mcp.Members(call.Params.Get("_meta")), func(m mcp.Member) bool { return m.Name == "progressToken" }).Text())
	}
	params, changes := first, 0
	for range maxListPages {
		if params.Get("cursor") == nil {
			listed = map[string]bool{}
			_, changes = l.census.current(false)
		}
		answer := l.askServer(ctx, mcp.ListTools, params)
		result := mcp.Members(answer.Get("result"))
		if result == nil {
			l.gate.log.Error("the server did not list its tools, so they cannot be held against the lock")
			if failure.reason = upstreamUnavailable; string(mcp.Members(answer.Get("error")).Get("code")) == strconv.Itoa(mcp.UnsupportedVersion) {
				failure.versionError = answer.Get("error")
			}
			return nil, failure
		}
		tools := mcp.Items(result.Get("tools"))
		l.gate.learn(tools)
		for _, item := range tools {
			if name, _ := mcp.String(mcp.Members(item).Get("name")); l.gate.pins.holds(name) {
				listed[name] = true
			}
		}
		if cursor, _ := mcp.String(result.Get("nextCursor")); cursor != "" {
			params = first.With("cursor", mcp.Quote(cursor))
		} else if params = first; l.census.record(listed, changes) {
			return listed, objection{}
		}
	}
	l.gate.log.Error("the server's list of tools does not end")
	return nil, objection{reason: toolDrift}
}

// askServer makes a request of the gate's own, under an id that no agent can guess. It gives the response, or nil.
func (l *link) askServer(ctx context.Context, method string, params mcp.Object) mcp.Object {
	answers := make(chan []byte, 1)
	m := mcp.NewMessage(mcp.Quote(rand.Text()), method, params)
	r, _ := l.requests.open(m, func(line []byte) { answers <- line })
	if r == nil {
		return nil
	}
	r.isOwn = true
	l.enqueue(&step{message: m, request: r})
	select {
	case line := <-answers:
		return mcp.Members(line)
	case <-ctx.Done():
		l.enqueue(&step{message: cancellation(m.ID)})
		return nil
	}
}

func cancellation(id jsontext.Value) *mcp.Message {
	return mcp.NewMessage(nil, mcp.Cancelled, mcp.Object{}.With("requestId", id))
}
