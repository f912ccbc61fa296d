package proxy

import (
	"log/slog"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Pins hold a server to its part of a tools lock.
type Pins struct {
	hashes  map[string]string
	log     *slog.Logger
	onDrift func(tool string)
	// drifted has the tools that have ever been seen to differ.
	drifted sync.Map
}

// NewPins takes the hash of each tool, by its name. onDrift is called once for each tool that is seen to differ.
func NewPins(hashes map[string]string, log *slog.Logger, onDrift func(tool string)) *Pins {
	return &Pins{hashes: hashes, log: log, onDrift: onDrift}
}

func (p *Pins) holds(tool string) bool {
	_, hasDrifted := p.drifted.Load(tool)
	return p.hashes[tool] != "" && !hasDrifted
}

// inspect compares each tool of a page. One that can be read in two ways has drifted under each of its names.
func (p *Pins) inspect(tools []jsontext.Value) {
	for _, item := range tools {
		value, _ := jsonval.Parse(string(item))
		d, err := toolset.DefinitionOf(value)
		for _, member := range mcp.Members(item) {
			name, _ := mcp.String(member.Value)
			if member.Name == "name" && p.holds(name) && (err != nil || d.Hash() != p.hashes[name]) {
				p.noteDrift(name)
			}
		}
	}
}

func (p *Pins) noteDrift(tool string) {
	if _, wasKnown := p.drifted.LoadOrStore(tool, true); !wasKnown {
		p.log.Error("a tool is not as it was pinned, and is refused until the gate restarts", "tool", tool)
		p.onDrift(tool)
	}
}
