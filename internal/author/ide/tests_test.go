package ide

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/sample"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

const testsName = "/w/cloakpipe.tests.yaml"

func inTests(test string) fileTexts {
	return yaml("release: r\nversion: v\ntools:\n  t: { args: { p: { properties: { stage: { enum: [won, lost] } } }, n: { max: 1 } } }\n  u: { args: { n: { max: 1 } } }\n").
		with(testsName, "tests:\n  - "+test)
}

func withLock(given fileTexts) fileTexts {
	lock := sample.Lock(`{"tools": [{"name": "t", "description": "<b>Says</b> [a](b)", "inputSchema": {"properties": {"q": {"pattern": "^a$"}}}}, {"name": "u"}]}`)
	return given.with("/w/"+toolset.LockName, lock)
}

func TestCompletionInTestsAndFromTheLock(t *testing.T) {
	for want, given := range map[string]fileTexts{
		"- name: ":                 inTests("‸"),
		"- name: \n":               inTests("na‸\n"),
		"a\n    before:\n      - ": inTests("name: a\n    ‸\n  - name: b"),
		"t\nmanifest: ":            inTests("tool: t\n‸"),
		"tool: t":                  inTests("{ tool: ‸ }"),
		"{ p: { stage:  } }":       inTests("{ tool: t, args: { p: { ‸ } } }"),
		"args:\n      p: ":         inTests("tool: t\n    args:\n      ‸"),
		"stage: won":               inTests("{ tool: t, args: { p: { stage: ‸ } } }"),
		"path: /n":                 inTests("{ tool: t, path: ‸ }"),
		"{ t_1h:  }":               inTests("{ counters: { ‸ } }"),
		"  u:\n    effect: write":  withLock(yaml(tools("t: {}\n‸"))),
		`{"u": { "effect": "write", "approval": {} }, "t"`: withLock(json(`{"tools": {‸ "t": {}}}`)),
		"q: { type: string, pattern: ^a$ }":                withLock(yaml(tool("args:\n  ‸"))),
	} {
		eachLineEnd(t, want, given, func(t *testing.T, f *fixture) {
			offers := f.document.Complete(f.offset)
			if len(offers) == 0 || !f.has(apply(f.document.File().Text, offers[0].Edit), want) {
				t.Errorf("%v", offers)
			}
		})
	}
}

func TestHoverShowsAnExampleAndTheServersWords(t *testing.T) {
	for want, given := range map[string]fileTexts{
		"For example, `T-0000` passes.":         yaml(tool(`args: { a: { items: { pattern: '‸T-\d{4}' } } }`)),
		"The server says: `<b>Says</b> [a](b)`": withLock(yaml(tools("‸t: {}"))),
		"It must be `\"won\"`":                  inTests("{ tool: t, args: { p: { st‸age: won } } }"),
	} {
		f := load(given, "\n")
		if got, _ := f.document.Hover(f.offset); !strings.Contains(got, want) {
			t.Errorf("want %s: %s", want, got)
		}
	}
}

func TestRenameReachesTests(t *testing.T) {
	for test, want := range map[string]string{
		"{ tool: t, args: { ‸n: 2 }, path: /n }\n  - { tool: u, args: { n: 1 } }": "{ tool: t, args: { a/b: 2 }, path: /a~1b }\n  - { tool: u, args: { n: 1 } }",
		"{ tool: ‸t, counters: { t_1h: 1, u_1h: 1 } }":                            "{ tool: a/b, counters: { a/b_1h: 1, u_1h: 1 } }",
		"{ tool: t, args: { ‸n: 2, a/b: 1 } }":                                    "already uses the name",
		"{ tool: t, args: &x { ‸n: 2 }, task_context: *x }":                       "means something else",
		"{ tool: &x ‸t, args: { n: *x } }":                                        "means something else",
		"{ tool: t, args: &x { ‸n: 2 } }\n  - { tool: t, args: *x }":              "&x { a/b: 2 }",
		"{ tool: t, args: &x { ‸n: 2 } }\n  - { tool: u, args: *x }":              "shares this name with a test",
	} {
		f := load(inTests(test), "\n")
		edits, err := Rename(f.document, f.offset, "a/b")
		got := fmt.Sprint(err)
		if len(edits) == 2 {
			got = apply(f.texts[testsName], edits[1].Edits...)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: %s", test, got)
		}
	}
}

func TestLensesCountTests(t *testing.T) {
	f := load(inTests("{ name: ‸a, tool: t, expect: allow }\n  - { name: b, tool: t, args: { n: 2 }, expect: allow }"), "\n")
	var titles []string
	for _, lens := range append(f.document.Lenses(), Open(f.Workspace, yamlName).Lenses()...) {
		titles = append(titles, lens.Title)
	}
	if want := []string{"passes: allow", "fails: argument_invalid at /n", "2 tests: 1 passing, 1 failing"}; !slices.Equal(titles, want) {
		t.Error(titles)
	}
}

func TestIgnoringAndFixingAll(t *testing.T) {
	f := load(yaml("release: r\nversion: 1.10\ntools:\n  t:\n    arguments:\n      a:\n        pattern: >-\n          a‸.b\n"), "\r\n")
	actions := f.document.Actions(source.At(f.offset))
	if got := apply(f.texts[yamlName], actions[1].Edit.Edits...); !f.has(got, "a:\n        # cloakpipe: ignore pattern-loose-dot\n        pattern") {
		t.Error(got)
	}
	edit, _ := FixAll(f.Workspace, yamlName)
	if got := apply(f.texts[yamlName], edit.Edits...); !f.has(got, "\"1.10\"\ntools:\n  t:\n    args:\n") || !f.has(got, "a.b") {
		t.Error(got)
	}
}
