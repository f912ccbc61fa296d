package gate

import (
	"slices"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
)

func TestShadowModeHoldsBackOnlyADeclaredRetry(t *testing.T) {
	s := newSite(t, budget("read", 1))
	s.Shadow = true
	a := s.start()
	for _, c := range []struct{ tool, arguments, answer, recorded string }{
		{"wipe", `{}`, "allow", "undeclared_tool"}, {"read", `{"n":"x"}`, "allow", "argument_invalid"},
		{"read", `{}`, "allow", "ok"}, {"read", `{}`, "allow", "policy_denied"},
		{"refund", `{}`, "allow", "approval_required"}, {"refund", `{}`, "allow", "approval_required"},
		{"post", `{"s":"A"}`, "allow", "ok"}, {"post", `{"s":"A"}`, "allow", "ok"}, {"post", `{"s":"B"}`, "allow", "ok"}, {"post", `{"s":"A"}`, "allow", "already_done"},
		{"post", `{"do":"error"}`, "error", "ok"}, {"post", `{"do":"error"}`, "error", "reconcile_before_retry"},
		{"ensure", `{}`, "allow", "ok"}, {"ensure", `{}`, "replay", "ok"},
		{"pay", `{"id":"a","x":1e999}`, "allow", "undeclared_argument"}, {"pay", `{}`, "allow", "argument_missing"}, {"pay", `{}`, "allow", "argument_missing"},
		{"pay", `{"id":"b","x":1}`, "allow", "undeclared_argument"}, {"pay", `{"id":"b"}`, "allow", "ok"},
		{"pay", `{"id":"b","x":1}`, "replay", "undeclared_argument"}, {"pay", `{"id":"b"}`, "replay", "ok"},
		{"pay", `{"id":"c"}`, "allow", "ok"}, {"pay", `{"id":"c","n":1}`, "allow", "operation_conflict"}, {"pay", `{"id":"c","n":1}`, "replay", "operation_conflict"},
		{"pay", `{"id":"d","do":"error"}`, "error", "ok"}, {"pay", `{"id":"d","do":"error"}`, "reconcile_before_retry", "reconcile_before_retry"},
	} {
		before := s.calls()
		a.expect(c.tool, c.arguments, c.answer)
		entries := slices.DeleteFunc(s.entries(), func(e ledger.Entry) bool { return e.Event == ledger.Outcome })
		last, wasForwarded := entries[len(entries)-1], c.answer == "allow" || c.answer == "error"
		if last.Reason != c.recorded || last.Forwarded != wasForwarded || (s.calls() > before) != wasForwarded {
			t.Errorf("%s %s: recorded as %s, forwarded: %t", c.tool, c.arguments, last.Reason, last.Forwarded)
		}
	}
	waiting, _ := s.store().Waiting()
	s.same(len(waiting), 0)

	s.Shadow = false
	enforcing := s.start()
	enforcing.expect("read", `{}`, "allow")
	enforcing.expect("pay", `{"id":"c"}`, "replay")
}

func TestShadowModeForwardsAllElseAndHidesNothing(t *testing.T) {
	s := newSite(t, "")
	s.Shadow = true
	a := s.connect(s.open(), `{}`)
	a.send(`{"method":"tools/call","params":{"name":"click"}}`)
	a.expect("ensure", `{}`, "allow")
	a.expect("ensure", `{}`, "allow")
	for _, method := range []string{"resources/read", "resources/subscribe", "prompts/get", "acme/export", "completion/complete"} {
		s.same(member(a.ask(method, `{"uri":"doc://private/b","name":"admin"}`), "result"), "{}")
	}
	const listed = `{"resources":[ {"uri":"doc://private/b"} ]}`
	s.same(member(a.answered("resources/list", `{}`, `"result":`+listed), "result"), listed)
	s.same(s.reasons(), "request_id_missing task_context_missing task_context_missing undeclared_resource undeclared_resource undeclared_prompt undeclared_method")
	s.same(s.calls(), 3)
}
