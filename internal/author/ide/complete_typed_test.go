package ide

import (
	"slices"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
)

const typedTools = `look: { args: { currency: { enum: [GBP] } } }
pay:
  effect: write
  args:
    currency: { enum: [EUR, USD, 'a"$}\b'] }
    mode: { const: fast }
    id: { type: string, one_of_context: [ticket.id] }
    team: { enum: [red, blue], one_of_context: [user.team] }
    n: { type: integer }
    rate: { type: number }
    step: { enum: [0.5, 2] }
    ok: { type: boolean }
    tags: { type: array, items: { enum: [new, old] } }
    patch: { properties: { note: { type: string } } }
  approval: { approvers: ["slack:#ops"] }`

func typedFiles(path, text string) fileTexts {
	return fileTexts{yamlName: tools(typedTools), "/w/task-context.json": `{"ticket": {"id": "T-1", "tags": ["vip"], "age": 3}}`}.with(path, text)
}

func TestCompletionByPlaceInAPolicy(t *testing.T) {
	in := func(text string) fileTexts { return typedFiles(policyName, text) }
	const actions, whole = `Action::"look"|Action::"pay"`, "permit (principal, action, resource);\n"
	checkCompletions(t, []completionCase{
		{in(whole + "‸"), "permit|forbid|permit…|forbid…|budget…|approval…|@id|@approval|@hint|@marks", "budget…",
			"@id(\"budget-pay\")\nforbid (principal, action == Action::\"pay\", resource)\nwhen { context.counters.pay_1h >= 10 };"},
		{in("@id(\"a\")\nap‸"), "approval…|-@id|…", "approval…", "@id(\"a\")\n@approval(\"slack:#ops\")\npermit ("},
		{in("per‸" + whole[3:]), "permit|forbid", "forbid", "forbid (principal"},
		{in("@‸\n" + whole), "id|approval|hint|marks", "hint", `@hint("Ask the user first.")`},
		{in("@‸\n\n@id(\"a\")\n" + whole), "id|approval|hint|marks", "", ""},
		{in("@h‸(\"x\") @id(\"a\") " + whole), "approval|hint|marks", "hint", `@hint("x") @id`},
		{in(`@approval("mail:cfo") ` + whole + `@approval("s‸`), "mail:cfo|slack:#ops", "slack:#ops", `@approval("slack:#ops")`},
		{in(`@approval("x‸") ` + whole), "slack:#ops", "slack:#ops", `@approval("slack:#ops") permit`},
		{in(`@id("‸") ` + whole), "", "", ""},
		{in("// cloakpipe: ignore policy-type, pol‸\n" + whole), "policy-unknown-action|-policy-type|-policy-syntax|…", "policy-unknown-action", "type, policy-unknown-action\n"},
		{in("// cloakpipe: ignore policy-type since ‸"), "", "", ""},
		{in("forbid (‸\n" + whole), "principal", "", ""},
		{in("forbid (principal ‸)"), "==|action", "action", "(principal, action)"},
		{in("forbid (principal == ‸, action, resource);"), `Release::"r"`, "", ""},
		{in("forbid (principal, ‸"), "action", "", ""},
		{in("forbid (principal, action =‸, resource);"), "==|in", "==", "action ==, resource"},
		{in("forbid (principal, action == ‸, resource);"), actions, `Action::"pay"`, `== Action::"pay", resource`},
		{in("forbid (principal, action == Action:‸"), actions, `Action::"pay"`, `== Action::"pay"`},
		{in(`forbid (principal, action == Ac‸tion::"look", resource);`), actions, `Action::"pay"`, `== Action::"pay", resource`},
		{in(`forbid (principal, action in [Action::"pay", ‸], resource);`), `Action::"look"`, "", ""},
		{in(`forbid (principal, action in [Action::"pay"], ‸);`), "resource", "", ""},
		{in("forbid (principal, action, resource) ‸;"), "when|unless", "", ""},
		{in("forbid (principal, action, resource) when { true } // why\n‸"), "when|unless|;", "", ""},
	})
}

func TestCompletionByTypeInACondition(t *testing.T) {
	when := func(text string) fileTexts {
		return typedFiles(policyName, `forbid (principal, action == Action::"pay", resource) when { `+text)
	}
	const (
		forLongs    = "==|!=|<|<=|>|>=|+|-|*"
		forSets     = "contains|containsAll|containsAny|isEmpty"
		forDecimals = "lessThan|lessThanOrEqual|greaterThan|greaterThanOrEqual"
		currencies  = `EUR|USD|a"$}\b`
		paths       = "resource|context"
	)
	checkCompletions(t, []completionCase{
		{when("‸"), "true|false|resource|context|action|principal|decimal|ip|datetime|duration|if", "", ""},
		{when("resource.args.id ‸ };"), "==|!=|like", "", ""},
		{when("resource.args.n ‸"), forLongs, "", ""},
		{when("1 = 1 && (resource.args.n + 1) ‸"), forLongs, "", ""},
		{when("context.counters.pay_1h ‸"), forLongs, "", ""},
		{when("context.time.hour_utc ‸"), forLongs, "", ""},
		{when("context.task.ticket.age ‸"), forLongs, "", ""},
		{when("resource.args.rate ‸ };"), "==|!=|" + forDecimals, "lessThan", `rate.lessThan(decimal("1.0")) };`},
		{when("resource.args.rate.‸"), forDecimals, "", ""},
		{when("resource.args.ok ‸"), "==|!=|&&|||", "", ""},
		{when("resource.args.ok &‸ true };"), "&&|…", "&&", "ok && true"},
		{when("resource.args.patch ‸"), "has|==|!=", "", ""},
		{when("resource.args has n ‸"), "&&|||", "", ""},
		{when("resource.args has tags.‸"), "", "", ""},
		{when(`resource.args.id == "a" ‸`), "&&|||", "", ""},
		{when("if resource.args.ok ‸"), "then|-else|…", "", ""},
		{when("if true then if true then 1 else 2 ‸"), "else|-then|…", "", ""},
		{when("resource.args.n > 1‸"), "", "", ""},
		{when("resource.args.tags.‸ };"), forSets, "isEmpty", "tags.isEmpty() }"},
		{when(`resource.args.tags.con‸("new") };`), forSets, "contains", `tags.contains("new") }`},
		{when("context.marks.‸"), forSets, "", ""},
		{when(`["a"].‸`), forSets, "", ""},
		{when("ip(resource.args.id).‸"), "isIpv4|isIpv6|isLoopback|isMulticast|isInRange", "", ""},
		{when("action == ‸"), `Action::"look"|Action::"pay"`, "", ""},
		{when(`action in [Action::"look", ‸`), `Action::"pay"`, "", ""},
		{when("resource.args.currency == ‸ };"), currencies + "|" + paths, `a"$}\b`, `== "a\"$}\\b" };`},
		{when(`resource.args["currency"] != "U‸x" };`), currencies, "USD", `!= "USD" };`},
		{when(`resource.args.currency == "‸ && resource.args.id == "x" };`), currencies, "USD", `== "USD" && resource`},
		{when(`"‸" == resource.args.mode };`), "fast", "", ""},
		{when(`["EUR", "‸"].contains(resource.args.currency) };`), `USD|a"$}\b`, "", ""},
		{when(`["‸].contains(resource.args.currency) };`), currencies, "EUR", `["EUR"].contains`},
		{when("resource.args.tags.contains(‸) };"), "new|old|…", "new", `contains("new")`},
		{when(`resource.args.tags.containsAny(["new", "‸"]) };`), "old", "", ""},
		{when("resource.args.step == ‸"), "0.5|2|" + paths + "|decimal", "0.5", `== decimal("0.5")`},
		{when("resource.args.ok == ‸"), "true|false|" + paths, "", ""},
		{when(`resource.args.id == "‸`), "T-1", "", ""},
		{when(`context.task.ticket.id == "‸`), "T-1", "", ""},
		{when(`context.task.ticket.tags.contains("‸`), "vip", "", ""},
		{when("context.time.weekday >= ‸"), "1|2|3|4|5|6|7|" + paths, "", ""},
		{typedFiles(policyName, all+`resource.args.currency == "‸" };`), "GBP|" + currencies, "", ""},
	})
}

func TestCompletionOfWholeValues(t *testing.T) {
	const anchored = "a: &whole { args: { x: &id { type: string } } }\nb: &self\n  args:\n    y: "
	checkCompletions(t, []completionCase{
		{yaml(tool("args:\n  a: ‸")), "string…|path…|url…|email…|command…|…", "url…", "a: { type: url, hosts: [example.com], required: true }"},
		{yaml(tool("args:\n  a: pa‸ # c")), "path…|…", "path…", "a: { type: path, under: [/srv/app], required: true } # c"},
		{yaml(tool("args: { a:‸ }")), "boolean…|…", "boolean…", "{ a: { type: boolean, required: true } }"},
		{yaml(tool("args: { a: { items: ‸ } }")), "boolean…|…", "boolean…", "items: { type: boolean } }"},
		{json(`{"tools": {"t": {"args": {"a": ‸}}}}`), "boolean…|…", "boolean…", `"a": { "type": "boolean", "required": true }}`},
		{yaml(tool("limits: ‸")), "limit…|limit on a sum…", "limit…", "limits: [{ max: 10, per: task }]"},
		{yaml(tool("limits:\n  ‸")), "limit…|…", "limit…", "limits:\n      - { max: 10, per: task }"},
		{yaml(tool("limits:\n  - ‸")), "limit…|max|…", "limit…", "      - { max: 10, per: task }"},
		{yaml(tool("limits:\n  - max: 1\n    per: 1h\n  li‸\neffect: write")), "limit…|…", "limit…", "1h\n      - { max: 10, per: task }\n"},
		{yaml(tool("when_marked: [{ marks: [a] }, ‸]")), "flow rule…", "flow rule…", "}, { marks: [private], then: deny }]"},
		{json(`{"tools": {"t": {"args": {"a": {"one_of_result": [‸]}}}}}`), "source…", "source…", `[{ "tool": "tool_name", "path": "id" }]`},

		{yaml(tools(anchored + "*‸\nc: &later {}")), "id|whole", "id", "y: *id\n"},
		{yaml(tools(anchored + "{ <<: *i‸x }")), "id|whole", "id", "<<: *id }"},
		{yaml(tools(anchored + "{ commands: [git diff *‸] }")), "", "", ""},
		{yaml(tools(anchored + "{ hosts: ['*‸'] }")), "", "", ""},
		{yaml(tools(anchored + "{} # *‸")), "", "", ""},
		{yaml(tool("approval: { ttl: ‸ }")), "15m|1h|…", "1h", "ttl: 1h }"},
		{yaml(tools(typedTools+"\nu:\n  approval:\n    approvers: [ma‸]")).with(policyName, `@approval("mail:cfo") permit (principal, action, resource);`),
			"mail:cfo|slack:#ops", "slack:#ops", `approvers: ["slack:#ops"]`},
		{yaml(tool("# cloakpipe: ignore ‸\nargs: {}")), "pattern-loose-dot|-syntax|…", "pattern-loose-dot", "ignore pattern-loose-dot\n"},
		{yaml(tool("effect: read # cloakpipe: ignore pa‸")), "pattern-loose-dot|…", "", ""},
		{yaml(tool("hint: '# cloakpipe: ignore ‸'")), "", "", ""},

		{yaml(tool("ar‸\neffect: read")), "args|…", "args", "    args:\n      \n    effect"},
		{yaml(tool("ar‸\n  a: {}")), "args|…", "args", "    args:\n      a: {}"},
		{yaml(tool("li‸")), "limits|…", "limits", "    limits:\n      - "},
		{yaml("tools:\n    t:\n        ap‸"), "approval|…", "approval", "        approval:\n            "},
		{yaml(head + "rules:\n  a:\n    any_of:\n      - pro‸"), "properties|…", "properties", "      - properties:\n          "},
	})
}

func TestCompletionOfTestsAndTheirValues(t *testing.T) {
	in := func(text string) fileTexts { return typedFiles(testsName, text) }
	const paying = "tests:\n  - name: a\n    tool: pay\n    "
	checkCompletions(t, []completionCase{
		{in("tests:\n  - ‸"), "test…|name|…", "test…", "  - name: it goes through\n    tool: look\n    args: {}\n    expect: allow"},
		{in(paying + "expect: allow\n\n  ‸"), "test…", "test…", "\n\n  - name: it goes through\n    tool: look\n"},
		{in("never: ‸"), "claim…", "claim…", "never: [{ name: it never happens, tool: look, args: {} }]"},
		{in(paying + "args: { mode: ‸ }"), "fast", "", ""},
		{in(paying + "args: { tags: [‸] }"), "new|old", "", ""},
		{in(paying + "args: { id: ‸ }"), "T-1", "T-1", "id: T-1 }"},
		{in("task_context: { ticket: { id: [T-7, '8'] } }\n" + paying + "args: { id: ‸ }"), "T-7|8|T-1", "8", `id: "8" }`},
		{in("task_context: ‸"), "sample…", "sample…", "task_context: { ticket: { age: 3, id: T-1, tags: [vip] } }"},
		{in("task_context:\n  ‸"), "ticket|user", "ticket", "  ticket:\n    "},
		{in(paying + "task_context: { ticket: { id: a, ‸ } }"), "age|tags", "", ""},
		{in(paying + "task_context: { ticket: { id: ‸ } }"), "T-1", "", ""},
		{in("task_context: { user: { team: ‸ } }"), "red|blue", "", ""},
	})
}

func TestUsersTextIsEscapedInSnippets(t *testing.T) {
	odd := tools(`'a$1}\"': {}`)
	for _, c := range []struct {
		files       fileTexts
		label, want string
	}{
		{yaml(odd).with(policyName, "@id(\"a\") ‸"), "permit…", `permit (principal, action == Action::"${3:a\$1\}\\\\\\"}", resource);`},
		{yaml(odd).with(testsName, "never:\n  - ‸"), "claim…", "name: ${1:it never happens}\n  tool: ${2:a\\$1\\}\\\\\"}\n  args: {}"},
	} {
		f := load(c.files, "\n")
		offers := f.document.Complete(f.offset)
		if got := offers[slices.Index(labels(offers), c.label)].Snippet; got != c.want {
			t.Errorf("%s is\n%s", c.label, got)
		}
	}
}

func TestEveryRuleSnippetIsARuleWithoutAnError(t *testing.T) {
	f := load(yaml("release: r\nversion: v\ntools:\n  t:\n    args:\n      a: ‸"), "\n")
	offers := f.document.Complete(f.offset)
	for _, offer := range offers {
		text := apply(f.texts[yamlName], offer.Edit)
		after := load(yaml(text+"‸"), "\n")
		if reports, _ := after.Check(yamlName, after.Kind(yamlName)); diag.Count(diag.Error, reports...) > 0 {
			t.Errorf("%s gives %v", offer.Label, reports[0].Diagnostics)
		}
	}
	if len(offers) != len(ruleSamples) {
		t.Error(labels(offers))
	}
}

func TestEachOfCedarsFunctionsAndMethodsHasItsTypes(t *testing.T) {
	for _, name := range slices.Concat(cedar.Functions, cedar.Methods) {
		if (callNamed(name).name == name) == strings.HasSuffix(name, "Tag") {
			t.Error(name)
		}
	}
}
