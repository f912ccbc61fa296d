// Package change says what a new manifest lets an agent do that the old one did not, and the reverse.
package change

import (
	"cmp"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/parallel"
)

// Direction says whether a change makes some call's outcome more lenient or less, in the order deny, require_approval, allow.
type Direction string

// The directions. Same and Mixed are only verdicts.
const (
	Wider    Direction = "wider"
	Narrower Direction = "narrower"
	Unknown  Direction = "unknown"
	Same     Direction = "same"
	Mixed    Direction = "mixed"
)

// Change is one difference.
type Change struct {
	// File is set where several manifests are compared.
	File string `json:"file,omitzero"`
	// Key is the manifest's key for what is no tool: resources, prompts or methods. Tool is then the method, as in the ledger.
	Key  string `json:"key,omitzero"`
	Tool string `json:"tool"`
	// Prompt is set for a change to one.
	Prompt string `json:"prompt,omitzero"`
	// Path is a pointer to the argument, or "".
	Path      string    `json:"path"`
	Direction Direction `json:"direction"`
	Message   string    `json:"message"`
	Witness   *Witness  `json:"witness,omitzero"`
}

// Witness is a call that the gate's own code has decided on both sides.
type Witness struct {
	Arguments jsontext.Value `json:"arguments"`
	Task      jsontext.Value `json:"task_context"`
	// History is the task's earlier calls, in the form of a test's `before`. Both sides accept them.
	History jsontext.Value `json:"history,omitzero"`
	// Counters are those that are not 0 before the first call, and Time is set if the policy reads it.
	Counters map[string]int64 `json:"counters,omitempty"`
	Time     time.Time        `json:"time,omitzero"`
	Before   decision.Outcome `json:"before"`
	After    decision.Outcome `json:"after"`
	// Steps are History.
	Steps []decision.Step `json:"-"`
}

var rank = map[decision.Outcome]int{decision.Deny: 0, decision.RequireApproval: 1, decision.Allow: 2}

// directionOf is the direction of a rise, or Same.
func directionOf(rise int) Direction {
	return [...]Direction{Narrower, Same, Wider}[cmp.Compare(rise, 0)+1]
}

// Verdict sums changes up.
func Verdict(changes []Change) Direction {
	switch {
	case has(changes, Wider) && has(changes, Narrower):
		return Mixed
	case has(changes, Wider):
		return Wider
	case has(changes, Unknown):
		return Unknown
	case has(changes, Narrower):
		return Narrower
	}
	return Same
}

func has(changes []Change, direction Direction) bool {
	return slices.ContainsFunc(changes, func(c Change) bool { return c.Direction == direction })
}

// Release is a manifest and its policy, without errors. With no Manifest it allows nothing.
type Release struct {
	Manifest *manifest.Manifest
	Policy   *policy.Set
}

// side is the old release or the new.
type side struct {
	Release
	decider *decision.Decider
	// policies are those for its release name.
	policies []*clause
	// isOfPrompts: its prompts stand in for its tools.
	isOfPrompts bool
	// ofTools is the side itself, or the one that its prompts belong to.
	ofTools *side
	// setters has, for each mark, the ways to get it with the tools that both sides have.
	setters map[string][]setter
	// renamed has the other side's name for each mark that differs only in its name.
	renamed map[string]string
}

func newSide(r Release) *side {
	s := &side{Release: r}
	s.ofTools = s
	if r.Manifest != nil {
		s.decider, s.policies = decision.New(r.Manifest, r.Policy), clausesOf(r)
	}
	return s
}

func (s *side) tool(name string) *manifest.Tool {
	if s.Manifest == nil {
		return nil
	}
	if !s.isOfPrompts {
		return s.Manifest.Tool(name)
	}
	if prompt := s.Manifest.Prompt(name); prompt != nil {
		return prompt.AsTool()
	}
	return nil
}

// decide gives the verdict on the next call of a task, which is nil where the side has no manifest.
func (s *side) decide(task *decision.Simulation, name string, arguments jsonval.Object) decision.Verdict {
	switch {
	case task == nil:
		return decision.Verdict{Outcome: decision.Deny}
	case s.isOfPrompts:
		return s.decider.CheckPrompt(name, arguments, task.Call("", nil).Environment())
	}
	return task.Decide(name, arguments)
}

// Compare lists the changes, tool by tool in the order of the new manifest, and then of the old. Those to resources, prompts and methods follow.
func Compare(before, after Release) []Change {
	isLegacy := func(r Release) bool { return r.Manifest != nil && r.Manifest.IsLegacy() }
	if isLegacy(before) || isLegacy(after) {
		if before.Manifest != nil && after.Manifest != nil && before.Manifest.Digest() == after.Manifest.Digest() {
			return nil
		}
		return []Change{{Direction: Unknown, Message: "a file in the legacy format has changed; compare what `cloakpipe manifest migrate` prints"}}
	}
	sides := [2]*side{newSide(before), newSide(after)}
	relateMarks(sides)
	var names []string
	if after.Manifest != nil {
		names = after.Manifest.ToolNames()
	}
	if before.Manifest != nil {
		names = append(names, slices.DeleteFunc(before.Manifest.ToolNames(), func(name string) bool { return sides[1].tool(name) != nil })...)
	}
	tools := slices.Concat(parallel.Map(names, func(name string) []Change { return newComparison(sides, name).changes() })...)
	return slices.Concat(tools, resourceChanges(sides), promptChanges(sides), methodChanges(sides))
}
