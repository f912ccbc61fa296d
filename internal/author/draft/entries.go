package draft

import (
	"fmt"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// NewEntries are those that old, if any, lacks. With namesServers each tool gets its `server`.
// Prompts hold for every server, so where two servers list one name the first is used.
func NewEntries(old *manifest.Manifest, servers []toolset.Server, namesServers bool, warn func(message string)) (entries Entries) {
	entries.Tools = NewTools(old, servers, namesServers)
	promptOwners := firstServers{}
	var resources, templates []jsonval.Object
	for _, server := range servers {
		for _, prompt := range server.Prompts {
			name, _ := prompt["name"].(string)
			if name != "" && promptOwners.claim(name, server.Name, warn) && (old == nil || old.Prompt(name) == nil) {
				entries.Prompts = append(entries.Prompts, prompt)
			}
		}
		resources = append(resources, server.Resources...)
		templates = append(templates, server.Templates...)
	}
	var existing []*rule.Rule
	if old != nil {
		existing = old.Resources
	}
	var omissions []string
	entries.Resources, omissions = Resources(existing, templates, resources)
	for _, omission := range omissions {
		warn(omission)
	}
	return entries
}

// NewTools are those that old, if any, gives to no gate of their servers. Several servers need namesServers.
func NewTools(old *manifest.Manifest, servers []toolset.Server, namesServers bool) (tools []Tool) {
	for _, server := range servers {
		for _, name := range server.Order {
			if old != nil && old.ToolOn(server.Name, name) != nil {
				continue
			}
			tool := Tool{Placement: Placement{Name: name}, Definition: server.Tools[name]}
			if namesServers {
				tool.Server = server.Name
			}
			tools = append(tools, tool)
		}
	}
	places := make([]*Placement, len(tools))
	for i := range tools {
		places[i] = &tools[i].Placement
	}
	AssignKeys(old, places)
	return tools
}

// WarnOfSharedRules names each tool without a `server` that one of servers has, and another server too, there or in the lock. That may be nil.
func WarnOfSharedRules(m *manifest.Manifest, lock *toolset.Lock, servers []toolset.Server, warn func(message string)) {
	for _, tool := range m.Tools {
		var owners []string
		for _, server := range servers {
			if tool.Server == "" && server.Tools[tool.NameOnServer()] != nil {
				owners = append(owners, server.Name)
			}
		}
		if owners != nil && lock != nil {
			owners = append(owners, slices.DeleteFunc(lock.Servers(), func(server string) bool {
				return slices.Contains(owners, server) || lock.Hashes[server][tool.NameOnServer()] == "" || server == toolset.DefaultServer
			})...)
		}
		if len(owners) > 1 {
			warn(fmt.Sprintf("%s has no `server`, so its rules hold for the tools of that name on %s", diag.Quote(tool.Name), diag.QuotedList(owners, "and")))
		}
	}
}

// firstServers has, for each name, the first server that lists it.
type firstServers map[string]string

// claim records the server that lists a name, and reports whether it is the first to do so.
func (o firstServers) claim(name, server string, warn func(message string)) bool {
	owner, isTaken := o[name]
	if !isTaken {
		o[name] = server
	} else if owner != server {
		warn(fmt.Sprintf("the servers %s and %s both have %s; its rules are drafted from the first", diag.Quote(owner), diag.Quote(server), diag.Quote(name)))
	}
	return !isTaken
}
