package gate

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/postgres"
)

// checkPromises holds what has reached the server against the ledger.
func (s *site) checkPromises(mostRuns int) {
	s.Helper()
	recorded := 0
	for _, entry := range s.entries() {
		if entry.Event == ledger.Call && entry.Forwarded {
			recorded++
		}
	}
	if runs := s.calls(); runs > mostRuns || runs > recorded {
		s.Errorf("it ran %d times, and %d are recorded", runs, recorded)
	}
}

// guardedRefund has room for one call, under limits whose totals must agree with what has run.
const guardedRefund = `release: demo
version: "1"
policy: p.cedar
tools:
  refund: { args: { id: { type: string } }, effect: write, approval: {}, marks: [paid], limits: [{ max: 1, per: task }, { max: 1, per: 1h }] }
  send: { when_marked: [{ marks: [paid] }] }
  close: { args: { id: { one_of_result: [{ tool: refund, path: id }] } } }
`

// Each statement of an approved side effect, under limits and with a mark, fails in turn:
// instead of running or after it, once or until the call is answered.
func TestTheStoreFailsAtEachStep(t *testing.T) {
	for _, engine := range []string{"SQLite", "split", "PostgreSQL"} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			var server *postgres.Server
			if engine == "PostgreSQL" {
				server = postgres.Start(t)
			}
			for _, way := range []string{"once", "after", "lasting"} {
				for step, hasFailed := int64(1), true; hasFailed; step++ {
					s := newSite(t, budget("refund", 5))
					s.write("m.yaml", guardedRefund)
					switch engine {
					case "split":
						s.split()
					case "PostgreSQL":
						s.DB = server.NewSchema(fmt.Sprint(way, step))
					}
					hasFailed = s.failAt(step, way)
				}
			}
		})
	}
}

func (s *site) failAt(step int64, way string) (hasFailed bool) {
	var left atomic.Int64
	var isArmed atomic.Bool
	s.intercept = func(_ string, run func() error) error {
		if !isArmed.Load() {
			return run()
		}
		if n := left.Add(-1); n > 0 || n < 0 && way != "lasting" {
			return run()
		}
		if way == "after" {
			_ = run()
		}
		return errors.New("a fault")
	}
	a := s.start()
	defer s.store().Close()
	defer a.gate.Close()
	a.expect("refund", `{"id":"a"}`, "approval_required")
	a.approve("refund", `{"id":"a"}`, 0, minute)
	left.Store(step)
	isArmed.Store(true)
	first := a.call("refund", `{"id":"a"}`)
	isArmed.Store(false)
	if s.calls() > 0 {
		a.expect("send", `{}`, "flow_blocked")
	}
	if (first == "allow") != (s.calls() == 1) || !slices.Contains([]string{"allow", "fail_closed", "operations_unavailable"}, first) {
		s.Errorf("%s, step %d: %s, and %d runs", way, step, first, s.calls())
	}
	s.eventually("the store has caught up", func() bool { return a.gate.proxy.Admitter.Probe(store.BusyTimeout).IsHealthy() })
	// What never ran must run now, and what ran must not.
	if retry := a.call("refund", `{"id":"a"}`); (retry == "allow") == (first == "allow") {
		s.Errorf("%s, step %d: %s, and then %s", way, step, first, retry)
	}
	s.same(slices.Contains(s.states(), store.InFlight), false)
	s.checkPromises(1)
	s.same([]any{way, step, a.totals(), a.history().Marks}, []any{way, step, "refund=1", []string{"paid"}})
	a.forget()
	a.expect("refund", `{"id":"b"}`, "limit_exceeded")
	if step < 10 && left.Load() > 0 {
		s.Errorf("a call took only %d statements", step)
	}
	return left.Load() <= 0
}

func TestPartsAreUndoneWhenTheLedgerFails(t *testing.T) {
	s := newSite(t, budget("launch", 1)).split()
	var commits atomic.Int64
	s.intercept = func(statement string, run func() error) error {
		if strings.HasPrefix(statement, "INSERT INTO spent_grants") && s.calls() == 0 && commits.Load() == 0 {
			commits.Store(1)
		}
		if statement == "COMMIT" && commits.Load() > 0 && commits.Add(1) == 4 {
			return errors.New("a fault")
		}
		return run()
	}
	a := s.start()
	a.approve("launch", `{}`, 0, hour)
	a.expect("launch", `{}`, "fail_closed")
	s.same(len(s.states()), 0)
	a.expect("launch", `{}`, "allow")
	s.eventually("the refusal is recorded", func() bool {
		return slices.ContainsFunc(s.entries(), func(e ledger.Entry) bool { return e.Reason == "fail_closed" })
	})
}

func TestABusyDatabaseHoldsUpOnlyCalls(t *testing.T) {
	s := newSite(t, "")
	a := s.start()
	other, err := sql.Open("sqlite", s.DB+"?_pragma=busy_timeout(10000)&_txlock=immediate")
	s.must(err)
	defer other.Close()
	lock, err := other.Begin()
	s.must(err)
	a.cancel(a.begin("read", `{}`))
	a.cancel(99)
	a.send(`{"id":"p","method":"ping"}`)
	s.same([]any{member(a.next(), "id"), len(s.arrived(""))}, []any{"p", 2})
	s.must(lock.Rollback())
	s.same(outcome(a.next()), "allow")
	s.eventually("the cancellation came last", func() bool { return strings.Contains(fmt.Sprint(s.arrived("")[3:]), "cancelled") })
}

func TestADatabaseThatWasRemovedRefusesCalls(t *testing.T) {
	a := newSite(t, "").start()
	a.must(os.Remove(a.DB))
	a.expect("read", `{}`, "fail_closed")
}

func TestCallsThatWereNeverSentCanRunAgain(t *testing.T) {
	s := newSite(t, "")
	unread, out := io.Pipe()
	defer unread.Close()
	g, in := s.open(), strings.NewReader(callText(1, "wipe", `{}`)+"\n"+callText(2, "post", `{}`))
	ctx, stop := context.WithCancel(t.Context())
	go g.Serve(ctx, in, out, s.server(), []byte(aTask)) //nolint:errcheck // the state shows how it ended
	s.eventually("it was admitted", func() bool { return len(s.states()) == 1 })
	stop()
	s.eventually("it has failed", func() bool { return s.states()[0] == store.Failed })
}

func TestGatesOnOneLedgerShareAKey(t *testing.T) {
	s := newSite(t, "")
	s.start().expect("read", `{}`, "allow")
	opens := func(key string, rotates bool) bool {
		config := s.Config
		config.SigningKey, config.RotateKey = s.path(key), rotates
		g, err := Open(config)
		if err == nil {
			s.must(g.Close())
		}
		return err == nil
	}
	s.must(keys.Generate().Save(s.path("new.key")))
	s.same([]bool{opens("new.key", false), opens("typo.key", false), opens("typo.key", true)}, []bool{false, false, false})
	_, err := os.Stat(s.path("typo.key"))
	s.same(os.IsNotExist(err), true)

	s.SigningKey, s.RotateKey = s.path("new.key"), true
	for _, failing := range []Server{Command("./no-such-server"), Command("sh", "-c", "exit 1"), Command("sh", "-c", "exec <&-; sleep 1.2")} {
		s.same(s.open().Serve(t.Context(), strings.NewReader(callText(1, "read", `{}`)), io.Discard, failing, nil) != nil, true)
		s.same([]bool{opens("gate.key", false), opens("new.key", false)}, []bool{true, false})
	}
	s.start().expect("read", `{}`, "allow")
	s.same([]bool{opens("gate.key", false), opens("new.key", false)}, []bool{false, true})
}

func TestAServerDoesNotInheritTheStoresCredentials(t *testing.T) {
	t.Setenv("PGAPPNAME", "secret")
	onEachStore(t, "", func(s *site) {
		in, _ := io.Pipe()
		defer in.Close()
		_ = s.open().Serve(s.Context(), in, io.Discard, Command("sh", "-c", `echo "saw:$PGAPPNAME."`), nil)
		s.same(strings.Contains(s.logged(), "saw:."), store.IsPostgres(s.DB))
	})
}
