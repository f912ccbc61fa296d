package gate

import (
	"cmp"
	"context"
	"errors"
	"net"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/gate/internal/transport"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
)

// Service says how a gate serves many agents over Streamable HTTP. Each member but Hurry is a flag of `cloakpipe gate`; a zero one has its default.
type Service struct {
	// TaskContext is a JSON object for all agents, or nil.
	TaskContext []byte
	// TaskKey is, in its place, the path of the key that signs each request's task.
	TaskKey string
	// Token is the bearer token for all but /health. Off loopback, it or TaskKey is needed.
	Token string
	// Hosts are names that a request may have as its Host, besides those of loopback, when the gate listens there.
	Hosts []string
	// Origins are the web pages, such as https://app.example.com, that may use the gate from a browser.
	Origins []string
	// MaxSessions bounds the sessions, and as many again the tasks that have a process without one.
	// MaxInFlight bounds the requests and streams that are open.
	MaxSessions, MaxInFlight int
	// SessionIdle is how long a session, or a task's process, is kept with nothing open.
	SessionIdle time.Duration
	// Drain is how long calls in flight are waited for at the end.
	Drain time.Duration
	// Hurry, once closed, ends that wait. The command closes it at a second signal.
	Hurry <-chan struct{}
}

// The defaults of a Service.
const (
	DefaultMaxSessions = 100
	DefaultMaxInFlight = 4096
	DefaultSessionIdle = 15 * time.Minute
	DefaultDrain       = 20 * time.Second
)

// Listen serves /mcp, /health and /metrics until ctx ends. It then takes no more requests, waits for the calls in flight,
// ends its servers, closes the listener and returns nil.
func (g *Gate) Listen(ctx context.Context, listener net.Listener, server Server, config Service) error {
	defer listener.Close()
	resolved, err := config.resolve()
	if err != nil {
		return err
	}
	reached, err := g.reach(server)
	if err != nil {
		return err
	}
	resolved.Metrics = g.httpMetrics()
	return transport.ServeHTTP(ctx, g.proxy, reached, listener, resolved)
}

func (s Service) resolve() (config transport.HTTPConfig, err error) {
	config = transport.HTTPConfig{
		Token: s.Token, Hosts: s.Hosts, Origins: s.Origins, Hurry: s.Hurry,
		MaxSessions: cmp.Or(s.MaxSessions, DefaultMaxSessions), MaxInFlight: cmp.Or(s.MaxInFlight, DefaultMaxInFlight),
		SessionIdle: cmp.Or(s.SessionIdle, DefaultSessionIdle), Drain: cmp.Or(s.Drain, DefaultDrain),
	}
	if s.TaskKey == "" {
		config.Task, err = parseTask(s.TaskContext)
		return config, err
	}
	if s.TaskContext != nil {
		return config, errors.New("with a task key each request brings its own task context, so the gate takes none")
	}
	key, err := keys.ReadPublic(s.TaskKey)
	config.TaskKey = &key
	return config, err
}
