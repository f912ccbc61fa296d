package decision

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

const unionTools = `policy: p
resources: [{ any_of: [{ const: a }, { const: b }], hint: Resource. }]
prompts: { p: { hint: Prompt., args: { a: { max_len: 1, hint: Short. } } } }
tools:
  t:
    args:
      u: { any_of: [{ max_len: 3 }, { items: { max: 100 } }, { any_of: [{ const: 1 }, { one_of_context: [n] }], nullable: true }] }
      m: { properties: { id: { type: integer } }, additional_properties: { type: array } }
      n: { not_pattern: 'sk-[A-Z]+' }
  hinted:
    hint: Tool.
    args:
      o: { hint: Object., properties: { a: { max: 1, hint: Member., required: true }, b: { max: 1 } } }
      u: { any_of: [{ max: 1, hint: Number. }, { max_len: 1 }] }
      n: { type: integer }
    approval: { when: n == 6 }
  compared:
    args: { o: &either { any_of: [{ properties: { n: { type: number } } }, { additional_properties: { type: number } }] } }
    approval: { when: o.n > 100 }
  keyed: { args: { o: { additional_properties: *either } }, effect: write, idempotency_key: '{o.k.n}' }
`

const unionPolicy = `permit (principal, action, resource);
@hint("Policy.") forbid (principal, action == Action::"hinted", resource) when { resource.args has n && resource.args.n == 4 };
forbid (principal, action == Action::"hinted", resource) when { resource.args has n && [4, 5].contains(resource.args.n) };`

func unionDecider() *Decider {
	return New(compile(unionTools), policy.Compile(source.New("p", unionPolicy)))
}

func refusalOf(verdict Verdict) string {
	return strings.Join(strings.Fields(fmt.Sprint(verdict.Reason, " ", verdict.Path, " ", verdict.Hint)), " ")
}

func TestUnionsMapsAndHints(t *testing.T) {
	decider := unionDecider()
	for call, want := range map[string]string{
		`t {"u": "abc", "m": {"id": 1, "x": []}, "n": "sk-"}`: "",

		`t {"u": null}`:                  "",
		`t {"u": 1.0}`:                   "",
		`t {"u": 2}`:                     "argument_invalid /u",
		`t {"u": [100.000000000000001]}`: "argument_invalid /u",
		`t {"m": {"SENT": 1}}`:           "argument_invalid /m/additional_properties",
		`t {"m": {"SENT": [1e999]}}`:     "argument_invalid /m/additional_properties",
		`t {"m": {"id": []}}`:            "argument_invalid /m/id",
		`t {"m": {"ID": []}}`:            "undeclared_argument /m",
		`t {"n": "a\nsk-SENT"}`:          "argument_invalid /n",

		`hinted {"n": 1}`:                "",
		`hinted {"SENT": 1}`:             "undeclared_argument Tool.",
		`hinted {"o": {}}`:               "argument_missing /o/a Member.",
		`hinted {"o": {"a": 1, "b": 2}}`: "argument_invalid /o/b Object.",
		`hinted {"u": 2}`:                "argument_invalid /u Number.",
		`hinted {"u": "SENT"}`:           "argument_invalid /u Tool.",
		`hinted {"n": 4}`:                "policy_denied Policy.",
		`hinted {"n": 5}`:                "policy_denied Tool.",
		`hinted {"n": 6}`:                "approval_required Tool.",

		`compared {"o": {"n": 1, "other": 500}}`:     "",
		`compared {"o": {"n": 1, "N": 500}}`:         "approval_required",
		`compared {"o": {"n": 100.000000000000001}}`: "approval_required",
		`keyed {"o": {"k": {"n": 1}}}`:               "",
		`keyed {"o": {"k": {"n": 1, "N": 2}}}`:       "undeclared_argument /o/k",
		`keyed {"o": {"k": {"n": 1}, "K": {}}}`:      "undeclared_argument /o",
	} {
		tool, text, _ := strings.Cut(call, " ")
		arguments, _ := jsonval.Parse(text)
		got := decider.Decide(Call{Tool: tool, Arguments: arguments}, Circumstances{})
		if refusalOf(got) != want || strings.Contains(fmt.Sprint(got), "SENT") {
			t.Errorf("%s: %q, want %q", call, refusalOf(got), want)
		}
	}
}

func TestOtherRequestsCarryHints(t *testing.T) {
	decider := unionDecider()
	for want, got := range map[string]Verdict{
		"":                              decider.CheckResource("b", rule.Environment{}),
		"undeclared_resource Resource.": decider.CheckResource("c", rule.Environment{}),
		"argument_invalid /a Short.":    decider.CheckPrompt("p", jsonval.Object{"a": "ab"}, rule.Environment{}),
		"undeclared_argument Prompt.":   decider.CheckPrompt("p", jsonval.Object{"b": "a"}, rule.Environment{}),
	} {
		if refusalOf(got) != want {
			t.Errorf("%q, want %q", refusalOf(got), want)
		}
	}
}
