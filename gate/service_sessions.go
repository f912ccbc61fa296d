package gate

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/mcp"
)

var (
	noSuchSession = &rejection{http.StatusNotFound, "there is no such session; start one with initialize"}
	notServing    = &rejection{http.StatusServiceUnavailable, "the gate is shutting down"}
	noServer      = &rejection{http.StatusBadGateway, "the gate cannot start the server"}
)

// open connects a new channel. The caller holds s.mu.
func (s *service) open(c *channel, known *census) (*channel, *rejection) {
	if s.channels == nil {
		return nil, notServing
	}
	c.exchanges, c.byToken, c.asked, c.unasked = map[mcp.Key]*exchange{}, map[mcp.Key]*exchange{}, map[mcp.Key]string{}, newOutbox()
	c.hasOneTask = s.guard.taskKey == nil || !c.isShared
	c.link = s.gate.newLink(c.route, known)
	if err := c.link.connect(s.server); err != nil {
		s.gate.log.Error("a request has no server", "why", err)
		return nil, noServer
	}
	s.channels[c] = true
	go func() {
		select {
		case <-c.link.ended:
		case <-c.link.closing:
		}
		if !c.link.isClosing() {
			s.gate.log.Warn("a server has ended", "why", c.link.whyEnded)
		}
		s.retire(c)
		<-c.link.closed
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.channels, c)
	}()
	return c, nil
}

// retire gives a channel no more requests, and ends its server.
func (s *service) retire(c *channel) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if delete(s.sessions, c.session); s.shared == c {
		s.shared = nil
	}
	s.gate.metrics.sessions.Set(float64(len(s.sessions)))
	c.link.close()
}

// channelFor gives the channel for a message, which the caller must leave.
func (s *service) channelFor(r *http.Request, m *mcp.Message, by caller) (c *channel, no *rejection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch hasSessions := !m.IsModern(); {
	case hasSessions && r.Header.Get(mcp.SessionHeader) != "":
		return s.enterLocked(r, by)
	case hasSessions && m.Method == mcp.Initialize && m.IsRequest():
		if len(s.sessions) >= s.MaxSessions {
			return nil, &rejection{http.StatusServiceUnavailable, "too many sessions are open"}
		}
		if c, no = s.open(&channel{session: rand.Text(), owner: by.name}, new(census)); no == nil {
			s.sessions[c.session] = c
			s.gate.metrics.sessions.Set(float64(len(s.sessions)))
		}
	case s.server.isRemote:
		c, no = s.open(&channel{}, &s.census)
	case s.shared == nil:
		s.shared, no = s.open(&channel{isShared: true, prefix: rand.Text()[:8]}, new(census))
		fallthrough
	default:
		c = s.shared
	}
	if c != nil {
		c.users++
	}
	return c, no
}

// enterLocked finds a request's session. To another task it does not exist.
func (s *service) enterLocked(r *http.Request, by caller) (*channel, *rejection) {
	c := s.sessions[r.Header.Get(mcp.SessionHeader)]
	if c == nil || c.owner != by.name {
		return nil, noSuchSession
	}
	c.users++
	return c, nil
}

func (s *service) enter(r *http.Request, by caller) (*channel, *rejection) {
	if r.Header.Get(mcp.SessionHeader) == "" || r.Header.Get(mcp.VersionHeader) >= mcp.FirstModernVersion {
		return nil, noSuchMethod
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.enterLocked(r, by)
}

// leave starts a session's idle time. A channel that was for one request ends once that is answered.
func (s *service) leave(c *channel) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c.users--
	c.left = time.Now()
	switch {
	case c.isShared:
	case c.session == "":
		go s.retireWhenAnswered(c)
	case c.idle == nil:
		c.idle = time.AfterFunc(s.SessionIdle, func() { s.expire(c) })
	default:
		c.idle.Reset(s.SessionIdle)
	}
}

func (s *service) retireWhenAnswered(c *channel) {
	c.link.drain(context.Background())
	s.retire(c)
}

func (s *service) expire(c *channel) {
	s.mu.Lock()
	isIdle := c.users == 0 && time.Since(c.left) >= s.SessionIdle
	if isIdle && !c.link.requests.owesNothing() {
		isIdle = false
		c.idle.Reset(s.SessionIdle)
	}
	s.mu.Unlock()
	if isIdle {
		s.retire(c)
	}
}

func (s *service) endSession(w http.ResponseWriter, r *http.Request, by caller) *rejection {
	c, no := s.enter(r, by)
	if no == nil {
		s.retire(c)
		w.WriteHeader(http.StatusNoContent)
	}
	return no
}

// serveStream is a session's GET, on which the server speaks unasked. A later one takes over.
func (s *service) serveStream(w http.ResponseWriter, r *http.Request, by caller) *rejection {
	c, no := s.enter(r, by)
	if no != nil {
		return no
	}
	defer s.leave(c)
	ctx, stop := s.whileWelcome(r.Context(), by)
	defer stop()
	defer c.listen(stop)()
	out := &responder{w: w, takesEvents: true}
	for isOpen := out.send(); isOpen; {
		select {
		case <-c.unasked.filled:
			lines, _ := c.unasked.take()
			isOpen = out.send(lines...)
		case <-time.After(keepAliveEvery):
			isOpen = out.send()
		case <-c.link.closed:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
	return nil
}

// whileWelcome is for a stream that has no end of its own. It ends with the caller's token, and when the gate drains.
func (s *service) whileWelcome(ctx context.Context, by caller) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithDeadline(ctx, cmp.Or(by.until, time.Now().AddDate(100, 0, 0)))
	forget := context.AfterFunc(s.draining, cancel)
	return ctx, func() {
		forget()
		cancel()
	}
}
