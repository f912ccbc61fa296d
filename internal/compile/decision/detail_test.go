package decision_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/toolgen"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

func TestOnlyTheAuthorIsToldAMembersName(t *testing.T) {
	const open = "args: { a: { additional_properties: true, properties: { to: { const: 1 } } } }"
	for _, c := range []struct{ lines, member, want string }{
		{"args: { a: { properties: {} } }", "Zq", `it has the member "Zq", which is not declared`},
		{open, "TO", `it has the member "TO", which a server could take for "to"`},
		{open + ";effect: write;idempotency_key: '{a.zq}'", "Zq", `it has the member "Zq", which a server could take for "zq", which the policy, a limit or the idempotency key reads`},
		{open + ";approval: { when: a.zz > 1 }", "ZZ", `the call has the member "ZZ", which a server could take for "zz", which the condition reads`},
	} {
		one := jsonval.FromFloat(1)
		call := decision.Call{Tool: "t", Arguments: jsonval.Object{"a": jsonval.Object{c.member: one, "zz": one}}}
		verdict := decision.New(toolgen.Manifest("", strings.Split(c.lines, ";")...), nil).Decide(call, decision.Circumstances{})
		if got := verdict.Grounds[0].ForAuthor(); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
		if told := fmt.Sprint(verdict.Refusal, verdict.Grounds[0].Why); strings.Contains(told, c.member) {
			t.Errorf("the agent or the log is told %s", told)
		}
	}
}
