package draft

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/analysis"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func definitions(t *testing.T, tools string) (all Entries) {
	listing := new(toolset.Listing)
	if err := listing.Add(`{"tools": [` + tools + `]}`); err != nil {
		t.Fatal(err)
	}
	for _, name := range listing.Order {
		all.Tools = append(all.Tools, listing.Tools[name])
	}
	return all
}

func warningsOf(file *source.File) []diag.Diagnostic {
	m := compile(file)
	return analysis.Commented{File: file, Root: m.Root}.Filter(append(new(analysis.Analyzer).Warnings(m, nil, analysis.Surroundings{}), m.Report.Diagnostics...)).Diagnostics
}

func TestRulesFollowTheSchema(t *testing.T) {
	for schema, want := range map[string]string{
		`{"type": "string", "pattern": "^a|b$"}`:                             `pattern: "(?s:.*)(?:^a|b$)(?s:.*)"`,
		`{"pattern": "^\\u0041\\$"}`:                                         `pattern: '^\x{0041}\$(?s:.*)'`,
		`{"type": "string", "pattern": "^(?!a)"}`:                            "is not RE2",
		`{"type": "string", "pattern": "^a.b$"}`:                             "# cloakpipe: ignore pattern-loose-dot",
		`{"type": "integer", "exclusiveMinimum": 0, "exclusiveMaximum": 9}`:  "min: 1, max: 8",
		`{"type": ["null", "boolean", "string"]}`:                            "also takes type string, which this rule refuses.\n      a: { type: boolean, nullable: true",
		`{"anyOf": [{}, {"enum": ["no", null, 1]}]}`:                         "enum: [no, 1], nullable: true",
		`{"anyOf": [{}, {"type": "null"}]}`:                                  "type: string, nullable: true",
		`{"prefixItems": [{}], "items": {"type": "integer"}}`:                "a: { type: array, required: true }",
		`{"type": ["integer", "string"], "enum": [1, "off"]}`:                "a: { enum: [1, off], required: true }",
		`{"type": ["string", "integer"], "enum": ["auto", 1], "minimum": 1}`: "a: { enum: [auto, 1], required: true }",
		`{"type": "null"}`:                                                   "const: null",
		`true`:                                                               "a: { type: string, required: true }",
		`{"type": "object"}`:                                                 "additional_properties: true",
		`{"properties": {"any": {}}}`:                                        "left out: it takes any value, and a rule must restrict it.\n        properties: {}",
		`{"allOf": [{"$ref": "#/$defs/tree"}, {"required": ["left"]}]}`:      "left: { type: object, additional_properties: true, required: true }",
		`{"type": "array", "items": {}, "description": "x\n\u001b y: {} #"}`: "# > x \\x1b y: {} #\n      a: { type: array, required: true }",
		`{"type": "string", "description": "# cloakpipe: ignore syntax"}`:    "cloakpipe : ignore",
	} {
		file, err := Manifest("m.yaml", "r", definitions(t, `{"name": "t", "inputSchema": {"required": ["a"], "properties": {"a": `+schema+`},
			"$defs": {"tree": {"type": "object", "properties": {"left": {"$ref": "#/$defs/tree"}}}}}}`))
		if err != nil {
			t.Fatalf("%s: %v", schema, err)
		}
		if !strings.Contains(file.Text, want) || warningsOf(file) != nil {
			t.Errorf("%s: %v\n%s", schema, warningsOf(file), file.Text)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	proptest.Check(t, func(r *rapid.T) {
		name := rapid.OneOf(rapid.StringN(1, 8, -1), rapid.StringMatching(`[-?:#&*!|>'"%@ \n<a1~{\[,]{1,4}`)).Draw(r, "")
		quoted := jsonval.Canonical(name)
		file, err := Manifest("m.yaml", "r", definitions(t, fmt.Sprintf(`{"name": %s, "description": %[1]s, "inputSchema": {"properties": {%[1]s: {"enum": [%[1]s]}}}}`, quoted)))
		if err != nil || compile(file).Tool(name).Args.Check(jsonval.Object{name: name}, nil) != nil {
			r.Fatalf("%q: %v", name, err)
		}
	})
}

func TestAddKeepsAnyLayout(t *testing.T) {
	const head = "release: r # kept\nversion: v"
	for path, text := range map[string]string{
		"absent": head, "null": head + "\ntools: # none\n", "empty": "tools: {}\n" + head, "flow": head + "\ntools: { old: {} }\n",
		"block":       "tools:\r\n    old:\r\n        effect: read # kept\r\n" + strings.ReplaceAll(head, "\n", "\r\n"),
		"absent.json": `{"release": "r", "version": 1}`, "null.json": `{"release": "r", "version": 1, "tools": null}`,
		"some.json": "{\"release\": \"r\", \"version\": 1, \"tools\": {\n  \"old\": {}\n}}",
	} {
		file, err := Add(source.New(path, text), definitions(t, `{"name": "new", "inputSchema": {"properties": {"a": {"items": {"maximum": 1}}}}}`))
		if err != nil || compile(file).Tool("new").Args.Member("a").Items.Model(nil).Max == nil || strings.Count(file.Text, "#") < strings.Count(text, "#") {
			t.Errorf("%s: %v\n%v", path, err, file)
		}
	}
}

func TestAddLeavesACommentWithWhatItIsAbout(t *testing.T) {
	for tools, want := range map[string]string{
		"tools:\n  old:\n    effect: write\n\n    # repeat: run\n# the end\n": "write\n\n    # repeat: run\n\n  new:",
		"tools: # mine\n":                 "tools: # mine\n  new:",
		"tools: {} # mine\n  # old: {}\n": "tools: # mine\n  # old: {}\n  new:",
		"tools: {\n  # mine\n}\n":         "tools:\n  # mine\n  new:",
	} {
		file, err := Add(source.New("m.yaml", "release: r\nversion: v\n"+tools), definitions(t, `{"name": "new"}`))
		if err != nil || !strings.Contains(file.Text, want) {
			t.Errorf("%q: %v\n%v", tools, err, file)
		}
	}
}

func TestADraftSaysThatOtherArgumentsAreRefused(t *testing.T) {
	lines := Tool(definitions(t, `{"name": "t", "inputSchema": {"additionalProperties": {"type": "string"}}}`).Tools[0])
	if !strings.Contains(fmt.Sprint(lines), "arguments of any name") {
		t.Error(lines)
	}
}
