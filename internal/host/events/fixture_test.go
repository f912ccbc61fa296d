package events

import (
	"bytes"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"reflect"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
)

// secretPath ends each receiver's URL, and must be in no message.
const secretPath = "/hooks/T0PSECRET"

var quick = timing{timeout: 30 * time.Second, retry: time.Millisecond, maxRetryAfter: time.Minute, poll: time.Hour, maxPoll: time.Hour, afterRefusal: time.Hour}

type post struct {
	header http.Header
	body   []byte
}

type receiver struct {
	url   string
	mu    sync.Mutex
	posts []post
}

// receive gives answer the number of each request, from 1.
func receive(t *testing.T, answer func(n int, w http.ResponseWriter, r *http.Request)) *receiver {
	rc := &receiver{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		rc.mu.Lock()
		rc.posts = append(rc.posts, post{r.Header, body})
		n := len(rc.posts)
		rc.mu.Unlock()
		answer(n, w, r)
	}))
	t.Cleanup(server.Close)
	rc.url = server.URL + secretPath
	return rc
}

func (r *receiver) count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.posts)
}

// statuses repeats the last one.
func statuses(all ...int) func(int, http.ResponseWriter, *http.Request) {
	return func(n int, w http.ResponseWriter, _ *http.Request) { w.WriteHeader(all[min(n, len(all))-1]) }
}

func hang(_ int, _ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func openWebhook(t *testing.T, config Config) *Webhook {
	t.Helper()
	webhooks, err := config.OpenWebhooks()
	must(t, err)
	webhooks[0].timing = quick
	return webhooks[0]
}

func newQuickDispatcher(t *testing.T, config Config, log io.Writer) (*Dispatcher, *prometheus.Registry) {
	t.Helper()
	registry := prometheus.NewRegistry()
	d, err := NewDispatcher(config, slog.New(slog.NewTextHandler(log, nil)), registry)
	must(t, err)
	for _, s := range d.senders {
		s.webhook.timing = quick
	}
	return d, registry
}

func counted(t *testing.T, registry *prometheus.Registry, destination, result string) int {
	families, err := registry.Gather()
	must(t, err)
	for _, metric := range families[0].GetMetric() {
		if labels := metric.GetLabel(); labels[0].GetValue() == destination && labels[1].GetValue() == result {
			return int(metric.GetCounter().GetValue())
		}
	}
	return -1
}

func denial() *Event {
	return New(DecisionDeny, ledger.Entry{Tool: "send", Reason: "scope_mismatch", Path: "/to", PolicyVersion: "v", Time: "now"}, "ab")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never happened that " + what)
		}
	}
}
