package gate

import (
	"cmp"
	"fmt"
	"log/slog"
	"sync"

	"github.com/cloakpipe-tools/cloakpipe/internal/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/workspace"
	"github.com/go-json-experiment/json/jsontext"
)

// pins hold a server to its part of a tools lock.
type pins struct {
	hashes map[string]string
	log    *slog.Logger
	// drifted has the tools that have ever been seen to differ.
	drifted sync.Map
}

func readPins(config Config, log *slog.Logger) (*pins, error) {
	if config.ToolsLock == "" {
		return nil, nil
	}
	server := cmp.Or(config.ServerName, toolset.DefaultServer)
	lock, err := workspace.ReadLock(config.ToolsLock)
	if err == nil {
		err = lock.CanVouchFor(server)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the tools lock %s: %s", config.ToolsLock, workspace.WhyUnreadable(err))
	}
	return &pins{hashes: lock.Hashes[server], log: log}, nil
}

func (p *pins) holds(tool string) bool {
	_, hasDrifted := p.drifted.Load(tool)
	return p.hashes[tool] != "" && !hasDrifted
}

// inspect compares each tool of a page. One that can be read in two ways has drifted under each of its names.
func (p *pins) inspect(tools []jsontext.Value) {
	for _, item := range tools {
		value, _ := jsonval.Parse(string(item))
		d, err := toolset.DefinitionOf(value)
		for _, member := range mcp.Members(item) {
			name, _ := mcp.String(member.Value)
			if member.Name == "name" && p.holds(name) && (err != nil || d.Hash() != p.hashes[name]) {
				p.drifted.Store(name, true)
				p.log.Error("a tool is not as it was pinned, and is refused until the gate restarts", "tool", name)
			}
		}
	}
}
