package ide

import (
	"slices"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

const all = "permit (principal, action, resource) when { "

func TestUsage(t *testing.T) {
	for name, given := range map[string]fileTexts{
		"a member": yaml(tool("args:\n  p: { properties: { «a‸»: { type: integer } } }\n  a: { type: integer }\n"+
			"idempotency_key: \"\\u00e9{p.«a»}{a}{task.p.a}\"\napproval: { when: p.«a» > 1 && a > 1, show: [a] }")).
			with(policyName, all+`(resource.args.p).«a» > 1 && resource has args.p.«a» && context.task.p.a == resource.args.a };`),
		"in broken files": yaml(tool("args:\n  «a»: { type: integer\nef\napproval:\n  when: \"«a‸» > && «a»")).
			with(policyName, all+`1 = resource.args.«a» resource.args["«a»`),
		"in broken JSON": json(`{"policy": "p.cedar" "tools": {"t": {"args": {"«a»": {},}, "approval": {"show": ["«a»"`).
			with(policyName, all+`resource.args.«a‸» };`),
		"through an anchor": yaml(tools("t: { args: &x { «a‸»: { type: integer } } }\nu: { args: *x, approval: { when: «a» > 1 } }\nv: { args: { a: {} } }")),
		"for two tools":     yaml(tools("t: { args: { «a»: {} } }\nu: { args: { «a»: {} } }")).with(policyName, all+"resource.args.«‸a» };"),
		"an anchor":         yaml(tools("t: &«x» {}\nu: *«‸x»\nv: { <<: [*«x»] }\nw: &x {}\ny: *x")),
		"a counter":         yaml(tools("«t»: {}")).with(policyName, all+`context.counters.«t»_1‸h > context.counters["«t»_24h"] + context.counters.t_2h };`),
	} {
		eachLineEnd(t, name, given, func(t *testing.T, f *fixture) {
			usage := UsageAt(f.document, f.offset)
			for path, want := range f.marks {
				var got []source.Span
				for _, place := range sorted(slices.Concat(usage.Declarations, usage.Uses)) {
					if place.File.Path == path {
						got = append(got, place.Span)
					}
				}
				if !slices.Equal(got, want) {
					t.Errorf("%s: got %v, want %v", path, got, want)
				}
			}
		})
	}
}

func TestRename(t *testing.T) {
	const a, other = "args: { ‸a: { type: integer } }\n", "/w/other.cloakpipe.yaml"
	for _, c := range []struct {
		files fileTexts
		// want is a part of the manifest and the policy afterwards, or of the refusal.
		to, want string
	}{
		{yaml(tool(a + "record: [a]")), "b", "{ b: { type: integer } }\n    record: [b]"},
		{yaml(tool(a + "approval: { show: [a] } # a")), "x, y", `{ "x, y": { type: integer } }` + "\n    " + `approval: { show: ["x, y"] } # a`},
		{yaml(tool(a + "approval:\n  when: |\n    a > 1 ||\n    a < 0")), "true", "\"true\": { type: integer } }\n    approval:\n      when: |\n        true > 1 ||\n        true < 0"},
		{yaml(tool(a)).with(policyName, all+`resource.args has "a" };`), `"\`, `has "\"\\" }`},
		{yaml("release: '‸r'\npolicy: p.cedar").with(policyName, `permit (principal == Release::"r", action, resource);`), "it's", "release: 'it''s'\npolicy: p.cedarpermit (principal == Release::\"it's\""},
		{json(`{"tools": {"‸t": {},}}`), "é\"", `{"é\"": {},}`},
		{yaml(tools("t: { args: { ‸a: &r {} } }\nu: { args: { a: *r } }")), "b", "{ b: &r {} }"},
		{yaml(tools("t: { "+a+"  }\nu: { args: { a: {} } }")).with(policyName, all+`action == Action::"t" && resource.args.a > 1 };`), "b", "args.b > 1"},

		{yaml(tool(a)), " ", "cannot be blank"},
		{yaml(tools("‸t: {}\nu: {}")), "u", `already a tool "u"`},
		{yaml(tool(a + "approval: { when: a > 1 }")), "1st", "the condition on line 7 cannot use the name"},
		{yaml(tool("args: { ‸a: { additional_properties: true } }\nidempotency_key: '{a.b}'")), "task", "means the task context"},
		{yaml(tool(a)).with(policyName, all+`resource.args.a > 1 };`), "dry-run", "p.cedar:1 can only use the name \"dry-run\" in quotes; change `.a` there to `[\"a\"]`, and then"},
		{yaml(tool(a)).with(policyName, all+`resource.args has a };`), "dry-run", "write that test as `has \"a\"`"},
		{yaml(tools("‸t: {}")).with(policyName, all+`context.counters.t_1h > 1 };`), "a-b", "\"a-b_1h\" in quotes; change `.t_1h` there to `[\"t_1h\"]`"},
		{yaml(tools("‸t: {}")).with(policyName, all+`action != Action::"u" };`), "u", `already mentions "u"`},
		{yaml(tool(a)).with(policyName, all+`resource.args == {a: 1} };`), "b", `uses "args" as a whole`},
		{yaml(tool("args: { p: { const: { a: 1 }, properties: { ‸a: {} } } }")), "b", "compared as a whole"},
		{yaml(tools("t: &t { args: { ‸a: {} } }\nu: { <<: *t }")), "b", `the alias "*t" on line 6`},
		{yaml(tools("t: { args: { a: {} }, approval: &p { show: [a] } }\nu: { args: { ‸a: {} }, approval: *p }")), "b", `the alias "*p"`},
		{yaml(tools("t: { args: &x { a: {} } }\nu: { args: { <<: *x, ‸a: {} } }")), "b", "would come back"},
		{yaml(tools("t: { args: { ‸a: {} } }\nu: { args: { a: {} } }")).with(policyName, all+`resource.args.a > 1 };`), "b", `the argument "a" of "u"`},
		{yaml(tools("t: { args: { ‸a: {} } }\nu: { args: { b: {} } }")).with(policyName, all+`resource.args has a };`), "b", `the argument "b" of "u"`},
		{yaml(tools("‸t: {}")).with(other, tools("t: {}")).with(policyName, all+`action == Action::"t" };`), "u", `the tool "t" in other.cloakpipe.yaml`},
		{yaml(tool(a + "approval: { when: b > a }")), "b", "without declaring it"},
		{yaml(tool(a + "effect: write\nidempotency_key: {a}")), "b", "manifest.yaml:8 may hide"},
		{yaml(tool(a + "approval: { show: a }")), "b", "manifest.yaml:7 may hide"},
		{yaml(tool(a)).with(policyName, all+`"x == 1 && resource.args.a > 1 };`), "b", "p.cedar:1 may hide"},
		{yaml(tools("‸t: {}")).with(policyName, "// caf\xe9\n"), "b", "p.cedar:1 may hide"},
		{yaml("policy: { a: p.cedar }\ntools: { ‸t: {} }"), "b", "manifest.yaml:1 may hide"},
		{json("{\"tools\":{\n  \"‸t\":{},\n\"u\":{}},\n\"policy\":\"p.cedar\""), "b", "may hide"},
		{yaml(tool("ef‸fect: read")), "x", ErrNoName.Error()},
	} {
		eachLineEnd(t, c.want, c.files, func(t *testing.T, f *fixture) {
			edits, err := Rename(f.document, f.offset, c.to)
			var got strings.Builder
			if err != nil {
				got.WriteString(err.Error())
			}
			for _, file := range edits {
				got.WriteString(diag.Fix{Edits: file.Edits}.Apply(file.File.Text))
			}
			if !f.has(got.String(), c.want) {
				t.Error(got.String())
			}
		})
	}
}
