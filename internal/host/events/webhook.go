package events

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

const maxTries = 3

// timing holds every wait, so that tests can shorten them.
type timing struct {
	// timeout is for one request. retry is the pause after the first try, and is four times as long after the second.
	timeout, retry time.Duration
	// maxRetryAfter bounds what a receiver can ask for.
	maxRetryAfter time.Duration
	// poll is how often the outbox is read unprompted. In an outage that pause doubles, up to maxPoll.
	poll, maxPoll time.Duration
	// afterRefusal is how long a request for approval rests once the receiver has refused it.
	afterRefusal time.Duration
}

var defaultTiming = timing{
	timeout: 5 * time.Second, retry: 250 * time.Millisecond, maxRetryAfter: time.Minute,
	poll: 5 * time.Second, maxPoll: time.Minute, afterRefusal: 10 * time.Minute,
}

// Webhook is one receiver. It is safe for concurrent use.
type Webhook struct {
	// Name stands for the URL, which is a secret, in logs and metrics.
	Name string

	url    string
	secret []byte
	body   func(*Event) any
	// isDiscord is for the format, which other receivers take too.
	isDiscord bool
	// transport is used without a client, so no redirect is followed and no error names the URL.
	transport http.RoundTripper
	timing    timing
	// quietUntil is nil until the receiver has asked for a pause.
	quietUntil atomic.Pointer[time.Time]
}

func newTransport() http.RoundTripper {
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment,
		// Go prints what arrives on an idle connection, and that could repeat the URL.
		DisableKeepAlives:      true,
		TLSClientConfig:        &tls.Config{ClientSessionCache: tls.NewLRUClientSessionCache(1)},
		MaxResponseHeaderBytes: 64 << 10,
	}
}

// temporaryError is a failure that another try may mend.
type temporaryError struct{ error }

func isTemporary(err error) bool { return errors.As(err, new(temporaryError)) }

// Send delivers an event, in up to three tries.
func (w *Webhook) Send(ctx context.Context, e *Event) error {
	return w.retry(ctx, func() error { return w.post(ctx, e) })
}

func (w *Webhook) retry(ctx context.Context, try func() error) (err error) {
	var pause time.Duration
	for range maxTries {
		if until := w.quietUntil.Load(); until != nil {
			pause = max(pause, time.Until(*until))
		}
		if !sleep(ctx, pause) {
			return errStopped
		}
		err = try()
		if !isTemporary(err) {
			return err
		}
		pause = max(w.timing.retry, min(4*pause, 4*w.timing.retry))
	}
	return err
}

var errStopped = temporaryError{errors.New("the gate has stopped")}

// sleep reports whether ctx has lasted that long.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
	return ctx.Err() == nil
}

func (w *Webhook) post(ctx context.Context, e *Event) error {
	ctx, cancel := context.WithTimeout(ctx, w.timing.timeout)
	defer cancel()
	request, err := w.request(ctx, e)
	if err != nil {
		return err
	}
	response, err := w.transport.RoundTrip(request)
	if err != nil {
		return w.explain(err)
	}
	response.Body.Close() // unread, since it may never end
	status := response.StatusCode
	switch {
	case status/100 == 2:
		return nil
	case status/100 == 3:
		return fmt.Errorf("it gave HTTP %d, a redirect, which is not followed", status)
	case status/100 == 5, status == http.StatusTooManyRequests:
		w.noteRetryAfter(response.Header.Get("Retry-After"))
		return temporaryError{fmt.Errorf("it gave HTTP %d", status)}
	case status == http.StatusBadRequest:
		return errors.New("it gave HTTP 400; for Slack or Discord, set --webhook-format")
	}
	return fmt.Errorf("it gave HTTP %d", status)
}

func (w *Webhook) request(ctx context.Context, e *Event) (*http.Request, error) {
	body, err := encode(w.body(e))
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("its URL cannot be used")
	}
	// Unless it is asked to wait, Discord reports success even for a message that it fails to save.
	if query := request.URL.Query(); w.isDiscord && strings.Contains(request.URL.Path, "/webhooks/") {
		query.Set("wait", "true")
		request.URL.RawQuery = query.Encode()
	}
	// This is no http.Header, which would change the case of the names as they are documented.
	header := map[string][]string{
		"Content-Type": {"application/json"}, "User-Agent": {"cloakpipe"},
		"CloakPipe-Event": {string(e.Kind)}, "CloakPipe-Fingerprint": {e.Fingerprint},
	}
	if w.secret != nil {
		header["CloakPipe-Signature"] = []string{sign(w.secret, time.Now(), body)}
	}
	request.Header = header
	if user := request.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	return request, nil
}

func sign(secret []byte, at time.Time, body []byte) string {
	mac := hmac.New(sha256.New, secret)
	fmt.Fprintf(mac, "%d.%s", at.Unix(), body)
	return fmt.Sprintf("t=%d,v1=%x", at.Unix(), mac.Sum(nil))
}

// noteRetryAfter takes seconds, which Discord may give with a fraction, or a date.
func (w *Webhook) noteRetryAfter(header string) {
	seconds, _ := strconv.ParseFloat(header, 64)
	if date, err := http.ParseTime(header); err == nil {
		seconds = time.Until(date).Seconds()
	}
	if seconds > 0 {
		pause := time.Duration(min(seconds, w.timing.maxRetryAfter.Seconds()) * float64(time.Second))
		w.quietUntil.Store(new(time.Now().Add(pause)))
	}
}

// explain uses words of its own, since Go's name the host, and quote whatever the receiver has answered.
func (w *Webhook) explain(err error) error {
	why := "it broke off, or did not answer in HTTP"
	var errno syscall.Errno
	switch {
	case errors.Is(err, context.Canceled):
		return errStopped
	case errors.Is(err, context.DeadlineExceeded):
		why = fmt.Sprintf("it did not answer in %v", w.timing.timeout)
	case errors.As(err, new(*net.DNSError)):
		why = "its host name was not found"
	case errors.As(err, new(*tls.CertificateVerificationError)):
		why = "its certificate is not trusted, has expired or is for another host"
	case errors.As(err, new(tls.RecordHeaderError)):
		why = "it does not speak HTTPS"
	case errors.As(err, &errno):
		why = errno.Error()
	}
	return temporaryError{errors.New(why)}
}
