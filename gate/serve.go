package gate

import (
	"context"
	"errors"
	"io"

	"github.com/cloakpipe-tools/cloakpipe/gate/internal/transport"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/taskcontext"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// ErrServerEnded is in the error for a server that ended before the agent did.
var ErrServerEnded = transport.ErrServerEnded

// Serve connects an agent, which speaks MCP's stdio transport on in and out, to a server.
// The task context is a JSON object, or nil.
//
// When in ends, Serve waits up to 10 seconds for the answers that are owed; when ctx does, it does not.
// It then ends the server and returns nil. A read of in, or a write to out, may still be blocked.
func (g *Gate) Serve(ctx context.Context, in io.Reader, out io.Writer, server Server, taskContext []byte) error {
	task, err := parseTask(taskContext)
	if err != nil {
		return err
	}
	reached, err := g.reach(server)
	if err != nil {
		return err
	}
	return transport.ServeStdio(ctx, g.proxy, reached, in, out, task)
}

func parseTask(text []byte) (jsonval.Object, error) {
	if text == nil {
		return nil, nil
	}
	if task, err := taskcontext.Parse(string(text)); err == nil {
		return task, nil
	}
	return nil, errors.New("the task context must be an object in strict JSON")
}
