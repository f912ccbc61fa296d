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
	// Receive takes a line, which need not be JSON.
	Receive(line []byte)
	// Ended is called once, after all else.
	Ended(why error)
}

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
			listener.Receive(line)
		}
	}
}
