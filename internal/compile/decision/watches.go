package decision

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
)

// watches guard the members that are read below an open object or an untyped rule.
type watches struct {
	// refusing is for the template, the limits and the policy.
	refusing *rule.Watch
	// condition asks for approval, as a condition does whenever it is in doubt.
	condition *rule.Watch
}

func (d *Decider) watchesOf(tool *manifest.Tool) *watches {
	if known, isKnown := d.watches.Load(tool); isKnown {
		return known.(*watches)
	}
	var read, compared [][]string
	if d.authorizer != nil {
		read = d.authorizer.ArgumentPaths(tool.Name)
	}
	if tool.IdempotencyKey != nil {
		for _, placeholder := range tool.IdempotencyKey.Parsed.Placeholders {
			if !placeholder.FromTask {
				read = append(read, placeholder.Path.Names)
			}
		}
	}
	for _, limit := range tool.Limits {
		if limit.Sum != nil {
			read = append(read, limit.Sum.Names)
		}
		if limit.By != nil && !limit.By.FromTask {
			read = append(read, limit.By.Names)
		}
	}
	if tool.Approval != nil && tool.Approval.When != nil {
		for _, comparison := range tool.Approval.When.Parsed.Comparisons {
			compared = append(compared, comparison.Path.Names)
		}
	}
	made := &watches{refusing: tool.Args.Watch(read), condition: tool.Args.Watch(compared)}
	d.watches.Store(tool, made)
	return made
}
