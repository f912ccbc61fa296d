// Package historygen makes small random manifests that mix all the rules across calls with a policy, and claims about them.
// Every tool has the same two arguments, so that a few calls stand for all that can be told apart.
package historygen

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Tools are the names of the tools.
var Tools = []string{"find", "pay", "send"}

// Task is the task context that the manifests are written for.
var Task = jsonval.Object{"taskId": "t-1", "own": "a"}

// Everything is a result that holds each value that a rule could ask for.
var Everything = jsonval.Object{"id": jsonval.Array{"a", "b", "c"}}

// Arguments are all the calls that are worth making to a tool.
func Arguments() (all []jsonval.Object) {
	for _, id := range []string{"a", "b", "c"} {
		for _, n := range []float64{1, 2, 3, -2, 1.5} {
			all = append(all, jsonval.Object{"id": id, "n": jsonval.FromFloat(n)})
		}
	}
	return all
}

// Release is the text of a manifest, and of the policy.cedar that it names or "".
type Release struct{ Manifest, Policy string }

type generator struct{ *rand.Rand }

func (g generator) oneOf(choices ...string) string { return choices[g.IntN(len(choices))] }

// sometimes gives text once in so many times.
func (g generator) sometimes(times int, text string) string {
	if g.IntN(times) == 0 {
		return text
	}
	return ""
}

func (g generator) tool() string { return g.oneOf(Tools...) }
func (g generator) mark() string { return g.oneOf("secret", "web") }
func (g generator) then() string { return g.sometimes(3, ", then: approve") }

// New gives a release that has no error.
func New(random *rand.Rand) (r Release) {
	g := generator{random}
	r.Manifest = "release: r\nversion: v\ntools:\n"
	for _, name := range Tools {
		r.Manifest += "  " + name + ":\n" + g.entries()
	}
	// Both marks must be set somewhere, or `when_marked` could not name them.
	r.Manifest += "  other: { marks: [secret, web], after: [other] }\n"
	if g.IntN(2) == 0 {
		r.Manifest += "policy: policy.cedar\n"
		r.Policy = g.policies()
	}
	return r
}

func (g generator) entries() string {
	source := "one_of_result: [{ tool: " + g.tool() + ", path: id }]"
	id := g.oneOf("type: string", "enum: [a, b]", "pattern: '[a-c]'", "one_of_context: [own]", "enum: [a, b], "+source, "one_of_context: [own], "+source)
	n := g.oneOf("type: integer, min: 1, max: 3", "type: integer, min: 1, max: 2", "enum: [2, 3]", "type: integer", "min: 1, max: 3")
	lines := []string{
		fmt.Sprintf("args: { id: { %s, required: true }, n: { %s, required: true } }", id, n),
		g.oneOf("", "", "effect: write", "effect: write\n    repeat: run", "effect: write\n    idempotency_key: '{task.taskId}:{id}'"),
		g.sometimes(4, "approval: { when: "+g.oneOf("n > 2", "n >= 2", "id == 'b'", "n > 1 && id == 'a'")+" }"),
		g.sometimes(4, "after: ["+g.tool()+"]"),
		g.sometimes(3, "marks: ["+g.mark()+"]"),
		g.sometimes(3, "when_marked: [{ marks: ["+g.oneOf("secret", "web", "secret, web")+"]"+g.then()+" }]"),
		g.sometimes(2, "limits: ["+g.limit()+g.sometimes(3, ", "+g.limit())+"]"),
	}
	var text strings.Builder
	for _, line := range lines {
		if line != "" {
			text.WriteString("    " + line + "\n")
		}
	}
	return text.String()
}

func (g generator) limit() string {
	measure := g.oneOf("max: 1", "max: 2", "max: 3, sum: n", "max: 4, sum: n", "max: 5, sum: n")
	return "{ " + measure + ", per: " + g.oneOf("task", "task", "task", "1h") + g.sometimes(4, ", by: "+g.oneOf("id", "id", "task.own")) + g.then() + " }"
}

func (g generator) policies() string {
	text := "permit (principal, action, resource)" + g.sometimes(3, " unless { "+g.condition()+" }") + ";\n"
	for range 1 + g.IntN(2) {
		effect := g.oneOf("forbid", "forbid", "permit", `@approval("ops") permit`, `@marks("`+g.mark()+`") permit`)
		text += fmt.Sprintf("%s (principal, action == Action::%q, resource) when { %s };\n", effect, g.tool(), g.condition())
	}
	return text
}

func (g generator) condition() string {
	test := func() string {
		marked := `context.marks.contains("` + g.mark() + `")`
		return g.oneOf("resource.args.n > 1", "resource.args.n == 2", `resource.args.id == "b"`, `resource.args.id like "a*"`,
			"resource.args.id != context.task.own", marked, "!"+marked, "context.counters."+g.tool()+"_1h >= 2",
			"context.time.hour_utc < 12", "resource.args.n * 2 > 4")
	}
	return test() + g.sometimes(3, g.oneOf(" && ", " || ")+test())
}

// Claim gives an item of `never`.
func Claim(random *rand.Rand) string {
	g := generator{random}
	entries := []string{"name: c", "tool: " + g.tool()}
	for _, entry := range []string{
		g.sometimes(2, "args: { "+g.oneOf("n: { min: 3 }", "n: { max: 1 }", "id: { const: b }", "id: { not_pattern: a }", "id: { const: a }, n: { min: 2 }")+" }"),
		g.sometimes(3, "after: ["+g.tool()+"]"),
		g.sometimes(2, g.oneOf("over: 1", "over: 2", "sum: n, over: 3", "sum: n, over: 4", "sum: n, over: 5")),
	} {
		if entry != "" {
			entries = append(entries, entry)
		}
	}
	return "{ " + strings.Join(entries, ", ") + " }"
}
