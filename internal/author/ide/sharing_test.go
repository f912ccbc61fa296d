package ide

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

const (
	commonName, baseName  = "/w/common.cloakpipe.rules.yaml", "/w/lib/base.cloakpipe.rules.yaml"
	secondName, thirdName = "/w/second.cloakpipe.yaml", "/w/third.cloakpipe.yaml"
	sharedPolicyName      = "/w/shared.cedar"
	includesCommon        = "release: r\nversion: v\ninclude: [common.cloakpipe.rules.yaml]\n"
	ticketRule            = "rules:\n  ticket: { pattern: 'T-[0-9]{3}' }\n"
)

func common(text string) fileTexts { return fileTexts{commonName: text} }

func TestCompletionWithSharedFiles(t *testing.T) {
	const sharedTool = "policy: shared.cedar\ntools: { t: { args: { a: { type: integer } } } }"
	for _, c := range []struct {
		files fileTexts
		want  string
	}{
		{common(ticketRule).with(yamlName, includesCommon+"rules: { own: { max: 1 } }\ntools: { t: { args: { a: { use: ‸ } } } }"), "own|ticket"},
		{common(ticketRule).with(yamlName, includesCommon+"tools:\n  t:\n    args:\n      a: { use: ti‸"), "ticket"},
		{common(ticketRule + "  list:\n    items:\n      use: ‸"), "ticket"},
		{common(ticketRule + "  other: { use: ticket, ‸ }"), "required|nullable|hint"},
		{common("‸"), "policy|include|rules|tools"},
		{common("tools: { t: { args: { a: { max: 1 } }, approval: { when: '‸' } } }"), "a"},
		{common("rules: { a: { one_of_context: [‸] } }").with("/w/x/cloakpipe.manifest.yaml", "include: [../common.cloakpipe.rules.yaml]").
			with("/w/x/task-context.json", `{"ticket": {"id": 1}}`), "ticket.id"},
		{common("").with(baseName, "").with(yamlName, "include:\n  - ‸"), "common.cloakpipe.rules.yaml|lib/base.cloakpipe.rules.yaml"},
		{common("").with(baseName, "").with(yamlName, "include: [./common.cloakpipe.rules.yaml, ‸]"), "lib/base.cloakpipe.rules.yaml"},
		{common("include: [‸]").with(baseName, "include: [../common.cloakpipe.rules.yaml]").with("/w/cloakpipe.rules.json", "{}"), "cloakpipe.rules.json"},
		{common(sharedTool).with(sharedPolicyName, all+"resource.args.‸ };"), "a"},
		{common(sharedTool).with(yamlName, includesCommon+"tools: { u: {} }").with(sharedPolicyName, `permit (principal, action == Action::"‸", resource);`), "t|u"},
	} {
		eachLineEnd(t, c.want, c.files, func(t *testing.T, f *fixture) {
			if got := strings.Join(labels(f.document.Complete(f.offset)), "|"); got != c.want {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestHoverWithSharedFiles(t *testing.T) {
	using := func(text string) fileTexts {
		return common(ticketRule).with(yamlName, includesCommon+"tools: { t: { args: { a: { "+text+" } } } }")
	}
	for _, c := range []struct {
		files fileTexts
		want  string
	}{
		{using("use: tic‸ket"), "defined in `common.cloakpipe.rules.yaml`"},
		{using("u‸se: ticket"), "For example, `\"T-000\"` passes."},
		{common("rules: { sm‸all: { type: integer, min: 3, max: 3 } }"), "For example, `3` passes."},
		{common("rules: { p: { properties: { ‸a: { type: boolean } } } }"), "`a` is `true` or `false`"},
		{common("rules: { p: { pattern: '‸a{2}' } }"), "`aa` passes"},
		{common("policy: shared.cedar\ntools: { t: { args: { a: { type: integer } } } }").with(yamlName, includesCommon).with(secondName, includesCommon).
			with(sharedPolicyName, all+"resource.args.‸a > 1 };"), "In `t`, `a` is an integer"},
	} {
		eachLineEnd(t, c.want, c.files, func(t *testing.T, f *fixture) {
			if got, _ := f.document.Hover(f.offset); strings.Count(got, c.want) != 1 {
				t.Error(got)
			}
		})
	}
}

func TestARulesFileHasAnOutlineTokensLinksAndFixes(t *testing.T) {
	f := load(common("‸include: [lib/base.cloakpipe.rules.yaml]\npolicy: [shared.cedar]\nrules: { p: { properties: { a: { use: ticket } } } }\n"+
		"tools: { t: { args: { b: { use: tickte } } } }").with(baseName, ticketRule).with(sharedPolicyName, ""), "\n")
	text := f.document.File().Text
	var got []string
	for symbols := f.document.Symbols(); len(symbols) > 0; symbols = append(symbols[1:], symbols[0].Children...) {
		got = append(got, symbols[0].Name+":"+symbols[0].Detail)
	}
	for _, token := range f.document.Tokens(f.whole()) {
		got = append(got, token.Span.In(text))
	}
	for _, link := range f.document.Links() {
		got = append(got, fmt.Sprint(link.Path, "#", link.Line))
	}
	for _, action := range f.document.Actions(f.whole()) {
		got = append(got, action.Title)
	}
	want := []string{"rules:", "t:read", "p:object", "b:any type, optional", "a:string, optional", "ticket", "tickte",
		baseName + "#0", sharedPolicyName + "#0", baseName + "#2", `change to "ticket"`}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

// In each case the marked names are one name: all are found from the cursor, and they alone are renamed.
func TestUsageAndRenameAcrossFiles(t *testing.T) {
	const testsName = "/w/cloakpipe.tests.yaml"
	for name, given := range map[string]fileTexts{
		"a rule": common("include: [lib/base.cloakpipe.rules.yaml]\nrules: { list: { items: { use: «id» } } }").with(baseName, "rules: { «id»: { max: 1 } }").
			with(yamlName, includesCommon+"tools: { id: &t { args: { id: { use: «i‸d» } } }, u: *t }").
			with(secondName, includesCommon+"prompts: { p: { args: { a: { use: '«id»' } } } }").
			with("/w/lone.cloakpipe.rules.yaml", "include: [common.cloakpipe.rules.yaml]\nrules: { b: { use: «id» } }").
			with(thirdName, "rules: { id: { max: 1 } }\ntools: { t: { args: { a: { use: id } } } }"),
		"a rule in a broken file": common("rules: { «‸id»: { max: 1 } }").with(yamlName, includesCommon+"tools:\n  t:\n    args:\n      a: { use: «id»\n"),
		"a tool": common("policy: shared.cedar\ntools: { «‸t»: {} }").with(yamlName, includesCommon+"policy: [p.cedar]").with(secondName, includesCommon).
			with(policyName, all+`context.counters.«t»_1h > 1 };`).with(sharedPolicyName, all+`action == Action::"«t»" };`).
			with(testsName, "tests: [{ name: t, tool: «t», expect: allow }]").with(thirdName, "tools: { t: {} }"),
		"an argument, from a policy": common("tools: { t: { args: { «a»: { max: 1 } }, approval: { when: «a» > 0 } } }").
			with(yamlName, includesCommon+"policy: p.cedar").with(secondName, includesCommon+"policy: shared.cedar").
			with(policyName, all+`resource.args.«‸a» > 1 };`).with(sharedPolicyName, all+`resource.args has «a» };`).
			with(testsName, "tests: [{ name: t, tool: t, args: { «a»: 1 }, expect: allow }]"),
		"an own argument in an included policy": common("policy: shared.cedar").with(yamlName, includesCommon+"policy: p.cedar\ntools: { t: { args: { «‸a»: {} } } }").
			with(policyName, all+`resource.args.«a» > 1 };`).with(sharedPolicyName, all+`resource.args has «a» };`),
		"a member of a rule": common("rules: { p: { properties: { «‸a»: { max: 1 } } } }").
			with(yamlName, includesCommon+"policy: p.cedar\ntools:\n  t: { args: { x: { use: p }, a: {} }, approval: { when: x.«a» > 0 } }\n  u: { args: { x: { use: p } } }").
			with(secondName, includesCommon+"tools: { t: { args: { y: { any_of: [{ use: p }, { properties: { «a»: { const: s } } }] } } } }").
			with(policyName, all+`resource.args.x.«a» > resource.args.a };`),
	} {
		eachLineEnd(t, name, given, func(t *testing.T, f *fixture) {
			usage := UsageAt(f.document, f.offset)
			edits, err := Rename(f.document, f.offset, "z")
			if err != nil {
				t.Fatal(err)
			}
			found, renamed := map[string][]source.Span{}, map[string][]source.Span{}
			for _, place := range sorted(slices.Concat(usage.Declarations, usage.Uses)) {
				found[place.File.Path] = append(found[place.File.Path], place.Span)
			}
			for _, file := range edits {
				for _, edit := range file.Edits {
					renamed[file.File.Path] = append(renamed[file.File.Path], edit.Span)
				}
			}
			for path, want := range f.marks {
				if !slices.Equal(found[path], want) || !slices.Equal(renamed[path], want) {
					t.Errorf("%s: found %v and renamed %v, want %v", path, found[path], renamed[path], want)
				}
			}
		})
	}
}

func TestARenameAcrossFilesIsRefused(t *testing.T) {
	const id, sharedTool = "rules: { ‸id: { max: 1 } }", "policy: shared.cedar\ntools: { t: { args: { ‸a: {} } } }"
	for want, given := range map[string]fileTexts{
		`in second.cloakpipe.yaml, which shares this name, there is already a rule "z", on line 4`: common(id).with(secondName, includesCommon+"rules: { z: {} }"),
		`already a rule "z", at base.cloakpipe.rules.yaml:1`: common(id).with(baseName, "rules: { z: {} }").
			with(yamlName, "include: [common.cloakpipe.rules.yaml, lib/base.cloakpipe.rules.yaml]"),
		"would start to mean this rule":    common(id).with(yamlName, includesCommon+"rules: { a: { use: z } }"),
		`the alias "*n"`:                   common(id).with(yamlName, includesCommon+"rules: { a: { use: &n id }, b: { const: *n } }"),
		`the alias "*u"`:                   common(id).with(yamlName, includesCommon+"rules: { a: &u { use: id }, b: { const: *u } }"),
		`the alias "*all"`:                 common("rules: &all { ‸id: { max: 1 } }\ntools: { t: { args: *all } }"),
		"manifest.yaml:4 may hide":         common(id).with(yamlName, includesCommon+"tools: { t: { args: [{ use: id }] } }"),
		"second.cloakpipe.yaml:3 may hide": common(id).with(secondName, "release: r\nversion: v\ninclude: { common.cloakpipe.rules.yaml }"),
		"manifest.yaml:1 may hide":         yaml("include: [gone.cloakpipe.rules.yaml]\ntools: { ‸t: {} }"),
		`already a tool "z"`:               common("tools: { ‸t: {} }").with(yamlName, includesCommon+"tools: { z: {} }"),
		`the argument "a" of "u" in second`: common(sharedTool).with(secondName, includesCommon+"tools: { u: { args: { a: {} } } }").
			with(sharedPolicyName, all+"resource.args has a };"),
		`the tool "t" in second`: common("policy: shared.cedar").with(yamlName, includesCommon+"tools: { ‸t: {} }").with(secondName, includesCommon+"tools: { t: {} }").
			with(sharedPolicyName, all+`action == Action::"t" };`),
		`p.cedar:1 already mentions "z"`: common("tools: { ‸t: {} }").with(yamlName, includesCommon+"policy: p.cedar").with(policyName, all+`action != Action::"z" };`),
	} {
		eachLineEnd(t, want, given, func(t *testing.T, f *fixture) {
			if edits, err := Rename(f.document, f.offset, "z"); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, %v", edits, err)
			}
		})
	}
}

func TestEveryRequestInEveryPrefixOfSharedFiles(t *testing.T) {
	given := common("include: [lib/base.cloakpipe.rules.yaml]\npolicy: [shared.cedar]\nrules:\n  p: &p { properties: { a: { use: ticket } } }\n  q:\n    any_of: [{ use: p }, *p]\n"+
		"tools:\n  t:\n    args: { x: { use: q } }\n    approval: { when: x.a == 'b' }\n").with(baseName, ticketRule).
		with(yamlName, includesCommon+"tools:\n  u: { args: { y: { use: p } } }\n").with(sharedPolicyName, all+"resource.args.x.a == \"\" };")
	for _, path := range slices.Sorted(maps.Keys(given)) {
		f := load(given, "\n")
		for end := range len(given[path]) + 1 {
			f.SetBuffer(source.New(path, given[path][:end]))
			for other, text := range given {
				from := len(text) - 20
				if other == path {
					from = end - 40
				}
				if err := askAll(Open(f.Workspace, other), max(from, 0)); err != nil {
					t.Fatalf("%v in %s, with\n%s", err, other, given[path][:end])
				}
			}
		}
	}
}
