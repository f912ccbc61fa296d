package gate

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/mcp"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	// A body up to smallBody is read at once. Larger ones share maxBodiesHeld.
	smallBody     = 32 << 10
	maxBodiesHeld = 128 << 20
	// A proxy takes a silent stream for a dead one.
	keepAliveEvery = 15 * time.Second
	// orphanPatience is for a call of a session whose agent has hung up, which there is no cancellation.
	orphanPatience = 10 * time.Minute
)

var tooLarge = &rejection{http.StatusRequestEntityTooLarge, "a message may be 16 MiB"}

// readBody gives what the caller must release of s.bodies.
func (s *service) readBody(w http.ResponseWriter, r *http.Request) (body []byte, held int64, no *rejection) {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return nil, 0, &rejection{http.StatusUnsupportedMediaType, "the Content-Type must be application/json"}
	}
	if r.ContentLength > mcp.MaxFromAgent {
		return nil, 0, tooLarge
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(bodyPatience)) // every connection here has deadlines
	var read bytes.Buffer
	for piece := int64(smallBody); ; piece = min(int64(read.Len()), 1<<20) {
		switch _, err := io.CopyN(&read, r.Body, piece); {
		case read.Len() > mcp.MaxFromAgent:
			return nil, held, tooLarge
		case errors.Is(err, io.EOF):
			_ = control.SetReadDeadline(time.Time{})
			return read.Bytes(), held, nil
		case err != nil:
			return nil, held, &rejection{http.StatusRequestTimeout, "the body did not arrive in time"}
		case !s.bodies.TryAcquire(piece):
			return nil, held, &rejection{http.StatusServiceUnavailable, "too many large messages are in flight"}
		}
		held += piece
	}
}

var versionForm = lazy.Regexp(`^\d{4}-\d\d-\d\d$`)

// checkHeaders gives the error for headers that say something else than the message, or nil.
func (s *service) checkHeaders(header http.Header, m *mcp.Message) jsontext.Value {
	if name := m.Mismatch(header, s.gate.mirrorsFor(m)); name != "" {
		return mcp.Failure(mcp.HeaderMismatch, "the header "+name+" is missing, or disagrees with the body")
	}
	switch version := header.Get(mcp.VersionHeader); {
	case version == "" || m.IsModern():
	case !versionForm().MatchString(version):
		return mcp.Failure(mcp.InvalidRequest, "the header "+mcp.VersionHeader+" is no version")
	case version >= mcp.FirstModernVersion && m.IsRequest() && m.Method != mcp.Initialize:
		return mcp.Failure(mcp.InvalidParams, "a request of this version needs "+mcp.VersionKey+" in its _meta")
	}
	return nil
}

// post takes no request, and no call, if full says why not.
func (s *service) post(w http.ResponseWriter, r *http.Request, by caller, full *rejection) *rejection {
	body, held, no := s.readBody(w, r)
	defer s.bodies.Release(held)
	if no != nil {
		return no
	}
	accept := strings.Join(r.Header.Values("Accept"), ",")
	out := &responder{w: w, takesEvents: accept == "" || strings.Contains(accept, mcp.EventStream) || strings.Contains(accept, "*/*")}
	m, ambiguity := mcp.ReadFromAgent(body)
	if full != nil && (ambiguity != nil || !m.IsResponse() && m.Method != mcp.Cancelled) {
		return full
	}
	if ambiguity != nil {
		refused := s.gate.refuseUnread(ambiguity, by.task)
		refused.wait()
		out.whole(http.StatusOK, refused.answer())
		return nil
	}
	if failure := s.checkHeaders(r.Header, m); failure != nil {
		s.gate.metrics.rejected.WithLabelValues(strconv.Itoa(http.StatusBadRequest)).Inc()
		out.whole(http.StatusBadRequest, mcp.Response(m.ID, "error", failure))
		return nil
	}
	if m.Header = (http.Header{}); s.server.isRemote {
		for name, values := range r.Header {
			if strings.HasPrefix(name, mcp.ParamPrefix) || name == mcp.VersionHeader {
				m.Header[name] = values
			}
		}
	}
	if m.Method == mcp.Cancelled && s.server.isRemote && r.Header.Get(mcp.SessionHeader) == "" {
		s.cancelWithoutSession(m, by)
		w.WriteHeader(http.StatusAccepted)
		return nil
	}
	c, no := s.channelFor(r, m, by)
	if no != nil {
		return no
	}
	defer s.leave(c)
	if m.IsRequest() {
		s.exchange(r, out, c, m, by)
	} else {
		c.tell(m, by)
		w.WriteHeader(http.StatusAccepted)
	}
	return nil
}

// cancelWithoutSession finds the request among those that have a channel each. Two of one task with that id are both left alone.
func (s *service) cancelWithoutSession(m *mcp.Message, by caller) {
	s.mu.Lock()
	channels := slices.Collect(maps.Keys(s.channels))
	s.mu.Unlock()
	channels = slices.DeleteFunc(channels, func(c *channel) bool { return c.session != "" || c.find(m, by) == nil })
	if len(channels) == 1 {
		channels[0].tell(m, by)
	}
}

// exchange gives a request to the gate, and writes what comes of it.
func (s *service) exchange(r *http.Request, out *responder, c *channel, m *mcp.Message, by caller) {
	ctx, isNew := r.Context(), c.session != "" && r.Header.Get(mcp.SessionHeader) == ""
	if m.Method == mcp.Listen {
		var stop context.CancelFunc
		ctx, stop = s.whileWelcome(ctx, by)
		defer stop()
	}
	if isNew {
		out.w.Header().Set(mcp.SessionHeader, c.session)
	}
	e := c.ask(m, by, out.takesEvents)
	quiet := time.NewTicker(keepAliveEvery)
	defer quiet.Stop()
	for isOpen := true; isOpen; {
		select {
		case <-ctx.Done():
			isOpen = false
		case <-quiet.C:
			isOpen = !out.takesEvents || out.send()
		case <-e.out.filled:
			lines, isLast := e.out.take()
			if !isLast {
				isOpen = out.send(lines...)
				continue
			}
			if isNew && (len(lines) == 0 || mcp.Members(lines[len(lines)-1]).Get("result") == nil) {
				out.w.Header().Del(mcp.SessionHeader)
				s.retire(c)
			}
			if out.isStreaming || len(lines) != 1 {
				out.send(lines...)
			} else {
				out.whole(statusOf(m, lines[0]), lines[0])
			}
			return
		}
	}
	if c.abandon(e, m.IsModern()); isNew {
		s.retire(c)
	}
}

// statusOf is 200, but for the errors to which 2026-07-28 gives a status of their own.
func statusOf(request *mcp.Message, answer []byte) int {
	if !request.IsModern() || !bytes.Contains(answer, []byte(`"error"`)) {
		return http.StatusOK
	}
	switch code, _ := strconv.Atoi(string(mcp.Members(mcp.Members(answer).Get("error")).Get("code"))); code {
	case mcp.MethodNotFound:
		return http.StatusNotFound
	case mcp.InvalidParams, mcp.HeaderMismatch, mcp.MissingCapability, mcp.UnsupportedVersion:
		return http.StatusBadRequest
	case errorCode(upstreamUnavailable, true):
		// That is how a server with sessions only may have met it, and the agent then tries the handshake.
		if request.Method == "server/discover" {
			return http.StatusBadRequest
		}
	}
	return http.StatusOK
}
