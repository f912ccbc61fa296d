package change

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func withKeys(keys string) Release {
	return Release{Manifest: new(manifest.Compiler).Compile(source.New("m.yaml", "release: r\nversion: v\n"+keys))}
}

func TestChangesBeyondToolsAreWorded(t *testing.T) {
	const docs, greet = "resources: [{ pattern: 'd:/.*' }]", "prompts: { g: { args: { who: { enum: [ann] } } } }"
	tool := func(keys string) string { return "tools: { t: { effect: write, " + keys + " } }" }
	for _, c := range [][3]string{
		{"", docs, `wider resources/read: the rule { pattern: "d:/.*" } is new or changed {"uri":"d:/"} {};`},
		{docs, "resources: [{ pattern: 'd:/.+' }]", `narrower resources/read: the rule { pattern: "d:/.*" } is gone or changed {"uri":"d:/"} {};`},
		{docs, "resources: [{ const: 'd:/' }, { pattern: 'd:/[^a].*', min_len: 9 }, { pattern: 'd:/.+', max_len: 8 }, { pattern: 'd:/a.*' }]",
			`wider resources/read: the rule { pattern: "d:/[^a].*", min_len: 9 } is new or changed {"uri":"d:/\naaaaa"} {};`},
		{docs, "resources: [{ const: 'd:/' }, { pattern: 'd:/[^a\\n].*', min_len: 9 }, { pattern: 'd:/.+', max_len: 8 }, { pattern: 'd:/a.*' }]", ""},
		{docs, "resources: [{ pattern: 'd:/.*' }, { enum: ['e:/..', 'e:/%252e.'] }, { pattern: 'e:/\\.\\./.*' }]", ""},
		{"resources: [{ one_of_context: [a] }]", "resources: [{ one_of_context: [a, b] }]", `wider resources/read: the rule { one_of_context: [a, b] } is new or changed {"uri":"a"} {"b":"a"};`},
		{"resources: [{ pattern: '[ab]*a[ab]{40}' }]", "resources: [{ pattern: '[ab]*a[ab]{39}[ab]' }]",
			`unknown resources/read: the rule { pattern: "[ab]*a[ab]{39}[ab]" } is new or changed, and is too intricate to compare;` +
				`unknown resources/read: the rule { pattern: "[ab]*a[ab]{40}" } is gone or changed, and is too intricate to compare;`},
		{"resources: []", "resources: [{ const: 1 }]", "wider resources/read: only one side has `resources`; no URI passes, but that side lists the server's resource templates;"},
		{"", greet, `wider prompts/get g: the prompt is new {} {};`},
		{greet, "prompts: {}", `narrower prompts/get g: the prompt is gone {} {};`},
		{greet, "prompts: { g: { args: { who: { enum: [ann, bo] } } } }", `wider prompts/get g /who: enum went from [ann] to [ann, bo] {"who":"bo"} {};`},
		{"tools: { g: {} }", "prompts: { g: {} }", `narrower g: the tool is gone {} {};wider prompts/get g: the prompt is new {} {};`},
		{"", "prompts: { g: { args: { a: { min: 2, max: 1, required: true } } } }",
			"wider prompts/get g: only one side declares the prompt; no request for it passes, but that side lists it and completes its arguments;"},
		{"methods: [a, b, b]", "methods: [c, a, c, ping]", "wider c: the method is new, and passes unchecked;narrower b: the method is gone;"},
		{tool(""), tool("retry_errors: true"), "wider t: retry_errors went from false to true;"},
		{tool("retry_errors: true"), tool("retry_errors: false"), "narrower t: retry_errors went from true to false;"},
		{tool("repeat: run"), tool("repeat: run, retry_errors: true"), ""},
		{tool(""), tool("repeat: replay"), "wider t: repeat went from none to replay;"},
		{tool("repeat: run"), tool("repeat: replay"), "narrower t: repeat went from run to replay;"},
		{tool("repeat: replay"), tool(""), "narrower t: repeat went from replay to none;"},
	} {
		got := ""
		for _, each := range Compare(withKeys(c[0]), withKeys(c[1])) {
			got += strings.Join(strings.Fields(fmt.Sprint(each.Direction, " ", each.Tool, " ", each.Prompt, " ", each.Path)), " ") + ": " + each.Message
			if each.Witness != nil {
				got += fmt.Sprintf(" %s %s", []byte(each.Witness.Arguments), []byte(each.Witness.Task))
			}
			got += ";"
		}
		if got != c[2] {
			t.Errorf("from %s to %s\ngot  %s\nwant %s", c[0], c[1], got, c[2])
		}
	}
}

func drawResourceRule(t *rapid.T) string {
	keywords := []string{"type: string"}
	for _, choices := range [][]string{
		{"pattern: '[a.]*'", "pattern: 'a.*'", "pattern: '[ab]{1,2}'", `pattern: '\.+'`, "pattern: 'b?'", ""},
		{"", "", "", "const: a", "enum: [a, b, '..', ab]"},
		{"", "", "min_len: 2", "max_len: 1", "max_len: 2"},
		{"", "", "one_of_context: [p]", "one_of_context: [p, q]", "one_of_context: [q], or_pattern: b$"},
	} {
		if keyword := rapid.SampledFrom(choices).Draw(t, ""); keyword != "" {
			keywords = append(keywords, keyword)
		}
	}
	return "{ " + strings.Join(keywords, ", ") + " }"
}

func TestResourcesAgreeWithBruteForce(t *testing.T) {
	uris := []string{""}
	for i := 0; len(uris[i]) < 3; i++ {
		uris = append(uris, uris[i]+"a", uris[i]+"b", uris[i]+".")
	}
	proptest.Check(t, func(t *rapid.T) {
		var sides [2]*side
		for i := range sides {
			sides[i] = newSide(withKeys("resources: [" + strings.Join(rapid.SliceOfN(rapid.Custom(drawResourceRule), 1, 3).Draw(t, "rules"), ", ") + "]"))
		}
		changes := Compare(sides[0].Release, sides[1].Release)
		if isUndecided(changes) {
			t.Fatalf("it is undecided: %+v", changes)
		}
		for _, uri := range uris {
			for _, task := range []jsonval.Object{{}, {"p": uri}, {"q": uri}, {"p": uri, "q": jsonval.Array{uri}}} {
				moved := directionOf(rank[sides[1].decideResource(uri, task)] - rank[sides[0].decideResource(uri, task)])
				if moved != Same && !has(changes, moved) {
					t.Fatalf("%q in %v is %s: %+v", uri, task, moved, changes)
				}
			}
		}
	})
}

func (s *side) decideResource(uri string, task jsonval.Object) decision.Outcome {
	return s.decider.CheckResource(uri, rule.Environment{Task: task}).Outcome
}
