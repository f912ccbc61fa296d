package gate

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/semaphore"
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
	// MaxSessions and MaxInFlight bound the sessions, and the requests and streams that are open.
	MaxSessions, MaxInFlight int
	// SessionIdle is how long a session with nothing open is kept.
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

const (
	// An agent has so long to send its headers, its body, and to take each part of an answer.
	headerPatience = 5 * time.Second
	bodyPatience   = 20 * time.Second
	writePatience  = 30 * time.Second
	maxHeaderBytes = 64 << 10
	spareSlots     = 64
)

// service is a Service at work.
type service struct {
	Service
	gate   *Gate
	server Server
	guard  *guard
	// draining ends when no more work is taken.
	draining                context.Context
	inFlight, spare, bodies *semaphore.Weighted
	health                  health
	// census is that of a remote server, for all requests without a session.
	census census

	mu       sync.Mutex
	sessions map[string]*channel
	// shared is the process for requests without a session, or nil.
	shared *channel
	// channels are all that have not ended.
	channels map[*channel]bool
}

// Listen serves /mcp, /health and /metrics until ctx ends. It then takes no more requests, waits for the calls in flight,
// ends its servers, closes the listener and returns nil.
func (g *Gate) Listen(ctx context.Context, listener net.Listener, server Server, config Service) error {
	defer listener.Close()
	guard, err := newGuard(g, listener.Addr(), config)
	if err = cmp.Or(err, server.fault); err != nil {
		return err
	}
	config.MaxSessions, config.MaxInFlight = cmp.Or(config.MaxSessions, DefaultMaxSessions), cmp.Or(config.MaxInFlight, DefaultMaxInFlight)
	config.SessionIdle, config.Drain = cmp.Or(config.SessionIdle, DefaultSessionIdle), cmp.Or(config.Drain, DefaultDrain)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &service{
		Service: config, gate: g, server: server, guard: guard, draining: ctx, sessions: map[string]*channel{}, channels: map[*channel]bool{},
		inFlight: semaphore.NewWeighted(int64(config.MaxInFlight)), spare: semaphore.NewWeighted(spareSlots), bodies: semaphore.NewWeighted(maxBodiesHeld),
	}
	web := &http.Server{
		Handler: s, ReadHeaderTimeout: headerPatience, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: maxHeaderBytes,
		ErrorLog: slog.NewLogLogger(g.log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	g.log.Info("listening", "url", "http://"+listener.Addr().String()+"/mcp")
	select {
	case err = <-failed:
		stop()
	case <-ctx.Done():
	}
	s.drain(web)
	return err
}

func (s *service) drain(web *http.Server) {
	s.gate.log.Info("draining", "for", s.Drain)
	patience, cancel := context.WithTimeout(context.Background(), s.Drain)
	defer cancel()
	go func() {
		select {
		case <-s.Hurry:
			cancel()
		case <-patience.Done():
		}
	}()
	// The port stays open meanwhile, since a call may need the agent's reply to a question of the server's.
	for patience.Err() == nil && !s.inFlight.TryAcquire(int64(s.MaxInFlight)) {
		time.Sleep(5 * time.Millisecond)
	}
	s.mu.Lock()
	channels := slices.Collect(maps.Keys(s.channels))
	s.channels = nil
	s.mu.Unlock()
	var closing sync.WaitGroup
	for _, c := range channels {
		closing.Go(func() {
			c.link.awaitAnswers(patience)
			c.link.closeWithin(patience)
		})
	}
	closing.Wait()
	last, giveUp := context.WithTimeout(context.Background(), 200*time.Millisecond)
	defer giveUp()
	if web.Shutdown(last) != nil {
		web.Close()
	}
}

// rejection turns a request away before any decision.
type rejection struct {
	status int
	why    string
}

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if no := s.route(w, r); no != nil {
		s.reject(w, r, no)
	}
}

func (s *service) route(w http.ResponseWriter, r *http.Request) *rejection {
	if no := s.guard.checkSite(r); no != nil {
		return no
	}
	if r.URL.Path == "/health" {
		s.serveHealth(w)
		return nil
	}
	caller, no := s.guard.authenticate(r)
	switch {
	case no != nil:
		return no
	case r.URL.Path == "/metrics":
		promhttp.HandlerFor(s.gate.metrics.registry, promhttp.HandlerOpts{DisableCompression: true}).ServeHTTP(w, r)
		return nil
	case r.URL.Path != "/mcp":
		return &rejection{http.StatusNotFound, "the gate serves /mcp, /health and /metrics"}
	case r.Method == http.MethodDelete:
		return s.endSession(w, r, caller)
	case r.Method != http.MethodPost && r.Method != http.MethodGet:
		return noSuchMethod
	}
	// With no room for a request there is still some for a cancellation or a reply, which makes room.
	slots, full := s.inFlight, (*rejection)(nil)
	if s.draining.Err() != nil {
		full = notServing
	} else if !slots.TryAcquire(1) {
		full = &rejection{http.StatusServiceUnavailable, "too many requests are in flight"}
	}
	if full != nil {
		if slots = s.spare; r.Method == http.MethodGet || r.ContentLength > smallBody || !slots.TryAcquire(1) {
			return full
		}
	}
	defer slots.Release(1)
	s.gate.metrics.inFlight.Inc()
	defer s.gate.metrics.inFlight.Dec()
	if r.Method == http.MethodGet {
		return s.serveStream(w, r, caller)
	}
	return s.post(w, r, caller, full)
}

var noSuchMethod = &rejection{http.StatusMethodNotAllowed, "/mcp takes POST, and in a session GET and DELETE"}

func (s *service) reject(w http.ResponseWriter, r *http.Request, no *rejection) {
	s.gate.metrics.rejected.WithLabelValues(strconv.Itoa(no.status)).Inc()
	switch no.status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", `Bearer realm="cloakpipe"`)
	case http.StatusMethodNotAllowed:
		w.Header().Set("Allow", "POST")
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	// The server would else wait for the rest of the body, before the answer or after it.
	if r.ContentLength != 0 {
		w.Header().Set("Connection", "close")
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(time.Second))
	}
	http.Error(w, no.why, no.status)
}
