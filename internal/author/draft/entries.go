package draft

import (
	"fmt"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// NewEntries are those that old, if any, lacks. A manifest has one rule for a name, so where two servers list one name the first is used.
func NewEntries(old *manifest.Manifest, servers []toolset.Server, warn func(message string)) (entries Entries) {
	toolOwners, promptOwners := firstServers{}, firstServers{}
	var resources, templates []jsonval.Object
	for _, server := range servers {
		for _, name := range server.Order {
			if toolOwners.claim(name, server.Name, warn) && (old == nil || old.Tool(name) == nil) {
				entries.Tools = append(entries.Tools, server.Tools[name])
			}
		}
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
