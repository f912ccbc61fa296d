package gate

import (
	"cmp"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/keys"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/operator"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
)

func TestARetry(t *testing.T) {
	for _, c := range []struct {
		tool, do, retry string
		state           store.State
		runs            int
	}{
		{"pay", "", "replay", store.Done, 1}, {"post", "", "replay", store.Done, 1}, {"click", "", "allow", store.Done, 2},
		{"ensure", "", "replay", store.Done, 1}, {"pay", "input", "allow", store.AwaitingInput, 2},
		{"pay", "error", "reconcile_before_retry", store.Unknown, 1}, {"post", "is-error", "reconcile_before_retry", store.Unknown, 1},
		{"erase", "error", "reconcile_before_retry", store.Unknown, 1}, {"erase", "is-error", "reconcile_before_retry", store.Unknown, 1},
		{"try", "error", "error", store.Failed, 2}, {"try", "is-error", "allow", store.Failed, 2}, {"click", "error", "error", store.Failed, 2},
		{"pay", "not-run", "error", store.Failed, 2}, {"erase", "not-run", "error", store.Failed, 2},
	} {
		t.Run(c.tool+" "+c.do, func(t *testing.T) {
			s, arguments := newSite(t, ""), fmt.Sprintf(`{"id":"a","do":%q}`, c.do)
			s.start().call(c.tool, arguments)
			a := s.start()
			a.expect(c.tool, arguments, c.retry)
			if c.tool == "pay" {
				a.expect(c.tool, `{"id":"a","n":1}`, "operation_conflict")
			}
			s.same([]any{s.states(), s.calls()}, []any{[]store.State{c.state}, c.runs})
		})
	}
}

func TestAReplayKeepsTheResultAndNeedsNoPolicy(t *testing.T) {
	a := newSite(t, budget("pay", 1)).start()
	a.begin("pay", `{"id":"a"}`)
	first := a.next()
	a.expect("pay", `{"id":"b"}`, "policy_denied")
	a.begin("pay", `{"id":"\u0061"}`)
	again := a.next()
	a.same([]string{member(again, "result", "content"), member(again, "result", "_meta", "own")}, []string{member(first, "result", "content"), "1"})
}

func TestDigitsThatAFloatLosesMakeAnotherCall(t *testing.T) {
	a := newSite(t, "").start()
	for _, tool := range []string{"pay", "post"} {
		a.expect(tool, `{"id":"a","n":12345678901234567.01}`, "allow")
		a.expect(tool, `{"id":"a","n":12345678901234567.99}`, "operation_conflict")
		a.expect(tool, `{"id":"a","n":12345678901234567.010}`, "replay")
	}
	a.expect("click", `{"n":0.1}`, "allow")
	a.expect("click", `{"n":0.10000000000000001}`, "allow")

	a.expect("try", `{"n":19.989999999999998,"do":"error"}`, "error")
	a.expect("try", `{"n":19.99,"do":"error"}`, "error")
	a.expect("post", `{"n":19.989999999999998}`, "allow")
	entries := a.entries()
	a.must(a.store().Do(store.Operations, func(tx *store.Tx) {
		op := tx.Operation(string(entries[len(entries)-1].OperationID))
		op.State = store.NotApplied
		tx.Update(*op)
	}))
	a.expect("post", `{"n":19.99}`, "allow")
	a.expect("post", `{"n":19.99}`, "replay")
}

func TestOperationsBelongToATask(t *testing.T) {
	s := newSite(t, "")
	g := s.open()
	s.connect(g, aTask).expect("post", `{}`, "allow")
	s.connect(g, `{"taskId": 2}`).expect("post", `{}`, "allow")
	none := s.connect(g, `{}`)
	none.expect("post", `{}`, "task_context_missing")
	none.expect("refund", `{}`, "task_context_missing")
	none.expect("click", `{}`, "allow")
	none.send(`{"method":"tools/call","params":{"name":"click"}}`)
	none.expect("read", `{}`, "allow")
	s.same(slices.ContainsFunc(s.entries(), func(e ledger.Entry) bool { return e.Reason == "request_id_missing" }), true)
	s.same(s.calls(), 4)
}

func TestInputGoesOnUncountedAndOnTheSameApproval(t *testing.T) {
	a := newSite(t, budget("launch", 1)).start()
	const arguments = `{"do":"input"}`
	a.approve("launch", arguments, 0, hour)
	a.expect("launch", arguments, "allow")
	a.expect("launch", arguments+`,"inputResponses":{},"requestState":"s2"`, "operation_conflict")
	a.expect("launch", arguments+`,"inputResponses":{},"requestState":"s\u0031"`, "allow")
	a.expect("launch", arguments+`,"inputResponses":{},"requestState":"s1"`, "policy_denied")

	a.expect("pay", `{"id":"a","do":"input"}`, "allow")
	a.write("p.cedar", "")
	a.must(a.gate.Reload())
	a.expect("pay", `{"id":"a","do":"input"},"inputResponses":{},"requestState":"s1"`, "policy_denied")
}

func TestInputGoesOnOnlyInItsTaskAndUnlessDenied(t *testing.T) {
	s := newSite(t, "")
	s.write("p.cedar", `@approval("") `+permitAll)
	a := s.start()
	const arguments, input = `{"id":"a","do":"input"}`, `,"inputResponses":{},"requestState":"s1"`
	a.approve("pay", arguments, 0, hour)
	a.expect("pay", arguments, "allow")
	s.connect(a.gate, `{"taskId":"t-2"}`).expect("pay", arguments+input, "approval_invalid")
	a.deny("pay", arguments)
	a.expect("pay", arguments+input, "approval_denied")
}

func TestInputGoesOnOnlyWhileThePolicyAllowsIt(t *testing.T) {
	a := newSite(t, `forbid (principal, action == Action::"post", resource) when { context.counters.read_1h > 0 };`).start()
	a.expect("post", `{"do":"input"}`, "allow")
	a.expect("read", `{}`, "allow")
	a.expect("post", `{"do":"input"},"inputResponses":{},"requestState":"s1"`, "policy_denied")
}

func TestInputNeedsAReceiptForTheManifestInForce(t *testing.T) {
	a := newSite(t, "").start()
	const arguments, input = `{"do":"input"}`, `,"inputResponses":{},"requestState":"s1"`
	a.approve("refund", arguments, 0, minute)
	a.expect("refund", arguments, "allow")
	a.expect("post", arguments, "allow")
	a.deny("refund", arguments)
	a.write("m.yaml", strings.Replace(testManifest, "effect: write }", "effect: write, approval: {} }", 1))
	a.must(a.gate.Reload())
	a.expect("refund", arguments+input, "approval_required")
	a.expect("post", arguments+input, "approval_required")
	a.approve("post", arguments, 0, minute)
	a.expect("post", arguments+input, "allow")
}

func TestACallThatWasNeverSentUsesNothingUp(t *testing.T) {
	for _, s := range []*site{newSite(t, budget("launch", 1)+budget("read", 1)), newSite(t, budget("launch", 1)+budget("read", 1)).split()} {
		gone := httptest.NewServer(nil)
		gone.Close()
		a, cutOff := s.start(), s.listen(Service{TaskContext: []byte(aTask)}, URL(gone.URL, nil))
		a.approve("launch", `{}`, 0, hour)
		for _, tool := range []string{"read", "launch", "read", "launch"} {
			s.same(cutOff.post(callText(1, tool, "{}")), "upstream_unavailable")
		}
		for _, want := range []string{"allow", "policy_denied"} {
			a.expect("read", `{}`, want)
			a.expect("launch", `{}`, want)
		}
		summary := ledger.Summary{}
		for _, entry := range s.entries()[:8] {
			summary.Add(entry)
			s.same([]any{entry.Outcome == ledger.NotSent, entry.Event == ledger.Outcome}, []any{!entry.Forwarded, !entry.Forwarded})
		}
		s.same(fmt.Sprint(summary.Counts()), "[{{launch ok enforce} 2 0} {{read ok enforce} 2 0}]")
	}
}

func TestInputThatWasNeverSentIsStillAwaited(t *testing.T) {
	s, gone := newSite(t, budget("launch", 1)), httptest.NewServer(nil)
	gone.Close()
	a, cutOff := s.start(), s.listen(Service{TaskContext: []byte(aTask)}, URL(gone.URL, nil))
	const arguments, input = `{"do":"input"}`, `,"inputResponses":{},"requestState":"s1"`
	a.approve("launch", arguments, 0, hour)
	a.expect("launch", arguments, "allow")
	s.same(cutOff.post(callText(1, "launch", arguments+input)), "upstream_unavailable")
	a.expect("launch", arguments+input, "allow")
	a.expect("launch", arguments, "policy_denied")
}

func TestAnErrorThatTheAgentMayHaveDrawnFreesNoRetry(t *testing.T) {
	a := newSite(t, "").start()
	a.begin("try", `{"do":"hang"}`)
	a.send(`{"id":1,"result":{},"error":7}`)
	a.makeServerSay(`{"id":1,"error":{"code":-32600}}`)
	a.next()
	a.expect("try", `{"do":"hang"}`, "reconcile_before_retry")
}

func TestOnlyALateSuccessSettlesACancelledOperation(t *testing.T) {
	for late, want := range map[string]string{
		`"result":{}`: "replay", `"error":{}`: "reconcile_before_retry", `"result":{"isError":true}`: "reconcile_before_retry",
		`"result":{"resultType":"input_required"}`: "reconcile_before_retry", `"method":"ping","result":{}`: "reconcile_before_retry",
	} {
		a := newSite(t, "").start()
		a.cancel(a.begin("post", `{"do":"hang"}`))
		a.makeServerSay(`{"id":1,` + late + `}`)
		a.next()
		a.expect("post", `{"do":"hang"}`, want)
	}
}

func TestAnAnswerSettlesOnlyItsOwnAttempt(t *testing.T) {
	a := newSite(t, "").start()
	a.cancel(a.begin("post", `{"do":"hang"}`))
	a.eventually("it is unknown", func() bool { return slices.Contains(a.states(), store.Unknown) })
	all, _ := a.store().Operations()
	a.reconcile(all[0].ID, store.NotApplied)
	a.begin("post", `{"do":"hang"}`)
	a.makeServerSay(`{"id":1,"result":{}}`)
	a.next()
	a.same([]any{a.states(), a.calls()}, []any{[]store.State{store.InFlight}, 2})
}

func (s *site) reconcile(id string, state store.State) {
	key, err := keys.ReadPrivate(s.SigningKey)
	s.must(err)
	s.must(s.store().ClaimLedger(key, false))
	s.must(operator.Reconcile(s.store(), id, state, false))
}

func TestTheSameCallIsARetryOnlyWhileNothingCameBetween(t *testing.T) {
	onEachStore(t, "", func(s *site) {
		a, sameTask := s.start(), s.start()
		a.expect("post", `{"s":"A"}`, "allow")
		a.expect("read", `{}`, "allow")
		a.expect("refund", `{}`, "approval_required")
		s.connect(a.gate, `{"taskId":"t-2"}`).expect("post", `{"s":"B"}`, "allow")
		sameTask.begin("post", `{"s":"A"}`)
		blocks := mcp.Items([]byte(member(sameTask.next(), "result", "content")))
		s.same([]any{len(blocks), strings.Contains(string(blocks[len(blocks)-1]), "was not run again")}, []any{2, true})

		for i, between := range []string{"post", "pay", "click", "ensure", "erase"} {
			first := fmt.Sprintf(`{"n":%d}`, i)
			a.expect("post", first, "allow")
			sameTask.expect(between, `{"id":"x"}`, "allow")
			a.begin("post", first)
			answer := a.next()
			s.same([]string{outcome(answer), member(answer, "error", "code"), member(answer, "error", "data", "operationId")[:3]}, []string{"already_done", "-32001", "op-"})
		}
		s.same(strings.Contains(s.logged(), "m.yaml:8: the same call was done") && strings.Contains(s.logged(), "`repeat: run`"), true)
		for _, tool := range []string{"pay", "ensure"} {
			a.begin(tool, `{"id":"x"}`)
			s.same(len(mcp.Items([]byte(member(a.next(), "result", "content")))), 1)
		}
		s.same(s.calls(), 13)
	})
}

func TestAnotherReleaseInTheSameTaskComesBetweenToo(t *testing.T) {
	s := newSite(t, "")
	a := s.start()
	a.expect("post", `{}`, "allow")
	s.write("m.yaml", strings.Replace(testManifest, "release: demo", "release: other", 1))
	s.start().expect("post", `{}`, "allow")
	a.expect("post", `{}`, "already_done")
}

func TestTheSameCallIsARetryOnlyForTenMinutes(t *testing.T) {
	a := newSite(t, "").start()
	a.expect("post", `{}`, "allow")
	database, err := sql.Open("sqlite", a.DB+"?_pragma=busy_timeout(10000)")
	a.must(err)
	defer database.Close()
	for _, step := range []struct {
		later time.Duration
		want  string
	}{{9 * minute, "replay"}, {minute, "already_done"}} {
		_, err = database.Exec("UPDATE replay_windows SET ends_at = ends_at - ?", step.later.Microseconds())
		a.must(err)
		a.expect("post", `{}`, step.want)
	}
}

func TestAReconciledOperationHasNoResultToReplay(t *testing.T) {
	for tool, want := range map[string]string{"pay": "already_done", "post": "already_done", "click": "allow"} {
		a := newSite(t, "").start()
		a.answered("tools/call", `{"name":"`+tool+`","arguments":{"id":"a"}}`, `"result":{},"error":{}`)
		all, _ := a.store().Operations()
		a.reconcile(all[0].ID, store.Done)
		a.expect(tool, `{"id":"a"}`, want)
	}
}

func TestGatesShareABudget(t *testing.T) {
	s := newSite(t, budget("pay", 25))
	agents := []*agent{s.start(), s.start(), s.start()}
	for i := range 120 {
		agents[i%3].begin("pay", fmt.Sprintf(`{"id":"%d"}`, i/2))
	}
	for i := range 120 {
		agents[i%3].next()
	}
	s.same([]int{s.calls(), len(s.entries())}, []int{25, 145})
}

// The gate reads its history from the store, and eval and tests from a map.
func TestAStoreAndAMapGiveTheSameVerdicts(t *testing.T) {
	const readsAfterClicks = `forbid (principal, action == Action::"read", resource) when { context.counters.read_24h > context.counters.click_1h };`
	onEachStore(t, budget("click", 9)+readsAfterClicks, func(s *site) {
		a, counts, random := s.start(), decision.Counts{}, rand.New(rand.NewPCG(1, 2))
		seen := map[string]bool{}
		for range 60 {
			tool := []string{"read", "read", "click"}[random.IntN(3)]
			verdict := a.gate.proxy.Admitter.Rules().Decide(decision.Call{Tool: tool}, decision.Circumstances{History: counts})
			for _, window := range []time.Duration{hour, 24 * hour} {
				counts[policy.Counter{Tool: verdict.Effects.CountedTool, Window: window}]++
			}
			want := cmp.Or(string(verdict.Reason), "allow")
			a.expect(tool, `{}`, want)
			seen[tool+want] = true
		}
		s.same(len(seen), 4)
	})
}
