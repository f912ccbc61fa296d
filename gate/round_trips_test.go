package gate

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/postgres"
)

const busyManifest = `release: demo
version: "1"
policy: p.cedar
tools:
  read: &tool
    args: { id: { type: string, required: true }, do: { type: string } }
    marks: [seen]
    limits: [{ max: 1000, per: task }, { max: 1000, per: 1h }, { max: 9, per: 1h, by: id }]
  post: { <<: *tool, effect: write, after: [read] }
  launch: { <<: *tool, effect: write, repeat: run, approval: {} }
  send: { when_marked: [{ marks: [seen] }] }
`

// tripMeter counts the round trips of each transaction that a gate makes for calls.
type tripMeter struct {
	link *postgres.Link
	// paused holds back the next transaction, so that calls gather behind it.
	paused sync.RWMutex

	mu          sync.Mutex
	start, most int64
	isUpkeep    bool
}

func (m *tripMeter) intercept(statement string, run func() error) error {
	if strings.HasPrefix(statement, "BEGIN") {
		m.paused.RLock()
		defer m.paused.RUnlock()
		m.start, m.isUpkeep = m.link.RoundTrips.Load(), false
	}
	m.isUpkeep = m.isUpkeep || strings.Contains(statement, "lease_until <")
	err := run()
	if statement == "COMMIT" && !m.isUpkeep {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.most = max(m.most, m.link.RoundTrips.Load()-m.start)
	}
	return err
}

func (m *tripMeter) takeMost() (most int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	most, m.most = m.most, 0
	return most
}

// Of the two round trips, one takes the lock and reads, and one writes and commits. A stored receipt needs a third, to see if it is spent.
func TestABatchTakesAFixedNumberOfRoundTrips(t *testing.T) {
	t.Parallel()
	server := postgres.Start(t)
	t.Run("direct", func(t *testing.T) { countRoundTrips(t, server.Distant(server.NewSchema("direct"), 0)) })
	t.Run("PgBouncer", func(t *testing.T) {
		server.NewSchema("pooled")
		countRoundTrips(t, server.Distant(server.Pooled(t, "transaction")+"&search_path=pooled", 0))
	})
}

func countRoundTrips(t *testing.T, link *postgres.Link) {
	s, meter := newSite(t, budget("post", 1000)), &tripMeter{link: link}
	s.write("m.yaml", busyManifest)
	s.DB, s.intercept = link.URL, meter.intercept
	a := s.start()
	a.expect("read", `{"id":"first"}`, "allow")
	for round, count := range []int{2, 20} { // the first round has each statement parsed, and shows the meter upkeep's first turn
		each := func(format string, do func(arguments string)) {
			for n := range count {
				do(fmt.Sprintf(format, fmt.Sprint(round, "-", n)))
			}
		}
		batch := func(trips int64, calls ...[3]string) {
			t.Helper()
			want := map[string]string{}
			meter.takeMost()
			meter.paused.Lock()
			for _, call := range calls {
				each(call[1], func(arguments string) { want[fmt.Sprint(a.begin(call[0], arguments))] = call[2] })
			}
			a.ask("ping", `{}`) // it is answered once all before it wait for the store
			meter.paused.Unlock()
			for range want {
				answer := a.next()
				s.same(outcome(answer), want[member(answer, "id")])
			}
			if most := meter.takeMost(); round > 0 && most > trips {
				t.Errorf("%v: a transaction took %d round trips, not %d", calls, most, trips)
			}
		}
		const plain, notRun, filed = `{"id":"%s"}`, `{"do":"not-run","id":"%s"}`, `{"id":"filed %s"}`
		each(filed, func(arguments string) { a.approve("launch", arguments, 0, hour) })
		batch(2, [3]string{"read", plain, "allow"}, [3]string{"post", plain, "allow"}, [3]string{"post", notRun, "error"}, [3]string{"read", notRun, "error"},
			[3]string{"launch", plain, "approval_required"}, [3]string{"launch", filed, "allow"})
		each(plain, func(arguments string) { s.must(s.desk().Approve(s.waitingWith(arguments).ID)) })
		batch(3, [3]string{"launch", plain, "allow"}, [3]string{"post", plain, "already_done"})
		batch(3, [3]string{"launch", plain, "approval_required"})
	}
	s.same(a.totals(), "launch=44 post=22 read=23")
}
