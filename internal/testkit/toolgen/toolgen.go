// Package toolgen makes small tools and policies, and enough calls to judge a claim about them by brute force.
package toolgen

import (
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func oneOf(t *rapid.T, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "") }

func maybe(t *rapid.T, choices ...string) string {
	if rapid.IntRange(0, 2).Draw(t, "") == 0 {
		return oneOf(t, choices...)
	}
	return ""
}

func flow(entries ...string) string {
	return "{ " + strings.Join(slices.DeleteFunc(entries, func(entry string) bool { return entry == "" }), ", ") + " }"
}

// Rule is one in YAML, with rules inside it to some depth.
func Rule(t *rapid.T, depth int) string {
	return ruleOfKind(t, depth, rapid.IntRange(0, 4+4*min(depth, 1)).Draw(t, ""))
}

// anyOf has alternatives that are as deep as the union, unless they are unions too. Most are objects or arrays, which are the hard case.
func anyOf(t *rapid.T, depth int) string {
	alternatives := make([]string, rapid.IntRange(2, 3).Draw(t, ""))
	for i := range alternatives {
		if rapid.Bool().Draw(t, "") {
			alternatives[i] = Rule(t, depth-1)
		} else {
			alternatives[i] = ruleOfKind(t, depth, rapid.SampledFrom([]int{arrayKind, objectKind}).Draw(t, ""))
		}
		alternatives[i] = optional(alternatives[i])
	}
	return "any_of: [" + strings.Join(alternatives, ", ") + "]"
}

var ownRequired = regexp.MustCompile(`, required: true((, nullable: true)? })$`)

// optional takes `required` from a Rule, so that it can be an alternative. The rules inside it keep theirs.
func optional(drawn string) string { return ownRequired.ReplaceAllString(drawn, "$1") }

const arrayKind, objectKind = 5, 8

func ruleOfKind(t *rapid.T, depth, kind int) string {
	var entries []string
	switch kind {
	case 0:
		entries = typed(t, rule.String)
	case 1, 2:
		entries = typed(t, rapid.SampledFrom([]rule.Type{rule.Integer, rule.Number}).Draw(t, ""))
	case 3:
		entries = []string{oneOf(t, append(untypedExamples(), "type: boolean")...)}
	case 4:
		entries = []string{oneOf(t, "one_of_context: [p]", "one_of_context: [q]", "one_of_context: [p, q]"), maybe(t, "or_pattern: a", "or_pattern: '^b'"), maybe(t, untypedExamples()...)}
	case arrayKind:
		entries = append(typed(t, rule.Array), maybe(t, "items: "+Rule(t, depth-1)))
	case 6, 7:
		entries = []string{anyOf(t, depth)}
	default:
		entries = append(typed(t, rule.Object), "properties: "+flow(oneOf(t, "", "x: "+Rule(t, depth-1), "x: "+Rule(t, depth-1))), oneOf(t, "", "", "additional_properties: true", "additional_properties: "+Rule(t, depth-1)))
	}
	return flow(append(entries, maybe(t, "hint: h"), oneOf(t, "required: true", ""), oneOf(t, "", "", "", "", "nullable: true"))...)
}

// typed is a type, and some of the registered keywords that are for it.
func typed(t *rapid.T, typ rule.Type) []string {
	entries := []string{"type: " + string(typ)}
	if typ == rule.String && rapid.IntRange(0, 2).Draw(t, "") == 2 {
		entries = stringType(t)
		// The other keywords' examples let few values of such a type through.
		if rapid.IntRange(0, 3).Draw(t, "") < 3 {
			return entries
		}
	}
	for _, k := range manifest.Keywords() {
		if k.Families != nil && k.IsFor(typ) && k.StringType == "" {
			entries = append(entries, examplesOf(t, k)...)
		}
	}
	return entries
}

// stringType is a type such as path, with one example of its keys.
func stringType(t *rapid.T) []string {
	types := slices.DeleteFunc(slices.Clone(manifest.Keywords()), func(k *manifest.Keyword) bool { return k.StringType == "" })
	k := rapid.SampledFrom(types).Draw(t, "")
	return []string{"type: " + string(k.StringType), oneOf(t, slices.Concat(k.Examples...)...)}
}

func examplesOf(t *rapid.T, k *manifest.Keyword) (entries []string) {
	for _, choices := range k.Examples {
		entries = append(entries, maybe(t, choices...))
	}
	return entries
}

// untypedExamples are those of the registered keywords that restrict a value of any type.
func untypedExamples() (examples []string) {
	for _, k := range manifest.Keywords() {
		if k.Families == nil {
			examples = append(examples, slices.Concat(k.Examples...)...)
		}
	}
	return examples
}

// Document is a manifest in YAML that may have any key of the format, and may have an error. Its tool is t, for which another may wait.
func Document(t *rapid.T) string {
	approval := flow(maybe(t, "when: a > 1", "when: b == 1"), maybe(t, "approvers: [x]"), maybe(t, "ttl: 5m", "ttl: 1h"), maybe(t, "show: [b]"))
	tool := flow(Args(Rule(t, 1), Rule(t, 0)), oneOf(t, "", "side_effect: true", "effect: write", "effect: irreversible"),
		maybe(t, "idempotency_key: '{a}'", "repeat: run", "repeat: replay", "retry_errors: true"), maybe(t, "approval: "+approval), maybe(t, "record: [b]"), maybe(t, "hint: h"))
	waiting := flow("args: { n: { type: integer, required: true }, id: { one_of_result: [{ tool: t, path: id }] } }", maybe(t, "after: [t]"),
		maybe(t, "server: a", "server: b"), maybe(t, "name: x", "name: y"),
		maybe(t, "marks: [m], when_marked: [{ marks: [m], then: approve }]"),
		maybe(t, "limits: [{ max: 1, per: task, by: n }]", "limits: [{ sum: n, max: 5, per: 1h, then: approve }]"))
	return strings.Join([]string{
		"release: r", oneOf(t, "version: v", "version: w"), maybe(t, "policy: p"), "tools: " + flow("t: "+tool, maybe(t, "w: "+waiting)),
		maybe(t, "resources: ["+flow(typed(t, rule.String)...)+"]"),
		maybe(t, "prompts: { p: { hint: h } }", "prompts: { p: { args: { a: "+Rule(t, 0)+" } } }",
			"prompts: { p: { args: { a: { use: n } } } }\nrules: { n: "+Rule(t, 0)+" }"),
		maybe(t, "include: [u]"),
		maybe(t, "methods: [x/a]", "methods: [x/a, x/b]"),
	}, "\n") + "\n"
}

// Approval is a line of a tool, or "". Its condition may be an error for the tool's rules.
func Approval(t *rapid.T) string {
	comparison := func() string {
		return oneOf(t, "a", "a", "b", "a.x") + oneOf(t, " > 1", " <= 1", " >= 0.5", " == 1", " == 'a'", " != 'b'", " == true")
	}
	return oneOf(t, "", "approval: {}", `approval: { when: "`+comparison()+`" }`, `approval: { when: "`+comparison()+oneOf(t, " && ", " || ")+comparison()+`" }`)
}

// Manifest has the tool t, with some lines, and the tool u. policy is its line, or "".
func Manifest(policy string, lines ...string) *manifest.Manifest {
	text := "release: r\nversion: v\n" + policy + "\ntools:\n  u: {}\n  t:\n    " + strings.Join(lines, "\n    ") + "\n"
	return new(manifest.Compiler).Compile(source.New("m.yaml", text))
}

// Args is a tool's line for the arguments a and b.
func Args(a, b string) string { return "args: { a: " + a + ", b: " + b + " }" }

// Test is a Cedar condition on a and b, which may well fail to evaluate. With isPlain it compares only with literals.
func Test(t *rapid.T, depth int, isPlain bool) string {
	subject := oneOf(t, "resource.args.a", "resource.args.a", "resource.args.b", "resource.args.a.x")
	if depth > 0 && rapid.Bool().Draw(t, "") {
		a, b := Test(t, depth-1, isPlain), Test(t, depth-1, isPlain)
		return "(" + oneOf(t, a+" && "+b, a+" || "+b, "!("+a+")", "if "+a+" then "+b+" else "+Test(t, 0, isPlain)) + ")"
	}
	choices := []string{
		"resource.args has a", "resource.args has b", "resource.args has a.x", "resource.args.a has x", `action == Action::"t"`, `action != Action::"t"`,
		subject + oneOf(t, " > 1", " == 1", ` == "a"`, ` like "a*"`, `.lessThan(decimal("1.5"))`, ""), `["a", 1].contains(` + subject + ")", "context.counters.t_1h < 3",
	}
	if !isPlain {
		choices = append(choices, subject+oneOf(t, ".contains(1)", ".isEmpty()", " + 1 > 2", " < resource.args.b", ` in [Action::"t"]`),
			`[Action::"t"].contains(action)`, "(if resource.args has b then resource.args.b else resource.args.a) > 0", "{ k: resource.args }.k.a == 1")
	}
	return oneOf(t, choices...)
}

// values are for a rule's structure and for conditions, and then the keywords' own.
var values = sync.OnceValue(func() (all jsonval.Array) {
	texts := []string{`null, true, false, 0.5, 1, 2, "a", "b", [], [1], ["a"], [null], [true, "b"],
		{}, {"x": 1}, {"x": 2}, {"x": "a"}, {"x": null}, {"x": 0.5}, {"x": true}, {"y": 1}, {"x": 1, "y": 1},
		[1, "a"], {"y": "a"}, {"X": 1}, {"X": "a"}, {"y": 1, "z": "a"}`}
	for _, k := range manifest.Keywords() {
		texts = append(texts, k.TestValues...)
	}
	parsed, err := jsonval.Parse("[" + strings.Join(texts, ", ") + "]")
	if err != nil {
		panic("a keyword's TestValues are not JSON: " + err.Error())
	}
	for _, value := range parsed.(jsonval.Array) {
		if !jsonval.Contains(all, value) {
			all = append(all, value)
		}
	}
	return all
})

// Calls yields calls to t that pass the rules of one of the manifests, in each kind of task.
func Calls(manifests ...*manifest.Manifest) iter.Seq[decision.Call] {
	all := values()
	tasks := []jsonval.Object{nil}
	if slices.ContainsFunc(manifests, func(m *manifest.Manifest) bool { return strings.Contains(m.Report.File.Text, "one_of_context") }) {
		for _, p := range []jsonval.Value{all, "a", "b"} {
			tasks = append(tasks, jsonval.Object{"p": p}, jsonval.Object{"q": p}, jsonval.Object{"p": p, "q": all}, jsonval.Object{"p": all, "q": p})
		}
	}
	for _, m := range manifests {
		tasks = append(tasks, slices.DeleteFunc(solve.Tasks(m.Tool("t").Args), func(task jsonval.Object) bool { return len(task) == 0 })...)
	}
	return func(yield func(decision.Call) bool) {
		for _, task := range tasks {
			for _, m := range manifests {
				for _, a := range passing(m, "a", task) {
					for _, b := range passing(m, "b", task) {
						arguments := maps.Clone(a)
						maps.Copy(arguments, b)
						if !yield(decision.Call{Tool: "t", Arguments: arguments, Task: task}) {
							return
						}
					}
				}
			}
		}
	}
}

func passing(m *manifest.Manifest, name string, task jsonval.Object) (choices []jsonval.Object) {
	r := m.Tool("t").Args.Member(name)
	if !r.Required {
		choices = append(choices, jsonval.Object{})
	}
	for _, value := range values() {
		if r.Check(value, task) == nil {
			choices = append(choices, jsonval.Object{name: value})
		}
	}
	return choices
}
