package manifest

import (
	"cmp"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// This file says which gates have a tool, and what they call it. All else knows a tool by its key.

// NameOnServer is the tool's name in `tools/list` and `tools/call`.
func (t *Tool) NameOnServer() string { return cmp.Or(t.OwnName, t.Name) }

// NameNode is the string that gives NameOnServer.
func (t *Tool) NameNode() *syntax.Node {
	if t.OwnName != "" {
		return t.Written.Lookup("name")
	}
	return t.Args.Key
}

// IsOn reports whether the gate of a server has the tool.
func (t *Tool) IsOn(server string) bool { return t.Server == "" || t.Server == server }

// ToolOn is the tool that the gate of a server knows by a name, or nil.
func (m *Manifest) ToolOn(server, name string) *Tool {
	for _, tool := range m.byNameOnServer()[name] {
		if tool.IsOn(server) {
			return tool
		}
	}
	return nil
}

// Servers are those that its tools name, sorted.
func (m *Manifest) Servers() (servers []string) {
	for _, tool := range m.Tools {
		if tool.Server != "" {
			servers = append(servers, tool.Server)
		}
	}
	slices.Sort(servers)
	return slices.Compact(servers)
}

func (m *Manifest) indexNamesOnServers() map[string][]*Tool {
	byName := make(map[string][]*Tool, len(m.Tools))
	for _, tool := range m.Tools {
		byName[tool.NameOnServer()] = append(byName[tool.NameOnServer()], tool)
	}
	return byName
}

func (c compiler) placement(tool *Tool, spec *ToolSpec) {
	tool.Server, tool.OwnName = string(spec.Server.Get()), string(spec.Name.Get())
	tool.UncertainPlace = spec.Server.Uncertain() || spec.Name.Uncertain() || tool.Written != nil && tool.Written.Uncertain
}

// checkNamesOnServers reports each tool that some gate would know by the same name as an earlier one.
func (c compiler) checkNamesOnServers(m *Manifest) {
	if !slices.ContainsFunc(m.Tools, func(tool *Tool) bool { return tool.OwnName != "" }) {
		return // keys differ already
	}
	type place struct{ server, name string }
	firstAt, firstNamed := map[place]*Tool{}, map[string]*Tool{}
	for _, tool := range m.Tools {
		if tool.UncertainPlace {
			continue
		}
		name := tool.NameOnServer()
		earlier := cmp.Or(firstAt[place{tool.Server, name}], firstAt[place{"", name}])
		if tool.Server == "" {
			earlier = firstNamed[name]
		}
		if earlier == nil {
			firstAt[place{tool.Server, name}], firstNamed[name] = tool, cmp.Or(firstNamed[name], tool)
		} else if earlier.Name != tool.Name {
			c.reportSharedName(m, earlier, tool)
		}
	}
}

func (c compiler) reportSharedName(m *Manifest, earlier, later *Tool) {
	at := later.NameNode()
	if !later.Holds(at) {
		at = later.Args.Key
	}
	if later.File() != c.File {
		toEarlier, toLater := m.includesOf(m.fileOf(earlier)), m.includesOf(m.fileOf(later))
		if slices.ContainsFunc(toLater, func(path *syntax.Node) bool { return slices.Contains(toEarlier, path) }) {
			return // one included file has them both, and has the error
		}
		at = toLater[0]
	}
	gate := "every gate"
	if server := cmp.Or(earlier.Server, later.Server); server != "" {
		gate = "the gate of " + diag.Quote(server)
	}
	c.Report(diag.Errorf(diag.DuplicateKey, at.TextSpan(), "%s would know both %s and %s as %s; give each a `server` of its own",
		gate, diag.Quote(earlier.Name), diag.Quote(later.Name), diag.Quote(later.NameOnServer())).
		WithRelatedIn(earlier.File(), earlier.Args.Key.Span(), "the first is here"))
}

// fileOf is the included file that has a tool.
func (m *Manifest) fileOf(tool *Tool) *Manifest {
	return m.Included[slices.IndexFunc(m.Included, func(file *Manifest) bool { return file.Report.File == tool.File() })]
}
