package ide

import (
	"strings"
	"testing"
)

func TestHoverBeyondTools(t *testing.T) {
	for want, given := range map[string]fileTexts{
		"if one of these holds:\n\n- The URI is a string. All of it must match `a+`.\n- The URI is a string. It must be `\"b\"`.": yaml("reso‸urces: [{ pattern: a+ }, { const: b }]"),
		"by this rule if all of this holds. The URI is a string of at most 9 characters.":                                         yaml("resources:\n  - { const: b }\n  - ‸{ max_len: 9 }"),
		"For example, `d://a` passes.":                      yaml("resources:\n  - pattern: d://‸.+"),
		"In `task-context.json` it is `1`":                  withTask("resources: [{ one_of_context: [tick‸et.id] }]"),
		"`g` is a prompt. It takes `who`, and no other":     yaml("prompts: { ‸g: { args: { who: { type: string } } } }"),
		"`who` is a string of at most 3 characters. It may": yaml("prompts: { g: { args: { w‸ho: { max_len: 3 } } } }"),
		"For example, `T-0` passes.":                        yaml("prompts: { g: { args: { who: { pattern: '‸T-[0-9]' } } } }"),
		"`acme/x` reaches the server":                       yaml("methods: [acme‸/x]"),
		"`ping` always passes":                              yaml("methods: [‸ping]"),
		"is otherwise refused.\n- A call that ended in an":  yaml(tools("‸t: { effect: write, retry_errors: true }")),
	} {
		eachLineEnd(t, want, given, func(t *testing.T, f *fixture) {
			if got, about := f.document.Hover(f.offset); !strings.Contains(got, want) || !about.Touches(f.offset) {
				t.Errorf("at %v: %s", about, got)
			}
		})
	}
}

func TestCompletionBeyondTools(t *testing.T) {
	for text, want := range map[string]string{
		"resources:\n  - ‸":                                      "type enum const pattern not_pattern min_len max_len any_of one_of_context one_of_result use hint resource…",
		"resources:\n  - one_of_context: [a]\n    ‸":             "type enum const pattern not_pattern min_len max_len one_of_result or_pattern hint",
		"resources: [{ const: a, ‸ }]":                           "type enum pattern not_pattern min_len max_len one_of_context one_of_result hint",
		"resources: [{ type: ‸ }]":                               "string path url email command",
		"resources:\n  - one_of_context: [‸":                     "taskId ticket.id ticket.tags",
		"resources:\n  - const: a\n‸":                            "release version policy include rules tools prompts methods",
		"prompts:\n  ‸":                                          "prompt…",
		"prompts:\n  g:\n    ‸":                                  "args hint",
		"prompts: { g: { args: { a: { one_of_context: [‸] } }}}": "taskId ticket.id ticket.tags",
		tool("effect: write\nrepeat: run\n‸"):                    "args side_effect retry_errors approval approval… after marks when_marked limits record hint server name",
		tool("effect: irreversible\nrepeat: run\n‸"):             "args side_effect approval approval… after marks when_marked limits record hint server name",
	} {
		eachLineEnd(t, want, withTask(text), func(t *testing.T, f *fixture) {
			if got := strings.Join(labels(f.document.Complete(f.offset)), " "); got != want {
				t.Errorf("in %q: %s", text, got)
			}
		})
	}
}

func TestOutlineBeyondTools(t *testing.T) {
	f := load(yaml(tools("g: {}")+"‸\nresources: [{ pattern: a+ }, { max_len: 1 }]\nprompts: { g: { args: { who: { type: string } } } }\nmethods: [m]"), "\n")
	const want = "r(v)[g(read)[]resources()[a+(pattern)[]rule 2()[]]prompts()[g(prompt)[who(string, optional)[]]]methods()[m()[]]]"
	if got := outline(f.document.Symbols()); got != want {
		t.Error(got)
	}
}

func TestRenamingInAPromptLeavesAToolOfItsNameAlone(t *testing.T) {
	for prompts, want := range map[string]string{
		"{ ‸t: { args: { a: { type: string } } } }": "prompts: { u: { args: { a:",
		"{ t: { args: { ‸a: { type: string } } } }": "prompts: { t: { args: { u:",
		"{ ‸t: {}, u: {} }":                         "there is already a prompt",
	} {
		f := load(yaml(tools("t: { args: { a: { type: string } } }\nu: {}")+"\nprompts: "+prompts).
			with(policyName, `permit (principal, action == Action::"t", resource) when { resource.args.a == "x" };`).
			with("/w/cloakpipe.tests.yaml", "tests: [{ name: n, tool: t, args: { a: x }, expect: allow }]"), "\n")
		edits, err := Rename(f.document, f.offset, "u")
		if err != nil {
			if !strings.Contains(err.Error(), want) {
				t.Error(err)
			}
		} else if len(edits) != 1 || len(edits[0].Edits) != 1 || !strings.Contains(apply(edits[0].File.Text, edits[0].Edits...), want) {
			t.Errorf("%s: %v", prompts, edits)
		}
		if uses := UsageAt(f.document, f.offset).Uses; len(uses) > 0 {
			t.Errorf("%s: %v", prompts, uses)
		}
	}
}

func TestEveryRequestInEveryPrefixBeyondTools(t *testing.T) {
	const block = "resources:\n  - &r { pattern: 'a.b' }\n  - *r\n  - const: a\n  - x\n  -\nprompts:\n  g:\n    args:\n      a: { max_len: 1 }\n  h:\nmethods:\n  - m\n  - [\n"
	const inJSON = `{"resources": [{"pattern": "a"}, "b"], "prompts": {"g": {"args": {"a": {"const": 1}}}}, "methods": ["m", ""]}`
	for path, text := range map[string]string{yamlName: block, jsonName: inJSON} {
		for end := range len(text) + 1 {
			if err := askAll(load(fileTexts{path: text[:end] + "‸"}, "\n").document, 0); err != nil {
				t.Fatalf("%v in\n%s", err, text[:end])
			}
		}
	}
}
