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

	"github.com/cloakpipe-tools/cloakpipe/internal/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/store"
)

// checkPromises holds what has reached the server against the ledger.
func (s *site) checkPromises(g *Gate, mostRuns int) {
	s.Helper()
	recorded := 0
	for _, entry := range s.entries(g) {
		if entry.Event == ledger.Call && entry.Forwarded {
			recorded++
		}
	}
	if runs := s.calls(); runs > mostRuns || runs > recorded {
		s.Errorf("it ran %d times, and %d are recorded", runs, recorded)
	}
}

// Each statement of an approved side effect fails in turn: instead of running or after it, once or until the call is answered.
func TestTheStoreFailsAtEachStep(t *testing.T) {
	for _, way := range []string{"once", "after", "lasting", "split once", "split after", "split lasting"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			for step := int64(1); failAt(t, step, way); {
				step++
			}
		})
	}
}

func failAt(t *testing.T, step int64, way string) (hasFailed bool) {
	s := newSite(t, budget("refund", 5))
	if strings.HasPrefix(way, "split") {
		s.split()
	}
	var left atomic.Int64
	var isArmed atomic.Bool
	s.intercept = func(_ string, run func() error) error {
		if !isArmed.Load() {
			return run()
		}
		if n := left.Add(-1); n > 0 || n < 0 && !strings.HasSuffix(way, "lasting") {
			return run()
		}
		if strings.HasSuffix(way, "after") {
			_ = run()
		}
		return errors.New("a fault")
	}
	a := s.start()
	defer a.gate.Close()
	a.expect("refund", `{}`, "approval_required")
	a.approve("refund", `{}`, 0, minute)
	left.Store(step)
	isArmed.Store(true)
	first := a.call("refund", `{}`)
	isArmed.Store(false)
	if (first == "allow") != (s.calls() == 1) || !slices.Contains([]string{"allow", "fail_closed", "operations_unavailable"}, first) {
		t.Errorf("step %d: %s, and %d runs", step, first, s.calls())
	}
	a.gate.upkeep.catchUp(store.Patience)
	// What never ran must run now, and what ran must not.
	if retry := a.call("refund", `{}`); (retry == "allow") == (first == "allow") {
		t.Errorf("step %d: %s, and then %s", step, first, retry)
	}
	s.same(slices.Contains(s.states(a.gate), store.InFlight), false)
	s.checkPromises(a.gate, 1)
	if step < 10 && left.Load() > 0 {
		t.Errorf("a call took only %d statements", step)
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
	s.same(len(s.states(a.gate)), 0)
	a.expect("launch", `{}`, "allow")
	s.eventually("the refusal is recorded", func() bool {
		return slices.ContainsFunc(s.entries(a.gate), func(e ledger.Entry) bool { return e.Reason == "fail_closed" })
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
	s.eventually("it was admitted", func() bool { return len(s.states(g)) == 1 })
	stop()
	s.eventually("it has failed", func() bool { return s.states(g)[0] == store.Failed })
}

func TestGatesOnOneLedgerShareAKey(t *testing.T) {
	s := newSite(t, "")
	s.open()
	s.SigningKey = s.path("new.key")
	_, err := Open(s.Config)
	s.same(errors.Is(err, store.ErrOtherSigner), true)
	s.RotateKey = true
	s.open()
	s.RotateKey = false
	s.open()
}
