package proxy

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/gate/internal/admit"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
)

// The gate lists a server's tools itself for two reasons: to compare them with the lock, and to learn which arguments go in HTTP headers.

const (
	listTimeout = 30 * time.Second
	// A server without sessions, or without a GET stream, tells nobody of a change unasked.
	listMaxAge = time.Minute
)

// toolList is the names of the tools that one server has lately listed.
type toolList struct {
	mu sync.Mutex
	// names is nil when the server must be asked again.
	names    map[string]bool
	listedAt time.Time
	// changes counts the server's list_changed.
	changes int
}

func (l *toolList) invalidate() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.names = nil
	l.changes++
}

func (l *toolList) current(expires bool) (names map[string]bool, changes int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if expires && time.Since(l.listedAt) > listMaxAge {
		return nil, l.changes
	}
	return l.names, l.changes
}

// store keeps a list, unless the server has announced a change since it was asked for.
func (l *toolList) store(names map[string]bool, changes int) (isCurrent bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if changes == l.changes {
		l.names, l.listedAt = names, time.Now()
	}
	return changes == l.changes
}

// listWaiters are a connection's tool calls that wait for the list, and the requests and cancellations that must not overtake them.
type listWaiters struct {
	mu    sync.Mutex
	queue []listWaiter
}

type listWaiter struct {
	message *mcp.Message
	rules   *admit.Rules
	proceed func(listFinding)
}

// listFinding is what the list has against a call, or zero.
type listFinding struct {
	objection admit.Objection
	// versionError is the server's, if it does not speak the call's protocol version. From it the agent learns which to use.
	versionError jsontext.Value
}

func (c *Connection) writesHeaders() bool { return c.isRemote && c.options.IsAgentOnStdio }

func (c *Connection) needsToolList(w listWaiter) bool {
	if w.message.Method != mcp.CallTool {
		return false
	}
	if c.proxy.Pins != nil {
		return true
	}
	name := nameIn(w.message.Params)
	_, isSchemaSeen := c.proxy.mirrors.Load(name)
	return !isSchemaSeen && w.message.IsModern() && w.rules.MayForward(name)
}

func (c *Connection) currentTools(call *mcp.Message) map[string]bool {
	names, _ := c.state.tools.current(c.isRemote || call.IsModern())
	return names
}

// afterToolList lets a message proceed, in its order, once as much is known of the server's tools as it needs.
func (c *Connection) afterToolList(m *mcp.Message, rules *admit.Rules, proceed func(listFinding)) {
	if c.proxy.Pins == nil && !c.writesHeaders() || !needsAdmission(m) && m.Method != mcp.Cancelled {
		proceed(listFinding{})
		return
	}
	w, waiters := listWaiter{message: m, rules: rules, proceed: proceed}, &c.listWaiters
	waiters.mu.Lock()
	names := c.currentTools(m)
	if len(waiters.queue) == 0 && (names != nil || !c.needsToolList(w)) {
		waiters.mu.Unlock()
		proceed(c.findDrift(m, names))
		return
	}
	defer waiters.mu.Unlock()
	waiters.queue = append(waiters.queue, w)
	if len(waiters.queue) == 1 {
		go c.serveListWaiters(w)
	}
}

// serveListWaiters takes each waiter off the queue only after it has proceeded, so that no later message overtakes it.
func (c *Connection) serveListWaiters(w listWaiter) {
	var failure *listFinding
	started, waiters := time.Now(), &c.listWaiters
	for {
		// A failure may be due to one call's _meta, so the next call tries again, unless the server has been silent.
		if time.Since(started) < listTimeout {
			failure = nil
		}
		names := c.currentTools(w.message)
		isNeeded := names == nil && c.needsToolList(w)
		if isNeeded && failure == nil {
			names, failure = c.listTools(w)
		}
		if isNeeded && failure != nil {
			w.proceed(*failure)
		} else {
			w.proceed(c.findDrift(w.message, names))
		}
		waiters.mu.Lock()
		waiters.queue = waiters.queue[1:]
		if len(waiters.queue) == 0 {
			waiters.queue = nil
			waiters.mu.Unlock()
			return
		}
		w = waiters.queue[0]
		waiters.mu.Unlock()
	}
}

func (c *Connection) findDrift(m *mcp.Message, listed map[string]bool) listFinding {
	name, pins := nameIn(m.Params), c.proxy.Pins
	switch {
	case pins == nil || m.Method != mcp.CallTool || listed[name] && pins.holds(name):
		return listFinding{}
	case pins.hashes[name] == "":
		return drift("the tools lock does not have this tool; `cloakpipe tools pin` adds it")
	case !listed[name]:
		return drift("the server does not list this tool")
	}
	return drift("the tool differs from the tools lock; `cloakpipe tools diff` shows how")
}

func drift(why string) listFinding {
	return listFinding{objection: admit.Objection{Reason: admit.ToolDrift, Why: why}}
}

var errNoList = errors.New("the server did not list its tools")

// listTools asks on behalf of a call, and again if the tools change meanwhile. Without a lock, a failure stops no call.
func (c *Connection) listTools(w listWaiter) (names map[string]bool, failure *listFinding) {
	ctx, cancel := context.WithTimeout(context.Background(), listTimeout)
	defer cancel()
	params := mcp.Object{}
	if w.message.IsModern() {
		meta := slices.DeleteFunc(mcp.Members(w.message.Params.Get("_meta")), func(m mcp.Member) bool { return m.Name == "progressToken" })
		params = params.With("_meta", meta.Text())
	}
	var response mcp.Object
	ask := func(params mcp.Object) (jsontext.Value, error) {
		response = c.askServer(ctx, w.rules, mcp.ListTools, params)
		if response.Get("result").Kind() != '{' {
			return nil, errNoList
		}
		return response.Get("result"), nil
	}
	for {
		_, changes := c.state.tools.current(false)
		names = map[string]bool{}
		err := mcp.EachPage(ask, params, func(result jsontext.Value) error {
			tools := mcp.Items(mcp.Members(result).Get("tools"))
			c.proxy.learn(w.rules, tools)
			for _, tool := range tools {
				names[nameIn(mcp.Members(tool))] = true
			}
			return nil
		})
		if err != nil && c.proxy.Pins != nil {
			c.proxy.Log.Error("the server's tools cannot be compared with the lock", "why", err)
			return nil, listFailure(err, response)
		}
		if c.state.tools.store(names, changes) || err != nil {
			return names, nil
		}
	}
}

func listFailure(err error, lastResponse mcp.Object) *listFinding {
	failure := drift(err.Error())
	if errors.Is(err, errNoList) {
		failure.objection.Reason = admit.UpstreamUnavailable
	}
	if mcp.ErrorCode(lastResponse) == mcp.UnsupportedVersion {
		failure.versionError = lastResponse.Get("error")
	}
	return &failure
}

// askServer makes a request of the gate's own, under an id that no agent can guess. It gives the response, or nil.
func (c *Connection) askServer(ctx context.Context, rules *admit.Rules, method string, params mcp.Object) mcp.Object {
	answers := make(chan []byte, 1)
	m := mcp.NewMessage(mcp.Quote(rand.Text()), method, params)
	r := newRequest(m, rules, nil, func(line []byte) { answers <- line })
	r.isOwn, m.MayResend = true, true
	if ctx.Err() != nil || c.requests.open(r).Reason != "" {
		return nil
	}
	c.enqueue(&step{message: m, request: r})
	select {
	case line := <-answers:
		return mcp.Members(line)
	case <-ctx.Done():
		c.enqueue(&step{message: Cancellation(m.ID)})
		return nil
	}
}
