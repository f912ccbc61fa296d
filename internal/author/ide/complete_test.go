package ide

import (
	"slices"
	"strings"
	"testing"
)

const someArgs = `args:
  id: { type: string, one_of_context: [ticket.id] }
  n: { type: integer }
  ok: { type: boolean }
  stage: { enum: [won, "it's", in review, 2] }
  patch: { properties: { note: { type: string }, dry-run: { type: boolean } } }
`

func withTask(manifest string) fileTexts {
	return fileTexts{yamlName: manifest, "/w/task-context.json": `{"taskId": "t", "ticket": {"id": 1, "tags": []}}`}
}

func inPolicy(text string) fileTexts {
	return withTask(tool(someArgs)+"\n  get-time: { args: { zone: { type: string } } }\n").with(policyName, text)
}

func (f fileTexts) with(path, text string) fileTexts {
	f[path] = text
	return f
}

func TestCompletion(t *testing.T) {
	when := func(text string) fileTexts { return yaml(tool(someArgs + "approval:\n  when: " + text)) }
	key := func(text string) fileTexts { return withTask(tool(someArgs + "idempotency_key: " + text)) }
	const forT = `forbid (principal, action == Action::"t", resource) when { `
	checkCompletions(t, []completionCase{
		{yaml("‸"), "manifest…|release|version|policy|include|rules|tools|resources|prompts|methods", "manifest…", "version: \"1.0\"\ntools:\n  tool_name:\n    args:\n      name: { type: string,"},
		{json("‸"), "manifest…", "manifest…", `{ "release": "my-agent", "version": "1.0", "tools": { "tool_name": {`},
		{yaml(tool("effect: ‸# c")), "write|…", "write", "effect: write # c"},
		{yaml(tool("effect: read\n‸# c")), "args|…", "args", "args: # c"},
		{yaml(tool("args: { a: { type: ‸ required: true } }")), "string|…", "string", "type: string, required"},
		{json("{\n\"tools\":{\n\"t\":{\n‸"), "args|…", "args", `"args": `},
		{json(`{"tools":{"t":{"‸"approval":{}}}}`), "args|…", "args", `{"args": ,"approval":{}}`},
		{json(`{"tools":{"t":{"effect":"‸,"approval":{}}}}`), "read|…", "read", `"effect":"read","approval"`},
		{yaml(tool("args: { n: { type: number } }\napproval: { when: 'n >‸' }")), ">=|…", ">=", "'n >='"},
		{yaml(tool("args: { x-y: {} }")).with(policyName, all+`resource.args["‸ };`), "x-y", "x-y", `args["x-y"] }`},
		{yaml(tool("args: { x: {} }")).with(policyName, all+`resource.args[‸] };`), "x", "x", `args["x"] }`},
		{yaml("rel‸\nversion: v"), "release|policy|include|rules|tools|resources|prompts|methods", "release", "release: \nversion"},
		{yaml(head + "tools:\n  ‸"), "tool…", "tool…", "  tool_name:\n    args:\n"},
		{yaml(head + "tools: { ‸ a: {} }"), "tool…", "tool…", "effect: read }, a: {} }"},
		{yaml(tool("‸")), "args|side_effect|effect|idempotency_key|repeat|retry_errors|approval|approval…|after|marks|when_marked|limits|record|hint|server|name", "approval…", "    approval:\n      approvers: [\"slack:#channel\"]\n      ttl: 15m"},
		{yaml(tool("effect: read\n‸")), "args|side_effect|approval|approval…|after|marks|when_marked|limits|record|hint|server|name", "args", "read\n    args:"},
		{yaml(tool("approval:\n  w‸")), "when|approvers|ttl|show", "when", "      when: "},
		{yaml(tool("approval:\n  w‸\n  ttl: 1m\nargs: {}")), "when|approvers|show", "", ""},
		{yaml(tool("ef‸fct: read")), "effect|…", "effect", " effect: read"},
		{yaml(tool("args: {}\n  ‸")), "", "", ""},
		{yaml(tool("args: {} # a‸")), "", "", ""},
		{yaml(tool("# a‸\nargs: {}")), "", "", ""},
		{yaml(tool("‸args: {}\neffect: read")), "args|…", "", ""},
		{yaml(tools("a: &a { effect: write }\nb:\n  <<: *a\n  ‸")), "args|repeat|-effect|…", "", ""},
		{yaml(tool("args:\n  a:\n    max_len: 1\n    ‸")), "type|required|enum|const|pattern|not_pattern|min_len|one_of_context|one_of_result|nullable|hint", "", ""},
		{yaml(tool("args:\n  a: { type: array, ‸}")), "items|max_len|-pattern|-min|…", "", ""},
		{yaml(tool("args:\n  a: { one_of_context: [x], o‸ }")), "or_pattern|…", "or_pattern", "[x], or_pattern:  }"},
		{yaml(tool("args:\n  a: { ‸ type: number }")), "min|…", "min", "{ min: , type: number }"},
		{yaml(tool("args:\n  a: { type: integer, ‸\n  b: { type: string }")), "min|-pattern|…", "", ""},
		{json("{\"release\": \"r\"\n  \"‸\"\n  \"tools\": {}}"), "version|policy|include|rules|resources|prompts|methods", "version", "\"r\",\n  \"version\": ,\n"},
		{json("{\"tools\": {\"t\": {\n  \"effect\": \"read\",\n  \"ar‸\n}}}"), "args|-effect|…", "args", "\n  \"args\": \n}"},
		{json("{\n \"tools\": {\n  \"t\": {\n   \"args\": {\n  },\n  \"u\": { ‸ }\n }\n}"), "args|…", "", ""},

		{yaml(tool("effect:‸")), "read|write|irreversible", "write", "effect: write"},
		{yaml(tool("effect: 'w‸x' # c")), "write|…", "write", "effect: 'write' # c"},
		{yaml(tool("effect: \"w‸\nargs: {}")), "write|…", "write", "effect: \"write\"\n"},
		{json(`{"tools": {"t": {"effect": ‸}}}`), "write|…", "write", `"effect": "write"}`},
		{json(`{"tools": {"t": {"side_effect": "‸"}}}`), "true|false", "true", `"side_effect": true}`},
		{yaml(tool(someArgs + "approval:\n  show:‸\n  ttl: 1m")), "id|n|ok|stage|patch", "id", "show: [id]\n"},
		{yaml(tool(someArgs + "approval: { show: st‸, ttl: 1m }")), "stage|…", "stage", "show: [stage], ttl"},
		{json(`{"tools": {"t": {"args": {"a": {"type": "string"}}, "approval": {"show": ‸}}}}`), "a", "a", `"show": ["a"]}`},
		{withTask(tool("args:\n  a:\n    one_of_context: ‸")), "taskId|ticket.id|ticket.tags", "ticket.id", "one_of_context: [ticket.id]"},
		{yaml(tool(someArgs + "approval: { show: [{st‸}] }")), "stage|…", "stage", "show: [stage] }"},
		{yaml(tool(someArgs + "approval: { show: [n, ‸] }")), "id|ok|stage|patch", "id", "[n, id]"},
		{yaml(tool("args: { '12.1': { type: string } }\napproval:\n  show:\n  -‸")), "12.1", "12.1", `- "12.1"`},
		{withTask(tool("args:\n  a: { one_of_context: [task.t‸] }")), "task.taskId|task.ticket.id|task.ticket.tags", "task.ticket.id", "[task.ticket.id]"},

		{key(`"{‸}"`), "id|n|ok|stage|patch|task.taskId|task.ticket.id|task.ticket.tags|sha256", "sha256", `"{sha256()}"`},
		{key(`"{sha256(task.ti‸ck)}"`), "taskId|ticket.id|ticket.tags", "ticket.id", `"{sha256(task.ticket.id)}"`},
		{key(`'é{patch.‸`), "note|dry-run", "note", `'é{patch.note`},
		{key(`‸`), "id|…", "id", `idempotency_key: "{id}"`},
		{key("{‸\neffect: write"), "id|…", "id", "idempotency_key: \"{id}\"\n    effect"},
		{key(`{i‸`), "id|…", "id", `idempotency_key: "{id}"`},
		{key(`{‸}`), "id|…", "id", `idempotency_key: "{id}"`},
		{key(`"{id}:‸"`), "n|…", "n", `"{id}:{n}"`},

		{when("‸"), "id|n|ok|stage|patch", "n", "when: n"},
		{when("n ‸"), "==|!=|>|>=|<|<=", ">=", "when: n >="},
		{when("id !‸"), "==|!=", "!=", "when: id !="},
		{when("ok == ‸ # c"), "true|false", "true", "ok == true # c"},
		{when("stage == ‸"), "won|it's|in review|2", "it's", `stage == "it's"`},
		{when("'stage == ‸'"), "won|…", "won", `'stage == "won"'`},
		{when(`"stage == 'in r‸ev' && n > 1"`), "won|in review", "in review", `'in review' && n`},
		{when(`"stage == '‸ && id == 'x'"`), "won|…", "won", `'won' && id == 'x'`},
		{when(`"stage == \"‸\""`), "won|…", "won", `"stage == \"won\""`},
		{when("(n > 1) ‸"), "&&|||", "", ""},
		{when(">-\n    n > 1 &&\n    ‸\n  ttl: 1m"), "id|…", "id", "&&\n        id\n"},
		{when("|\n    n > 1 &&\n    patch.d‸ == true"), "note|dry-run", "dry-run", "patch.dry-run == true"},
		{when(`"n > 1"‸`), "", "", ""},
		{json(`{"tools": {"t": {"args": {"s": {"enum": ["a\\b"]}}, "approval": {"when": "s == ‸"}}}}`), `a\b`, `a\b`, `"s == 'a\\b'"`},

		{inPolicy("‸"), "permit|forbid|…", "", ""},
		{inPolicy("// Action::\"‸"), "", "", ""},
		{inPolicy(`permit (principal == Release::"‸`), "r", "r", `Release::"r"`},
		{inPolicy(`permit (principal, action in [Action::‸], resource);`), "t|get-time", "t", `[Action::"t"]`},
		{inPolicy(`permit (principal, action in [Tool::"g‸, Action::"t"], resource);`), "t|get-time", "get-time", `Tool::"get-time", Action`},
		{inPolicy(forT + "resource.args.patch.‸ };"), "note|dry-run", "dry-run", `patch["dry-run"] }`},
		{inPolicy(forT + `resource.args["patch"] has ‸ };`), "note|dry-run", "dry-run", `has "dry-run" }`},
		{inPolicy(forT + `1 = 1 && resource.args["‸"] };`), "id|-zone|…", "id", `args["id"] }`},
		{inPolicy(forT + "resource.args.id.c‸ };"), "", "", ""},
		{inPolicy(forT + "context.‸"), "task|counters|marks|time", "", ""},
		{inPolicy(forT + "context.task.ticket.‸"), "id|tags", "", ""},
		{inPolicy(forT + "context.counters.g‸e > 1 };"), "t_1h|t_24h|get-time_1h|get-time_24h", "get-time_1h", `counters["get-time_1h"] > 1`},
		{inPolicy(`permit (principal, action, resource) when { resource.args.‸`), "id|zone|…", "", ""},
		{inPolicy(`permit (principal, action, resource) when { action == Action::"get-time" && resource.args.‸`), "zone", "", ""},
	})
}

type completionCase struct {
	files fileTexts
	// offered are all the labels, parted by |. With … at the end they are only some, and those after - are absent.
	offered, accept, gives string
}

func checkCompletions(t *testing.T, cases []completionCase) {
	for _, c := range cases {
		eachLineEnd(t, c.offered, c.files, func(t *testing.T, f *fixture) {
			offers, text := f.document.Complete(f.offset), f.document.File().Text
			got := strings.Join(labels(offers), "|")
			some, isPartial := strings.CutSuffix(c.offered, "|…")
			wrong := func(label string) bool {
				name, isAbsent := strings.CutPrefix(label, "-")
				return slices.Contains(labels(offers), name) == isAbsent
			}
			if !isPartial && got != c.offered || isPartial && slices.ContainsFunc(strings.Split(some, "|"), wrong) {
				t.Fatalf("offered %s in\n%s‸%s", got, text[:f.offset], text[f.offset:])
			}
			if c.accept != "" {
				offer := offers[slices.Index(labels(offers), c.accept)]
				if after := apply(text, append(offer.Also, offer.Edit)...); !f.has(after, c.gives) {
					t.Fatalf("it lacks %q:\n%s", c.gives, after)
				}
			}
		})
	}
}

func TestASnippetStopsAtNamesAndValues(t *testing.T) {
	f := load(json(`{"tools": {‸}}`), "\n")
	const want = `"${1:tool_name}": { "args": { "${2:name}": { "type": "${3:string}", "max_len": ${4:200}, "required": ${5:true} } }, "effect": "${6:read}" }`
	if got := f.document.Complete(f.offset)[0].Snippet; got != want {
		t.Error(got)
	}
}
