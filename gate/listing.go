package gate

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/internal/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/rule"
)

// listing takes out of a tools/list response what would be refused, and keeps all else as it is.
func (g *Gate) listing(response *mcp.Message) []byte {
	declared := g.rules.Load().manifest
	filtered := response.Members.Map("result", within("tools", func(listed jsontext.Value) jsontext.Value {
		var kept []jsontext.Value
		items := mcp.Items(listed)
		g.learn(items)
		for _, item := range items {
			switch name, _ := mcp.String(mcp.Members(item).Get("name")); {
			case g.pins != nil && !g.pins.holds(name):
			case g.config.Shadow:
				kept = append(kept, item)
			case declared.Tool(name) != nil:
				kept = append(kept, within("inputSchema", declaredOnly(declared.Tool(name).Args))(item))
			}
		}
		return mcp.Array(kept)
	}))
	if g.config.Shadow && g.pins == nil {
		return response.Text
	}
	return filtered.Text()
}

// learn holds a page of tools against the lock, and notes which of their arguments go in headers too.
func (g *Gate) learn(tools []jsontext.Value) {
	if g.pins != nil {
		g.pins.inspect(tools)
	}
	for _, item := range tools {
		members := mcp.Members(item)
		name, _ := mcp.String(members.Get("name"))
		if mirrors := mcp.MirrorsOf(members.Get("inputSchema")); mirrors == nil {
			g.mirrors.Delete(name)
		} else if g.config.Shadow || g.rules.Load().manifest.Tool(name) != nil {
			g.mirrors.Store(name, mirrors)
		}
	}
}

func (g *Gate) mirrorsFor(m *mcp.Message) []mcp.Mirror {
	name, _ := mcp.String(m.Params.Get("name"))
	if mirrors, has := g.mirrors.Load(name); has && m.Method == mcp.CallTool {
		return mirrors.([]mcp.Mirror)
	}
	return nil
}

// within changes a member of a value, if that is an object.
func within(name string, change func(jsontext.Value) jsontext.Value) func(jsontext.Value) jsontext.Value {
	return func(value jsontext.Value) jsontext.Value {
		if object := mcp.Members(value); object.Get(name) != nil {
			return object.Map(name, change).Text()
		}
		return value
	}
}

// declaredOnly drops a schema's optional properties that are not declared.
func declaredOnly(arguments *rule.Rule) func(jsontext.Value) jsontext.Value {
	return func(schema jsontext.Value) jsontext.Value {
		required := map[string]bool{}
		for _, item := range mcp.Items(mcp.Members(schema).Get("required")) {
			name, _ := mcp.String(item)
			required[name] = true
		}
		return within("properties", func(properties jsontext.Value) jsontext.Value {
			members := mcp.Members(properties)
			if members == nil || arguments.Open {
				return properties
			}
			return slices.DeleteFunc(members, func(m mcp.Member) bool { return !required[m.Name] && arguments.Member(m.Name) == nil }).Text()
		})(schema)
	}
}
