package upstream

import (
	"cmp"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
)

const (
	// maxResumptions is how often in a row a request's stream is resumed without a new event.
	maxResumptions = 3
	resumeDelay    = 500 * time.Millisecond
	maxResumeDelay = 5 * time.Second
	// strayTimeout is for an answer that comes on the GET stream, after its own has ended.
	strayTimeout = 2 * time.Second
)

// postRequest posts a request once, and reads the response. The failure applies only if the request is still unanswered.
func (r *remote) postRequest(s *session, e *exchange) Failure {
	response, err := r.post(e.ctx, s, e.message, e.markWritten)
	if err != nil {
		return Failure{Why: err, IsUnsent: errors.Is(err, ErrUnsent)}
	}
	defer response.Body.Close()
	failure := r.failureOf(response)
	if response.StatusCode/100 != 2 {
		r.readRefusal(response, e, failure)
		return failure
	}
	if id := response.Header.Get(mcp.SessionHeader); e.message.Method == mcp.Initialize && id != "" {
		s = &session{id: id, handshake: e.message}
		r.setSession(s)
	}
	resumption := &mcp.Resumption{Delay: resumeDelay}
	if err := r.read(response, e, resumption); err != nil {
		failure.Why = err
	}
	if !e.message.IsModern() {
		r.awaitElsewhere(s, e, resumption, response.StatusCode == http.StatusAccepted)
	}
	return failure
}

// eachText gives a response's events, or else its whole body.
func eachText(response *http.Response, resumption *mcp.Resumption, receive func(text []byte)) error {
	if kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); kind == mcp.EventStream {
		return mcp.ReadEvents(response.Body, resumption, receive)
	}
	text, err := io.ReadAll(io.LimitReader(response.Body, mcp.MaxFromServer))
	if err == nil {
		receive(text)
	}
	return err
}

// read passes on a response's messages. e is nil for the GET stream.
func (r *remote) read(response *http.Response, e *exchange, resumption *mcp.Resumption) error {
	return eachText(response, resumption, func(text []byte) {
		messages := mcp.ReadFromServer(text)
		if messages == nil {
			r.logBody(text)
			r.fail(new(mcp.AnswerScanner).Answered(text), nil, Failure{Why: errUnreadable})
		}
		for _, m := range messages {
			r.deliver(m, e)
		}
	})
}

func (r *remote) deliver(m *mcp.Message, on *exchange) {
	if on != nil {
		m.Via = mcp.KeyOf(on.message.ID)
	}
	if m.IsResponse() {
		r.redactor.inResponse(m)
		r.mu.Lock()
		if e := r.open[mcp.KeyOf(m.ID)]; e != nil && e.message.Method == mcp.Initialize {
			r.session.version = cmp.Or(agreedVersion(m), r.session.version)
		}
		r.mu.Unlock()
		if e := r.settle(mcp.KeyOf(m.ID), nil); e != nil {
			time.AfterFunc(time.Second, e.end) // a stream that ends by itself leaves a connection that can be used again
		}
	}
	r.listener.Receive(m)
}

// awaitElsewhere waits for an answer that, in a session, may still come on a resumed stream or on the GET stream.
func (r *remote) awaitElsewhere(s *session, e *exchange, resumption *mcp.Resumption, isAccepted bool) {
	waiting, stop := context.WithCancel(e.ctx)
	defer stop()
	select {
	case <-e.settled:
		return
	default:
	}
	go func() {
		<-e.settled
		stop()
	}()
	if resumption.LastID != "" {
		r.follow(waiting, s, e, resumption, func() {})
	}
	r.mu.Lock()
	listening := s.listening
	r.mu.Unlock()
	if listening == nil {
		return
	}
	if !isAccepted {
		defer time.AfterFunc(strayTimeout, stop).Stop()
	}
	select {
	case <-waiting.Done():
	case <-listening.Done():
	}
}

// follow reads a stream by GET, and again each time that it ends, until the server has no more.
// It reports whether the session has expired. A server that has no such stream may answer 404 too, but does so from the start.
func (r *remote) follow(ctx context.Context, s *session, e *exchange, resumption *mcp.Resumption, answered func()) (hasExpired bool) {
	wasOpen := false
	for idle, isFirst := 0, e == nil; idle < maxResumptions || e == nil; idle, isFirst = idle+1, false {
		if !isFirst {
			select {
			case <-ctx.Done():
				return false
			case <-time.After(max(resumption.Delay, 10*time.Millisecond, min(time.Duration(idle)*resumeDelay, maxResumeDelay))):
			}
		}
		last, started := resumption.LastID, time.Now()
		response, err := r.do(ctx, s, http.MethodGet, nil, last)
		answered()
		if e == nil && !isFirst {
			r.listener.Missed()
		}
		if err != nil {
			continue
		}
		if response.StatusCode == http.StatusOK {
			wasOpen = true
			_ = r.read(response, e, resumption) // it is resumed however it ended
		}
		response.Body.Close()
		if !isRetryable(response) {
			return wasOpen && hasEndedSession(response)
		}
		if resumption.LastID != last || time.Since(started) > acceptTimeout {
			idle = -1
		}
	}
	return false
}

// isRetryable reports whether asking for a stream again may help.
func isRetryable(response *http.Response) bool {
	status := response.StatusCode
	return status == http.StatusConflict || status == http.StatusTooManyRequests || status/100 == 5 && status != http.StatusNotImplemented ||
		status == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), mcp.EventStream)
}

// startListening opens the GET stream, on which a server sends messages of its own accord, and waits briefly for it to be ready.
func (r *remote) startListening(s *session) {
	r.mu.Lock()
	if s.listening != nil || !r.slots.TryAcquire(1) {
		r.mu.Unlock()
		return
	}
	listening, stop := context.WithCancel(r.ctx)
	s.listening, s.stopListening = listening, stop
	r.mu.Unlock()
	ready, isReady := context.WithTimeout(r.ctx, 200*time.Millisecond)
	go func() {
		defer r.slots.Release(1)
		defer stop()
		hasExpired := r.follow(listening, s, nil, &mcp.Resumption{Delay: resumeDelay}, isReady)
		// An unused session is renewed only by the next request, or a server that ends every session at once would cause an endless loop.
		if hasExpired && r.expire(s) && !s.isUnused.Load() {
			_, _ = r.renew(s, 0) // the next request tries again, and reports a failure
		}
	}()
	<-ready.Done()
}
