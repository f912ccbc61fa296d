package transport

import (
	"bytes"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/gate/internal/admit"
	"github.com/cloakpipe-tools/cloakpipe/gate/internal/proxy"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
)

const (
	// A body up to smallBody is read at once. Larger ones share maxBodiesHeld.
	smallBody     = 32 << 10
	maxBodiesHeld = 128 << 20
	// A proxy takes a silent stream for a dead one.
	keepAliveInterval = 15 * time.Second
)

var tooLarge = &rejection{http.StatusRequestEntityTooLarge, "a message may be 16 MiB"}

// readBody gives what the caller must release of s.bodies.
func (s *service) readBody(w http.ResponseWriter, r *http.Request) (body []byte, held int64, rejected *rejection) {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return nil, 0, &rejection{http.StatusUnsupportedMediaType, "the Content-Type must be application/json"}
	}
	if r.ContentLength > mcp.MaxFromAgent {
		return nil, 0, tooLarge
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(bodyTimeout)) // every connection here has deadlines
	var read bytes.Buffer
	for piece := int64(smallBody); ; piece = min(int64(read.Len()), 1<<20) {
		_, err := io.CopyN(&read, r.Body, piece)
		switch {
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

// checkHeaders gives the error for headers that say something else than the message, or nil.
func (s *service) checkHeaders(header http.Header, m *mcp.Message) jsontext.Value {
	if name := m.Mismatch(header, s.proxy.MirrorsFor(m)); name != "" {
		return mcp.Failure(mcp.HeaderMismatch, "the header "+name+" is missing, or disagrees with the body")
	}
	if header.Get(mcp.VersionHeader) == mcp.FirstModernVersion && !m.IsModern() && m.IsRequest() && m.Method != mcp.Initialize {
		return mcp.Failure(mcp.InvalidParams, "a request of this version needs "+mcp.VersionKey+" in its _meta")
	}
	return nil
}

// post takes only a response or a cancellation if full says that there is no room.
func (s *service) post(w http.ResponseWriter, r *http.Request, by agent, full *rejection) *rejection {
	body, held, rejected := s.readBody(w, r)
	defer s.bodies.Release(held)
	if rejected != nil {
		return rejected
	}
	accept := strings.Join(r.Header.Values("Accept"), ",")
	out := &responder{w: w, takesEvents: accept == "" || strings.Contains(accept, mcp.EventStream) || strings.Contains(accept, "*/*")}
	m, ambiguity := mcp.ReadFromAgent(body)
	if full != nil && (ambiguity != nil || !m.IsResponse() && m.Method != mcp.Cancelled) {
		return full
	}
	if ambiguity != nil {
		out.whole(http.StatusOK, s.proxy.RefuseUnreadable(ambiguity, by.task))
		return nil
	}
	if failure := s.checkHeaders(r.Header, m); failure != nil {
		s.Metrics.countRejection(http.StatusBadRequest)
		out.whole(http.StatusBadRequest, mcp.Response(m.ID, "error", failure))
		return nil
	}
	// Without a session an id does not say whose request is meant, so an agent cancels only by closing its own stream.
	if m.Method == mcp.Cancelled && (m.IsModern() || r.Header.Get(mcp.SessionHeader) == "") {
		if m.IsRequest() {
			return &rejection{http.StatusBadRequest, "a cancellation is a notification, and has no id"}
		}
		w.WriteHeader(http.StatusAccepted)
		return nil
	}
	if s.server.IsRemote {
		m.Header = headersToPassOn(r.Header)
	}
	b, rejected := s.backendFor(r, m, by)
	if rejected != nil {
		return rejected
	}
	defer s.leave(b)
	if m.IsRequest() {
		s.exchange(r, out, b, m, by)
	} else if refusal := b.notify(m, by); refusal != nil {
		out.whole(http.StatusBadRequest, refusal) // a 2xx would say that it was accepted
	} else {
		w.WriteHeader(http.StatusAccepted)
	}
	return nil
}

func headersToPassOn(from http.Header) http.Header {
	kept := http.Header{}
	for name, values := range from {
		if strings.HasPrefix(name, mcp.ParamPrefix) || name == mcp.VersionHeader {
			kept[name] = values
		}
	}
	return kept
}

// exchange gives a request to the gate, and writes what comes of it.
func (s *service) exchange(r *http.Request, out *responder, b *backend, m *mcp.Message, by agent) {
	ctx, opensSession := r.Context(), b.session != "" && r.Header.Get(mcp.SessionHeader) == ""
	if m.Method == mcp.Listen {
		var stop context.CancelFunc
		ctx, stop = s.untilExpiryOrDrain(ctx, by)
		defer stop()
	}
	if opensSession {
		out.w.Header().Set(mcp.SessionHeader, b.session)
	}
	holding := ctx
	if s.proxy.MayHold(m) {
		var stop context.CancelFunc
		holding, stop = s.untilExpiryOrDrain(ctx, by)
		defer stop()
	}
	e := b.ask(holding, m, by, out.takesEvents)
	keepAlive := time.NewTicker(keepAliveInterval)
	defer keepAlive.Stop()
	for isOpen := true; isOpen; {
		select {
		case <-ctx.Done():
			isOpen = false
		case <-keepAlive.C:
			isOpen = !out.takesEvents || out.send()
		case <-e.out.filled:
			lines, isLast := e.out.take()
			if !isLast {
				isOpen = out.send(lines...)
				continue
			}
			if opensSession && (len(lines) == 0 || mcp.Members(lines[len(lines)-1]).Get("result") == nil) {
				out.w.Header().Del(mcp.SessionHeader)
				s.retire(b)
			}
			if out.isStreaming || len(lines) != 1 {
				out.send(lines...)
			} else {
				out.whole(statusOf(m, lines[0]), lines[0])
			}
			return
		}
	}
	b.abandon(e)
	if opensSession {
		s.retire(b)
	}
}

// statusOf is 200, but for the errors to which 2026-07-28 gives a status of their own.
func statusOf(request *mcp.Message, answer []byte) int {
	if !request.IsModern() || !bytes.Contains(answer, []byte(`"error"`)) {
		return http.StatusOK
	}
	switch mcp.ErrorCode(mcp.Members(answer)) {
	case mcp.MethodNotFound:
		return http.StatusNotFound
	case mcp.InvalidParams, mcp.HeaderMismatch, mcp.MissingCapability, mcp.UnsupportedVersion:
		return http.StatusBadRequest
	case proxy.ErrorCode(admit.UpstreamUnavailable, true):
		// That is how a server with sessions only may have met it, and the agent then tries the handshake.
		if request.Method == "server/discover" {
			return http.StatusBadRequest
		}
	}
	return http.StatusOK
}
