package gate

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/operator"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
)

const (
	historyManifest = `release: demo
version: "1"
policy: p.cedar
tools:
  find: { args: &args { id: { type: string }, do: { type: string }, s: { type: string, max_len: 100000 } } }
  open: { args: { id: { one_of_result: [{ tool: find, path: id }, { tool: export, path: id }], required: true } } }
  close: { after: [find] }
  peek: { args: *args, marks: [secret] }
  send: { args: *args, when_marked: [{ marks: [secret] }] }
  export: { args: *args, effect: write, idempotency_key: "{id}", marks: [secret], approval: { when: "id == 'guarded'" } }
  search: { args: *args, limits: [{ max: 2, per: task }] }
  ask: { args: *args, limits: [{ max: 1, per: task, then: approve }] }
  poll: { args: *args, limits: [{ max: 1, per: 1s }] }
  pay: &pay
    args: { id: { type: string }, do: { type: string }, n: { type: number, required: true } }
    effect: write
    marks: [paid]
    limits: [{ sum: n, max: 10, per: task }, { sum: n, max: 15, per: 24h }]
  try: { <<: *pay, retry_errors: true }
  book: { args: *args, effect: write, repeat: replay, after: [find], limits: [{ max: 2, per: task }] }
methods: [test/say]
resources: [{ one_of_result: [{ tool: find, path: id }] }]
prompts: { greet: { args: { who: { one_of_result: [{ tool: find, path: id }] } } } }
`
	otherTask = `{"taskId": "t-2"}`
)

func (s *site) withHistory() *site {
	s.write("m.yaml", historyManifest)
	return s
}

func (a *agent) task(id string) operator.Task {
	return operator.Task{ID: id, Mode: map[bool]string{false: "enforce", true: "shadow"}[a.Shadow], Manifest: a.gate.proxy.Admitter.Rules().Manifest}
}

func (a *agent) history() store.TaskHistory {
	history, err := a.task("t-1").History(a.store())
	a.must(err)
	return history
}

// totals are those of the task t-1.
func (a *agent) totals() (all string) {
	for _, total := range a.history().Totals {
		all += fmt.Sprintf("%s=%s ", total.Tool, total.Total)
	}
	return strings.TrimSpace(all)
}

// operator is the store with the ledger's key.
func (a *agent) operator() *store.Store {
	a.must(a.store().ClaimLedger(a.signingKey(), false))
	return a.store()
}

func (a *agent) forget() {
	_, err := a.task("t-1").Forget(a.operator())
	a.must(err)
}

func (a *agent) reconcileLatest(state store.State) {
	all, err := a.store().Operations()
	a.must(err)
	a.must(operator.Reconcile(a.operator(), all[len(all)-1].ID, state, true))
}

func TestNoRaceOfGatesPassesALimit(t *testing.T) {
	onEachStore(t, "", func(s *site) {
		var agents sync.WaitGroup
		s.withHistory()
		for i := range 4 {
			a := s.connect(s.open(), []string{aTask, otherTask}[i%2])
			agents.Go(func() {
				for call := range 60 {
					a.begin("pay", fmt.Sprintf(`{"id":"%d-%d","n":0.1}`, i, call))
				}
				for range 60 {
					if got := outcome(a.next()); got != "allow" && got != "limit_exceeded" {
						t.Error(got)
					}
				}
			})
		}
		agents.Wait()
		s.same(s.calls(), 150) // in float64, 150 tenths are not 15
	})
}

func TestOnlyACallThatIsKnownNotToHaveRunIsRefunded(t *testing.T) {
	onEachStore(t, "", func(s *site) {
		a := s.withHistory().start()
		a.expect("search", `{"do":"not-run"}`, "error")
		a.expect("search", `{"do":"error"}`, "error")
		a.expect("pay", `{"do":"not-run","n":9}`, "error")
		a.expect("try", `{"do":"error","n":4}`, "error")
		a.expect("try", `{"do":"error","n":4}`, "error")
		a.expect("try", `{"do":"error","n":4}`, "limit_exceeded")
		s.same([]any{a.totals(), a.history().Marks}, []any{"pay=0 search=1 try=8", []string{"paid"}})

		a.expect("pay", `{"do":"is-error","n":-7}`, "allow")
		for _, step := range []struct {
			state store.State
			total string
		}{{store.NotApplied, "pay=0"}, {store.NotApplied, "pay=0"}, {store.Done, "pay=7"}, {store.Done, "pay=7"}, {store.NotApplied, "pay=0"}} {
			a.reconcileLatest(step.state)
			s.same(strings.Fields(a.totals())[0], step.total)
		}
		a.expect("pay", `{"n":10}`, "allow")
		a.expect("pay", `{"n":10}`, "replay")
		other := s.connect(a.gate, otherTask)
		other.expect("pay", `{"n":5.001}`, "limit_exceeded")
		other.expect("pay", `{"n":5}`, "allow")
	})
}

func TestALateSuccessIsChargedAgain(t *testing.T) {
	a := newSite(t, "").withHistory().start()
	id := a.begin("pay", `{"do":"hang","n":7}`)
	a.cancel(id)
	a.eventually("it is unknown", func() bool { return fmt.Sprint(a.states()) == "[unknown]" })
	a.reconcileLatest(store.NotApplied)
	a.same(a.totals(), "pay=0")
	a.makeServerSay(fmt.Sprintf(`{"id":%d,"result":{"content":[]}}`, id))
	a.next()
	a.same(a.totals(), "pay=7")
}

func TestForgettingLeavesWindowsAndRefundsNothingTwice(t *testing.T) {
	a := newSite(t, "").withHistory().start()
	a.expect("pay", `{"do":"error","n":6}`, "error")
	unknown, err := a.store().Operations()
	a.must(err)
	a.forget()
	a.same(a.history(), store.TaskHistory{})
	entries := a.entries()
	a.same([]any{entries[len(entries)-1].Event, entries[len(entries)-1].TaskID}, []any{ledger.Forget, ledger.Optional("t-1")})
	a.expect("pay", `{"n":10}`, "limit_exceeded")
	a.expect("pay", `{"n":9}`, "allow")
	a.must(operator.Reconcile(a.operator(), unknown[0].ID, store.NotApplied, false))
	a.same(a.totals(), "pay=9")
}

func TestAContinuationCountsOnce(t *testing.T) {
	a := newSite(t, "").withHistory().start()
	goOn := func(tool, arguments, state string) string {
		return outcome(a.ask("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s,"requestState":%q,"inputResponses":{}}`, tool, arguments, state)))
	}
	a.expect("pay", `{"do":"input","n":10}`, "allow")
	a.same(goOn("pay", `{"do":"input","n":10}`, "s1"), "allow")
	a.expect("search", `{}`, "allow")
	a.expect("search", `{"do":"input"}`, "allow")
	a.same(goOn("search", `{"do":"input"}`, "made up"), "limit_exceeded")
	a.same(goOn("search", `{"do":"input","id":"other"}`, "s1"), "limit_exceeded")
	a.same(goOn("search", `{"do":"input"}`, "s1"), "allow")
	a.same(goOn("search", `{"do":"input"}`, "s1"), "limit_exceeded")
	a.same(a.totals(), "pay=10 search=2")

	a.expect("send", `{"do":"input"}`, "allow")
	a.expect("peek", `{}`, "allow")
	a.same(goOn("send", `{"do":"input"}`, "s1"), "flow_blocked")
}

func TestAReplayBringsItsMarks(t *testing.T) {
	a := newSite(t, "").withHistory().start()
	a.approve("export", `{"id":"guarded"}`, 0, hour)
	a.expect("export", `{"id":"guarded"}`, "allow")
	a.expect("export", `{"id":"free"}`, "allow")

	other := a.connect(a.gate, otherTask)
	other.expect("send", `{}`, "allow")
	other.expect("export", `{"id":"guarded"}`, "replay")
	other.expect("send", `{}`, "flow_blocked")
	other.expect("open", `{"id":"guarded"}`, "scope_mismatch") // the approval was for another task
	other.expect("export", `{"id":"free"}`, "replay")
	other.expect("open", `{"id":"free"}`, "allow")

	a.forget()
	a.expect("send", `{}`, "allow")
	a.expect("export", `{"id":"guarded"}`, "replay")
	a.expect("send", `{}`, "flow_blocked")
	a.expect("open", `{"id":"guarded"}`, "allow")
}

func TestOnlyAWindowNeedsNoTaskID(t *testing.T) {
	s := newSite(t, "").withHistory()
	a := s.connect(s.open(), `{}`)
	for _, tool := range []string{"peek", "send", "close", "search", "export", "open"} {
		a.expect(tool, map[bool]string{true: `{}`, false: `{"id":"a"}`}[tool == "close"], "task_context_missing")
	}
	a.expect("find", `{"id":"a"}`, "allow")
	started := time.Now()
	a.expect("poll", `{}`, "allow")
	a.eventually("the window has slid", func() bool { return a.call("poll", `{}`) == "allow" })
	s.same(time.Since(started) >= time.Second, true)
}

func TestALimitCanAskForApproval(t *testing.T) {
	a := newSite(t, "").withHistory().start()
	a.expect("ask", `{}`, "allow")
	a.expect("ask", `{"id":"a"}`, "approval_required")
	call, err := operator.FindToApprove(a.store(), operator.Query{}, a.approver)
	a.must(err)
	signed, err := call.Sign(a.approver, 0, "")
	a.must(err)
	a.must(signed.StoreIn(a.store()))
	a.expect("ask", `{"id":"b"}`, "approval_required")
	a.expect("ask", `{"id":"a"}`, "allow")
	a.same(a.totals(), "ask=2")
}

func TestShadowModeKeepsWhatEnforceModeWouldHaveKept(t *testing.T) {
	s := newSite(t, "").withHistory()
	enforced := s.start()
	s.Shadow = true
	a := s.start()
	for _, tool := range []string{"book", "find", "book", "book", "search", "search", "search", "peek", "send"} {
		a.call(tool, `{"id":"a"}`)
	}
	var reasons []string
	for _, entry := range s.entries() {
		if entry.Event != ledger.Outcome {
			reasons = append(reasons, entry.Reason)
		}
	}
	s.same(strings.Join(reasons, " "), "prerequisite_missing ok ok ok ok ok limit_exceeded ok flow_blocked")
	s.same(a.totals(), "book=1 search=2")
	enforced.expect("send", `{}`, "allow")
	enforced.expect("open", `{"id":"a"}`, "scope_mismatch")

	a.call("export", `{"id":"a"}`)
	enforced.expect("export", `{"id":"a"}`, "replay")
	enforced.expect("send", `{}`, "flow_blocked")
}
