// Package transport brings agents' messages to the proxy, over stdio or Streamable HTTP, and carries the replies back.
package transport

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/cloakpipe-tools/cloakpipe/gate/internal/proxy"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// maxHeldCalls bounds those that wait for approval.
const maxHeldCalls = 4096

// ErrServerEnded is in the error for a server that ended before the agent did.
var ErrServerEnded = errors.New("the server ended")

// ServeStdio connects one agent to a server, until either of them or ctx ends.
func ServeStdio(ctx context.Context, p *proxy.Proxy, server proxy.Server, in io.Reader, out io.Writer, task jsonval.Object) error {
	p.Admitter.LogUncallableTools(task)
	agentIsThere, agentLeft := context.WithCancel(ctx)
	defer agentLeft()
	writer := mcp.NewLineWriter(out)
	reply := func(line []byte) {
		if writer.Write(line) != nil {
			agentLeft()
		}
	}
	connection, err := p.Connect(server, proxy.Options{Unasked: func(m *mcp.Message) { reply(m.Text) }, IsAgentOnStdio: true, HoldRoom: proxy.NewHoldRoom(maxHeldCalls)})
	if err != nil {
		return err
	}
	defer connection.CloseAndWait(ctx)
	if p.Admitter.WillRotateKey() && !connection.AwaitServer(ctx) {
		if ctx.Err() != nil {
			return nil
		}
		return serverEnded(connection)
	}
	if err := p.Admitter.Start(); err != nil {
		return err
	}
	go func() {
		defer agentLeft()
		readAgent(agentIsThere, connection, in, task, reply)
	}()
	select {
	case <-connection.Ended():
		agentLeft()
		return serverEnded(connection)
	case <-agentIsThere.Done():
		connection.AwaitAnswers(ctx)
		return nil
	}
}

func serverEnded(connection *proxy.Connection) error {
	return fmt.Errorf("%w: %w", ErrServerEnded, connection.WhyEnded())
}

func readAgent(ctx context.Context, connection *proxy.Connection, in io.Reader, task jsonval.Object, reply proxy.Reply) {
	reader := mcp.NewLineReader(in, mcp.MaxFromAgent)
	for {
		line, err := reader.Next()
		switch {
		case ctx.Err() != nil:
			return
		case errors.Is(err, mcp.ErrTooLong):
			connection.RefuseUnreadable(mcp.TooLong, task, reply)
		case err != nil:
			return
		default:
			if m, ambiguity := mcp.ReadFromAgent(line); ambiguity != nil {
				connection.RefuseUnreadable(ambiguity, task, reply)
			} else {
				connection.FromAgent(ctx, m, task, reply)
			}
		}
	}
}
