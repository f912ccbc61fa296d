package suite

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/claim"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// The other property test mixes the keys across calls over plain values. This one has a single tool, and awkward values.

// family is rules, values and tests that bear on each other. An @ stands for the argument.
type family struct {
	rules, tests, conditions []string
	values                   string
}

const oddTask = `{"taskId":"t","n":2,"d":0.5,"s":"a","l":["a","b",2],"w":"/w","o":{"x":1},"big":10000000000000000000000}`

var families = []family{
	{
		rules: []string{"type: number", "type: integer", "min: 0, max: 2.5", "type: integer, min: -2, max: 2", "min: -0.5, max: 0.5", "min: 2.0001", "max: -1",
			"enum: [0.1, 2, -3]", "const: 2", "enum: [1e22, 9007199254740993]", "one_of_context: [n, d, big]", "type: integer, min: 0.5, max: 3.5",
			"type: integer, min: 9007199254740993, max: 9007199254740993", "min: 2, max: 2", "any_of: [{ type: integer, min: 2, max: 3 }, { min: 0, max: 0.5 }, { const: a }]"},
		tests: []string{"@ > 2", "@ <= -1", "2 >= @", "@ == 2", "@ != 0", `@ == decimal("0.5")`, `@.lessThan(decimal("2.5"))`, `@.greaterThanOrEqual(decimal("0.1"))`,
			`decimal("2.0").lessThan(@)`, "[1, 2].contains(@)", "@ == context.task.n", "@ < context.task.n", "@ + 1 > 2", "-@ > 1", `[decimal("2.0"), 3].contains(@)`, "@ == context.task.d"},
		conditions: []string{"@ > 2", "@ >= 0.5", "@ != 2", "@ < 0 || @ > 1", "@ == 0.1"},
		values: `[0,-0.0,1,2,2.0,3,4,-1,-2,-3,100,0.1,0.5,-0.5,0.25,0.00001,1.5,2.0001,2.00005,2.5,2.75,-2.5,2.0000000000000000001,1.9999999999999999999,0.10000000000000000001,
			1e22,10000000000000000000000,9007199254740993,9007199254740993.0,9007199254740992,"a",null]`,
	},
	{
		rules: []string{"type: string", "enum: [a, b, A]", "pattern: '[ab]{1,2}'", "pattern: '(?i)k'", "not_pattern: a", "not_pattern: '^a$'", "max_len: 1", "min_len: 2", "pattern: 'a.*'",
			"one_of_context: [l]", "one_of_context: [s], or_pattern: 'b$'", "type: path, under: ['{task.w}'], except: [a]", "type: path, under: [/w/a]", "type: path, under: ['.']",
			"type: url, hosts: [a.com]", "type: url, hosts: ['*'], under: [/a]", "type: email, domains: [a.com]", "type: email", "type: command, commands: [a, 'b *']"},
		tests: []string{`@ == "a"`, `@ != ""`, `@ like "a*"`, `@ like "*a.com"`, `@ like "/w/a*"`, `@ like "*\**"`, `@ like "*"`, `@ like "https://a.com/*"`, `["a", "b"].contains(@)`,
			"context.task.l.contains(@)", "@ == context.task.s", `context.task.s like "a*"`, `@ like "*\n*"`, "@ == context.task.none"},
		conditions: []string{"@ == 'a'", "@ != 'b'", "@ == 'a' || @ == 'A'", "@ > 'a'"},
		values: `["","a","b","A","aa","ab","ba","bb","k","K","\u212a","a\n","\n","*","é","b a","b c","/w","/w/a","/w//a","/w/A","/w/b","/w/ab","/w/./a/b","./a",
			"https://a.com","https://a.com/","https://A.com/a","HTTPS://a.com:443/a","https://b.com/a","a@a.com","a@A.COM","b@a.com","a@ba.com",2,null]`,
	},
	{
		rules: []string{"type: array", "type: array, max_len: 1, items: { enum: [a, b] }", "type: array, min_len: 2, items: { max_len: 1 }", "type: array, min_len: 1, items: { const: b }",
			"items: { one_of_context: [l] }", "enum: [[a], [a, b], { x: 1 }]", "type: boolean", "properties: { x: { type: integer, min: 1, max: 2 } }", "one_of_context: [o]",
			"properties: { x: { type: number, required: true, nullable: true } }, additional_properties: true", "additional_properties: { const: 1 }",
			"properties: { y: { const: 1, required: true } }", "any_of: [{ type: boolean }, { items: { const: a } }, { properties: { x: { const: 2 } } }]"},
		tests: []string{`@.contains("a")`, `@.containsAny(["a", "b"])`, `["a"].containsAll(@)`, "@.isEmpty()", `@ == ["a"]`, "@ has x", "@ has x && @.x > 1", "@ has y", `@["x"] == 1`,
			"@ == {x: 1}", "@", "@ == false", "@ == context.task.o", "@ has x.y", "@ == {}"},
		conditions: []string{"@ == true", "@.x > 1", "@.x == 1"},
		values:     `[[],["a"],["b"],["a","a"],["a","b"],["b","b"],["c",""],[2],[null],true,false,{},{"x":1},{"x":2},{"x":1.5},{"x":null},{"y":1},{"X":1},{"x":1,"y":1},{"x":2,"X":1},{"x":{"y":1}},{"z":1},null]`,
	},
}

var otherTests = []string{
	"context.counters.t_1h > 1", "context.counters.t_24h == context.task.n", "context.counters.t_1h < context.counters.t_24h", "context.counters has t_1h", "context.counters has u_1h",
	"context.time.weekday == 1", "context.time.unix > 1799020799", "context.time has day", "context has marks", "context.marks.isEmpty()", `context.marks.contains(1)`,
	"context.task has o.x", `context.task.d.lessThan(decimal("1.0"))`, "context.task.big == 1", `action in [Action::"t"]`, `action == Tool::"t"`, "principal is Release",
	`resource == Call::"x"`, "resource has args", "resource.args == {}", "resource.args == {a: 2}", "resource.args has A", "resource.args.a == resource.args.b",
	`ip("10.0.0.1").isIpv4()`, `{k: resource.args.a}.k == 2`, `[resource.args.a].contains("a")`, "1", "!!(resource.args.a == 2) == true",
}

// oddCase is a tool t with the arguments a and b, and a claim about it.
type oddCase struct {
	*rand.Rand
	families map[string]family
}

func (o oddCase) pick(choices ...string) string { return choices[o.IntN(len(choices))] }

func (o oddCase) rule(name string) string { return o.pick(o.families[name].rules...) }

func (o oddCase) test(depth int) string {
	name := o.pick("a", "a", "b")
	switch n := o.IntN(9); {
	case depth > 0 && n < 3:
		return "(" + o.test(depth-1) + o.pick(" && ", " || ") + o.test(depth-1) + ")"
	case depth > 0 && n == 3:
		return "(if " + o.test(0) + " then " + o.test(0) + " else !(" + o.test(0) + "))"
	case n == 5:
		return o.pick(otherTests...)
	case n == 4:
		return "resource.args has " + name
	}
	return o.pick("", "resource.args has "+name+" && ") + strings.ReplaceAll(o.pick(o.families[name].tests...), "@", "resource.args."+name)
}

func (o oddCase) release() (text, policies string) {
	presence := func() string {
		return o.pick("", ", required: true", ", required: true", ", required: true, nullable: true")
	}
	text = "release: r\nversion: v\ntools:\n  t:\n    args: { a: { " + o.rule("a") + presence() + " }, b: { " + o.rule("b") + presence() + " } }\n" +
		o.pick("", "    effect: write\n", "    effect: write\n    idempotency_key: '{a}'\n", "    effect: write\n    idempotency_key: '{b}'\n") +
		o.pick("", "", "    approval: { when: \""+strings.ReplaceAll(o.pick(o.families["a"].conditions...), "@", "a")+"\" }\n")
	limit := func() string {
		return "{ per: task, " + o.pick("max: 1", "max: 2", "sum: a, max: 2.5", "sum: a, max: 4") + o.pick("", ", by: a", ", by: b") + " }"
	}
	text += o.pick("", "    limits: ["+limit()+"]\n", "    limits: ["+limit()+", "+limit()+"]\n")
	for range o.IntN(3) {
		policies += o.pick("permit", "forbid", "@approval permit") + " (principal, action, resource) " + o.pick("when", "unless") + " { " + o.test(1) + " };\n"
	}
	if policies != "" {
		text, policies = text+"policy: p\n", policies+o.pick("", "permit (principal, action, resource);", "permit (principal, action, resource);")
	}
	return text, policies
}

func (o oddCase) claim() string {
	return "{ name: c, tool: t" + o.pick("", ", args: { a: { "+o.rule("a")+" } }", ", args: { a: { "+o.rule("a")+" }, b: { "+o.rule("b")+" } }") +
		o.pick("", "", ", over: "+o.pick("1", "2", "3", "6"), ", sum: a, over: "+o.pick("0", "0.5", "2", "2.4", "4", "5", "8")) + " }"
}

// calls are all that some values make and that a task may start with.
func (o oddCase) calls(fresh *decision.Simulation) (calls []jsonval.Object) {
	calls = []jsonval.Object{{}}
	for _, name := range []string{"a", "b"} {
		values, _ := jsonval.Parse(o.families[name].values)
		for _, call := range slices.Clone(calls) {
			for _, value := range values.(jsonval.Array) {
				calls = append(calls, jsonval.With(call, []string{name}, value))
			}
		}
	}
	return slices.DeleteFunc(calls, func(call jsonval.Object) bool { return fresh.Decide("t", call).Outcome != decision.Allow })
}

// refute makes each call that the claim speaks of as often as it passes, in a few orders. It gives the calls that break the claim, if any do.
func (o oddCase) refute(c *claim.Claim, fresh *decision.Simulation, calls []jsonval.Object) (made jsonval.Array) {
	calls = slices.DeleteFunc(slices.Clone(calls), func(call jsonval.Object) bool {
		for _, r := range c.Args {
			if value, isGiven := call[r.Key.Text]; !isGiven || r.Check(value, c.Task) != nil {
				return true
			}
		}
		return false
	})
	for range 4 {
		o.Shuffle(len(calls), func(i, j int) { calls[i], calls[j] = calls[j], calls[i] })
		task, total := fresh.Clone(), new(big.Rat)
		made = nil
		for _, call := range calls {
			for range 10 {
				if verdict, passes := task.Run(decision.Step{Tool: "t", Arguments: call}); !passes || verdict.IsReplay {
					break
				}
				made = append(made, call)
				if number, isNumber := call["a"].(jsonval.Number); c.Sum == nil {
					total.Add(total, big.NewRat(1, 1))
				} else if isNumber {
					total.Add(total, number.Size())
				}
				if c.Over == nil || total.Cmp(c.Over) > 0 {
					return made
				}
			}
		}
	}
	return nil
}

func newOddCase(seed uint64) oddCase {
	random := rand.New(rand.NewPCG(seed, 2))
	return oddCase{random, map[string]family{"a": families[max(0, random.IntN(4)-1)], "b": families[random.IntN(3)]}}
}

// startTask gives no task for a release with an error, such as a sum of strings.
func startTask(text, policies string) (m *manifest.Manifest, set *policy.Set, fresh *decision.Simulation) {
	m = new(manifest.Compiler).Compile(source.New("m.yaml", text))
	if policies != "" {
		set = policy.Compile(source.New("p", policies))
	}
	if decider := decision.New(m, set); decider != nil {
		task, _ := jsonval.Parse(oddTask)
		fresh = decider.Simulate(task.(jsonval.Object), nil, morning)
	}
	return m, set, fresh
}

func TestNoProofIsRefutedByAwkwardValues(t *testing.T) {
	statuses := map[claim.Status]int{}
	for seed := range uint64(*releases) {
		o := newOddCase(seed)
		text, policies := o.release()
		m, set, fresh := startTask(text, policies)
		if fresh == nil {
			continue
		}
		calls := o.calls(fresh)
		for range 4 {
			written := o.claim()
			c, _, _ := Compile(source.New("t.yaml", "task_context: "+oddTask+"\nnever: ["+written+"]")).Claims[0].resolve(m)
			if c == nil {
				continue
			}
			verdict := claim.NewProver(m, set).Judge(c)
			statuses[verdict.Status]++
			if made := o.refute(c, fresh, calls); made != nil && verdict.Status != claim.Broken {
				failure := fmt.Sprintf("seed %d: %s is %s, but %s break it\n%s%s", seed, written, verdict.Status, jsonval.Exact(made), text, policies)
				if verdict.Status == claim.Proved {
					t.Error(failure)
				} else {
					t.Log(failure)
				}
			}
		}
	}
	t.Log(statuses)
	if proved, broken := statuses[claim.Proved], statuses[claim.Broken]; proved < *releases/2 || broken < *releases/3 || statuses[claim.Unproved] > (proved+broken)/10 {
		t.Error(statuses)
	}
}
