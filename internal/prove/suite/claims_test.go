package suite

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/claim"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

const (
	top       = "release: r\nversion: v\n"
	permitAll = "permit (principal, action, resource);"
	amount    = "n: { type: integer, min: 1, max: 100, required: true }"
	anyID     = "id: { type: string, required: true }"
)

// outcomeOf spells the verdict on a claim, or its errors.
func outcomeOf(t *testing.T, tools, policies, written string) string {
	t.Helper()
	text := top + "rules: { large: { min: 50 } }\ntools: { " + tools + " }\n"
	if policies != "" {
		text += "policy: policy.cedar\n"
	}
	m, set := compileRelease(t, text, policies)
	s := Compile(source.New("t.yaml", "task_context: { own: [a, b], home: /srv/a }\nnever: [{ name: c, "+written+" }]\n"))
	judgements, errors := new(Judge).Claims(s, m, set)
	for _, d := range append(s.Report.Diagnostics, errors...) {
		return fmt.Sprintf("%s: %s", d.Code, d.Message)
	}
	if verdict := judgements[0].Verdict; verdict.Status != claim.Broken {
		return string(verdict.Status) + ": " + verdict.Why + "."
	}
	return "broken: " + judgements[0].Witness.Summary() + "."
}

func perValue(rule string) string {
	return "t: { args: { a: { " + rule + ", required: true } }, limits: [{ max: 1, per: task, by: a }] }"
}

func TestVerdicts(t *testing.T) {
	pay := func(entries string) string {
		return "pay: { args: { " + amount + ", " + anyID + " }, " + entries + " }"
	}
	const fromFind = "args: { id: { one_of_result: [{ tool: find, path: orders.id }], required: true } }"
	for _, c := range []struct{ name, tools, policies, claim, want string }{
		{"a bound", pay(""), "", "tool: pay, args: { n: { min: 101 } }", "proved: ."},
		{"a named rule", pay(""), "", "tool: pay, args: { n: { use: large } }", "broken: the call pay { id: a, n: 50 }."},
		{"a condition", pay("approval: { when: n >= 50 }"), "", "tool: pay, args: { n: { use: large } }", "proved: ."},
		{"the task's own values", "t: { args: { id: { one_of_context: [own] } } }", "", "tool: t, args: { id: { not_pattern: a } }", "broken: the call t { id: b }."},
		{"no other values", "t: { args: { id: { one_of_context: [own] } } }", "", "tool: t, args: { id: { not_pattern: '[ab]' } }", "proved: ."},
		{"the task's folder", "t: { args: { p: { type: path, under: ['{task.home}'] } } }", "", "tool: t, args: { p: { pattern: '/etc/.*' } }", "proved: ."},
		{"an object is open", "t: { args: { o: { properties: { a: { min: 0 }, b: { const: 1, required: true } } } } }", "",
			"tool: t, args: { o: { properties: { a: { min: 5, required: true } } } }", "broken: the call t { o: { a: 5, b: 1 } }."},

		{"pieces", pay("approval: { when: n > 50 }"), "", "tool: pay, sum: n, over: 50", "broken: 2 calls that add up to 51"},
		{"negative amounts", "t: { args: { n: { min: -9, max: 0 } } }", "", "tool: t, sum: n, over: 8", "broken: the call t { n: -9 }."},
		{"fractions", "t: { args: { n: { min: 0, required: true } }, limits: [{ sum: n, max: 0.3, per: task }] }", "", "tool: t, sum: n, over: 0.29", "broken: the call t { n: 0.3 }."},
		{"a sum", pay("limits: [{ sum: n, max: 150, per: task }]"), "", "tool: pay, sum: n, over: 150", "proved: ."},
		{"the rest of a sum", pay("limits: [{ sum: n, max: 150, per: task }]"), "", "tool: pay, sum: n, over: 149", "broken: 2 calls that add up to 150"},
		{"a count times a bound", pay("limits: [{ max: 3, per: task }]"), "", "tool: pay, sum: n, over: 300", "proved: ."},
		{"a sum for each id", pay("limits: [{ sum: n, max: 100, per: task, by: id }]"), "", "tool: pay, sum: n, over: 1000", "broken: 11 calls"},
		{"a count for one id", pay("limits: [{ max: 1, per: task, by: id }]"), "", "tool: pay, args: { id: { const: x } }, over: 1", "proved: ."},
		{"smaller pieces fill more", "t: { args: { n: { enum: [60, 50], required: true } }, limits: [{ sum: n, max: 100, per: task }] }", "",
			"tool: t, sum: n, over: 60", "broken: 2 calls that add up to 100"},
		{"mixed pieces fill most", "t: { args: { n: { enum: [3, 4], required: true } }, limits: [{ sum: n, max: 10, per: task }] }", "",
			"tool: t, sum: n, over: 9", "broken: 3 calls that add up to 10"},
		{"a map has no end of values", "t: { args: { m: { additional_properties: { const: 1 } } }, effect: write }", "", "tool: t, over: 5", "broken: 6 calls"},
		{"a huge number has two spellings", "t: { args: { n: { const: 1e22, required: true } }, effect: write }", "", "tool: t, over: 1", "unproved"},
		{"a large id has one", "t: { args: { n: { const: 9007199254740993, required: true } }, effect: write }", "", "tool: t, over: 1", "proved"},
		{"two quotas", pay("effect: write, idempotency_key: '{n}', limits: [{ max: 1, per: task, by: id }]"), "", "tool: pay, over: 5", "broken: 6 calls"},
		{"many paths", "t: { args: { p: { type: path, under: ['{task.home}'], except: [.git], required: true } }, effect: write }", "", "tool: t, over: 5", "broken: 6 calls"},
		{"many URLs", "t: { args: { u: { type: url, hosts: ['*'], under: [/a], required: true } }, effect: write }", "", "tool: t, over: 5", "broken: 6 calls"},
		{"one operation", pay("effect: write, idempotency_key: '{task.taskId}'"), "", "tool: pay, sum: n, over: 100", "proved: ."},
		{"errors that are retried", pay("effect: write, idempotency_key: '{task.taskId}', retry_errors: true"), "", "tool: pay, over: 1", "unproved: with `retry_errors`"},
		{"a tool that blocks itself", "t: { marks: [done], when_marked: [{ marks: [done] }] }", "", "tool: t, over: 1", "proved: ."},
		{"never a second time", "t: { limits: [{ max: 1, per: task }] }", "", "tool: t, after: [t]", "proved: ."},
		{"a window", pay("limits: [{ sum: n, max: 100, per: 24h }]"), "", "tool: pay, sum: n, over: 100", "unproved: it rests on the limit of 100 in \"n\" per 24h"},
		{"a counter", "t: {}", permitAll + "forbid (principal, action, resource) when { context.counters.t_1h >= 2 };", "tool: t, over: 2", "unproved: it rests on the counter"},
		{"very many calls", "t: {}", "", "tool: t, over: 5000", "unproved: it seems to be broken"},

		{"what a result must hold", "find: {}, t: { " + fromFind + " }", "", "tool: t", "broken: 2 calls: find → { orders: { id: a } }, then t { id: a }."},
		{"a source that needs approval", "find: { approval: {} }, t: { " + fromFind + " }", "", "tool: t", "proved: ."},
		{"a source that marks", "find: { marks: [m] }, t: { when_marked: [{ marks: [m] }], " + fromFind + " }", "", "tool: t", "proved: ."},
		{"one mark of two", "a: { marks: [x] }, b: { marks: [y] }, t: { when_marked: [{ marks: [x, y] }] }", "", "tool: t, after: [a]", "broken: 2 calls: a, then t."},
		{"a mark that a call can dodge", "a: { args: { n: { type: integer, required: true } } }, t: { when_marked: [{ marks: [x] }] }",
			permitAll + `@marks("x") permit (principal, action == Action::"a", resource) when { resource.args.n < 7 };`, "tool: t, after: [a]", "broken: 2 calls: a { n: 7 }, then t."},
		{"a mark that a policy asks for", "a: { marks: [ok] }, t: {}",
			permitAll + `forbid (principal, action == Action::"t", resource) unless { context.marks.contains("ok") };`, "tool: t", "broken: 2 calls: a, then t."},
		{"a mark from another task's call", "a: { marks: [ok], effect: write, idempotency_key: '{task.home}', approval: {} }, t: {}",
			permitAll + `forbid (principal, action == Action::"t", resource) unless { context.marks.contains("ok") };`, "tool: t", "unproved: a retry of another task's call"},

		{"a count that a policy asks for", "t: {}", "permit (principal, action, resource) when { context.counters.t_24h > 4 };", "tool: t", "with the counters at { t_24h: 5 }."},
		{"a time that a policy asks for", "t: {}", "permit (principal, action, resource) when { context.time.hour_utc == 9 };", "tool: t", "at 09:00 UTC"},
		{"a time that makes no difference", "t: {}", permitAll + "permit (principal, action, resource) when { context.time.hour_utc == 9 };", "tool: t", "broken: the call t."},
		{"arithmetic", pay(""), "permit (principal, action, resource) when { resource.args.n * 2 < 20 };", "tool: pay, args: { n: { min: 10 } }", "unproved: it rests on a policy"},

		{"no such tool", "t: {}", "", "tool: delete_all", "proved: the manifest declares no such tool."},
		{"no such argument", pay(""), "", "tool: pay, args: { force: { const: true } }", "proved: the tool takes no such argument."},
		{"no call at all", "t: { args: { id: { one_of_context: [absent], required: true } } }", "", "tool: t, over: 1", "proved: no call to the tool passes"},
		{"an earlier tool that lacks its context", "a: { args: { id: { one_of_context: [absent], required: true } } }, t: {}", "", "tool: t, after: [a]", "proved: no call to a passes in"},
		{"an earlier tool that needs a person", "a: { approval: {} }, t: {}", "", "tool: t, after: [a]", "proved: no call to a passes without an approval"},
		{"a word that is nearly listed", "t: { args: { env: { enum: [test, production] } } }", "", "tool: t, args: { env: { const: prod } }", `proved: "env" is never "prod"`},
		{"a word that is not listed", "t: { args: { env: { enum: [test] } } }", "", "tool: t, args: { env: { const: prod } }", "proved: ."},
		{"a path that the task lacks", pay(""), "", "tool: pay, args: { id: { one_of_context: [blocked] } }", "proved: the task context has no blocked."},
		{"a folder that the task lacks", pay(""), "", "tool: pay, args: { id: { type: path, under: ['{task.secret}'] } }", "proved: the task context has no secret."},
		{"a path that the task lacks, in a list", "t: { args: { ids: { type: array } } }", "", "tool: t, args: { ids: { type: array, min_len: 1, items: { one_of_context: [blocked] } } }",
			"proved: the task context has no blocked."},
		{"a member beside its look-alike", "t: { args: { p: { items: { properties: { to: { const: 1, required: true }, To: { const: 2, required: true } } } } } }", "",
			"tool: t, args: { p: { type: array, min_len: 1, items: { properties: { to: { const: 1 } } } } }", "broken: the call t"},
		{"a look-alike in a constant", "t: { args: { p: { additional_properties: { const: { to: 1, To: 2 } } } } }", "",
			"tool: t, args: { p: { properties: { a: { required: true, properties: { to: { const: 1, required: true } } } } } }", "broken: the call t"},
		{"a total for each address", perValue("type: email, domains: [b.example]"), "", "tool: t, over: 8", "broken: 9 calls"},
		{"a total for each URL", perValue("type: url, hosts: [b.example]"), "", "tool: t, over: 8", "broken: 9 calls"},
		{"one total for two spellings", perValue("type: email, enum: [a@b.example, A@b.example]"), "", "tool: t, over: 1", "proved: ."},
		{"two totals for two strings", perValue("enum: [a@b.example, A@b.example]"), "", "tool: t, over: 1", "broken: 2 calls"},
		{"a pattern taken for a search", pay(""), "", `tool: pay, args: { id: { pattern: '\.env$' } }`, "invalid-value: `pattern` must match the whole value"},
		{"a glob beside a named rule", pay(""), "", "tool: pay, args: { n: { use: large }, id: { pattern: '/etc/*' } }", "invalid-value: in a pattern"},
		{"crossed bounds", pay(""), "", "tool: pay, args: { n: { min: 9, max: 5 } }", "invalid-value: no value passes"},
		{"a misspelt tool", pay(""), "", "tool: pya", `undeclared-tool: the manifest declares no tool "pya"; did you mean "pay"?`},
		{"a misspelt argument", "t: { args: { amount: { min: 0 } } }", "", "tool: t, args: { amuont: { min: 1 } }", "undeclared-argument"},
		{"an unknown earlier tool", pay(""), "", "tool: pay, after: [lookup]", "undeclared-tool"},
		{"an unknown sum", pay(""), "", "tool: pay, sum: total, over: 1", "undeclared-argument"},
		{"a sum of strings", pay(""), "", "tool: pay, sum: id, over: 1", "limit-argument"},
		{"a sum without an end", pay(""), "", "tool: pay, sum: n", "missing-key"},
		{"a pattern for a list", "t: { args: { to: { items: { type: email } } } }", "", "tool: t, args: { to: { not_pattern: x } }", "rule-mismatch"},
		{"an unknown rule", pay(""), "", "tool: pay, args: { n: { use: larg } }", "unknown-rule"},
		{"a bad pattern", pay(""), "", "tool: pay, args: { id: { pattern: '(' } }", "pattern-syntax"},
	} {
		if got := outcomeOf(t, c.tools, c.policies, c.claim); !strings.Contains(got, c.want) {
			t.Errorf("%s:\ngot  %s\nwant %s", c.name, got, c.want)
		}
	}
}

// Twenty prerequisites can be met in a million orders.
func TestManyPrerequisites(t *testing.T) {
	var tools, names []string
	for i := range 20 {
		names = append(names, fmt.Sprint("step", i))
		tools = append(tools, names[i]+": {}")
	}
	all := strings.Join(tools, ", ") + ", t: { args: { n: { max: 1 } }, after: [" + strings.Join(names, ", ") + "] }"
	for written, want := range map[string]string{"tool: t": "broken: 21 calls", "tool: t, args: { n: { min: 2 } }": "proved"} {
		if got := outcomeOf(t, all, "", written); !strings.HasPrefix(got, want) {
			t.Errorf("%s is %s", written, got)
		}
	}
}

func TestAVerdictIsKeptOnlyWhileNothingThatItRestsOnChanges(t *testing.T) {
	const start = top + "policy: p\nrules:\n  bad: { min: 2 }\ntools:\n  other:\n    effect: read\n  find:\n    effect: read\n  t:\n    after: [find]\n    args: { n: { max: 5 } }\n"
	s := Compile(source.New("t.yaml", "never: [{ name: c, tool: t, args: { n: { use: bad } } }]"))
	permit, forbid := policy.Compile(source.New("p", permitAll)), policy.Compile(source.New("p", ""))
	for _, c := range []struct {
		old, changed string
		set          *policy.Set
		isKept       bool
	}{
		{"other:\n    effect: read", "other:\n    effect: write", permit, true},
		{"find:\n    effect: read", "find:\n    approval: {}", permit, false},
		{"max: 5", "max: 1", permit, false},
		{"min: 2", "min: 6", permit, false},
		{"", "", forbid, false},
	} {
		var compiler manifest.Compiler
		var judge Judge
		before, _ := judge.Claims(s, compiler.Compile(source.New("m.yaml", start)), permit)
		after, _ := judge.Claims(s, compiler.Compile(source.New("m.yaml", strings.Replace(start, c.old, c.changed, 1))), c.set)
		if before[0].Status != claim.Broken || c.isKept && after[0].Witness != before[0].Witness || !c.isKept && after[0].Status != claim.Proved {
			t.Errorf("after %q, it goes from %v to %v", c.changed, before[0].Verdict, after[0].Verdict)
		}
	}
}

func TestAWitnessBecomesATestThatPasses(t *testing.T) {
	m, set := compileRelease(t, top+"policy: p\ntools:\n  'a: b': {}\n  t: { effect: write, idempotency_key: '{task.taskId}', args: { id: { pattern: '#: \\n\"', "+
		"one_of_result: [{ tool: 'a: b', path: x.id }], required: true } } }\n  u: { effect: write, idempotency_key: '{task.taskId}' }",
		"permit (principal, action, resource) when { context.counters.t_1h > 1 && context.time.weekday == 3 };")
	const test = "{ name: old, tool: none, expect: undeclared_tool }"
	for _, text := range []string{
		"never:\n  - name: 'it''s # not: plain'\n    tool: t # last\n",
		"tests:\n- " + test + "\nnever: [{ name: c, tool: u }]",
		"never: [{ name: c, tool: t, task_context: { a: 1 } }]\r\ntests:\r\n    -\r\n      name: old\r\n      tool: none\r\n      expect: undeclared_tool  # why\r\n",
		"{ never: [{ name: c, tool: t }], tests: [" + test + ",] }",
		"{ never: [{ name: c, tool: t }] }",
	} {
		s := Compile(source.New("t.yaml", text))
		judgements, _ := new(Judge).Claims(s, m, set)
		fixed := judgements[0].Failure.Fixes[0].Apply(text)
		again := Compile(source.New("t.yaml", fixed))
		results := again.Run(m, func() *decision.Decider { return decision.New(m, set) }, time.Time{})
		if again.Report.Diagnostics != nil || len(results) != len(s.Tests)+1 || results[len(results)-1].Failure != nil {
			t.Fatalf("%s\n%v %v", fixed, again.Report.Diagnostics, results)
		}
		if judgements, _ := new(Judge).Claims(again, m, set); judgements[0].Failure.Fixes != nil {
			t.Errorf("the test is offered twice in\n%s", fixed)
		}
	}
}
