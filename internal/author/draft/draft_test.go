package draft

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/analysis"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/formatted"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/schemacalls"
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
		all.Tools = append(all.Tools, Tool{Placement{Key: name, Name: name}, listing.Tools[name]})
	}
	return all
}

func warningsOf(file *source.File) []diag.Diagnostic {
	m := compile(file)
	return analysis.Commented{File: file, Root: m.Root}.Filter(append(new(analysis.Analyzer).Warnings(m, nil, analysis.Surroundings{}), m.Report.Diagnostics...)).Diagnostics
}

func TestRulesFollowTheSchema(t *testing.T) {
	for schema, want := range map[string]string{
		`{"type": "string", "pattern": "^a|b$"}`:                                `pattern: "(?s:.*)(?:^a|b$)(?s:.*)"`,
		`{"pattern": "^\\u0041\\$"}`:                                            `pattern: '^\x{0041}\$(?s:.*)'`,
		`{"type": "string", "pattern": "^(?!a)"}`:                               "is not RE2",
		`{"type": "string", "pattern": "^a.b$"}`:                                "# cloakpipe: ignore pattern-loose-dot",
		`{"type": "integer", "exclusiveMinimum": 0, "exclusiveMaximum": 9}`:     "min: 1, max: 8",
		`{"type": ["null", "boolean", "string"]}`:                               "nullable: true\n        required: true\n        any_of:\n          - { type: boolean }\n          - { type: string }",
		`{"oneOf": [{"const": "no"}, {"enum": ["no", null, 1]}]}`:               "enum: [no, 1], nullable: true",
		`{"anyOf": [{"type": "string"}, {"type": "string"}, {"type": "null"}]}`: "type: string, nullable: true",
		`{"prefixItems": [{}], "items": {"type": "integer"}}`:                   "a: { type: array, required: true }",
		`{"type": ["integer", "string"], "enum": [1, "off"]}`:                   "a: { enum: [1, off], required: true }",
		`{"type": ["string", "integer"], "enum": ["auto", 1], "minimum": 1}`:    "a: { enum: [auto, 1], required: true }",
		`{"type": "string", "format": "email", "maxLength": 99}`:                "before the @.\n      a: { type: email, max_len: 99, required: true }",
		`{"type": "null"}`: "const: null",
		`true`:             "any value here.\n      a:\n        nullable: true\n        required: true\n        any_of:",
		`{"type": "object", "additionalProperties": {"type": "integer"}}`:          "additional_properties: { type: integer }",
		`{"anyOf": [{"type": "integer"}, {"type": "string", "pattern": "^a.b$"}]}`: "ignore pattern-loose-dot",
		`{"type": "object"}`:          "additional_properties: true",
		`{"properties": {"any": {}}}`: "this draft takes only type object",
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
		} else if err := formatted.CheckEdit(source.New(path, text), file.Text); err != nil {
			t.Error(err)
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
		} else if err := formatted.Check(file); err != nil {
			t.Error(err)
		}
	}
}

func TestADraftSaysThatOtherArgumentsAreRefused(t *testing.T) {
	lines := definitions(t, `{"name": "t", "inputSchema": {"additionalProperties": {"type": "string"}}}`).Tools[0].Entry()
	if !strings.Contains(fmt.Sprint(lines), "arguments of any name") {
		t.Error(lines)
	}
}

func TestADraftTakesEachSetOfArguments(t *testing.T) {
	file, err := Manifest("m.yaml", "r", definitions(t, `{"name": "t", "inputSchema": {"properties": {"note": {}}, "oneOf": [
		{"required": ["id", "page"], "properties": {"id": {"type": "string"}, "page": {"type": "integer"}}},
		{"required": ["id"], "properties": {"id": {"type": "integer"}}}]}}`))
	if err != nil || !strings.Contains(file.Text, `"note" is left out`) {
		t.Fatal(err, file)
	}
	for call, passes := range map[string]bool{`{"id": "a", "page": 1}`: true, `{"id": 1}`: true, `{"page": 1}`: false, `{"id": true}`: false} {
		arguments, _ := jsonval.Parse(call)
		if violation := compile(file).Tool("t").Args.Check(arguments, nil); (violation == nil) != passes {
			t.Errorf("%s: %v", call, violation)
		}
	}
}

// schemaOf draws a JSON Schema that may refer to the definition d.
func schemaOf(t *rapid.T, depth int) string {
	forms := []string{
		`{"type": "string", "maxLength": 2}`, `{"type": ["integer", "null"], "minimum": 1}`, `{"enum": ["a", 1, null]}`, `{"const": {"k": 1}}`,
		`{"type": "boolean"}`, `{"type": ["string", "array"]}`, `{"$ref": "#/$defs/d"}`, `{}`,
	}
	if depth > 0 {
		forms = append(forms[4:], `{"type": "array", "items": @}`, `{"anyOf": [@, @, @]}`, `{"oneOf": [@, @]}`, `{"allOf": [@, @]}`,
			`{"type": "object", "additionalProperties": @}`,
			// A draft refuses the names that a schema does not list, so the validator must too.
			`{"type": "object", "unevaluatedProperties": false, "required": ["x"], "properties": {"x": @, "y": @}}`,
			`{"type": "object", "unevaluatedProperties": false, "properties": {"x": @}, "anyOf": [{"properties": {"x": @}}, {"properties": {"z": @}}]}`)
	}
	text := rapid.SampledFrom(forms).Draw(t, "")
	for strings.Contains(text, "@") {
		text = strings.Replace(text, "@", schemaOf(t, depth-1), 1)
	}
	return text
}

func TestADraftIsCleanAndTakesWhatItsSchemaDoes(t *testing.T) {
	valid := 0
	proptest.Check(t, func(r *rapid.T) {
		tools := definitions(t, `{"name": "t", "inputSchema": {"type": "object", "required": ["a"], "properties": {"a": `+schemaOf(r, 3)+`},
			"$defs": {"d": {"anyOf": [{"type": "string"}, {"type": "array", "items": `+schemaOf(r, 2)+`}]}}}}`)
		file, err := Manifest("m.yaml", "r", tools)
		if err != nil || warningsOf(file) != nil {
			r.Fatal(err, file)
		}
		if err := formatted.Check(file); err != nil {
			r.Fatal(err)
		}
		calls, err := schemacalls.For(tools.Tools[0].Definition)
		if err != nil {
			r.Fatal(err)
		}
		args := compile(file).Tool("t").Args
		for _, call := range calls.Draw(rapid.Uint64().Draw(r, "seed"), 10) {
			valid++
			if violation := args.Check(call, nil); violation != nil {
				r.Fatalf("%s is refused at %s\n%s\n%s", jsonval.Exact(call), violation.Path, jsonval.Exact(tools.Tools[0].Definition["inputSchema"]), file.Text)
			}
		}
	})
	if valid < 2000 {
		t.Errorf("only %d calls were valid", valid)
	}
}
