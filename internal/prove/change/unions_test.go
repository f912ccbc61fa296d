package change

import (
	"fmt"
	"strings"
	"testing"
)

func compareRules(t *testing.T, before, after string) []Change {
	t.Helper()
	return edit{document: "{ release: r, version: v, tools: { t: { args: { a: %s } } } }", before: before, after: after}.compare(t)
}

func union(alternatives ...string) string {
	return "{ any_of: [" + strings.Join(alternatives, ", ") + "] }"
}

func TestUnionsAndMapsAreComparedExactly(t *testing.T) {
	const text, whole, flag = "{ type: string }", "{ type: integer }", "{ type: boolean }"
	items := func(r string) string { return "{ items: " + r + " }" }
	others := func(r string) string { return "{ additional_properties: " + r + " }" }
	member := func(r string) string { return "{ properties: { x: " + r + " } }" }
	const bound = "{ type: string, one_of_context: [p] }"
	for _, c := range []struct {
		before, after string
		want          Direction
	}{
		{union(text, whole), union(whole, text), Same},
		{union(text, union(whole, flag)), union(union(flag, text), whole, text), Same},
		{union("{ max_len: 3 }", "{ min_len: 2 }"), text, Same},
		{union("{ type: integer, max: 3 }", "{ type: integer, min: 4 }"), whole, Same},
		{union("{ max: 3 }", "{ min: 4 }"), "{ type: number }", Wider},
		{union("{ pattern: '(?s).*a.*' }", "{ not_pattern: a }"), text, Same},
		{union(text, "{ const: null }"), "{ type: string, nullable: true }", Same},
		{union(member(text), member(whole)), member(union(text, whole)), Same},
		{union(items(text), items(whole)), items(union(text, whole)), Wider},
		{union(others(text), others(whole)), others(union(text, whole)), Wider},
		{union(items(union(text, whole)), items(union(text, flag)), items(union(flag, whole))), items(union(text, whole, flag)), Wider},
		{union(others(union(text, whole)), others(union(text, flag)), others(union(flag, whole))), others(union(text, whole, flag)), Wider},
		{union(items(bound), items("{ max_len: 1 }")), items(union(bound, "{ max_len: 1 }")), Wider},
		{others(text), others("true"), Wider},
		{"{ properties: { x: " + text + " }, additional_properties: " + text + " }", others(text), Wider},
		{others("{ type: string, required: true, hint: a }"), others(text), Same},
	} {
		changes := compareRules(t, c.before, c.after)
		if Verdict(changes) != c.want || c.want != Same && changes[0].Witness == nil {
			t.Errorf("%s to %s: %+v", c.before, c.after, changes)
		}
	}
}

func TestChangesToUnionsAndMapsAreWorded(t *testing.T) {
	for want, pair := range map[string][2]string{
		`/a it also takes { const: 2 } {"a":2}`:                                             {"{ const: 1 }", union("{ const: 1 }", "{ const: 2 }")},
		`/a it no longer takes { const: 2 } {"a":2}`:                                        {union("{ const: 1 }", "{ const: 2 }"), "{ const: 1 }"},
		`/a/additional_properties max went from 1 to 2 {"a":{"extra":2}}`:                   {"{ additional_properties: { max: 1 } }", "{ additional_properties: { max: 2 } }"},
		`/a it takes { type: number, max: 2 } in place of { type: number, max: 1 } {"a":2}`: {union("{ const: x }", "{ max: 1 }"), union("{ max: 2 }", "{ const: x }")},
	} {
		changes := compareRules(t, pair[0], pair[1])
		if len(changes) != 1 || fmt.Sprintf("%s %s %s", changes[0].Path, changes[0].Message, []byte(changes[0].Witness.Arguments)) != want {
			t.Errorf("want %s: %+v", want, changes)
		}
	}
}

// Work that doubled with each level, or with each alternative, would spend the budget and give Unknown.
func TestLargeUnionsAreDecided(t *testing.T) {
	deep := func(r string) string {
		for level := range 14 {
			r = union("{ type: string }", fmt.Sprintf("{ properties: { x: { const: %d } }, additional_properties: true }", level),
				"{ properties: { x: "+r+", y: { type: boolean } } }")
		}
		return r
	}
	wide := func(last string) string {
		var alternatives []string
		for i := range 40 {
			alternatives = append(alternatives, fmt.Sprintf("{ additional_properties: true, properties: { k%d: { type: string, required: true } } }", i))
		}
		return union(append(alternatives, "{ additional_properties: true, properties: { n: "+last+" } }")...)
	}
	for name, build := range map[string]func(string) string{"deep": deep, "wide": wide} {
		before := build("{ type: integer, min: 100 }")
		for after, want := range map[string]Direction{"{ type: integer, min: 99 }": Wider, "{ type: integer, min: 99.5 }": Same} {
			if changes := compareRules(t, before, build(after)); Verdict(changes) != want {
				t.Errorf("%s, %s: %+v", name, after, changes)
			}
		}
	}
}
