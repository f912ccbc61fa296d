package transport

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"slices"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/gate/internal/proxy"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
)

var (
	noSuchSession  = &rejection{http.StatusNotFound, "there is no such session; start one with initialize"}
	notServing     = &rejection{http.StatusServiceUnavailable, "the gate is shutting down"}
	noServer       = &rejection{http.StatusBadGateway, "the gate cannot start the server"}
	unknownVersion = &rejection{http.StatusBadRequest, "the header " + mcp.VersionHeader + " names no version of MCP that this request can have"}
)

// publishedVersions are all that a message can have without naming its version in `_meta`. One that does name it is the server's to judge.
var publishedVersions = []string{"2024-10-07", "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", mcp.FirstModernVersion}

// namesUnknownVersion also takes the version that a session has agreed on, whatever it is. session may be nil.
func namesUnknownVersion(r *http.Request, session *backend) bool {
	return slices.ContainsFunc(r.Header.Values(mcp.VersionHeader), func(version string) bool {
		return !slices.Contains(publishedVersions, version) && (session == nil || version != session.agreedVersion())
	})
}

// backendFor gives the backend for a message, which the caller must leave.
func (s *service) backendFor(r *http.Request, m *mcp.Message, by agent) (*backend, *rejection) {
	if !m.IsModern() && r.Header.Get(mcp.SessionHeader) != "" {
		return s.enterSession(r, by)
	}
	isHandshake := !m.IsModern() && m.Method == mcp.Initialize && m.IsRequest()
	if !m.IsModern() && !isHandshake && namesUnknownVersion(r, nil) {
		return nil, unknownVersion
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var b *backend
	var rejected *rejection
	switch {
	case isHandshake:
		b, rejected = s.openSession(by)
	case s.server.IsRemote:
		b, rejected = s.open(&backend{owner: by.name})
	default:
		b, rejected = s.sharedProcess(by)
	}
	if b != nil {
		b.users++
	}
	return b, rejected
}

// openSession, sharedProcess, open and retireLocked are called with s.mu held.
func (s *service) openSession(by agent) (*backend, *rejection) {
	if len(s.sessions) >= s.MaxSessions {
		return nil, &rejection{http.StatusServiceUnavailable, "too many sessions are open"}
	}
	b, rejected := s.open(&backend{session: rand.Text(), owner: by.name})
	if b != nil {
		s.sessions[b.session] = b
		s.Metrics.sessions.Set(float64(len(s.sessions)))
	}
	return b, rejected
}

// sharedProcess is one for each task, since a process keeps state, such as handles to its background work.
func (s *service) sharedProcess(by agent) (*backend, *rejection) {
	if b := s.shared[by.name]; b != nil {
		return b, nil
	}
	if len(s.shared) >= s.MaxSessions {
		unused := s.longestIdleProcess()
		if unused == nil {
			return nil, &rejection{http.StatusServiceUnavailable, "too many tasks have a server at work"}
		}
		s.retireLocked(unused)
	}
	b, rejected := s.open(&backend{owner: by.name, idPrefix: rand.Text()[:8]})
	if b != nil {
		s.shared[by.name] = b
	}
	return b, rejected
}

func (s *service) longestIdleProcess() (found *backend) {
	for _, b := range s.shared {
		if b.users == 0 && (found == nil || b.lastUsed.Before(found.lastUsed)) && b.connection.IsIdle() {
			found = b
		}
	}
	return found
}

func (s *service) open(b *backend) (*backend, *rejection) {
	if s.backends == nil {
		return nil, notServing
	}
	b.exchanges, b.byToken, b.unasked = map[mcp.Key]*exchange{}, map[mcp.Key]*exchange{}, newOutbox()
	b.mu.Lock() // the server may speak before Connect returns
	defer b.mu.Unlock()
	options := proxy.Options{Unasked: b.route, IsSession: b.session != "", HoldRoom: s.holdRoom}
	if s.server.IsRemote {
		options.Shared = &s.remote
	}
	var err error
	b.connection, err = s.proxy.Connect(s.server, options)
	if err != nil {
		s.proxy.Log.Error("a request has no server", "why", err)
		return nil, noServer
	}
	s.backends[b] = true
	go s.removeWhenEnded(b)
	return b, nil
}

func (s *service) removeWhenEnded(b *backend) {
	select {
	case <-b.connection.Ended():
	case <-b.connection.Closing():
	}
	select {
	case <-b.connection.Closing():
	default:
		s.proxy.Log.Warn("a server has ended", "why", b.connection.WhyEnded())
	}
	s.retire(b)
	<-b.connection.Closed()
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.backends, b)
}

// retire gives a backend no more requests, and ends its server.
func (s *service) retire(b *backend) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.retireLocked(b)
}

func (s *service) retireLocked(b *backend) {
	delete(s.sessions, b.session)
	if s.shared[b.owner] == b {
		delete(s.shared, b.owner)
	}
	if b.idleTimer != nil {
		b.idleTimer.Stop()
	}
	s.Metrics.sessions.Set(float64(len(s.sessions)))
	b.connection.Close()
}

// enterSession finds a request's session, which the caller must leave. To another task it does not exist.
func (s *service) enterSession(r *http.Request, by agent) (*backend, *rejection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.sessions[r.Header.Get(mcp.SessionHeader)]
	if b == nil || b.owner != by.name {
		return nil, noSuchSession
	}
	if namesUnknownVersion(r, b) {
		return nil, unknownVersion
	}
	b.users++
	return b, nil
}

// requireSession is enterSession for a GET or a DELETE, which exist only in one.
func (s *service) requireSession(r *http.Request, by agent) (*backend, *rejection) {
	if r.Header.Get(mcp.SessionHeader) == "" || r.Header.Get(mcp.VersionHeader) == mcp.FirstModernVersion {
		return nil, noSuchMethod
	}
	return s.enterSession(r, by)
}

// leave starts a backend's idle time. One that was for a single request ends once that is answered.
func (s *service) leave(b *backend) {
	s.mu.Lock()
	defer s.mu.Unlock()
	b.users--
	b.lastUsed = time.Now()
	switch {
	case b.isShared() && s.TaskKey == nil: // the only task's process stays
	case !b.isShared() && b.session == "":
		go s.retireWhenAnswered(b)
	case b.idleTimer == nil:
		b.idleTimer = time.AfterFunc(s.SessionIdle, func() { s.retireIfIdle(b) })
	default:
		b.idleTimer.Reset(s.SessionIdle)
	}
}

func (s *service) retireWhenAnswered(b *backend) {
	b.connection.Drain(context.Background())
	s.retire(b)
}

func (s *service) retireIfIdle(b *backend) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case b.users > 0 || time.Since(b.lastUsed) < s.SessionIdle:
	case b.connection.IsIdle():
		s.retireLocked(b)
	default:
		b.idleTimer.Reset(s.SessionIdle)
	}
}

func (s *service) endSession(w http.ResponseWriter, r *http.Request, by agent) *rejection {
	b, rejected := s.requireSession(r, by)
	if rejected == nil {
		s.retire(b)
		w.WriteHeader(http.StatusNoContent)
	}
	return rejected
}

// serveStream is a session's GET, on which the server speaks unasked. A later one takes over.
func (s *service) serveStream(w http.ResponseWriter, r *http.Request, by agent) *rejection {
	b, rejected := s.requireSession(r, by)
	if rejected != nil {
		return rejected
	}
	defer s.leave(b)
	ctx, stop := s.untilExpiryOrDrain(r.Context(), by)
	defer stop()
	defer b.listen(stop)()
	out := &responder{w: w, takesEvents: true}
	for isOpen := out.send(); isOpen; {
		select {
		case <-b.unasked.filled:
			lines, _ := b.unasked.take()
			isOpen = out.send(lines...)
		case <-time.After(keepAliveInterval):
			isOpen = out.send()
		case <-b.connection.Closed():
			return nil
		case <-ctx.Done():
			return nil
		}
	}
	return nil
}

// untilExpiryOrDrain is for a stream that has no end of its own, and for a held call. It ends with the agent's token, and when the gate drains.
func (s *service) untilExpiryOrDrain(ctx context.Context, by agent) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithDeadline(ctx, cmp.Or(by.until, time.Now().AddDate(100, 0, 0)))
	forget := context.AfterFunc(s.draining, cancel)
	return ctx, func() {
		forget()
		cancel()
	}
}
