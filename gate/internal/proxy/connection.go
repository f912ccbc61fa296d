package proxy

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/cloakpipe-tools/cloakpipe/gate/internal/admit"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/typed"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/upstream"
)

const (
	// Each direction of a connection holds at most so many bytes, or one message.
	maxHeld = 32 << 20
	// answerTimeout is for the answers that are owed when an agent has gone.
	answerTimeout = 10 * time.Second
	// Hosts kill a server two seconds after they signal it.
	closeTimeout = 1300 * time.Millisecond
)

// Options say how a connection is used.
type Options struct {
	// Unasked takes the server's messages that answer no request.
	Unasked func(*mcp.Message)
	// Shared is nil unless other connections lead to the same server. Its owner closes it.
	Shared *ServerState
	// IsSession says that the agent opens a session. The connection then shares only handles, and only if the server keeps no sessions.
	IsSession bool
	// IsAgentOnStdio says that the agent knows nothing of HTTP, so headers and sessions are the gate's business.
	IsAgentOnStdio bool
	// HoldRoom is for the calls that wait for approval. Connections may share it.
	HoldRoom *HoldRoom
}

// Connection carries messages between agents and one server. A transport only feeds it and takes its replies.
type Connection struct {
	proxy    *Proxy
	options  Options
	server   upstream.Server
	isRemote bool
	state    *ServerState
	requests *requests
	// listWaiters are held back while the gate lists the server's tools.
	listWaiters listWaiters
	// followLinks is nil unless the server shares the gate's disk.
	followLinks typed.Resolver

	// queue is in the order of arrival, and entering counts the messages on their way into it.
	queue    chan *step
	entering atomic.Int64
	// outbound and inbound bound the bytes that wait for the store.
	outbound, inbound *semaphore.Weighted

	ended, closing, closed chan struct{}
	whyEnded               error
	closeOnce              sync.Once
}

// Connect starts or dials the server.
func (p *Proxy) Connect(server Server, options Options) (*Connection, error) {
	c := &Connection{
		proxy: p, options: options, isRemote: server.IsRemote, followLinks: server.FollowLinks,
		state: options.Shared, requests: newRequests(), queue: make(chan *step, maxQueued),
		outbound: semaphore.NewWeighted(maxHeld), inbound: semaphore.NewWeighted(maxHeld),
		ended: make(chan struct{}), closing: make(chan struct{}), closed: make(chan struct{}),
	}
	if c.state == nil || options.IsSession {
		c.state = new(ServerState)
	}
	var err error
	c.server, err = server.Dial(listener{c})
	if err != nil {
		return nil, err
	}
	go c.forwardInOrder()
	return c, nil
}

// AwaitServer pings a server that may still be starting. It reports whether that is running once it has answered, or has had its time to.
func (c *Connection) AwaitServer(ctx context.Context) (isRunning bool) {
	waiting, stop := context.WithTimeout(ctx, answerTimeout)
	defer stop()
	go func() {
		defer stop()
		// A ping that could not be written is answered by the gate itself, and the server's end follows.
		if response := c.askServer(waiting, c.proxy.Admitter.Rules(), "ping", nil); isOwnRefusal(response) && !c.isRemote {
			<-waiting.Done()
		}
	}()
	select {
	case <-c.ended:
	case <-waiting.Done():
	}
	return !isClosed(c.ended) && ctx.Err() == nil
}

func isOwnRefusal(response mcp.Object) bool {
	return mcp.ErrorCode(response) == ErrorCode(admit.UpstreamUnavailable, false)
}

// Ended is closed once the server has ended, after its last message.
func (c *Connection) Ended() <-chan struct{} { return c.ended }

// WhyEnded may be called once Ended is closed.
func (c *Connection) WhyEnded() error { return c.whyEnded }

// Closing is closed as the connection starts to close.
func (c *Connection) Closing() <-chan struct{} { return c.closing }

// Closed is closed once all that was owed has been answered.
func (c *Connection) Closed() <-chan struct{} { return c.closed }

// IsIdle reports whether closing would cut no request and no side effect short.
func (c *Connection) IsIdle() bool { return c.requests.owesNothing() && c.state.handles.areAllEnded() }

// Drain waits until every message that has arrived is forwarded and answered.
func (c *Connection) Drain(ctx context.Context) {
	if c.outbound.Acquire(ctx, maxHeld) == nil {
		c.outbound.Release(maxHeld)
		c.requests.drain(ctx)
	}
}

// AwaitAnswers is Drain for at most ten seconds, and only while the server runs.
func (c *Connection) AwaitAnswers(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	go func() {
		defer cancel()
		c.Drain(ctx)
	}()
	select {
	case <-ctx.Done():
	case <-c.ended:
	}
}

// Close starts to end the server and to answer all that it leaves. It does not wait.
func (c *Connection) Close() { c.closeOnce.Do(func() { go c.shutDown() }) }

// CloseAndWait waits for a busy store or a slow agent only so long. What is then still in flight turns unknown when its lease ends.
func (c *Connection) CloseAndWait(ctx context.Context) {
	// If the server has ended first, there has been no wait for answers yet.
	var timeout time.Duration
	if isClosed(c.ended) {
		timeout = answerTimeout
	}
	c.Close()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	select {
	case <-c.closed:
		return
	case <-ctx.Done():
	}
	select {
	case <-c.closed:
	case <-time.After(closeTimeout):
	}
}

// shutDown ends the server, whose last answers still count, and answers all that it leaves.
func (c *Connection) shutDown() {
	defer close(c.closed)
	c.requests.stopSending()
	close(c.closing)
	c.server.Close()
	select {
	case <-c.ended:
	case <-time.After(100 * time.Millisecond):
	}
	for _, r := range c.requests.claimAll() {
		c.abandon(r, lost)
	}
	if c.state != c.options.Shared {
		c.state.Close()
	}
	c.Drain(context.Background())
	c.inbound.Release(reserve(c.inbound, maxHeld))
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// reserve waits for room for a message, and gives what to release.
func reserve(room *semaphore.Weighted, length int) int64 {
	size := int64(min(max(length, 1), maxHeld))
	_ = room.Acquire(context.Background(), size) // only its context could make it fail
	return size
}
