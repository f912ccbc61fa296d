package gate

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/internal/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/rule"
)

// filterListing takes out of a tools/list response what would be refused, and keeps all else as it is.
func (r *rules) filterListing(response *mcp.Message) []byte {
	return response.Members.Map("result", within("tools", func(listed jsontext.Value) jsontext.Value {
		var kept []jsontext.Value
		for _, item := range mcp.Items(listed) {
			name, _ := mcp.String(mcp.Members(item).Get("name"))
			if tool := r.manifest.Tool(name); tool != nil {
				kept = append(kept, within("inputSchema", declaredOnly(tool.Args))(item))
			}
		}
		return mcp.Array(kept)
	})).Text()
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
