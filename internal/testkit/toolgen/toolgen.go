// Package toolgen makes small tools and policies, and enough calls to judge a claim about them by brute force.
package toolgen

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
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

// Rule is one in YAML, with rules inside it to some depth.
func Rule(t *rapid.T, depth int) string {
	var keywords []string
	switch rapid.IntRange(0, 4+2*min(depth, 1)).Draw(t, "") {
	case 0:
		keywords = []string{"type: string", maybe(t, "pattern: 'a*'", "pattern: 'a|b'", "pattern: '[ab]b?'", "pattern: '.b'"), maybe(t, "min_len: 1", "min_len: 2"), maybe(t, "max_len: 1", "max_len: 2")}
	case 1, 2:
		keywords = []string{oneOf(t, "type: integer", "type: number"), maybe(t, "min: 0", "min: 0.5", "min: 2"), maybe(t, "max: 1", "max: 1.5", "max: 2")}
	case 3:
		keywords = []string{oneOf(t, "enum: [a]", "enum: [a, b]", "enum: [1, a, null]", "const: 1", "type: boolean", "enum: [true, false]", "enum: [[], [1], {}]", "enum: [{ x: 1 }, {}]")}
	case 4:
		keywords = []string{oneOf(t, "one_of_context: [p]", "one_of_context: [q]", "one_of_context: [p, q]"), maybe(t, "or_pattern: a", "or_pattern: '^b'"), maybe(t, "const: a", "enum: [a, b]")}
	case 5:
		keywords = []string{"type: array", maybe(t, "items: "+Rule(t, depth-1)), maybe(t, "min_len: 1"), maybe(t, "max_len: 0", "max_len: 1")}
	default:
		keywords = []string{"type: object", "properties: { " + oneOf(t, "", "x: "+Rule(t, depth-1), "x: "+Rule(t, depth-1)) + " }", maybe(t, "additional_properties: true")}
	}
	keywords = append(keywords, oneOf(t, "required: true", ""), oneOf(t, "", "", "", "", "nullable: true"))
	return "{ " + strings.Join(slices.DeleteFunc(keywords, func(keyword string) bool { return keyword == "" }), ", ") + " }"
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

var values, _ = jsonval.Parse(`[null, true, false, -1, 0, 0.5, 1, 1.25, 2, 3, "", "a", "b", "c", "aa", "ab", "bb", "aaa",
	[], [1], ["a"], [1, 1], [null], [true, "b"], {}, {"x": 1}, {"x": 2}, {"x": "a"}, {"x": null}, {"x": 0.5}, {"x": true}, {"y": 1}, {"x": 1, "y": 1}]`)

// Calls yields calls to t that pass the rules of one of the manifests, in each kind of task.
func Calls(manifests ...*manifest.Manifest) iter.Seq[decision.Call] {
	all := values.(jsonval.Array)
	tasks := []jsonval.Object{nil}
	if slices.ContainsFunc(manifests, func(m *manifest.Manifest) bool { return strings.Contains(m.Report.File.Text, "one_of_context") }) {
		for _, p := range []jsonval.Value{all, "a", "b"} {
			tasks = append(tasks, jsonval.Object{"p": p}, jsonval.Object{"q": p}, jsonval.Object{"p": p, "q": all}, jsonval.Object{"p": all, "q": p})
		}
	}
	return func(yield func(decision.Call) bool) {
		for _, task := range tasks {
			for _, m := range manifests {
				for _, a := range passing(m, "a", task) {
					for _, b := range passing(m, "b", task) {
						arguments := maps.Clone(a)
						if maps.Copy(arguments, b); !yield(decision.Call{Tool: "t", Arguments: arguments, Task: task}) {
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
	for _, value := range values.(jsonval.Array) {
		if r.Check(value, task) == nil {
			choices = append(choices, jsonval.Object{name: value})
		}
	}
	return choices
}
