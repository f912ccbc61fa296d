// Package schemacalls draws calls from a tool's JSON Schema, and keeps those that an independent validator takes.
// It reads the schema by itself, so that it shares no mistake with the code that drafts rules from one.
package schemacalls

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Generator makes the arguments of calls to one tool.
type Generator struct {
	root      jsonval.Value
	validator *jsonschema.Schema
	random    *rand.Rand
}

// For fails if the tool's schema is not valid.
func For(tool toolset.Definition) (*Generator, error) {
	g, compiler := &Generator{root: tool["inputSchema"]}, jsonschema.NewCompiler()
	err := compiler.AddResource("tool.json", forValidator(g.root))
	if err == nil {
		g.validator, err = compiler.Compile("tool.json")
	}
	return g, err
}

func forValidator(value jsonval.Value) any {
	converted, _ := jsonschema.UnmarshalJSON(bytes.NewReader(jsonval.Exact(value)))
	return converted
}

// Draw makes so many attempts, and gives those that are valid.
func (g *Generator) Draw(seed uint64, attempts int) (calls []jsonval.Value) {
	g.random = rand.New(rand.NewPCG(seed, 0))
	for range attempts {
		if call := g.value(g.root, 0); g.validator.Validate(forValidator(call)) == nil {
			calls = append(calls, call)
		}
	}
	return calls
}

// Past this depth only what is required is drawn, and past twice this depth nothing is.
const maxDepth = 12

var (
	texts     = jsonval.Array{"", "a", "two words", "é\n😀", "ann@example.com", "https://example.com/a", "2027-01-04", strings.Repeat("x", 40)}
	anyValues = jsonval.Array{nil, true, "a", jsonval.FromFloat(1.5), jsonval.Array{"a", nil}, jsonval.Object{"k": jsonval.Object{}}}
	formats   = map[jsonval.Value]string{"email": "ann@example.com", "uri": "https://example.com/a", "uuid": "123e4567-e89b-12d3-a456-426614174000"}
)

func (g *Generator) pick(choices jsonval.Array) jsonval.Value {
	return choices[g.random.IntN(len(choices))]
}

// flattened follows references and picks a branch of each union. It gives all the schemas that the value must then pass.
func (g *Generator) flattened(schemas ...jsonval.Value) (parts []jsonval.Object) {
	const most = 50
	for i := 0; i < len(schemas) && i < most; i++ {
		part, _ := schemas[i].(jsonval.Object)
		parts = append(parts, part)
		all, _ := part["allOf"].(jsonval.Array)
		schemas = append(schemas, all...)
		for _, keyword := range []string{"anyOf", "oneOf"} {
			if branches, _ := part[keyword].(jsonval.Array); len(branches) > 0 {
				schemas = append(schemas, g.pick(branches))
			}
		}
		if reference, has := part["$ref"].(string); has {
			root, _ := g.root.(jsonval.Object)
			target, _ := jsonval.Lookup(root, strings.Split(reference, "/")[1:])
			schemas = append(schemas, target)
		}
	}
	return parts
}

// all are the values that the parts have for a keyword.
func all(parts []jsonval.Object, keyword string) (values jsonval.Array) {
	for _, part := range parts {
		if value, has := part[keyword]; has {
			values = append(values, value)
		}
	}
	return values
}

func allOf(schemas jsonval.Array) jsonval.Value { return jsonval.Object{"allOf": schemas} }

func (g *Generator) value(schema jsonval.Value, depth int) jsonval.Value {
	parts := g.flattened(schema)
	if listed := all(parts, "const"); listed != nil {
		return listed[0]
	}
	if listed := all(parts, "enum"); listed != nil {
		return g.pick(listed[0].(jsonval.Array))
	}
	if depth > 2*maxDepth {
		return nil
	}
	switch g.typeOf(parts) {
	case "string":
		if format := all(parts, "format"); format != nil && formats[format[0]] != "" {
			return formats[format[0]]
		}
		return g.pick(texts)
	case "integer":
		return g.number(parts, 1)
	case "number":
		return g.number(parts, 0.5)
	case "boolean":
		return g.random.IntN(2) == 0
	case "null":
		return nil
	case "array":
		return g.array(parts, depth)
	case "object":
		return g.object(parts, depth)
	}
	return g.pick(anyValues)
}

func (g *Generator) typeOf(parts []jsonval.Object) jsonval.Value {
	types := all(parts, "type")
	switch {
	case types != nil:
		if several, isList := types[0].(jsonval.Array); isList {
			return g.pick(several)
		}
		return types[0]
	case all(parts, "properties") != nil:
		return "object"
	case all(parts, "items") != nil:
		return "array"
	}
	return nil
}

// number is on a bound, or a few steps from one or from 0.
func (g *Generator) number(parts []jsonval.Object, step float64) jsonval.Value {
	starts := slices.Concat(all(parts, "minimum"), all(parts, "maximum"), jsonval.Array{jsonval.Number{}})
	start, _ := g.pick(starts).(jsonval.Number)
	return jsonval.FromFloat(start.Float() + step*float64(g.random.IntN(5)-1))
}

func (g *Generator) array(parts []jsonval.Object, depth int) jsonval.Value {
	items := jsonval.Array{}
	for depth < maxDepth && len(items) < 3 && g.random.IntN(3) > 0 {
		items = append(items, g.value(allOf(all(parts, "items")), depth+1))
	}
	return items
}

// object has an unlisted member only where a schema asks for those. One that merely fails to forbid them does not.
func (g *Generator) object(parts []jsonval.Object, depth int) jsonval.Value {
	listed, object := map[string]jsonval.Array{}, jsonval.Object{}
	var required jsonval.Array
	for _, part := range parts {
		members, _ := part["properties"].(jsonval.Object)
		for name, schema := range members {
			listed[name] = append(listed[name], schema)
		}
		names, _ := part["required"].(jsonval.Array)
		required = append(required, names...)
	}
	others := all(parts, "additionalProperties")
	for _, name := range required {
		if name := name.(string); listed[name] == nil {
			listed[name] = others
		}
	}
	if depth > 0 && (len(listed) == 0 || others != nil) && !jsonval.Contains(others, false) {
		listed["some name"], listed["Other"] = others, others
	}
	for _, name := range slices.Sorted(maps.Keys(listed)) {
		if jsonval.Contains(required, name) || depth < maxDepth && g.random.IntN(2) == 0 {
			object[name] = g.value(allOf(listed[name]), depth+1)
		}
	}
	return object
}
