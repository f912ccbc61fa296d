package schemagen

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/toolgen"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func validator(t *testing.T, draft string) *jsonschema.Schema {
	text, err := Manifest()
	if err != nil {
		t.Fatal(err)
	}
	document, _ := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	document.(map[string]any)["$schema"] = draft
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("manifest.json", document); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("manifest.json")
}

// everyKey is a manifest with each key that is no registered keyword, and a tool with an argument for each example of those.
var everyKey = `{"release": "r", "version": 1.5, "policy": "p.cedar", "include": [], "rules": {"n": {"max": 1}},
	"resources": [{"pattern": "a"}], "prompts": {"p": {"args": {"s": {"type": "string"}}}}, "methods": ["m"], "tools": {
	"k": {"args": ` + keywordExamples() + `},
	"a": {"effect": "write", "repeat": "run", "retry_errors": true, "hint": "h", "approval": {}},
	"h": {"server": "s", "name": "n", "after": ["a"], "marks": ["m"], "when_marked": [{"marks": ["m"], "then": "approve"}], "record": ["n"],
		"limits": [{"sum": "n", "max": 1, "per": "task", "by": "n", "then": "deny"}],
		"args": {"n": {"type": "integer", "min": 0, "required": true, "one_of_result": [{"tool": "a", "path": "id"}]}}},
	"b": {"side_effect": true, "idempotency_key": "{s}", "approval": {"when": "n > 1", "approvers": ["x"], "ttl": "1h", "show": ["n"]}, "args": {
		"s": {"type": "string", "required": true, "nullable": true, "min_len": 0, "max_len": 3.0, "one_of_context": ["x"], "or_pattern": "b"},
		"n": {"min": -1, "max": 0.5, "enum": [0, null], "const": {"any": []}},
		"r": {"use": "n"},
		"u": {"any_of": [{"type": "string"}, {"additional_properties": {"max": 1}}]},
		"o": {"additional_properties": true, "properties": {"l": {"items": {"type": "boolean"}}}}}}}}`

func keywordExamples() string {
	var arguments []string
	for _, k := range manifest.Keywords() {
		for _, examples := range k.Examples {
			arguments = append(arguments, fmt.Sprintf("a%d: { %s }", len(arguments), examples[0]))
		}
	}
	m := toolgen.Manifest("", "args: { "+strings.Join(arguments, ", ")+" }")
	return string(jsonval.Canonical(m.Root.Lookup("tools", "t", "args").Value()))
}

const strayValues = `[null, true, 0, -1, 2.5, "", " ", "x", "read", "integer", [], ["x"], [1], [""], {}, {"x": {}}, {"type": "array"}]`

// mutate changes, adds or removes one value somewhere in object.
func mutate(t *rapid.T, object jsonval.Object) {
	places := []jsonval.Object{object}
	for i := 0; i < len(places); i++ {
		for _, name := range slices.Sorted(maps.Keys(places[i])) {
			if inner, isObject := places[i][name].(jsonval.Object); isObject {
				places = append(places, inner)
			}
		}
	}
	place := rapid.SampledFrom(places).Draw(t, "place")
	name := rapid.SampledFrom(append(slices.Sorted(maps.Keys(place)), "", "type", "other")).Draw(t, "name")
	strays, _ := jsonval.Parse(strayValues)
	place[name] = rapid.SampledFrom(strays.(jsonval.Array)).Draw(t, "value")
	if rapid.IntRange(0, 5).Draw(t, "remove") == 5 {
		delete(place, name)
	}
}

// isStructural leaves out the bad values that only other keys make bad.
func isStructural(d diag.Diagnostic) bool {
	return slices.Contains([]diag.Code{diag.UnknownKey, diag.MissingKey, diag.WrongType, diag.InvalidValue}, d.Code) &&
		!strings.HasPrefix(d.Message, "`repeat`") && !strings.HasPrefix(d.Message, "`retry_errors`") && !strings.HasPrefix(d.Message, "`show`") &&
		!strings.HasPrefix(d.Message, "the entry ") && !strings.HasPrefix(d.Message, "a rule with `type: ")
}

func TestTheSchemaRefusesExactlyTheCompilersErrorsOfStructure(t *testing.T) {
	for _, draft := range []string{"https://json-schema.org/draft/2020-12/schema", "http://json-schema.org/draft-07/schema"} {
		schema, outcomes := validator(t, draft), map[bool]int{}
		proptest.Check(t, func(t *rapid.T) {
			value, _ := jsonval.Parse(everyKey)
			for range 3 {
				mutate(t, value.(jsonval.Object))
				text := jsonval.Canonical(value)
				errors := new(manifest.Compiler).Compile(source.New("m.json", string(text))).Report.Diagnostics
				instance, _ := jsonschema.UnmarshalJSON(bytes.NewReader(text))
				refusal := schema.Validate(instance)
				outcomes[refusal == nil]++
				if (refusal != nil) != slices.ContainsFunc(errors, isStructural) {
					t.Fatalf("%s\n schema: %v\n compiler: %v", text, refusal, errors)
				}
				if refusal != nil {
					value, _ = jsonval.Parse(everyKey)
				}
			}
		})
		if outcomes[true] < 100 || outcomes[false] < 100 {
			t.Errorf("%s: too few were accepted, or refused: %v", draft, outcomes)
		}
	}
}

func TestEveryKeyIsDescribedAndTried(t *testing.T) {
	for _, record := range manifest.Format.Records {
		for _, key := range record.Keys {
			if manifest.Format.Doc(key) == "" || !strings.Contains(everyKey, `"`+key.Name+`":`) {
				t.Errorf("%s has no comment, or is not in everyKey", key.Name)
			}
		}
	}
}
