package ide

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/sample"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

const (
	payArgs = "args: { id: { type: string, required: true }, tip: { type: integer }, n: { type: integer, required: true }, " +
		"p: { properties: { k: { enum: [1, 2], required: true } }, required: true } }\n"
	findSchema = `"outputSchema": {"properties": {"total": {"type": "integer"}, "orders": {"type": "array", "items": {"$ref": "#/$defs/o"}}},
		"$defs": {"o": {"properties": {"id": {"type": "string", "description": "Its number."}, "parent": {"$ref": "#/$defs/o"}}}}}`
)

// paying has the tools find, which sets a mark, and pay, with more keys.
func paying(keys string) fileTexts {
	return yaml("rules: { big: { type: integer, min: 100 } }\n"+tools("find: { marks: [private] }\npay:\n"+indent(payArgs+keys, "  "))).
		with(policyName, `@id("all") @marks("seen") `+permitAll).with("/w/task-context.json", `{"user": {"id": "u"}}`).
		with("/w/"+toolset.LockName, sample.Lock(`{"tools": [{"name": "find", `+findSchema+`}]}`))
}

func claiming(claim string) fileTexts {
	return paying("effect: write\nrepeat: run").with(testsName, "task_context: { team: a }\nnever:\n  - "+claim)
}

func policing(policy string) fileTexts { return paying("").with(policyName, policy) }

const whenMarks = "forbid (principal, action, resource) when { context.marks"

func TestCompletionAcrossCalls(t *testing.T) {
	for _, c := range []struct {
		given fileTexts
		want  string
	}{
		{paying("after: [‸]"), "find"},
		{paying("after: ‸"), "find"},
		{paying("after:\n  - f‸"), "find"},
		{paying("after: [find, ‸"), ""},
		{json(`{"tools": {"a": {}, "b": {"after": ["‸`), "a"},
		{paying("when_marked: [{ marks: [‸"), "private seen"},
		{paying("when_marked: [{ marks: [other] }]\nmarks: [seen, pri‸]"), "other private"},
		{paying("limits: [{ sum: ‸ }]"), "n p.k tip"},
		{paying("limits:\n  - by: ‸"), "id n p p.k tip task.user.id"},
		{paying("limits: [{ per: ‸ }]"), "task 1m 1h 24h 7d 30d"},
		{paying("hint: h\n").with(baseName, "rules: { r: { one_of_result: [{ tool: ‸ }] } }\ntools: { own: {} }"), "own"},
		{paying("").with(yamlName, tools("pay: { args: { a: { one_of_result: [{ tool: find, path: ‸")), "total orders.id"},
		{policing(`@marks("‸") ` + permitAll), "private"},
		{policing(`@marks("private ‸`), ""},
		{policing(whenMarks + `.contains("p‸`), "private"},
		{policing(whenMarks + `.containsAny(["a", ‸]) };`), "private"},
		{claiming("{ tool: ‸ }"), "find pay"},
		{claiming("{ tool: pay, after: [pay, ‸] }"), "find"},
		{claiming("tool: pay\n    sum: ‸"), "n p.k tip"},
		{claiming("{ tool: pay, args: { n: {}, ‸ } }"), "id tip p"},
		{claiming("{ tool: pay, args: { p: { properties: { ‸ } } } }"), "k"},
		{claiming("{ tool: pay, args: { p: { properties: { k: { enum: [‸] } } } } }"), "1 2"},
		{claiming("{ tool: pay, args: { n: { use: ‸ } } }"), "big"},
		{claiming("{ tool: pay, args: { id: { one_of_context: [‸] } } }"), "team"},
		{paying("").with(testsName, "tests:\n  - tool: find\n    before:\n      - { tool: pay, args: { p: { ‸"), "k"},
		{paying("").with(testsName, "tests:\n  - before:\n      - tool: ‸"), "find pay"},
	} {
		eachLineEnd(t, c.want, c.given, func(t *testing.T, f *fixture) {
			if got := strings.Join(labels(f.document.Complete(f.offset)), " "); got != c.want {
				t.Errorf("%q in\n%s", got, f.document.File().Text)
			}
		})
	}
}

func TestHoverAcrossCalls(t *testing.T) {
	source := func(text string) fileTexts {
		return paying("").with(yamlName, tools("find: {}\npay: { args: { "+text+" } }"))
	}
	for want, given := range map[string]fileTexts{
		"It is set by the tool `find`.\n- It is read by the tool `pay`.": paying("when_marked: [{ marks: [pri‸vate] }]"),
		"It is set by the policy `all`.\n- Nothing reads it.":            policing(`@id("all") @marks("a s‸een") ` + permitAll),
		"Nothing sets it.": policing(`@marks("s‸een") forbid (principal, action, resource);`),
		"A call needs approval once the task carries `seen`.":                                paying("when_‸marked: [{ marks: [seen], then: approve }]"),
		"take the sum of `n` above 5 within the last 1h, over all tasks. Each value of `id`": paying("limits: [{ sum: n, m‸ax: 5, per: 1h, by: id }]"),
		"`n` is an integer":                                                     paying("limits: [{ sum: ‸n }]"),
		"In `task-context.json` it is":                                          paying("limits: [{ by: task.u‸ser.id }]"),
		"the task carries `private` for good":                                   paying("after: [fi‸nd]"),
		"refused until `find` has answered":                                     claiming("{ tool: p‸ay }").with(yamlName, tools("find: {}\npay: { after: [find] }")),
		"It must be one that `find` has returned at `id`, earlier in the task.": source("‸a: { one_of_result: [{ tool: find, path: id }] }"),
		"The server says: `Its number.`":                                        source("a: { one_of_result: [{ tool: find, path: ord‸ers.id }] }"),
		"For example, `T-00` passes.":                                           claiming(`{ tool: pay, args: { id: { pattern: 'T‸-\d\d' } } }`),
		"`big` is a rule for":                                                   claiming("{ tool: pay, args: { n: { use: b‸ig } } }"),
		"is **proved**":                                                         claiming("{ name: ‸a, tool: pay, args: { p: { properties: { k: { min: 3 } } } } }"),
		"by 2 calls, which the gate forwards without an approval:\n\n1. `find`\n2. `pay {": claiming("{ name: ‸a, tool: pay, after: [find] }"),
		"1. `` pay { id: \"`<b>\"": claiming("{ name: ‸a, tool: pay, args: { id: { const: '`<b>' } } }"),
	} {
		f := load(given, "\n")
		if got, _ := f.document.Hover(f.offset); !strings.Contains(got, want) {
			t.Errorf("want %s: %s", want, got)
		}
	}
}

// Each case marks all the places of one name. From each of them, references finds them all and a rename changes just those.
func TestNamesAcrossCallsAreFoundAndRenamedTogether(t *testing.T) {
	for name, given := range map[string]fileTexts{
		"a tool": {
			yamlName: "rules: { r: { one_of_result: [{ tool: «a», path: a }] } }\n" +
				tools("«a»: { marks: [a] }\nb: { after: &x [«a»], args: { n: { one_of_result: [{ tool: '«a»' }] } } }\nc: { after: *x }"),
			testsName: "tests: [{ tool: b, before: [{ tool: «a», result: { a: a } }] }]\nnever: [{ tool: «a» }, { tool: b, after: [«a»] }]",
		},
		"a tool that a rules file waits for": {
			commonName: "tools: { b: { after: [«a»] } }", yamlName: includesCommon + "tools: { «a»: {} }",
		},
		"an argument": {
			yamlName: tools("t:\n  args: { «a»: { properties: { a: {} } } }\n  limits: [{ sum: «a».a, by: «a» }, { by: task.a }]\nu: { args: { a: {} } }"),
			testsName: "tests: [{ tool: u, args: { a: 1 }, before: [{ tool: t, args: { «a»: 1 } }] }]\n" +
				"never: [{ tool: t, sum: «a».a, args: { «a»: { properties: { a: {} } } } }, { tool: u, sum: a }]",
		},
		"a member": {
			yamlName:  tools("t: { args: { p: { items: { properties: { «min»: {} } } } } }"),
			testsName: "never: [{ tool: t, args: { p: { items: { any_of: [{ properties: { «min»: { min: 1 } } }, { enum: [{ «min»: 1 }] }] } } } }]",
		},
		"a named rule": {
			yamlName: "rules: { «a»: {} }\n" + tools("a: { args: { a: { use: «a» } } }"), testsName: "never: [{ tool: a, args: { a: { use: «a» } } }]",
		},
		"a mark": {
			yamlName:   tools("a: { marks: [«a», b] }\nb:\n  when_marked: [{ marks: ['«a»'"),
			secondName: head + "tools: { c: { marks: [«a»] } }",
			thirdName:  "release: r\nversion: v\ntools: { c: { marks: [a] } }",
			policyName: `@id("a") @marks("b «a»") ` + permitAll + whenMarks + `.contains("«a»") || context["marks"].containsAny(["b", "«a»"]) || ` +
				`context.marks == ["«a»"] || ["«a»"].containsAll(context.marks) || context.marks.isEmpty() || context.task.a == "a" };`,
		},
		"a mark in JSON": {jsonName: `{"tools": {"a": {"marks": ["«a»"], "when_marked": [{"marks": ["«a»"]}]}}}`},
	} {
		eachLineEnd(t, name, given, func(t *testing.T, f *fixture) {
			for path, spans := range f.marks {
				for _, span := range spans {
					checkNameAt(t, f, path, span)
				}
			}
		})
	}
}

func checkNameAt(t *testing.T, f *fixture, from string, at source.Span) {
	usage, found, renamed := UsageAt(Open(f.Workspace, from), at.Start), map[string][]source.Span{}, maps.Clone(f.texts)
	for _, place := range sorted(slices.Concat(usage.Declarations, usage.Uses)) {
		found[place.File.Path] = append(found[place.File.Path], place.Span)
	}
	edits, err := Rename(Open(f.Workspace, from), at.Start, "fresh")
	for _, edit := range edits {
		renamed[edit.File.Path] = apply(edit.File.Text, edit.Edits...)
	}
	for path, want := range f.texts {
		for _, span := range slices.Backward(f.marks[path]) {
			want = want[:span.Start] + "fresh" + want[span.End:]
		}
		if !slices.Equal(found[path], f.marks[path]) || renamed[path] != want {
			t.Errorf("from %s %v: found %v, and after the rename (%v):\n%s", from, at, found[path], err, renamed[path])
		}
	}
}

func TestRenamesAcrossCallsThatAreRefused(t *testing.T) {
	marked := func(policy string) fileTexts { return yaml(tool("marks: [‸a]")).with(policyName, policy) }
	for _, c := range []struct {
		given    fileTexts
		to, want string
	}{
		{marked(""), "Top Secret", "mark"},
		{marked(`@marks("b") ` + permitAll), "b", "there is already a mark"},
		{marked(whenMarks + `.contains(resource.args.m) };`), "b", "other than plain strings"},
		{marked(whenMarks + ` == resource.args["a"] };`), "b", "other than plain strings"},
		{marked(`forbid (principal, action, resource) when { resource.args["a"].containsAny(context.marks) };`), "b", "other than plain strings"},
		{marked(whenMarks + `.contains("\u{61}") };`), "b", "escape"},
		{marked(whenMarks + `.contains "a") };`), "b", "may hide"},
		{yaml(tool("marks: [&x ‸a]\nhint: *x")), "b", "means something else"},
		{yaml(tools("‸a: {}\nc: { after: [&x a], hint: *x }")), "b", "means something else"},
		{yaml(tools("‸a: {}\nc: { after: [b] }")), "b", "would start to mean this tool"},
		{yaml(tool("args: { ‸a: { properties: { b: {} } } }\nlimits: [{ by: a.b }]")), "task", "would mean another value"},
		{yaml(tool("args: { ‸a: {}, p: { properties: { k: {} } } }\nlimits: [{ sum: p.k }]")), "p.k", "would mean another value"},
		{yaml(tool("args: { p: { properties: { ‸k: {} }, one_of_result: [{ tool: t, path: p }] } }")), "b", "compared as a whole"},
		{yaml(includesCommon+"tools: { ‸a: {} }").with(secondName, includesCommon+"tools: { a: {} }").with(commonName, "tools: { c: { after: [a] } }"), "b", "also stands for"},
		{
			yaml("rules: { r: { properties: { k: {} } } }\n"+tool("args: { p: { properties: { ‸k: {} } } }")).with(testsName, "never: [{ tool: t, args: { p: { use: r } } }]"),
			"b", "only one of the two",
		},
	} {
		f := load(c.given, "\n")
		if _, err := Rename(f.document, f.offset, c.to); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("want %s: %v in %v", c.want, err, c.given)
		}
	}
}

func TestLensesAndTheSummaryCountClaims(t *testing.T) {
	f := load(claiming("{ name: ‸a, tool: pay, after: [find] }\n  - { name: b, tool: pay, args: { p: { properties: { k: { min: 3 } } } } }\n"+
		"tests: [{ name: c, tool: find, expect: allow }]"), "\n")
	summary, passed := TestSummary(f.Workspace, yamlName)
	want := []string{"passes: allow", "broken by 2 calls", "proved", "1 test: 1 passing, 0 failing", "2 claims: 1 proved, 1 broken"}
	if got := lensTitles(f); !slices.Equal(got, want) || passed || summary != "1 test: 1 passing, 0 failing; 2 claims: 1 proved, 1 broken." {
		t.Error(got, summary)
	}
}

func lensTitles(f *fixture) (titles []string) {
	for _, lens := range append(Open(f.Workspace, testsName).Lenses(), Open(f.Workspace, yamlName).Lenses()...) {
		titles = append(titles, lens.Title)
	}
	return titles
}

func TestTokensAndSymbolsAcrossCalls(t *testing.T) {
	f := load(yaml(tool("after: [«t»]\nmarks: [«m»]\nlimits: [{ max: 1, per: «1h», sum: «n», by: «task.a» }]‸")).with(policyName, `@marks("«a» «b»") `+permitAll), "\n")
	for path, want := range f.marks {
		var got []source.Span
		for _, token := range Open(f.Workspace, path).Tokens(source.Span{End: len(f.texts[path])}) {
			if path == yamlName || token.Kind == KindMark {
				got = append(got, token.Span)
			}
		}
		if !slices.Equal(got, want) {
			t.Error(path, got)
		}
	}
	if keys := f.document.Symbols()[0].Children[0].Children; len(keys) != 3 || keys[0].Detail != "t" || !strings.Contains(keys[2].Detail, "per 1h") {
		t.Error(keys)
	}
}

func TestEveryRequestAtTheEndOfEveryPrefixAcrossCalls(t *testing.T) {
	given := claiming("name: a\n    tool: pay\n    sum: p.k\n    over: 1\n    after: [find]\n    args:\n      n: { use: big }\n      id: { pattern: a, one_of_context: [team] }\n" +
		"tests:\n  - name: b\n    before:\n      - { tool: pay, args: { p: { k: 1 } } }\n")
	given[yamlName] += "\n    limits:\n      - { sum: p.k, by: task.a, max: 1, per: task }\n    after: [find]\n    when_marked: [{ marks: [seen] }]\n" +
		"  last: { args: { a: { one_of_result: [{ tool: find, path: total }] } } }"
	given[policyName] += whenMarks + `.containsAny(["seen", "private"]) || ["seen"] == context.marks };`
	for _, path := range []string{yamlName, policyName, testsName} {
		f := load(given, "\n")
		for end := range len(given[path]) + 1 {
			f.SetBuffer(source.New(path, given[path][:end]))
			if err := askAll(Open(f.Workspace, path), max(end-8, 0)); err != nil {
				t.Fatalf("%v in\n%s", err, given[path][:end])
			}
		}
	}
}

func TestLensesKeepTheirLastResultWhileTheManifestHasAnError(t *testing.T) {
	f := load(claiming("{ name: a, tool: pay }\ntests: [{ name: c, tool: find, expect: allow }]"), "\n")
	f.KeepLastResults()
	want := lensTitles(f)
	for i := range want {
		want[i] += " (not run)"
	}
	f.SetBuffer(source.New(yamlName, f.texts[yamlName]+"\n  other: {"))
	if got := lensTitles(f); len(got) != 4 || !slices.Equal(got, want) {
		t.Error(got)
	}
}

func TestAnOutputSchemaIsNoPartOfAToolsHash(t *testing.T) {
	hashes := func(tool string) map[string]string {
		lock, _ := toolset.ParseLock(source.New(toolset.LockName, sample.Lock(`{"tools": [`+tool+`]}`)))
		return lock.Hashes[toolset.DefaultServer]
	}
	if with, without := hashes(`{"name": "find", `+findSchema+`}`), hashes(`{"name": "find"}`); !maps.Equal(with, without) {
		t.Error(with, without)
	}
}
