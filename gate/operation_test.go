package gate

import (
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/store"
)

func TestARetry(t *testing.T) {
	for _, c := range []struct {
		tool, do, retry string
		state           store.State
		runs            int
	}{
		{"pay", "", "replay", store.Done, 1}, {"post", "", "replay", store.Done, 1}, {"click", "", "allow", store.Done, 2},
		{"pay", "error", "error", store.Failed, 2}, {"pay", "is-error", "allow", store.Failed, 2}, {"pay", "input", "allow", store.AwaitingInput, 2},
		{"erase", "error", "reconcile_before_retry", store.Unknown, 1}, {"erase", "is-error", "reconcile_before_retry", store.Unknown, 1},
	} {
		t.Run(c.tool+" "+c.do, func(t *testing.T) {
			s, arguments := newSite(t, ""), fmt.Sprintf(`{"id":"a","do":%q}`, c.do)
			s.start().call(c.tool, arguments)
			a := s.start()
			a.expect(c.tool, arguments, c.retry)
			if c.tool == "pay" {
				a.expect(c.tool, `{"id":"a","n":1}`, "operation_conflict")
			}
			s.same([]any{s.states(a.gate), s.calls()}, []any{[]store.State{c.state}, c.runs})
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
	s.same(slices.ContainsFunc(s.entries(g), func(e ledger.Entry) bool { return e.Reason == "request_id_missing" }), true)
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
	a.begin("post", `{"do":"hang"}`)
	a.send(`{"id":1,"result":{},"error":7}`)
	a.makeServerSay(`{"id":1,"error":{"code":-32600}}`)
	a.next()
	a.expect("post", `{"do":"hang"}`, "reconcile_before_retry")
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
	a.eventually("it is unknown", func() bool { return slices.Contains(a.states(a.gate), store.Unknown) })
	all, _ := a.gate.store.Operations()
	a.must(a.gate.store.Do(store.Operations|store.Ledger, func(tx *store.Tx) {
		op := tx.Operation(all[0].ID)
		op.State = store.NotApplied
		tx.Conclude(*op, ledger.Reconcile)
	}))
	a.begin("post", `{"do":"hang"}`)
	a.makeServerSay(`{"id":1,"result":{}}`)
	a.next()
	a.same([]any{a.states(a.gate), a.calls()}, []any{[]store.State{store.InFlight}, 2})
}

func TestShadowModeGivesUpOnlyTheFirstPromise(t *testing.T) {
	s := newSite(t, budget("read", 1))
	s.Shadow = true
	a := s.start()
	for _, call := range [][3]string{
		{"wipe", `{}`, "allow"}, {"read", `{"n":"x"}`, "allow"}, {"read", `{}`, "allow"}, {"read", `{}`, "allow"}, {"refund", `{}`, "allow"}, {"refund", `{}`, "replay"},
		{"pay", `{"id":"a","x":1e999}`, "allow"}, {"pay", `{"id":"a","x":1e999}`, "replay"}, {"pay", `{"id":"b","x":1}`, "allow"}, {"pay", `{"id":"b"}`, "operation_conflict"},
	} {
		a.expect(call[0], call[1], call[2])
	}
	var reasons []string
	for _, entry := range s.entries(a.gate)[:7] {
		reasons = append(reasons, entry.Reason)
	}
	s.same(strings.Join(reasons, " "), "undeclared_tool argument_invalid ok policy_denied approval_required approval_required approval_required")
	waiting, _ := a.gate.store.Waiting()
	s.same(len(waiting), 0)
	s.Shadow = false
	s.start().expect("read", `{}`, "allow")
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
	s.same([]int{s.calls(), len(s.entries(agents[0].gate))}, []int{25, 145})
}
