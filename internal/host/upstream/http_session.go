package upstream

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
)

// session is what one handshake has opened. Its id is empty before the first, and with a server that keeps no sessions.
type session struct {
	id string
	// handshake is the agent's own `initialize`.
	handshake *mcp.Message
	// isUnused marks a renewed session in which the agent has sent nothing yet.
	isExpired, isUnused atomic.Bool

	// The remote's mutex guards these three. listening ends when the GET stream does for good, and is nil before that is asked for.
	version       string
	listening     context.Context
	stopListening context.CancelFunc

	// renewing is held for each attempt to replace the session. renewals counts them, and renewalErr is the last one's.
	renewing   sync.Mutex
	renewals   atomic.Int64
	renewalErr error
}

func (r *remote) current() *session {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.session
}

// setSession makes a session the current one.
func (r *remote) setSession(s *session) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.session.stopListening != nil {
		r.session.stopListening()
	}
	r.session = s
}

// deleteSession tells the server that a session is over.
func (r *remote) deleteSession(s *session) {
	if s.id == "" || s.isExpired.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if response, err := r.do(ctx, s, http.MethodDelete, nil, ""); err == nil {
		response.Body.Close()
	}
}

// sessionFor is the session in which to send a message. It replaces one that is known to have expired.
func (r *remote) sessionFor(m *mcp.Message) (s *session, err error) {
	s = r.current()
	switch {
	case !s.isExpired.Load(), m.IsModern(), m.Method == mcp.Initialize:
	case m.IsResponse(), m.Method == mcp.Cancelled: // these mean nothing in another session
		return nil, errSessionEnded
	default:
		s, err = r.renew(s, s.renewals.Load())
		if err != nil {
			return nil, err
		}
	}
	s.isUnused.Store(false)
	return s, nil
}

// runExchange sends a request and waits for its answer or its failure. It sends it at most twice.
func (r *remote) runExchange(e *exchange) {
	defer e.markWritten()
	key := mcp.KeyOf(e.message.ID)
	s, err := r.sessionFor(e.message)
	if err != nil {
		r.fail(key, e, Failure{Why: err, IsUnsent: true, IsNotRun: true})
		return
	}
	renewals := s.renewals.Load()
	failure := r.postRequest(s, e)
	if !errors.Is(failure.Why, errSessionEnded) {
		r.fail(key, e, failure)
		return
	}
	if !r.listener.IsOnlyClient() {
		r.fail(key, e, failure)
		r.end(errSessionEnded)
		return
	}
	r.expire(s)
	if !e.message.MayResend {
		r.fail(key, e, failure)
		_, _ = r.renew(s, renewals) // the next request tries again, and reports a failure
		return
	}
	s, failure.Why = r.renew(s, renewals)
	if failure.Why == nil {
		s.isUnused.Store(false)
		failure = r.postRequest(s, e)
		if errors.Is(failure.Why, errSessionEnded) {
			r.expire(s)
		}
	}
	r.fail(key, e, failure)
}

// expire notes that the server has forgotten a session, and reports whether the connection goes on.
func (r *remote) expire(s *session) (mayRenew bool) {
	if !r.listener.IsOnlyClient() {
		r.end(errSessionEnded)
		return false
	}
	// The listener must not rely on what it knew of the server, even if a later request is the one that renews.
	if !s.isExpired.Swap(true) {
		r.listener.SessionExpired()
	}
	return true
}

// renew gives the session that takes the place of one that has expired.
// renewals is the session's count from before the caller noticed the expiry, so that callers who notice together share one attempt.
func (r *remote) renew(expired *session, renewals int64) (*session, error) {
	expired.renewing.Lock()
	defer expired.renewing.Unlock()
	if r.current() == expired && expired.renewals.Load() == renewals {
		expired.renewalErr = r.reopen(expired.handshake)
		expired.renewals.Add(1)
	}
	if s := r.current(); s != expired {
		return s, nil
	}
	return nil, fmt.Errorf("it has ended the session, and did not open another: %w", expired.renewalErr)
}

// reopen repeats the agent's handshake. Nothing of that reaches the listener.
func (r *remote) reopen(handshake *mcp.Message) error {
	ctx, cancel := context.WithTimeout(r.ctx, acceptTimeout)
	defer cancel()
	s := &session{handshake: handshake}
	s.isUnused.Store(true)
	err := r.initialize(ctx, s)
	if err == nil {
		err = r.confirm(ctx, s)
	}
	if err != nil {
		r.deleteSession(s)
		return err
	}
	r.setSession(s)
	r.startListening(s)
	r.listener.Missed()
	return nil
}

// initialize gives a session its id and its version.
func (r *remote) initialize(ctx context.Context, s *session) error {
	request := s.handshake.With("id", mcp.Quote("cloakpipe-"+rand.Text()))
	request.Header = s.handshake.Header
	response, err := r.do(ctx, s, http.MethodPost, request, "")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return r.failureOf(response).Why
	}
	s.id = response.Header.Get(mcp.SessionHeader)
	var answer *mcp.Message
	err = eachText(response, new(mcp.Resumption), func(text []byte) {
		if m := answerIn(text, request); m != nil {
			answer = m
			response.Body.Close() // the server may keep the stream open
		}
	})
	if answer == nil {
		return cmp.Or(err, r.failureOf(response).Why)
	}
	if answer.Members.Get("result").Kind() != '{' {
		return errors.New("it refused the handshake")
	}
	s.version = agreedVersion(answer)
	return nil
}

func (r *remote) confirm(ctx context.Context, s *session) error {
	notification := mcp.NewMessage(nil, mcp.Initialized, nil)
	notification.Header = s.handshake.Header
	response, err := r.do(ctx, s, http.MethodPost, notification, "")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return r.failureOf(response).Why
	}
	return nil
}

func agreedVersion(answer *mcp.Message) string {
	version, _ := mcp.String(mcp.Members(answer.Members.Get("result")).Get("protocolVersion"))
	return version
}
