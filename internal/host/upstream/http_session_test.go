package upstream

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
)

// forgetful is a server that knows one session at a time.
type forgetful struct {
	mu sync.Mutex
	// seen has the method and the session of each request that it took.
	seen                                    []string
	handshakes                              int
	session                                 string
	endStreams                              []context.CancelFunc
	hasStream, refusesHandshakes, keepsNone bool
	// arrivals holds back each 404 until all that it counts have arrived.
	arrivals *sync.WaitGroup
}

func (f *forgetful) with(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

func (f *forgetful) forget() {
	f.with(func() {
		f.session = ""
		for _, end := range f.endStreams {
			end()
		}
	})
}

func (f *forgetful) has(entry string) (has bool) {
	f.with(func() { has = slices.Contains(f.seen, entry) })
	return has
}

func (f *forgetful) expect(t *testing.T, handshakes int, seen ...string) {
	t.Helper()
	f.with(func() {
		if f.handshakes != handshakes || seen != nil && !slices.Equal(f.seen, seen) {
			t.Errorf("%d handshakes, and %q", f.handshakes, f.seen)
		}
	})
}

func (f *forgetful) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	m := &mcp.Message{Method: r.Method}
	if r.Method == http.MethodPost {
		m = mcp.ReadFromServer(body)[0]
	}
	stream, end := context.WithCancel(r.Context())
	defer end()
	var status int
	var arrivals *sync.WaitGroup
	f.with(func() {
		status, arrivals = f.admit(w, r, m), f.arrivals
		f.endStreams = append(f.endStreams, end)
	})
	if status == http.StatusNotFound && m.ID != nil && arrivals != nil {
		arrivals.Done()
		arrivals.Wait()
	}
	w.Header().Set("Content-Type", mcp.EventStream)
	w.WriteHeader(status)
	if status != http.StatusOK {
		return
	}
	if m.ID != nil {
		fmt.Fprintf(w, "data: {\"id\":%s,\"result\":{\"protocolVersion\":\"2025-11-25\"}}\n\n", []byte(m.ID))
	}
	w.(http.Flusher).Flush()
	if m.Method == http.MethodGet || m.Method == mcp.Initialize {
		<-stream.Done()
	}
}

func (f *forgetful) admit(w http.ResponseWriter, r *http.Request, m *mcp.Message) (status int) {
	switch {
	case m.Method == mcp.Initialize:
		f.handshakes++
		if f.refusesHandshakes || r.Header.Get(mcp.SessionHeader) != "" || m.Params.Get("clientInfo") == nil {
			return http.StatusServiceUnavailable
		}
		f.session = fmt.Sprint("s", f.handshakes)
		w.Header().Set(mcp.SessionHeader, f.session)
	case r.Header.Get(mcp.VersionHeader) != "2025-11-25":
		return http.StatusBadRequest
	case r.Header.Get(mcp.SessionHeader) != f.session, m.Method == http.MethodGet && !f.hasStream, f.keepsNone && m.ID != nil:
		return http.StatusNotFound
	}
	f.seen = append(f.seen, strings.TrimPrefix(m.Method, "notifications/")+" "+f.session)
	return http.StatusOK
}

func (f *forgetful) open(t *testing.T, renews bool) *client {
	t.Helper()
	t.Parallel()
	dial, _ := serve(t, f.ServeHTTP)
	c := connect(t, dial, renews)
	c.send(request(0, mcp.Initialize).With("params", []byte(`{"clientInfo":{}}`)))
	c.expect(`{"id":0,"result"`)
	c.send(mcp.NewMessage(nil, mcp.Initialized, nil))
	if f.hasStream {
		eventually(t, "the stream is open", func() bool { return f.has("GET s1") })
	}
	return c
}

func TestOnlyWhatHasNoSideEffectIsResentInANewSession(t *testing.T) {
	f := &forgetful{}
	c := f.open(t, true)
	f.forget()
	c.send(request(1, mcp.ListTools))
	c.expect(`{"id":1,"result"`)
	if c.missed.Load() == 0 {
		t.Error("the listener was not told that it may have missed something")
	}
	f.forget()
	c.send(request(2, mcp.CallTool))
	c.expect("failed 2 refusal not-run:")
	c.send(request(3, mcp.CallTool))
	c.expect(`{"id":3,"result"`)
	c.server.Close()
	c.expect("ended")
	f.expect(t, 3, "initialize s1", "initialized s1", "initialize s2", "initialized s2", "tools/list s2", "initialize s3", "initialized s3", "tools/call s3", "DELETE s3")
}

func TestRequestsThatMeetAnExpiryTogetherShareOneRenewal(t *testing.T) {
	for isRefused, outcome := range map[bool]string{false: `{"id":%d,"result"`, true: "failed %d refusal not-run:"} {
		t.Run(fmt.Sprint("refused=", isRefused), func(t *testing.T) {
			const requests = 20
			f := &forgetful{arrivals: new(sync.WaitGroup)}
			f.arrivals.Add(requests)
			c := f.open(t, true)
			f.with(func() { f.refusesHandshakes = isRefused })
			f.forget()
			var want []string
			for id := 1; id <= requests; id++ {
				c.send(request(id, mcp.ListTools))
				want = append(want, fmt.Sprintf(outcome, id))
			}
			c.expect(want...)
			f.expect(t, 2)
		})
	}
}

func TestAFailedRenewalIsTriedAgainAtTheNextRequest(t *testing.T) {
	f := &forgetful{}
	c := f.open(t, true)
	f.with(func() { f.refusesHandshakes = true })
	f.forget()
	c.send(request(1, mcp.ListTools))
	c.expect("failed 1 refusal not-run: it has ended the session, and did not open another: it gave HTTP 503")
	c.send(request(2, mcp.CallTool))
	c.expect("failed 2 unsent not-run:")
	f.with(func() { f.refusesHandshakes = false })
	c.send(request(3, mcp.CallTool))
	c.expect(`{"id":3,"result"`)
	f.expect(t, 4)
}

func TestARequestIsResentOnlyOnce(t *testing.T) {
	f := &forgetful{keepsNone: true}
	c := f.open(t, true)
	c.send(request(1, mcp.ListTools))
	c.expect("failed 1 refusal not-run:")
	f.expect(t, 2)
}

func TestANotificationFindsAnExpiry(t *testing.T) {
	f := &forgetful{}
	c := f.open(t, true)
	f.forget()
	c.send(mcp.NewMessage(nil, "notifications/roots/list_changed", nil))
	f.expect(t, 2)
	c.send(request(1, mcp.CallTool))
	c.expect(`{"id":1,"result"`)
}

func TestTheStreamFindsAnExpiry(t *testing.T) {
	f := &forgetful{hasStream: true}
	c := f.open(t, true)
	f.forget()
	eventually(t, "the stream is open again", func() bool { return f.has("GET s2") })
	// A session that was never used is replaced only when there is a request for it.
	f.forget()
	eventually(t, "the second expiry is found", func() bool { return c.server.(*remote).current().isExpired.Load() })
	f.expect(t, 2)
	c.send(request(1, mcp.CallTool))
	c.expect(`{"id":1,"result"`)
	f.expect(t, 3)
}

func TestAnExpiryEndsAConnectionThatDoesNotRenew(t *testing.T) {
	f := &forgetful{}
	c := f.open(t, false)
	f.forget()
	c.send(request(1, mcp.ListTools))
	c.expect("failed 1 refusal not-run:")
	c.expect("ended: it has ended the session")
	f.expect(t, 1)
}
