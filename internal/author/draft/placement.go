package draft

import (
	"strconv"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
)

// Placement says where a tool belongs. Server is "" for every gate.
type Placement struct{ Key, Server, Name string }

// Lines are the tool's `server` and `name`, as far as it needs them.
func (p Placement) Lines() (lines []string) {
	if p.Server != "" {
		lines = append(lines, "server: "+manifest.SpellName(p.Server))
	}
	if p.Name != p.Key {
		lines = append(lines, "name: "+manifest.SpellName(p.Name))
	}
	return lines
}

// AssignKeys gives a key to each tool that has none. That is its name, unless old, which may be nil, or another of the tools has that name too.
func AssignKeys(old *manifest.Manifest, tools []*Placement) {
	uses := map[string]int{}
	for _, tool := range tools {
		uses[tool.Name]++
		if tool.Key != "" && tool.Key != tool.Name {
			uses[tool.Key]++
		}
	}
	isInOld := func(key string) bool { return old != nil && old.Tool(key) != nil }
	for _, tool := range tools {
		switch {
		case tool.Key != "":
		case uses[tool.Name] == 1 && !isInOld(tool.Name):
			tool.Key = tool.Name
		default:
			stem := tool.Name
			if tool.Server != "" {
				stem = tool.Server + "_" + tool.Name
			}
			tool.Key = stem
			for n := 2; uses[tool.Key] > 0 || isInOld(tool.Key); n++ {
				tool.Key = stem + "_" + strconv.Itoa(n)
			}
			uses[tool.Key]++
		}
	}
}
