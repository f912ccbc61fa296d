package upstream

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"

	"golang.org/x/sync/semaphore"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

const (
	// maxExchanges is how many requests of one connection may be open at once. Further ones wait.
	maxExchanges = 4096
	// acceptTimeout is for a notification or a handshake, behind which other messages wait.
	acceptTimeout = 10 * time.Second
)

// reservedHeaders are the transport's own. With an Idempotency-Key, Go would send a request again by itself.
var reservedHeaders = lazy.Regexp(`(?i)^(mcp-.*|accept|content-.*|transfer-encoding|connection|last-event-id|(x-)?idempotency-key)$`)

// HTTP is a server that speaks Streamable HTTP. No error holds a header's value, or the URL's credentials or query.
func HTTP(address string, header http.Header) (Dial, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "" {
		return nil, errors.New("the server's URL must start with http:// or https://, and name a host")
	}
	for name, values := range header {
		switch {
		case !mcp.IsHeaderName(name):
			return nil, errors.New("a header is written as 'Name: value', with no space in the name")
		case reservedHeaders().MatchString(name):
			return nil, fmt.Errorf("the header %s is the transport's own, and cannot be set", name)
		case strings.ContainsFunc(strings.Join(values, ""), func(r rune) bool { return r != '\t' && unicode.IsControl(r) }):
			return nil, fmt.Errorf("the value of the header %s holds a line break or another control character", name)
		}
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	// Node closes an idle connection after five seconds, and a call that met that would end unknown.
	transport.IdleConnTimeout, transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 3*time.Second, 256, 256
	transport.DialContext = (&net.Dialer{Timeout: acceptTimeout}).DialContext
	client := &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	redactor := newRedactor(parsed, header)
	return func(listener Listener) (Server, error) {
		r := &remote{
			client: client, address: address, header: header, redactor: redactor, listener: listener,
			slots: semaphore.NewWeighted(maxExchanges), open: map[mcp.Key]*exchange{}, session: &session{},
		}
		r.ctx, r.end = context.WithCancelCause(context.Background())
		context.AfterFunc(r.ctx, func() {
			_ = r.slots.Acquire(context.Background(), maxExchanges) // every exchange ends once ctx is cancelled
			listener.Ended(context.Cause(r.ctx))
		})
		return r, nil
	}, nil
}

// remote is one agent's connection to an HTTP server, with a session if the server uses them.
type remote struct {
	client   *http.Client
	address  string
	header   http.Header
	redactor redactor
	listener Listener
	ctx      context.Context
	end      context.CancelCauseFunc
	// slots limits the open requests. Every goroutine that may still call the listener holds one.
	slots *semaphore.Weighted

	mu      sync.Mutex
	session *session
	open    map[mcp.Key]*exchange
}

// exchange is a request that has no answer yet.
type exchange struct {
	message *mcp.Message
	// ctx is cancelled shortly after the answer, or when the request is cancelled.
	ctx context.Context
	end context.CancelFunc
	// written is closed once the request is on its way, or will never be. settled is closed once it is no longer open.
	written, settled chan struct{}
	markWritten      func()
}

func (r *remote) Send(m *mcp.Message) error {
	if m.Method == mcp.Cancelled && r.cancelRequest(mcp.KeyOf(m.Params.Get("requestId"))) {
		return nil
	}
	if err := r.slots.Acquire(r.ctx, 1); err != nil {
		return ErrUnsent
	}
	if !m.IsRequest() {
		defer r.slots.Release(1)
		return r.sendOneWay(m)
	}
	e := &exchange{message: m, written: make(chan struct{}), settled: make(chan struct{})}
	e.markWritten = sync.OnceFunc(func() { close(e.written) })
	e.ctx, e.end = context.WithCancel(r.ctx)
	r.mu.Lock()
	r.open[mcp.KeyOf(m.ID)] = e
	r.mu.Unlock()
	go func() {
		defer r.slots.Release(1)
		defer e.end()
		r.runExchange(e)
	}()
	// What follows needs the session and the version.
	if m.Method == mcp.Initialize {
		await(e.settled)
	}
	return nil
}

func await(event <-chan struct{}) {
	select {
	case <-event:
	case <-time.After(acceptTimeout):
	}
}

// cancelRequest reports whether the server needs no notification. Without a session a request is cancelled by closing its stream,
// since the server could take its id for that of another client's request.
func (r *remote) cancelRequest(key mcp.Key) (isDone bool) {
	r.mu.Lock()
	e := r.open[key]
	idsAreOwn := r.session.id != "" || r.listener.IsOnlyClient() && r.session.version != ""
	r.mu.Unlock()
	if e == nil {
		return !idsAreOwn
	}
	await(e.written)
	if e.message.IsModern() || !idsAreOwn {
		e.end()
		return true
	}
	time.AfterFunc(time.Minute, e.end) // a late success still counts, but most servers never answer
	return false
}

// settle removes the open exchange with this key, and returns it. If e is not nil, it removes only e.
func (r *remote) settle(key mcp.Key, e *exchange) *exchange {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e != nil && r.open[key] != e || r.open[key] == nil {
		return nil
	}
	e = r.open[key]
	delete(r.open, key)
	close(e.settled)
	return e
}

// fail tells the listener, unless the request has been answered. If e is not nil, it applies only to e.
func (r *remote) fail(key mcp.Key, e *exchange, failure Failure) {
	e = r.settle(key, e)
	if e != nil {
		e.end()
		r.listener.Failed(key, failure)
	}
}

// do sends a request of a session. m is nil for all but a POST.
func (r *remote) do(ctx context.Context, s *session, method string, m *mcp.Message, lastEventID string) (*http.Response, error) {
	var body io.Reader
	if m != nil {
		body = bytes.NewReader(m.Text)
	}
	request, err := http.NewRequestWithContext(ctx, method, r.address, body)
	if err != nil {
		return nil, errors.New("the server's URL cannot be used")
	}
	maps.Copy(request.Header, r.header)
	request.Host = cmp.Or(r.header.Get("Host"), request.Host)
	r.mu.Lock()
	headers := map[string]string{"Accept": mcp.EventStream, mcp.SessionHeader: s.id, mcp.VersionHeader: s.version, "Last-Event-Id": lastEventID}
	r.mu.Unlock()
	if m != nil {
		headers["Accept"], headers["Content-Type"] = "application/json, "+mcp.EventStream, "application/json"
		if m.IsModern() || m.Method == mcp.Initialize {
			headers[mcp.SessionHeader], headers[mcp.VersionHeader] = "", ""
		}
	}
	for name, value := range headers {
		if value != "" {
			request.Header.Set(name, value)
		}
	}
	if m != nil {
		maps.Copy(request.Header, m.Header)
		m.WriteHeaders(request.Header, m.Mirrors)
	}
	response, err := r.client.Do(request)
	if failed, is := errors.AsType[*url.Error](err); is {
		return nil, r.redactor.inError(failed.Err)
	}
	return response, err
}

// post gives ErrUnsent if it failed before it had a connection.
func (r *remote) post(ctx context.Context, s *session, m *mcp.Message, written func()) (*http.Response, error) {
	defer written()
	var wasConnected atomic.Bool
	trace := &httptrace.ClientTrace{
		GotConn:      func(httptrace.GotConnInfo) { wasConnected.Store(true) },
		WroteRequest: func(httptrace.WroteRequestInfo) { written() },
	}
	response, err := r.do(httptrace.WithClientTrace(ctx, trace), s, http.MethodPost, m, "")
	if err != nil && !wasConnected.Load() {
		return nil, unsent(err)
	}
	return response, err
}

// sendOneWay sends a notification or a response, and waits until the server has accepted it, so that messages stay in order.
func (r *remote) sendOneWay(m *mcp.Message) error {
	s, err := r.sessionFor(m)
	if err != nil {
		return unsent(err)
	}
	renewals := s.renewals.Load()
	ctx, cancel := context.WithTimeout(r.ctx, acceptTimeout)
	defer cancel()
	response, err := r.post(ctx, s, m, func() {})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if hasEndedSession(response) {
		if r.expire(s) {
			_, _ = r.renew(s, renewals) // the next request tries again, and reports a failure
		}
		return nil
	}
	if response.StatusCode >= http.StatusBadRequest {
		r.logBody(errorBody(response))
	}
	if m.Method == mcp.Initialized {
		r.startListening(s)
	}
	return nil
}

func (r *remote) IsIsolated() bool { return r.current().id != "" }

func (r *remote) Close() {
	r.end(errors.New("the connection was closed"))
	r.deleteSession(r.current())
}
