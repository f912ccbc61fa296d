package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/mcp"
)

const (
	// answerPatience is for the answers that are owed when the agent's stream ends.
	answerPatience = 10 * time.Second
	// Hosts kill a server two seconds after they signal it.
	hurry = 1300 * time.Millisecond
)

// ErrServerEnded is in the error for a server that ended before the agent did.
var ErrServerEnded = errors.New("the server ended")

// Serve connects an agent, which speaks MCP's stdio transport on in and out, to a server.
// The task context is a JSON object, or nil.
//
// When in ends, Serve waits up to 10 seconds for the answers that are owed; when ctx does, it does not.
// It then ends the server and returns nil. A read of in, or a write to out, may still be blocked.
func (g *Gate) Serve(ctx context.Context, in io.Reader, out io.Writer, server Server, taskContext []byte) error {
	task, err := parseTask(taskContext)
	if err = cmp.Or(err, server.fault); err != nil {
		return err
	}
	g.nameUncallableTools(task)
	agent, leave := context.WithCancel(ctx)
	defer leave()
	writer := mcp.NewLineWriter(out)
	reply := func(line []byte) {
		if writer.Write(line) != nil {
			leave()
		}
	}
	l := g.newLink(func(m *mcp.Message) { reply(m.Text) }, new(census))
	if err = l.connect(server); err != nil {
		return err
	}
	go func() {
		defer leave()
		l.readAgent(agent, in, task, reply)
	}()
	select {
	case <-l.ended:
		err = fmt.Errorf("%w: %w", ErrServerEnded, l.whyEnded)
	case <-agent.Done():
		l.awaitAnswers(ctx)
	}
	leave()
	l.closeWithin(ctx)
	return err
}

func parseTask(text []byte) (jsonval.Object, error) {
	if text == nil {
		return nil, nil
	}
	value, _ := jsonval.Parse(string(text))
	if task, isObject := value.(jsonval.Object); isObject && !jsonval.Overflows(task) {
		return task, nil
	}
	return nil, errors.New("the task context must be an object in strict JSON")
}

func (l *link) readAgent(ctx context.Context, in io.Reader, task jsonval.Object, reply reply) {
	for reader := mcp.NewLineReader(in, mcp.MaxFromAgent); ; {
		line, err := reader.Next()
		switch {
		case ctx.Err() != nil:
			return
		case errors.Is(err, mcp.ErrTooLong):
			l.refuseFromAgent(mcp.TooLong, task, reply)
		case err != nil:
			return
		default:
			if m, ambiguity := mcp.ReadFromAgent(line); ambiguity != nil {
				l.refuseFromAgent(ambiguity, task, reply)
			} else {
				l.fromAgent(m, task, reply)
			}
		}
	}
}

func (l *link) awaitAnswers(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, answerPatience)
	defer cancel()
	go func() {
		defer cancel()
		l.drain(ctx)
	}()
	select {
	case <-ctx.Done():
	case <-l.ended:
	}
}

// closeWithin waits for a busy store or a slow agent only so long. What is then still in flight turns unknown when its lease ends.
func (l *link) closeWithin(ctx context.Context) {
	l.close()
	ctx, cancel := context.WithTimeout(ctx, l.lastPatience())
	defer cancel()
	select {
	case <-l.closed:
		return
	case <-ctx.Done():
	}
	select {
	case <-l.closed:
	case <-time.After(hurry):
	}
}

// lastPatience is none unless the server has ended first, since the wait for answers has been had.
func (l *link) lastPatience() time.Duration {
	select {
	case <-l.ended:
		return answerPatience
	default:
		return 0
	}
}
