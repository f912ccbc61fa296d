package manifest

import "slices"

// toolIndex finds tools by their keys. It never changes.
type toolIndex struct {
	tools     []*Tool
	positions map[string]int
}

// over indexes a later version's tools. Most edits leave every name in its place, and the positions are then shared.
func (x toolIndex) over(tools []*Tool) toolIndex {
	if slices.EqualFunc(x.tools, tools, func(a, b *Tool) bool { return a == b || a.Name == b.Name }) {
		return toolIndex{tools: tools, positions: x.positions}
	}
	positions := make(map[string]int, len(tools))
	for i, tool := range tools {
		positions[tool.Name] = i
	}
	return toolIndex{tools: tools, positions: positions}
}

func (x toolIndex) find(name string) *Tool {
	if i, has := x.positions[name]; has {
		return x.tools[i]
	}
	return nil
}
