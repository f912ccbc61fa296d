package upstream

import (
	"context"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/mcp"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	// A request's stream is taken up again so many times in a row with nothing new on it.
	maxResumptions = 3
	resumeDelay    = 500 * time.Millisecond
	maxResumeDelay = 5 * time.Second
	// strayPatience is for an answer that comes on the GET stream, after its own has ended.
	strayPatience = 2 * time.Second
)

// ask posts a request, once, and reads what comes back. Its failure counts only if no answer has come by then.
func (r *remote) ask(e *exchange) Failure {
	var wasConnected atomic.Bool
	written := sync.OnceFunc(func() { close(e.written) })
	response, err := r.do(httptrace.WithClientTrace(e.life, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { wasConnected.Store(true) }, WroteRequest: func(httptrace.WroteRequestInfo) { written() },
	}), http.MethodPost, e.message, "")
	if written(); err != nil {
		return Failure{Why: err, IsUnsent: !wasConnected.Load()}
	}
	defer response.Body.Close()
	status := response.StatusCode
	// A time-out may have cut the server off in the middle of its work.
	failure := Failure{Why: fmt.Errorf("it gave HTTP %d, and no answer", status), IsRefusal: status/100 == 4 && status != http.StatusRequestTimeout && status != 499}
	if r.hasEndedSession(response) {
		if key := mcp.KeyOf(e.message.ID); r.settle(key, e) != nil {
			r.listener.Failed(key, Failure{Why: errSessionEnded, IsRefusal: true})
		}
		r.end(errSessionEnded)
		return failure
	}
	if session := response.Header.Get(mcp.SessionHeader); e.message.Method == mcp.Initialize && session != "" {
		r.mu.Lock()
		r.session = session
		r.mu.Unlock()
	}
	resumption := &mcp.Resumption{Delay: resumeDelay}
	if err := r.read(response, e, resumption, failure.IsRefusal); err != nil {
		failure.Why = err
	}
	if status/100 == 2 && !e.message.IsModern() {
		r.awaitElsewhere(e, resumption, status == http.StatusAccepted)
	}
	return failure
}

// read passes on a response's messages. e is nil for the GET stream.
func (r *remote) read(response *http.Response, e *exchange, resumption *mcp.Resumption, isRefusal bool) error {
	receive := func(text []byte) {
		messages := mcp.ReadFromServer(text)
		if messages == nil && response.StatusCode == http.StatusOK {
			r.listener.Garbled(text)
		}
		for _, m := range messages {
			// A server that turns a request away often does not read its id.
			if isRefusal && m.IsResponse() && mcp.KeyOf(m.ID) == "" && mcp.Members(m.Members.Get("error")).Get("code").Kind() == '0' {
				m = m.With("id", e.message.ID)
			}
			r.deliver(m, e)
		}
	}
	switch kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); kind {
	case mcp.EventStream:
		return mcp.ReadEvents(response.Body, resumption, receive)
	case "application/json":
		text, err := io.ReadAll(io.LimitReader(response.Body, mcp.MaxFromServer))
		if err == nil && jsontext.Value(text).Kind() != 0 {
			receive(text)
		}
		return err
	}
	return nil
}

func (r *remote) deliver(m *mcp.Message, on *exchange) {
	if on != nil {
		m.Via = mcp.KeyOf(on.message.ID)
	}
	if m.IsResponse() {
		r.mu.Lock()
		if e := r.open[mcp.KeyOf(m.ID)]; e != nil && e.message.Method == mcp.Initialize {
			r.version, _ = mcp.String(mcp.Members(m.Members.Get("result")).Get("protocolVersion"))
		}
		r.mu.Unlock()
		if e := r.settle(mcp.KeyOf(m.ID), nil); e != nil {
			time.AfterFunc(time.Second, e.end) // a stream that ends by itself leaves a connection that can be used again
		}
	}
	r.listener.Receive(m)
}

// awaitElsewhere is for a session, in which an answer may come on a stream that is taken up again, or on the GET stream.
func (r *remote) awaitElsewhere(e *exchange, resumption *mcp.Resumption, isAccepted bool) {
	waiting, stop := context.WithCancel(e.life)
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
		r.follow(waiting, e, resumption, func() {})
	}
	r.mu.Lock()
	listening := r.listening
	r.mu.Unlock()
	if listening == nil {
		return
	}
	if !isAccepted {
		defer time.AfterFunc(strayPatience, stop).Stop()
	}
	select {
	case <-waiting.Done():
	case <-listening.Done():
	}
}

// follow reads a stream by GET, and again each time that it ends, until the server has no more.
func (r *remote) follow(ctx context.Context, e *exchange, resumption *mcp.Resumption, answered func()) {
	for idle, isFirst := 0, e == nil; idle < maxResumptions || e == nil; idle, isFirst = idle+1, false {
		if !isFirst {
			select {
			case <-ctx.Done():
				return
			case <-time.After(max(resumption.Delay, 10*time.Millisecond, min(time.Duration(idle)*resumeDelay, maxResumeDelay))):
			}
		}
		last, started := resumption.LastID, time.Now()
		response, err := r.do(ctx, http.MethodGet, nil, last)
		if answered(); e == nil && !isFirst {
			r.listener.Missed()
		}
		if err != nil {
			continue
		}
		if response.StatusCode == http.StatusOK {
			_ = r.read(response, e, resumption, false) // however it has ended, it is taken up again
		}
		if response.Body.Close(); !mayPass(response) {
			return
		}
		if resumption.LastID != last || time.Since(started) > acceptPatience {
			idle = -1
		}
	}
}

// mayPass reports whether asking for a stream again may help.
func mayPass(response *http.Response) bool {
	status := response.StatusCode
	return status == http.StatusConflict || status == http.StatusTooManyRequests || status/100 == 5 && status != http.StatusNotImplemented ||
		status == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), mcp.EventStream)
}

// startListening opens the stream on which a server speaks unasked, and gives it a moment to be ready for the first request.
func (r *remote) startListening() {
	r.mu.Lock()
	if r.listening != nil || !r.room.TryAcquire(1) {
		r.mu.Unlock()
		return
	}
	listening, stop := context.WithCancel(r.life)
	r.listening = listening
	r.mu.Unlock()
	ready, isReady := context.WithTimeout(r.life, 200*time.Millisecond)
	go func() {
		defer r.room.Release(1)
		defer stop()
		r.follow(listening, nil, &mcp.Resumption{Delay: resumeDelay}, isReady)
	}()
	<-ready.Done()
}
