package ide

import (
	"fmt"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/draft"
	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// This file is for the tool keys `server` and `name`.

func describePlacement(tool *manifest.Tool) (lines []string) {
	if tool.Server != "" {
		lines = append(lines, "Only the gate of the server "+code(tool.Server)+" has it.")
	}
	if tool.NameOnServer() != tool.Name {
		lines = append(lines, "The agent and the server call it "+code(tool.NameOnServer())+".")
	}
	return lines
}

// completeServer offers the servers of the lock, and those of the other tools.
func (g *gateManifest) completeServer(at typing) []Completion {
	var offers []Completion
	if lock := lockFor(g.workspace, g.file.Path); lock != nil {
		for _, server := range lock.Servers() {
			offers = append(offers, Completion{Label: server, Kind: KindChoice, Detail: "from the tools lock"})
		}
	}
	for _, tool := range g.release.Manifest.Tools {
		if tool.Server != "" && !isKey(at.Path, 1, tool.Name) {
			offers = append(offers, Completion{Label: tool.Server, Kind: KindChoice})
		}
	}
	return at.distinct(offers)
}

func (g *gateManifest) explainServer(_ syntax.Cursor, value *syntax.Node) string {
	count := 0
	for _, tool := range g.release.Manifest.Tools {
		if tool.IsOn(value.Text) {
			count++
		}
	}
	return fmt.Sprintf("A gate with the `--server-name` %s has %s of this manifest.", code(value.Text), render.Counted(count, "tool"))
}

// completeNameOnServer offers the tools that the lock has for the tool's server, unless another key stands for them.
func (g *gateManifest) completeNameOnServer(at typing) []Completion {
	lock, tool := lockFor(g.workspace, g.file.Path), g.toolAt(at.Path)
	if lock == nil || tool == nil {
		return nil
	}
	var offers []Completion
	for _, name := range lock.Names(tool.Server) {
		if other := g.release.Manifest.ToolOn(tool.Server, name); other == nil || other.Name == tool.Name {
			d, _ := lock.Find(tool.Server, name)
			offers = append(offers, Completion{Label: name, Kind: KindTool, Detail: "from the tools lock", Doc: quotedFromServer(d.Description())})
		}
	}
	return at.distinct(offers)
}

// undeclaredPlaces are the lock's tools that no gate has yet, as `init` would place them. hasKey knows of the keys other than the one being typed.
func undeclaredPlaces(m *manifest.Manifest, lock *toolset.Lock, hasKey func(string) bool) (places []*draft.Placement) {
	namesServers := len(lock.Servers()) > 1 || m.Servers() != nil
	for _, server := range lock.Servers() {
		for _, name := range lock.Names(server) {
			if declared := m.ToolOn(server, name); declared != nil && (hasKey(declared.Name) || declared.File() != m.Report.File) {
				continue
			}
			place := &draft.Placement{Name: name}
			if namesServers {
				place.Server = server
			}
			if hasKey(name) {
				place.Key = server + "_" + name
			}
			places = append(places, place)
		}
	}
	draft.AssignKeys(nil, places)
	return slices.DeleteFunc(places, func(place *draft.Placement) bool { return hasKey(place.Key) })
}

// nameOnServerEdits give a tool its old key as `name`, where a server is known to call it so.
// Where the lock or `server` does not say that, the rename is taken to follow the server's own name.
func (r *renaming) nameOnServerEdits(newKey string) ([]FileEdit, error) {
	tool := r.tool
	if !r.isTool() || tool.OwnName != "" {
		return nil, nil
	}
	isOnServer := tool.Server != ""
	if lock := lockFor(r.workspace, r.file().Path); lock != nil && (tool.Server == "" || lock.Hashes[tool.Server] != nil) {
		_, isOnServer = lock.Find(tool.Server, tool.Name)
	}
	switch {
	case !isOnServer:
		return nil, r.checkFreeOnServer(newKey)
	case !tool.CanEdit(tool.Written):
		return nil, fmt.Errorf("the server calls this tool %s, and its keys are shared through an anchor, so `name` cannot be added to keep that", diag.Quote(tool.Name))
	}
	edit := tool.Written.Append(tool.File(), syntax.Sample("name: "+manifest.SpellName(tool.Name)))
	return []FileEdit{{File: tool.File(), Edits: []diag.Edit{edit}}}, nil
}

func (r *renaming) checkFreeOnServer(name string) error {
	for _, other := range r.release.Manifest.Tools {
		if other.OwnName == name && (r.tool.Server == "" || other.IsOn(r.tool.Server)) {
			return fmt.Errorf("the tool %s already has the name %s on its server", diag.Quote(other.Name), diag.Quote(name))
		}
	}
	return nil
}
