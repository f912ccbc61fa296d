// Package upstream connects the gate to the MCP servers behind it, over stdio or HTTP.
package upstream

import (
	"errors"
	"fmt"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
)

// Server is a connection to an MCP server.
type Server interface {
	// Send waits while the server is not reading. After an error, the message may have arrived all the same.
	Send(message *mcp.Message) error
	// IsIsolated reports whether the server tells this connection from others, as a process or a session does.
	IsIsolated() bool
	// Close ends the connection within about a second.
	Close()
}

// Listener receives what a server sends. A method that blocks makes the server wait.
type Listener interface {
	Receive(message *mcp.Message)
	// Garbled receives output that is not a message.
	Garbled(line []byte)
	// Failed says that one request will get no answer, while the connection goes on.
	Failed(request mcp.Key, failure Failure)
	// Missed says that a notification may have been lost.
	Missed()
	// SessionExpired says that the server has forgotten the session, and all that was done in it.
	SessionExpired()
	// IsOnlyClient reports whether the listener stands for one client that knows nothing of HTTP. An expired session is then
	// replaced by a new one, where else the connection would end with it; and its ids are its own even without a session.
	IsOnlyClient() bool
	// Ended is called once, after all else.
	Ended(why error)
}

// Failure is why a request has no answer. Unless it says otherwise, the server may have acted on it.
type Failure struct {
	Why error
	// IsUnsent means that the server cannot have seen the request, and IsRefusal that the server rejected it.
	IsUnsent, IsRefusal bool
	// IsNotRun is a refusal by which MCP says that the request was not run: HTTP 401, 403 or 429, or an expired session.
	IsNotRun bool
}

// ErrUnsent is in each error of Send after which the message cannot have arrived.
var ErrUnsent = errors.New("the message was not sent")

func unsent(why error) error { return fmt.Errorf("%w: %w", ErrUnsent, why) }

var errUnreadable = errors.New("its answer is not JSON")

// Dial makes a connection.
type Dial func(Listener) (Server, error)
