package draft

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/formatted"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func items(member string, values ...string) (all []jsonval.Object) {
	for _, value := range values {
		all = append(all, jsonval.Object{member: value, "description": value})
	}
	return all
}

func draftOf(t rapid.TB, templates, uris []string, prompts ...jsonval.Object) *source.File {
	resources, _ := Resources(nil, items("uriTemplate", templates...), items("uri", uris...))
	file, err := Manifest("m.yaml", "r", Entries{Resources: resources, Prompts: prompts})
	if err != nil {
		t.Fatal(err)
	}
	if warnings := warningsOf(file); warnings != nil {
		t.Fatalf("%v\n%s", warnings, file.Text)
	}
	if err := formatted.Check(file); err != nil {
		t.Fatal(err)
	}
	return file
}

func passes(d *decision.Decider, uri string) bool {
	return d.CheckResource(uri, rule.Environment{}).Outcome == decision.Allow
}

func TestTemplatesBecomePatterns(t *testing.T) {
	for _, c := range [][3]string{
		{"d://a.b/{id}.md", "d://a.b/7.md", "d://a.b/7/8.md"},
		{"f:///{+path}", "f:///a/b", "g:///a"},
		{"f:///{path*}", "f:///a/b", "f:///"},
		{"d://s{?q,n}{&m}", "d://s?q=1&m=2", "d://sx"},
		{"d://r{/a,b}{#part}", "d://r/x/y#z", "d://rx"},
		{"d://r{.ext}{;v}", "d://r.md;v=1", "d://r/x"},
		{"https://{shop}acme.com/{id}", "https://my.acme.com/1", "https://acme.org/1"},
	} {
		if d := decision.New(compile(draftOf(t, c[:1], nil)), nil); !passes(d, c[1]) || passes(d, c[2]) {
			t.Errorf("%s must take %s and not %s", c[0], c[1], c[2])
		}
	}
	text := draftOf(t, []string{"d://{a", "d://../{a}", "d://{b}", "d://{c}"}, []string{"d://covered", "e://a/../b"}).Text
	if strings.Count(text, "left out") != 3 || strings.Count(text, "- {") != 1 {
		t.Error(text)
	}
}

func TestThousandsOfResourcesTakeFewRules(t *testing.T) {
	uris := []string{"f:///srv/docs/", "f:///one"}
	for i := range 1000 {
		uris = append(uris, fmt.Sprint("f:///srv/docs/", i), fmt.Sprint("https://host", i))
	}
	m := compile(draftOf(t, nil, uris))
	d := decision.New(m, nil)
	for _, uri := range uris {
		if !passes(d, uri) {
			t.Fatal(uri)
		}
	}
	if len(m.Resources) != 2 || passes(d, "https://other") || passes(d, "f:///srv/docs/a/b") {
		t.Error(len(m.Resources))
	}
	if again, _ := Resources(m.Resources, nil, items("uri", uris...)); again != nil {
		t.Errorf("a second run adds %v", again)
	}
}

func TestNamesOfResourcesAndPromptsStayText(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		name := rapid.OneOf(rapid.StringN(1, 8, -1), rapid.StringMatching(`[-?:#&*!|>'"%@ \n<a1~{}\[,]{1,4}`)).Draw(t, "")
		argument := jsonval.Object{"name": name, "description": name, "required": true}
		listed := jsonval.Object{"name": name, "description": name, "arguments": jsonval.Array{argument, argument, nil}}
		d := decision.New(compile(draftOf(t, []string{name + "/{a}"}, []string{name}, listed)), nil)
		if passes(d, name) == manifest.HasParentSegment(name) || d.CheckPrompt(name, jsonval.Object{name: "x"}, rule.Environment{}).Outcome != decision.Allow {
			t.Fatalf("%q", name)
		}
	})
}

func TestAddKeepsAnyLayoutOfResourcesAndPrompts(t *testing.T) {
	const head = "release: r\nversion: v\n"
	for path, text := range map[string]string{
		"absent": head + "tools:\n  t: {}\n  # kept", "empty": "resources: [] # kept\nprompts: {}\n" + head,
		"flow":        head + "resources: [{ const: old }, ]\nprompts: { old: {} }\n",
		"block":       "resources:\r\n    - const: old # kept\r\n    # kept\r\nprompts:\r\n  old: {}\r\n" + strings.ReplaceAll(head, "\n", "\r\n"),
		"unindented":  head + "resources:\n- type: string\n  const: old\ntools: {}\n",
		"absent.json": `{"release": "r", "version": 1}`, "empty.json": `{"release": "r", "version": 1, "resources": [], "prompts": {}}`,
		"some.json": `{"release": "r", "version": 1, "resources": [{"const": "old"}], "prompts": {"old": {}}}`,
	} {
		resources, _ := Resources(nil, items("uriTemplate", "d://{a}"), items("uri", "e://a"))
		file, err := Add(source.New(path, text), Entries{Resources: resources, Prompts: items("name", "new")})
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		m := compile(file)
		d := decision.New(m, nil)
		if !passes(d, "d://x") || !passes(d, "e://a") || passes(d, "old") != strings.Contains(text, "old") || m.Prompt("new") == nil ||
			strings.Count(file.Text, "# kept") != strings.Count(text, "# kept") {
			t.Errorf("%s:\n%s", path, file.Text)
		}
	}
}
