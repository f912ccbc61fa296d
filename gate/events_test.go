package gate

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/sample"
)

// hook is a webhook's receiver, which keeps the events that it has taken.
type hook struct {
	url    string
	isDown atomic.Bool
	mu     sync.Mutex
	events []string
}

func (s *site) hook() *hook {
	h := &hook{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.isDown.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			h.events = append(h.events, string(body))
		}
	}))
	s.Cleanup(server.Close)
	h.url = server.URL
	return h
}

func (h *hook) taken() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.events)
}

func (s *site) withEventsLog() *site {
	s.EventsLog = s.path("events.jsonl")
	return s
}

func (s *site) loggedEvents() []string {
	text, err := os.ReadFile(s.EventsLog)
	s.must(err)
	return slices.Collect(strings.Lines(string(text)))
}

// kindsOf checks each event against the entry that it names, and gives its kind and reason.
func (s *site) kindsOf(events []string) (kinds []string) {
	s.Helper()
	var entries []string
	s.must(s.store().EachEntry(func(line string) error {
		entries = append(entries, line)
		return nil
	}))
	for _, e := range events {
		kinds = append(kinds, member(e, "kind")+" "+member(e, "reason"))
		seq, err := strconv.Atoi(member(e, "ledger_seq"))
		s.must(err)
		for _, name := range []string{"entry_hash", "ts", "tool", "path", "decision", "mode", "operation_id", "policy_version", "server"} {
			s.same(member(e, name), member(entries[seq], name))
		}
		s.same([]any{member(e, "release"), member(e, "release_digest"), strings.Contains(e, "private")}, []any{"demo", member(entries[seq], "release"), false})
	}
	return kinds
}

func TestEachEventNamesItsEntry(t *testing.T) {
	onEachStore(t, "", func(s *site) {
		a := s.withEventsLog().start()
		a.expect("read", `{"s":"private"}`, "allow")
		a.expect("read", `{"n":"private"}`, "argument_invalid")
		a.expect("pay", `{"id":"private"}`, "allow")
		a.expect("pay", `{"id":"private"}`, "replay")
		a.expect("refund", `{"n":5,"s":"private"}`, "approval_required")
		a.expect("refund", `{"n":5,"s":"private"}`, "approval_required")
		a.approve("refund", `{"n":5,"s":"private"}`, -hour, minute)
		a.expect("refund", `{"n":5,"s":"private"}`, "approval_expired")
		a.expect("pay", `{"id":"2","do":"die"}`, "operation_unknown")
		s.must(a.gate.Close())
		s.same(s.kindsOf(s.loggedEvents()), []string{
			"decision.deny argument_invalid", "side_effect.replayed ok", "approval.requested approval_required", "approval.mismatch approval_expired", "side_effect.unknown operation_unknown",
		})
	})
}

func TestShadowModeAsksNobody(t *testing.T) {
	s := newSite(t, "")
	s.start().expect("refund", `{"n":1}`, "approval_required")
	h := s.hook()
	s.Shadow, s.Webhooks = true, []string{h.url}
	a := s.start()
	a.expect("refund", `{"n":2}`, "allow")
	s.eventually("the finding came", func() bool { return h.taken() != nil })
	s.must(a.gate.Close())
	s.same(s.kindsOf(h.taken()), []string{"shadow.finding approval_required"})
}

func TestEachWebhookHearsOfAWaitingCallOnce(t *testing.T) {
	onEachStore(t, "", func(s *site) {
		withoutWebhook := s.start()
		withoutWebhook.expect("refund", `{"n":0,"s":"private"}`, "approval_required")
		withoutWebhook.expect("refund", `{"n":-1}`, "approval_required")
		withoutWebhook.deny("refund", `{"n":-1}`)
		first, second := s.hook(), s.hook()
		s.Webhooks = []string{first.url, second.url}
		agents := []*agent{s.start(), s.start(), s.start()}
		for n := range 12 {
			agents[n%3].expect("refund", `{"n":`+strconv.Itoa(n/2+1)+`}`, "approval_required")
		}
		s.eventually("all were sent", func() bool { return len(first.taken()) >= 7 && len(second.taken()) >= 7 })
		for _, a := range agents {
			s.must(a.gate.Close())
		}
		for _, h := range []*hook{first, second} {
			var shown []string
			for _, e := range h.taken() {
				shown = append(shown, member(e, "approval", "shown", "n"))
				s.same([]string{member(e, "approval", "task_id"), member(e, "approval", "approvers")}, []string{"t-1", `["boss"]`})
			}
			slices.Sort(shown)
			s.same([]any{strings.Join(shown, ""), slices.Compact(s.kindsOf(h.taken()))}, []any{"0123456", []string{"approval.requested approval_required"}})
		}
	})
}

func TestARequestForApprovalSurvivesAnOutageAndARestart(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	h := s.hook()
	h.isDown.Store(true)
	s.Webhooks = []string{h.url}
	a := s.start()
	a.expect("launch", `{}`, "approval_required")
	s.must(a.gate.Close())
	h.isDown.Store(false)

	s.Manifest = s.write("other.yaml", strings.Replace(testManifest, "demo", "other", 1))
	other := s.start()
	other.expect("read", `{}`, "allow")
	s.must(other.gate.Close())
	s.same(len(h.taken()), 0)

	s.Manifest = s.path("m.yaml")
	a = s.start()
	s.eventually("it was sent", func() bool { return len(h.taken()) == 1 })
	a.approve("launch", `{}`, 0, minute)
	a.expect("launch", `{}`, "allow")
	a.expect("launch", `{}`, "approval_required")
	s.eventually("its second wait was sent", func() bool { return len(h.taken()) == 2 })
}

func TestALapsedLeaseIsAnEvent(t *testing.T) {
	s := newSite(t, "").withEventsLog()
	s.must(s.open().Close())
	s.must(s.store().Do(store.Operations, func(tx *store.Tx) {
		tx.Now = time.Now().Add(-hour)
		tx.Begin(store.Operation{ID: "op-1", ArgumentsHash: []byte{1}, Call: store.Call{Entry: ledger.Entry{ReleaseName: "demo", Release: "r", PolicyVersion: "r", Server: "s", Decision: "allow", Mode: "enforce"}}})
	}))
	s.start()
	s.eventually("it was logged", func() bool { return s.loggedEvents() != nil })
	s.same(s.kindsOf(s.loggedEvents()), []string{"side_effect.unknown operation_unknown"})
}

func TestARulingThatWasRolledBackIsNoEvent(t *testing.T) {
	s := newSite(t, "").withEventsLog()
	var fails atomic.Bool
	s.intercept = func(statement string, run func() error) error {
		if statement == "COMMIT" && fails.Load() {
			return errors.New("the disk is full")
		}
		return run()
	}
	a := s.start()
	a.expect("read", `{}`, "allow")
	fails.Store(true)
	a.expect("refund", `{}`, "operations_unavailable")
	fails.Store(false)
	s.must(a.gate.Close())
	s.same(s.kindsOf(s.loggedEvents()), []string{"decision.deny operations_unavailable"})
}

func TestEventsNeedNoLedger(t *testing.T) {
	s := newSite(t, "")
	h := s.hook()
	s.NoLedger, s.Webhooks = true, []string{h.url}
	a := s.start()
	a.expect("nothing", `{}`, "undeclared_tool")
	a.expect("refund", `{}`, "approval_required")
	s.eventually("both were sent", func() bool { return len(h.taken()) == 2 })
	for _, e := range h.taken() {
		s.same([]string{member(e, "ledger_seq"), member(e, "entry_hash"), member(e, "release")}, []string{"null", "null", "demo"})
	}
}

func TestDriftIsAnEventWhenItIsSeenAndAtEachCall(t *testing.T) {
	s := newSite(t, "").withEventsLog()
	s.write("cloakpipe.tools.lock", sample.Lock(`{"tools":[{"name":"read","description":"as it was"}]}`))
	a := s.start()
	a.answered("tools/list", `{}`, `"result":{"tools":[{"name":"read","description":"changed"}]}`)
	a.expect("read", `{}`, "tool_drift")
	s.must(a.gate.Close())
	logged := s.loggedEvents()
	s.same([]string{member(logged[0], "kind"), member(logged[0], "tool"), member(logged[0], "ledger_seq")}, []string{"tool.drift", "read", "null"})
	s.same(s.kindsOf(logged[1:]), []string{"tool.drift tool_drift"})
}

func TestAServerInheritsNoWebhooksURL(t *testing.T) {
	s := newSite(t, "")
	h := s.hook()
	t.Setenv("HOOK", h.url+"\n")
	t.Setenv("OTHER", "kept")
	s.Webhooks = []string{"env:HOOK"}
	a := s.connectTo(s.open(), Command("sh", "-c", `echo "$HOOK,$OTHER" > "$0"`, s.path("seen")), aTask)
	<-a.served
	seen, err := os.ReadFile(s.path("seen"))
	s.must(err)
	s.same(string(seen), ",kept\n")
}
