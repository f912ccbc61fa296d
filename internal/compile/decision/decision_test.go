package decision

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func compile(text string) *manifest.Manifest {
	return new(manifest.Compiler).Compile(source.New("m.yaml", "release: r\nversion: v\n"+text))
}

const tools = `tools:
  t:
    args:
      word: { pattern: "a|ab", max_len: 2 }
      short: { min_len: 2, nullable: true }
      count: { type: integer, min: -9007199254740993, max: 1e3 }
      one: { const: null }
      some: { enum: [1, [a], { k: 2 }] }
      list: { type: array, min_len: 1, items: { properties: { "a/b": { type: boolean, required: true } } } }
      open: { additional_properties: true }
      any: { type: array }
      owner: { one_of_context: [ids, task.lead.id], or_pattern: "@x$" }
      guest: { one_of_context: [ids.0, nothing], type: string }
  keyed:
    args: { o: { properties: { id: { type: string } } }, z: { type: string } }
    effect: write
    idempotency_key: "{o.id}{task.absent}{z}"
`

func TestRules(t *testing.T) {
	decider := New(compile(tools), nil)
	task, _ := jsonval.Parse(`{"ids": [1, "two"], "lead": {"id": null}, "nothing": null}`)
	for call, want := range map[string]string{
		`t {"word": "ab", "short": null, "count": 1000.0, "one": null, "some": {"k": 2.0}}`: "",
		`t {"word": "aba"}`:                "argument_invalid /word",
		`t {"word": null}`:                 "argument_invalid /word",
		`t {"short": "😀"}`:                 "argument_invalid /short",
		`t {"short": [1, 2]}`:              "argument_invalid /short",
		`t {"count": -9007199254740993}`:   "",
		`t {"count": -9007199254740994}`:   "argument_invalid /count",
		`t {"count": 0.5}`:                 "argument_invalid /count",
		`t {"one": 0}`:                     "argument_invalid /one",
		`t {"some": "a"}`:                  "argument_invalid /some",
		`t {"list": []}`:                   "argument_invalid /list",
		`t {"list": [{"a/b": true}, {}]}`:  "argument_missing /list/items/a~1b",
		`t {"list": [{"SENT": 1}]}`:        "undeclared_argument /list/items",
		`t {"open": {"SENT": [{}]}}`:       "",
		`t {"open": {"SENT": [1e999]}}`:    "argument_invalid /open",
		`t {"any": [{"a": -1e999}]}`:       "argument_invalid /any",
		`t {"owner": 1.0}`:                 "",
		`t {"owner": null}`:                "",
		`t {"owner": "a@x"}`:               "",
		`t {"owner": [1, "two"]}`:          "scope_mismatch /owner",
		`t {"guest": 1}`:                   "task_context_missing /guest",
		`t {"guest": null}`:                "argument_invalid /guest",
		`t {"word": "SENT", "count": "x"}`: "argument_invalid /count",
		`t {"word": "SENT", "zzzSENT": 1}`: "undeclared_argument",
		`t null`:                           "",
		`t "SENT"`:                         "argument_invalid",
		`T {}`:                             "undeclared_tool",
		`keyed {"o": {}}`:                  "argument_missing /o/id",
		`keyed {"o": {"id": "SENT"}}`:      "task_context_missing",
	} {
		tool, text, _ := strings.Cut(call, " ")
		arguments, _ := jsonval.Parse(text)
		got := decider.Decide(Call{Tool: tool, Arguments: arguments, Task: task.(jsonval.Object)}, Circumstances{})
		if said := strings.TrimSpace(fmt.Sprint(got.Reason, " ", got.Path)); said != want || (got.Outcome == Allow) != (want == "") {
			t.Errorf("%s: %s %s, want %s", call, got.Outcome, said, want)
		}
		if strings.Contains(fmt.Sprint(got), "SENT") {
			t.Errorf("%s is echoed: %v", call, got)
		}
	}
}

func TestApproversAreTheManifestsAndThenThePolicys(t *testing.T) {
	m := compile("policy: p\ntools: { t: { approval: { approvers: [b, a] } } }")
	set := policy.Compile(source.New("p", `@approval("c") permit (principal, action, resource); @approval("b") permit (principal, action, resource);`))
	got := New(m, set).Decide(Call{Tool: "t"}, Circumstances{})
	fingerprint := jsonval.Digest([]byte("cloakpipe.co/tool-call/v1\n" + `{"arguments":{},"release":"` + m.Digest() + `","tool":"t"}`))
	if got.Outcome != RequireApproval || fmt.Sprint(got.Approvers) != "[b a c]" || got.Fingerprint != fingerprint {
		t.Errorf("%+v", got)
	}
}

func TestNothingIsDecidedByHalfARelease(t *testing.T) {
	if New(compile("tools: 1"), nil) != nil || New(compile("policy: p"), nil) != nil || New(compile("policy: p"), policy.Compile(source.New("p", "permit"))) != nil {
		t.Error("there is a decider")
	}
}
