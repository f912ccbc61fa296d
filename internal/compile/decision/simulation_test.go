package decision

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func deciderOfTools(t *testing.T, tools, policies string) *Decider {
	t.Helper()
	text := "release: r\nversion: v\ntools: { " + tools + " }\n"
	var set *policy.Set
	if policies != "" {
		text, set = text+"policy: p\n", policy.Compile(source.New("p", policies))
	}
	m := new(manifest.Compiler).Compile(source.New("m.yaml", text))
	d := New(m, set)
	if d == nil {
		t.Fatal(m.Report.Diagnostics)
	}
	return d
}

func TestCallsInTurn(t *testing.T) {
	const (
		number = "n: { type: number, required: true }"
		echo   = "find: { args: { a: { any_of: [{ type: array }, { additional_properties: true }] } } }, "
	)
	// Each call is a tool, its arguments and its outcome. The server returns the arguments, and a person approves all that waits.
	for _, c := range []struct{ name, tools, policies, calls string }{
		{"sums are exact, and sizes count", "t: { args: { " + number + " }, limits: [{ sum: n, max: 0.3, per: task }] }", "", `
			t {"n":0.1} allow; t {"n":0.2000000000000000001} limit_exceeded; t {"n":-0.2} allow; t {"n":1e-999999999} limit_exceeded; t {"n":0} allow`},
		{"limits share a total, and deny wins", "t: { args: { " + number + " }, limits: [{ sum: n, max: 1, per: 1d, then: approve }, { sum: n, max: 3, per: 24h }] }", "", `
			t {"n":1} allow; t {"n":2} approval_required; t {"n":1} limit_exceeded`},
		{"a total for each value", "t: { args: { " + number + " }, limits: [{ max: 1, per: task, by: n }] }, u: { limits: [{ max: 1, per: task, by: task.user }] }", "", `
			t {"n":1} allow; t {"n":1.0} limit_exceeded; t {"n":2} allow; u {} task_context_missing
			t {"n":9007199254740993} allow; t {"n":9007199254740993.0} limit_exceeded; t {"n":9007199254740992} allow
			t {"n":1e22} allow; t {"n":10000000000000000000000} limit_exceeded`},
		{"one total for all spellings of an address", "t: { args: { to: { type: email, required: true } }, limits: [{ max: 1, per: task, by: to }] }", "", `
			t {"to":"a@b.example"} allow; t {"to":"A@B.example"} limit_exceeded; t {"to":"c@b.example"} allow`},
		{"of a path or a URL", "t: { args: { at: { required: true, any_of: [{ type: path, under: ['.', /d, 'C:/d'] }, { type: url, hosts: ['*', 'b.example:8'] }, { enum: ['~a', '~A'] }] } }, " +
			"limits: [{ max: 1, per: task, by: at }] }", "", `
			t {"at":"d/a"} allow; t {"at":"./d//a/"} limit_exceeded; t {"at":"/d/a"} allow; t {"at":"d/A"} allow; t {"at":"C:/d/a"} allow; t {"at":"c:\\D\\A"} limit_exceeded
			t {"at":"https://b.example"} allow; t {"at":"HTTPS://B.example:443/#a"} limit_exceeded; t {"at":"https://b.example:8"} allow; t {"at":"https://b.example?a"} allow
			t {"at":"https://b.example/a"} allow; t {"at":"https://b.example/A"} allow; t {"at":"~a"} allow; t {"at":"~A"} allow`},
		{"digits that a float64 loses", "t: { args: { " + number + " }, effect: write }", "", `
			t {"n":1.000000000000000001} allow; t {"n":1.000000000000000099} operation_conflict; t {"n":1.0000000000000000010} allow`},
		{"a look-alike of a summed member", "t: { args: { o: { required: true, any_of: [{ properties: { " + number + " }, additional_properties: true }, " +
			"{ properties: { " + number + ", x: { const: 1 } } }] } }, limits: [{ sum: o.n, max: 1, per: task }] }", "", `t {"o":{"n":1,"N":9}} argument_invalid`},
		{"operations come first", "t: { args: { " + number + " }, effect: write, limits: [{ max: 2, per: task }] }, " +
			"k: { args: { " + number + " }, effect: write, idempotency_key: '{task.own}' }", "", `
			t {"n":1} allow; t {"n":1} allow; t {"n":2} allow; t {"n":1} already_done; t {"n":3} limit_exceeded
			k {"n":1} allow; k {"n":2} operation_conflict; k {"n":1} allow`},
		{"the order of the keys", "a: { marks: [x] }, b: {}, t: { after: [b], when_marked: [{ marks: [x] }], limits: [{ max: 0, per: task }] }",
			`permit (principal, action, resource) unless { action == Action::"t" };`, `t {} prerequisite_missing; b {} allow; t {} limit_exceeded; a {} allow; t {} flow_blocked`},
		{"a policy's marks", "a: { args: { " + number + " } }, t: {}", `permit (principal, action, resource) unless { context.marks.containsAll(["x", "y"]) };
			@marks("x  y") @approval permit (principal, action == Action::"a", resource) when { resource.args.n == 2 };`, `
			a {"n":1} allow; t {} allow; a {"n":2} allow; t {} policy_denied`},
		{"results", echo + "t: { args: { id: { one_of_result: [{ tool: find, path: a.id }] } } }", "", `
			t {"id":"x"} scope_mismatch; find {"a":[[{"id":"x"}],{"id":["y",9007199254740993,{"k":1.0}]},{"other":"z"},"w"]} allow
			t {"id":"x"} allow; t {"id":"y"} allow; t {"id":"z"} scope_mismatch; t {"id":"w"} scope_mismatch; t {"id":{"k":1}} allow
			t {"id":9007199254740993} allow; t {"id":9007199254740992} scope_mismatch; t {"id":"9007199254740993"} scope_mismatch`},
		{"a result or the task context", echo + "t: { args: { ids: { items: { max_len: 1, one_of_context: [own], one_of_result: [{ tool: find, path: a }] } } } }", "", `
			find {"a":["x","long"]} allow; t {"ids":["o","x"]} allow; t {"ids":["x","y"]} scope_mismatch; t {"ids":["long"]} argument_invalid`},
	} {
		task := deciderOfTools(t, c.tools, c.policies).Simulate(jsonval.Object{"own": "o"}, nil, time.Time{})
		for call := range strings.FieldsFuncSeq(c.calls, func(r rune) bool { return r == ';' || r == '\n' }) {
			words := strings.Fields(call)
			arguments, _ := jsonval.Parse(words[1])
			verdict, _ := task.Run(Step{Tool: words[0], Arguments: arguments, Result: arguments, IsApproved: true})
			if got := cmp.Or(string(verdict.Reason), "allow"); got != words[2] {
				t.Errorf("%s: %s gets %s", c.name, call, got)
			}
		}
	}
}

func TestOnlySoManyValuesAreKeptFromOneResult(t *testing.T) {
	d := deciderOfTools(t, "find: {}, unread: {}, t: { args: { id: { one_of_result: [{ tool: find, path: id }] } } }", "")
	var ids jsonval.Array
	for i := range MaxReturned + 1 {
		ids = append(ids, fmt.Sprint(i), fmt.Sprint(i))
	}
	if all := d.EvidenceOf("find", jsonval.Object{"id": ids}); len(all.Returned) != MaxReturned || !all.IsCut {
		t.Errorf("%d values are kept", len(all.Returned))
	}
	if evidence := d.EvidenceOf("unread", jsonval.Object{"id": ids}); evidence.Succeeded != "" || evidence.Returned != nil {
		t.Errorf("a tool that nothing waits for proves %v", evidence.Succeeded)
	}
}

func TestAMarkThatNothingSetsDecidesNoCall(t *testing.T) {
	m := new(manifest.Compiler).Compile(source.New("m.yaml", "release: r\nversion: v\npolicy: p\ntools: { t: { when_marked: [{ marks: [x] }] } }"))
	for text, isKnown := range map[string]bool{`@marks("x") permit`: true, `@marks("y") permit`: false, `@marks("x") forbid`: false, `@marks("x,y") permit`: false} {
		if d := New(m, policy.Compile(source.New("p", text+" (principal, action, resource);"))); (d != nil) != isKnown {
			t.Errorf("with %s, the decider is %v", text, d)
		}
	}
}
