package transport

import (
	"context"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/cloakpipe-tools/cloakpipe/gate/internal/proxy"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// HTTPConfig is gate.Service, with its files read and its defaults filled in.
type HTTPConfig struct {
	// Task is that of every agent, unless there is a TaskKey.
	Task                     jsonval.Object
	TaskKey                  *keys.Public
	Token                    string
	Hosts, Origins           []string
	MaxSessions, MaxInFlight int
	SessionIdle, Drain       time.Duration
	Hurry                    <-chan struct{}
	Metrics                  *Metrics
}

const (
	// An agent has so long to send its headers, its body, and to take each part of an answer.
	headerTimeout  = 5 * time.Second
	bodyTimeout    = 20 * time.Second
	writeTimeout   = 30 * time.Second
	maxHeaderBytes = 64 << 10
	spareSlots     = 64
)

// service serves many agents over Streamable HTTP.
type service struct {
	HTTPConfig
	proxy  *proxy.Proxy
	server proxy.Server
	guard  *guard
	// draining ends when no more work is taken.
	draining                context.Context
	inFlight, spare, bodies *semaphore.Weighted
	health                  health
	// holdRoom leaves half of the requests in flight to those that do not wait for approval.
	holdRoom *proxy.HoldRoom
	// remote is for all requests without a session, in front of an HTTP server.
	remote proxy.ServerState

	mu       sync.Mutex
	sessions map[string]*backend
	// shared has, by task, the process for requests without a session.
	shared map[string]*backend
	// backends are all that have not ended. It is nil once the service has drained.
	backends map[*backend]bool
}

// ServeHTTP serves /mcp, /health and /metrics until ctx ends, and then drains.
func ServeHTTP(ctx context.Context, p *proxy.Proxy, server proxy.Server, listener net.Listener, config HTTPConfig) error {
	guard, err := newGuard(p.Admitter, listener.Addr(), config)
	if err != nil {
		return err
	}
	if config.TaskKey == nil {
		p.Admitter.LogUncallableTools(config.Task)
	}
	if err := p.Admitter.Start(); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &service{
		HTTPConfig: config, proxy: p, server: server, guard: guard, draining: ctx, holdRoom: proxy.NewHoldRoom(config.MaxInFlight / 2),
		sessions: map[string]*backend{}, shared: map[string]*backend{}, backends: map[*backend]bool{},
		inFlight: semaphore.NewWeighted(int64(config.MaxInFlight)), spare: semaphore.NewWeighted(spareSlots), bodies: semaphore.NewWeighted(maxBodiesHeld),
	}
	web := &http.Server{
		Handler: s, ReadHeaderTimeout: headerTimeout, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: maxHeaderBytes,
		ErrorLog: slog.NewLogLogger(p.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	p.Log.Info("listening", "url", "http://"+listener.Addr().String()+"/mcp")
	select {
	case err = <-failed:
		stop()
	case <-ctx.Done():
	}
	s.drain(web)
	return err
}

func (s *service) drain(web *http.Server) {
	s.proxy.Log.Info("draining", "for", s.Drain)
	waiting, stopWaiting := context.WithTimeout(context.Background(), s.Drain)
	defer stopWaiting()
	go func() {
		select {
		case <-s.Hurry:
			stopWaiting()
		case <-waiting.Done():
		}
	}()
	// The port stays open meanwhile, since a call may need the agent's reply to a question of the server's.
	for waiting.Err() == nil && !s.inFlight.TryAcquire(int64(s.MaxInFlight)) {
		time.Sleep(5 * time.Millisecond)
	}
	s.mu.Lock()
	backends := slices.Collect(maps.Keys(s.backends))
	s.backends = nil
	s.mu.Unlock()
	var closing sync.WaitGroup
	for _, b := range backends {
		closing.Go(func() {
			b.connection.AwaitAnswers(waiting)
			b.connection.CloseAndWait(waiting)
		})
	}
	closing.Wait()
	s.remote.Close()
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

var noSuchMethod = &rejection{http.StatusMethodNotAllowed, "/mcp takes POST, and in a session GET and DELETE"}

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if rejected := s.route(w, r); rejected != nil {
		s.reject(w, r, rejected)
	}
}

func (s *service) route(w http.ResponseWriter, r *http.Request) *rejection {
	if rejected := s.guard.checkSite(r); rejected != nil {
		return rejected
	}
	if s.guard.origins.admit(w, r) {
		return nil
	}
	if r.URL.Path == "/health" {
		s.serveHealth(w)
		return nil
	}
	by, rejected := s.guard.authenticate(r)
	switch {
	case rejected != nil:
		return rejected
	case r.URL.Path == "/metrics":
		s.Metrics.handler.ServeHTTP(w, r)
		return nil
	case r.URL.Path != "/mcp":
		return &rejection{http.StatusNotFound, "the gate serves /mcp, /health and /metrics"}
	case r.Method == http.MethodDelete:
		return s.endSession(w, r, by)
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
		slots = s.spare
		if r.Method == http.MethodGet || r.ContentLength > smallBody || !slots.TryAcquire(1) {
			return full
		}
	}
	defer slots.Release(1)
	s.Metrics.inFlight.Inc()
	defer s.Metrics.inFlight.Dec()
	if r.Method == http.MethodGet {
		return s.serveStream(w, r, by)
	}
	return s.post(w, r, by, full)
}

func (s *service) reject(w http.ResponseWriter, r *http.Request, rejected *rejection) {
	s.Metrics.countRejection(rejected.status)
	switch rejected.status {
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
	http.Error(w, rejected.why, rejected.status)
}
