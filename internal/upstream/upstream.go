// Package upstream connects to MCP servers.
package upstream

import (
	"errors"
	"fmt"
	"io"

	"github.com/cloakpipe-tools/cloakpipe/internal/mcp"
)

// Server is a connection to one.
type Server interface {
	// Send waits while the server is not reading. After an error, the message may have arrived all the same.
	Send(message *mcp.Message) error
	// Close ends the connection within about a second.
	Close()
}

// Listener hears from a server. A method that blocks makes the server wait.
type Listener interface {
	Receive(message *mcp.Message)
	// Garbled takes what is no message.
	Garbled(line []byte)
	// Failed says that one request will get no answer, while the connection goes on.
	Failed(request mcp.Key, failure Failure)
	// Missed says that a notification may have been lost.
	Missed()
	// RenewsSession reports whether a session that has expired is replaced by a new one. If not, the connection ends with it.
	RenewsSession() bool
	// Ended is called once, after all else.
	Ended(why error)
}

// Failure is why a request has no answer. Unless it says otherwise, the server may have acted on it.
type Failure struct {
	Why error
	// IsUnsent: the server cannot have seen it. IsRefusal: the server has turned it away.
	IsUnsent, IsRefusal bool
	// IsNotRun is a refusal by which MCP says that the request was not run: HTTP 401, 403 or 429, or an expired session.
	IsNotRun bool
}

// ErrUnsent is the one error of Send after which the message has not arrived.
var ErrUnsent = errors.New("the connection has ended")

// Dial makes a connection.
type Dial func(Listener) (Server, error)

// Stream is a server that speaks the stdio transport on a stream.
func Stream(stream io.ReadWriteCloser) Dial {
	return func(listener Listener) (Server, error) {
		go func() { listener.Ended(relay(stream, listener)) }()
		return lines{LineWriter: mcp.NewLineWriter(stream), close: func() { stream.Close() }}, nil
	}
}

type lines struct {
	*mcp.LineWriter
	close func()
}

func (l lines) Send(message *mcp.Message) error { return l.Write(message.Text) }
func (l lines) Close()                          { l.close() }

var errHungUp = errors.New("it closed its output")

// relay ends at a line that is too long: which request that answered cannot be known, so that one would wait for ever.
func relay(from io.Reader, listener Listener) error {
	for reader := mcp.NewLineReader(from, mcp.MaxFromServer); ; {
		switch line, err := reader.Next(); {
		case errors.Is(err, mcp.ErrTooLong):
			return fmt.Errorf("it sent a message of more than %d MiB", mcp.MaxFromServer>>20)
		case err != nil:
			return errHungUp
		default:
			messages := mcp.ReadFromServer(line)
			if messages == nil {
				listener.Garbled(line)
			}
			for _, m := range messages {
				listener.Receive(m)
			}
		}
	}
}
