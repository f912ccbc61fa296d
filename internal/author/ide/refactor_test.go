package ide

import (
	"slices"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/formatted"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

const top = "release: r\nversion: v\n"

func args(text string) string {
	return top + "tools:\n  t:\n    args:\n" + indent(text, "      ") + "\n"
}

func withRules(rules, text string) string {
	return top + "rules:\n" + indent(rules, "  ") + "\n" + strings.TrimPrefix(text, top)
}

type refactoringCase struct {
	name  string
	files fileTexts
	// want is the whole file afterwards, a part of the refusal, or "" if nothing is offered.
	want string
}

func checkRefactorings(t *testing.T, kind RefactoringKind, cases []refactoringCase) {
	for _, c := range cases {
		eachLineEnd(t, c.name, c.files, func(t *testing.T, f *fixture) {
			offers, file := Refactorings(f.document, f.offset), f.document.File()
			got := ""
			if at := slices.IndexFunc(offers, func(r Refactoring) bool { return r.Kind == kind }); at >= 0 {
				if refusal := offers[at].Refusal; refusal != nil {
					if c.want == "" || !strings.Contains(refusal.Error(), c.want) {
						t.Errorf("refused: %v", refusal)
					}
					return
				}
				got = diag.Fix{Edits: offers[at].Edit.Edits}.Apply(file.Text)
				if err := formatted.CheckEdit(file, got); err != nil {
					t.Error(err)
				}
			}
			if got != strings.ReplaceAll(c.want, "\n", file.Newline()) {
				t.Errorf("got\n%s\nwant\n%s", got, c.want)
			}
		})
	}
}

func TestExtractARule(t *testing.T) {
	checkRefactorings(t, Extract, []refactoringCase{
		{"wherever it recurs",
			yaml(args("‸id: { pattern: 'T-\\d+', required: true } # why\nb:\n  hint: Ask.\n  pattern: T-\\d+\nc: { items: { pattern: \"T-\\\\d+\" } }\nd: { pattern: x }")),
			withRules("id: { pattern: 'T-\\d+' }", args("id: { use: id, required: true } # why\nb:\n  use: id\n  hint: Ask.\nc: { items: { use: id } }\nd: { pattern: x }"))},
		{"with its comments, beside other rules",
			yaml(withRules("a: { max: 1 } # one", args("a: # why\n  # low\n  m‸in: 0 # zero\n  hint: Ask.\n  required: true # always\nb: { use: a }\nc:\n  min: 0 # its own"))),
			withRules("a: { max: 1 } # one\na_2:\n  # low\n  min: 0 # zero\n  hint: Ask.", args("a: # why\n  use: a_2\n  required: true # always\nb: { use: a }\nc:\n  min: 0 # its own"))},
		{"anchors and aliases",
			yaml(args("a: { enum: &e [x] }\n‸b: &b { enum: *e }\nc: *b")),
			withRules("b: { enum: [x] }", args("a: { enum: &e [x] }\nb: &b { use: b }\nc: *b"))},
		{"an alternative", yaml(args("a:\n  any_of:\n    - m‸in: 0\n      max: 1\n    - { type: string }")),
			withRules("a:\n  min: 0\n  max: 1", args("a:\n  any_of:\n    - use: a\n    - { type: string }"))},
		{"above the comments of tools", yaml(top + "\n# all\ntools: { t: { args: { a: { items: { ‸max: 1 } } } } }"),
			top + "\nrules:\n  a_item: { max: 1 }\n# all\ntools: { t: { args: { a: { items: { use: a_item } } } } }"},
		{"into empty rules", yaml(top + "rules: # none\ntools: { t: { args: { ‸a: { max: 1 } } } }"), top + "rules: # none\n  a: { max: 1 }\ntools: { t: { args: { a: { use: a } } } }"},
		{"into rules in brackets", yaml(top + "tools: { t: { args: { ‸a: { max: 1 } } } }\nrules: { z: { max: 2 } }"), top + "tools: { t: { args: { a: { use: a } } } }\nrules: { z: { max: 2 }, a: { max: 1 } }"},
		{"JSON", json("{\"release\": \"r\", \"version\": 1,\n\t\"tools\": {\"t\": {\"args\": {\"‸a\": {\"max\": 1.0, \"required\": true}}}}}"),
			"{\"release\": \"r\", \"version\": 1,\n\t\"rules\": { \"a\": { \"max\": 1.0 } },\n\t\"tools\": {\"t\": {\"args\": {\"a\": { \"use\": \"a\", \"required\": true }}}}}"},
		{"while another tool is broken", yaml(args("‸a: { max: 1 }") + "  u: { args: [\n"), withRules("a: { max: 1 }", args("a: { use: a }")+"  u: { args: [\n")},
		{"a name that an includer has", fileTexts{commonName: "tools: { t: { args: { ‸a: { max: 1 } } } }", yamlName: includesCommon + "rules: { a: { max: 2 } }"},
			"rules:\n  a_2: { max: 1 }\ntools: { t: { args: { a: { use: a_2 } } } }"},

		{"a comment in brackets", yaml(args("‸a: {\n  max: 1, # one\n}")), "the comment on line 7 would be lost"},
		{"a rule that is merged", yaml(args("‸a: &a { max: 1 }\nb: { <<: *a, min: 0 }")), errOtherRule.Error()},
		{"an ignored warning", yaml(args("‸a: { type: object } # cloakpipe: ignore object-empty")), errIgnoreLost.Error()},
		{"a rule with an error", yaml(args("‸a: { maxx: 1 }")), ""},
		{"a named rule", yaml(withRules("‸a: { max: 1 }", args("a: { use: a }"))), ""},
		{"a value that looks like a rule", yaml(top + "tools: { t: { approval: { ‸ttl: 1m } } }"), ""},
	})
}

func TestInlineARule(t *testing.T) {
	const shared = "rules:\n  a:\n    # why\n    enum: &e\n      - x, y\n      - 0x10\n      - ~\n"
	checkRefactorings(t, Inline, []refactoringCase{
		{"one use of two", yaml(withRules("a: { max: 1, required: true }", args("a: { use: ‸a, required: false }\nb: { use: a }"))),
			withRules("a: { max: 1, required: true }", args("a: { max: 1, required: false }\nb: { use: a }"))},
		{"the last use", yaml(withRules("a:\n  # low\n  min: 0 # zero", args("a: { use: ‸a } # why"))), args("a: # why\n  # low\n  min: 0 # zero")},
		{"every use", yaml(withRules("‸a: { max: 1, required: true }\nb: { any_of: [{ use: a }, { type: string }] }", args("a: { use: a }\nb: { use: b }"))),
			withRules("b: { any_of: [{ max: 1 }, { type: string }] }", args("a: { max: 1, required: true }\nb: { use: b }"))},
		{"a definition with a comment stays", yaml(withRules("a: { max: 1 } # one", args("a: { use: ‸a }"))), withRules("a: { max: 1 } # one", args("a: { max: 1 }"))},
		{"from another file, into brackets", fileTexts{commonName: shared, yamlName: includesCommon + "tools: { t: { args: { a: { ‸use: a } } } }"},
			includesCommon + "tools: { t: { args: { a: { enum: [\"x, y\", 0x10, ~] } } } }"},
		{"from YAML into JSON", fileTexts{commonName: shared, jsonName: `{"include": ["common.cloakpipe.rules.yaml"], "tools": {"t": {"args": {"a": {"‸use": "a"}}}}}`},
			`{"include": ["common.cloakpipe.rules.yaml"], "tools": {"t": {"args": {"a": { "enum": ["x, y", 16, null] }}}}}`},
		{"JSON", json(`{"release": "r", "version": 1, "tools": {"t": {"args": {"a": {"‸use": "a"}}}}, "rules": {"a": {"max": 1}}}`),
			`{"release": "r", "version": 1, "tools": {"t": {"args": {"a": { "max": 1 }}}}}`},
		{"a rules file keeps its rule", fileTexts{commonName: "rules: { a: { max: 1 }, b: { items: { use: ‸a } } }"}, "rules: { a: { max: 1 }, b: { items: { max: 1 } } }"},

		{"a rule that a claim uses stays", yaml(withRules("a: { max: 1 }", args("a: { use: ‸a }"))).with(testsName, "never: [{ name: c, tool: t, args: { a: { use: a } } }]"),
			withRules("a: { max: 1 }", args("a: { max: 1 }"))},

		{"an ignore comment in another file", fileTexts{
			commonName: "rules:\n  a: { pattern: a.b } # cloakpipe: ignore pattern-loose-dot\n", yamlName: includesCommon + "tools: { t: { args: { a: { ‸use: a } } } }",
		}, "no longer stand beside its warning"},
		{"a comment on the use", yaml(withRules("a: { max: 1 }", args("a:\n  use: ‸a # why"))), "line 9 would be lost"},
		{"an unknown rule", yaml(args("a: { use: ‸a }")), ""},
	})
}

func TestSwitchARulesStyle(t *testing.T) {
	checkRefactorings(t, Rewrite, []refactoringCase{
		{"to block", yaml(args("‸a: &a { type: array, items: { enum: ['x', y] } } # why\nb: *a")), args("a: &a # why\n  type: array\n  items: { enum: ['x', y] }\nb: *a")},
		{"to flow", yaml(args("‸a: &a # why\n  pattern: T-[0-9]{4}\n  enum: &e\n  - !!str 1\n  hint: >-\n    Ask\n    first.\nb: { <<: *a }")),
			args("a: &a { pattern: \"T-[0-9]{4}\", enum: &e [\"1\"], hint: Ask first. } # why\nb: { <<: *a }")},
		{"an item to block", yaml(top + "resources:\n- { ‸const: 'a:b', hint: Ask. }\n"), top + "resources:\n- const: 'a:b'\n  hint: Ask.\n"},
		{"an item to flow", yaml(top + "resources:\n- ‸const: 'a:b'\n  hint: Ask.\n"), top + "resources:\n- { const: 'a:b', hint: Ask. }\n"},
		{"out of brackets", yaml(top + "tools:\n  t:\n    args: { a: { any_of: [{ ‸min: 0, max: 1 }, { type: string }] }, b: { max: 1 } }\n"),
			args("a:\n  any_of:\n    - min: 0\n      max: 1\n    - { type: string }\nb: { max: 1 }")},
		{"comments in brackets", yaml(args("‸a: {\n  # low\n  min: 0, # zero\n  max: 1\n}")), args("a:\n  # low\n  min: 0 # zero\n  max: 1")},

		{"a comment in a block", yaml(args("‸a:\n  min: 0\n  max: 1 # one")), "line 8 would be lost"},
		{"JSON", json(`{"tools": {"t": {"args": {"‸a": {"max": 1}}}}}`), ""},
	})
}

func TestRenameAnAnchor(t *testing.T) {
	for _, c := range []struct{ text, to, want string }{
		{"t: &‸x {}\nu: *x\nv: { <<: [*x] }\nw: &x {}\ny: *x", "z", "t: &z {}\n  u: *z\n  v: { <<: [*z] }\n  w: &x {}\n  y: *x"},
		{"t: &x\n  effect: read\nu: *‸x", "z", "t: &z\n    effect: read\n  u: *z"},
		{"t: ‸&x\n  effect: read", "z", "t: &z\n"},
		{"t: { args: { a: { enum: [&‸x b] } }, hint: *x }", "z", "[&z b] } }, hint: *z }"},
		{"t: &‸x {}\nu: { args: *x", "z", "u: { args: *z"},
		{"t: &‸x {}\nu: &z {}", "z", `line 6 is already called "z"`},
		{"t: &‸x {}\nu: *z", "z", `line 6 is already called "z"`},
		{"t: &‸x {}", "a b", "may have only letters"},
		{"t: &‸x {}\nu: { hint: 'a, args: *x }", "z", "may hide a use of \"x\" on line 6"},
	} {
		eachLineEnd(t, c.want, yaml(tools(c.text)), func(t *testing.T, f *fixture) {
			if current, _, err := PrepareRename(f.document, f.offset); current != "x" || err != nil {
				t.Fatalf("the name is %q: %v", current, err)
			}
			edits, err := Rename(f.document, f.offset, c.to)
			if err != nil && !f.has(err.Error(), c.want) || err == nil && !f.has(apply(edits[0].File.Text, edits[0].Edits...), c.want) {
				t.Error(edits, err)
			}
		})
	}
}
