package change

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/parallel"
)

// promptChanges compares prompts as tools that no policy sees.
func promptChanges(sides [2]*side) []Change {
	var ofPrompts [2]*side
	var names []string
	for i, s := range slices.Backward(sides[:]) {
		ofPrompts[i] = &side{Release: Release{Manifest: s.Manifest}, decider: s.decider, isOfPrompts: true, ofTools: s}
		for _, prompt := range s.declared().Prompts {
			if !slices.Contains(names, prompt.Name) {
				names = append(names, prompt.Name)
			}
		}
	}
	return slices.Concat(parallel.Map(names, func(name string) []Change {
		c := newComparison(ofPrompts, name)
		changes := c.changes()
		if len(changes) == 0 && !c.isOnBothSides() {
			direction := directionOf(riseOf(c.tools[0] != nil, c.tools[1] != nil))
			changes = []Change{c.change(direction, "", "only one side declares the prompt; no request for it passes, but that side lists it and completes its arguments")}
		}
		for i := range changes {
			changes[i].Key, changes[i].Tool, changes[i].Prompt = "prompts", "prompts/get", name
		}
		return changes
	})...)
}

// declared is the side's manifest, or one that declares nothing.
func (s *side) declared() *manifest.Manifest {
	if s.Manifest == nil {
		return &manifest.Manifest{}
	}
	return s.Manifest
}

func (s *side) passesMethod(name string) bool {
	return manifest.AlwaysPasses(name) || s.decider != nil && s.decider.CheckMethod(name).Outcome == decision.Allow
}

func methodChanges(sides [2]*side) (changes []Change) {
	messages := map[Direction]string{Wider: "the method is new, and passes unchecked", Narrower: "the method is gone"}
	seen := map[string]bool{}
	for _, method := range slices.Concat(sides[1].declared().Methods, sides[0].declared().Methods) {
		direction := directionOf(riseOf(sides[0].passesMethod(method.Name), sides[1].passesMethod(method.Name)))
		if direction != Same && !seen[method.Name] {
			changes = append(changes, Change{Key: "methods", Tool: method.Name, Direction: direction, Message: messages[direction]})
		}
		seen[method.Name] = true
	}
	return changes
}
