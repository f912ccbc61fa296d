// Package schema makes the JSON Schema of each kind of file, from the Go types that the compiler decodes into.
package schema

import (
	"cmp"
	stdjson "encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/invopop/jsonschema"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/plugin"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
)

// Kinds are the kinds of file that have a schema, sorted.
func Kinds() (kinds []workspace.Kind) {
	for _, each := range workspace.Kinds {
		if each.Format != nil {
			kinds = append(kinds, each.Kind)
		}
	}
	slices.Sort(kinds)
	return kinds
}

// addPluginLimits adds what the compiler checks apart from the Go types.
func addPluginLimits(root *jsonschema.Schema) {
	timeout := root.Properties.Value("timeout_ms")
	timeout.Type = "integer"
	timeout.Minimum = stdjson.Number(strconv.Itoa(plugin.MinTimeout))
	timeout.Maximum = stdjson.Number(strconv.Itoa(plugin.MaxTimeout))
	root.Properties.Value("events").MinItems = new(uint64(1))
}

// Of is the schema of one of Kinds.
func Of(kind workspace.Kind) ([]byte, error) {
	registration := kind.Registration()
	format := registration.Format
	reflector := jsonschema.Reflector{
		Anonymous: true, ExpandedStruct: true, AllowAdditionalProperties: format.IsLenient,
		Mapper: func(goType reflect.Type) *jsonschema.Schema { return leafSchema(format.TypeOf(goType)) },
		Namer: func(goType reflect.Type) string {
			if t := format.TypeOf(goType); t != nil {
				return definitionName(t)
			}
			return ""
		},
	}
	root := reflector.ReflectFromType(format.Root.Go)
	root.Title, root.Description = registration.Schema.Title, registration.Schema.Description
	for _, record := range format.Records {
		schema := root
		if record != format.Root {
			schema = root.Definitions[definitionName(record)]
		}
		for _, key := range record.Keys {
			describeKey(schema.Properties.Value(key.Name), key, format.Doc(key))
		}
	}
	if kind == workspace.Plugin {
		addPluginLimits(root)
	}
	text, err := json.Marshal(root, jsontext.WithIndent("  "))
	return append(text, '\n'), err
}

func definitionName(record *shape.Type) string { return strings.ReplaceAll(record.Noun, " ", "-") }

// leafSchema is the schema of a type that is more than its Go kind says, and nil for any other.
func leafSchema(t *shape.Type) *jsonschema.Schema {
	if t == nil {
		return nil
	}
	const nonBlank = `\S`
	switch t.Kind {
	case shape.KindNonBlank:
		return &jsonschema.Schema{Type: "string", Pattern: nonBlank}
	case shape.KindLabel:
		return &jsonschema.Schema{Pattern: nonBlank, Extras: map[string]any{"type": []string{"string", "number"}}}
	case shape.KindNumber:
		return &jsonschema.Schema{Type: "number"}
	case shape.KindCount:
		return &jsonschema.Schema{Type: "integer", Minimum: "0"}
	case shape.KindAny:
		return &jsonschema.Schema{}
	case shape.KindChoice:
		schema, docs := &jsonschema.Schema{Type: "string"}, []string{}
		for _, choice := range t.Choices {
			schema.Enum, docs = append(schema.Enum, choice.Name), append(docs, choice.Doc)
		}
		schema.Extras = map[string]any{"markdownEnumDescriptions": docs}
		return schema
	case shape.KindString, shape.KindBool, shape.KindList, shape.KindMap, shape.KindRecord:
	}
	return nil
}

func describeKey(schema *jsonschema.Schema, key *shape.Key, doc string) {
	if schema.Extras == nil {
		schema.Extras = map[string]any{}
	}
	schema.Description, schema.Extras["markdownDescription"] = doc, doc
	switch {
	case key.Several:
		schema.MinItems = new(uint64(2))
	case key.NonEmpty && key.Type.Kind == shape.KindList:
		schema.MinItems = new(uint64(1))
	case key.NonEmpty:
		schema.PropertyNames = &jsonschema.Schema{MinLength: new(uint64(1))}
	}
	if key.Pattern != "" {
		cmp.Or(schema.Items, schema).Pattern = key.Pattern
	}
	if key.OrBool {
		schema.Ref, schema.OneOf = "", []*jsonschema.Schema{{Type: "boolean"}, {Ref: schema.Ref}}
	}
	if key.Or != "" {
		schema.Ref, schema.OneOf = "", []*jsonschema.Schema{{Const: key.Or}, {Ref: schema.Ref}}
	}
	if choices := cmp.Or(schema.Items, schema); key.Open {
		delete(choices.Extras, "markdownEnumDescriptions")
		choices.Enum, choices.AnyOf = nil, []*jsonschema.Schema{{Enum: choices.Enum}, {Type: "string"}}
	}
	if key.Single {
		schema.OneOf = []*jsonschema.Schema{schema.Items, {Type: schema.Type, Items: schema.Items, MinItems: schema.MinItems}}
		schema.Type, schema.Items, schema.MinItems = "", nil, nil
	}
	if key.Nullable {
		schema.Type, schema.Extras["type"] = "", []string{schema.Type, "null"}
	}
}
