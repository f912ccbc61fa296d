package proxy

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/gate/internal/admit"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// listMembers gives, for each method that lists, the member of its result that holds the list.
var listMembers = map[string]string{mcp.ListTools: "tools", mcp.ListResources: "resources", mcp.ListTemplates: "resourceTemplates", mcp.ListPrompts: "prompts"}

// filterLists takes out of a response's lists what would be refused, and keeps all else as it is.
func (p *Proxy) filterLists(response *mcp.Message, rules *admit.Rules, task jsonval.Object) []byte {
	hasChanged := false
	filtered := response.Members.Map("result", func(result jsontext.Value) jsontext.Value {
		for _, member := range listMembers {
			result = mcp.Within(member, func(list jsontext.Value) jsontext.Value {
				items := mcp.Items(list)
				if member == "tools" {
					items = p.withoutDrifted(rules, items)
				}
				switch {
				case rules.IsShadow:
				case member == "resources":
					items = p.readable(rules, task, items)
				default:
					items = offered(rules, member, items)
				}
				hasChanged = hasChanged || !rules.IsShadow || p.Pins != nil
				return mcp.Array(items)
			})(result)
		}
		return result
	})
	if !hasChanged {
		return response.Text
	}
	return filtered.Text()
}

// readable are the resources of a list that a task may read.
func (p *Proxy) readable(rules *admit.Rules, task jsonval.Object, resources []jsontext.Value) (kept []jsontext.Value) {
	uris := make([]jsonval.Value, len(resources))
	for i, resource := range resources {
		uris[i] = parse(mcp.Members(resource).Get("uri"))
	}
	for i, isReadable := range p.Admitter.ReadableResources(rules, task, uris) {
		if isReadable {
			kept = append(kept, resources[i])
		}
	}
	return kept
}

// offered are the items of any other list that the rules let an agent use.
func offered(rules *admit.Rules, list string, items []jsontext.Value) (kept []jsontext.Value) {
	declared := rules.Manifest
	for _, item := range items {
		members := mcp.Members(item)
		switch list {
		case "tools":
			if tool := rules.ToolNamed(nameIn(members)); tool != nil {
				kept = append(kept, mcp.Within("inputSchema", declaredProperties(tool.Args))(item))
			}
		case "prompts":
			if prompt := declared.Prompt(nameIn(members)); prompt != nil {
				kept = append(kept, mcp.Within("arguments", declaredArguments(prompt.Args))(item))
			}
		default:
			if len(declared.Resources) > 0 {
				kept = append(kept, item)
			}
		}
	}
	return kept
}

// ownCompletion answers, with no values, a request to complete anything but a declared prompt's argument. It gives nil for one that passes.
func ownCompletion(m *mcp.Message, rules *admit.Rules) []byte {
	subject := mcp.Members(m.Params.Get("ref"))
	if rules.IsShadow || stringIn(subject, "type") == "ref/prompt" && rules.Manifest.Prompt(nameIn(subject)) != nil {
		return nil
	}
	return completeResult(callerOf(m), mcp.Object{}.With("completion", jsontext.Value(`{"values":[]}`)))
}

func (p *Proxy) withoutDrifted(rules *admit.Rules, tools []jsontext.Value) []jsontext.Value {
	p.learn(rules, tools)
	return slices.DeleteFunc(tools, func(tool jsontext.Value) bool { return p.Pins != nil && !p.Pins.holds(nameIn(mcp.Members(tool))) })
}

// learn compares a page of tools with the lock, and notes which of their arguments go in headers too.
func (p *Proxy) learn(rules *admit.Rules, tools []jsontext.Value) {
	if p.Pins != nil {
		p.Pins.inspect(tools)
	}
	for _, tool := range tools {
		members := mcp.Members(tool)
		if name := nameIn(members); rules.MayForward(name) {
			p.mirrors.Store(name, mcp.MirrorsOf(members.Get("inputSchema")))
		}
	}
}

// declaredProperties drops a schema's optional properties that are not declared.
func declaredProperties(arguments *rule.Rule) func(jsontext.Value) jsontext.Value {
	return func(schema jsontext.Value) jsontext.Value {
		required := map[string]bool{}
		for _, item := range mcp.Items(mcp.Members(schema).Get("required")) {
			name, _ := mcp.String(item)
			required[name] = true
		}
		return mcp.Within("properties", func(properties jsontext.Value) jsontext.Value {
			members := mcp.Members(properties)
			if members == nil || arguments.Open {
				return properties
			}
			return slices.DeleteFunc(members, func(m mcp.Member) bool { return !required[m.Name] && arguments.Member(m.Name) == nil }).Text()
		})(schema)
	}
}

// declaredArguments does the same for a prompt's list of arguments.
func declaredArguments(arguments *rule.Rule) func(jsontext.Value) jsontext.Value {
	return func(list jsontext.Value) jsontext.Value {
		if list.Kind() != '[' {
			return list
		}
		return mcp.Array(slices.DeleteFunc(mcp.Items(list), func(item jsontext.Value) bool {
			members := mcp.Members(item)
			return members.Get("required").Kind() != 't' && arguments.Member(nameIn(members)) == nil
		}))
	}
}
