package change

import (
	"fmt"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
)

// acrossVerdict leaves a change to the rules across calls to the reviewer, since no single call shows it.
func (c *comparison) acrossVerdict() []Change {
	if !c.isOnBothSides() || slices.Equal(spellAcross(c.tools[0]), spellAcross(c.tools[1])) {
		return nil
	}
	return []Change{c.change(Unknown, "", "the rules across calls have changed")}
}

func spellAcross(tool *manifest.Tool) []string {
	spelt := []string{fmt.Sprint(manifest.Texts(tool.After), manifest.Texts(tool.Marks))}
	for _, flow := range tool.WhenMarked {
		spelt = append(spelt, fmt.Sprint(manifest.Texts(flow.Marks), flow.Then))
	}
	for _, limit := range tool.Limits {
		spelt = append(spelt, fmt.Sprint(limit, limit.Then))
	}
	for _, source := range tool.Sources {
		spelt = append(spelt, fmt.Sprint(source.ResultPath))
	}
	return spelt
}
