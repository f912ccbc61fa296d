package claim

import (
	"slices"
	"sync"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
)

// Prover judges claims about one manifest and its policies, which have no errors. It is safe for concurrent use.
type Prover struct {
	manifest *manifest.Manifest
	policies *policy.Set
	decider  func() *decision.Decider
	// markReaders are the policies that look at context.marks, and markSetters the tools that can add a mark.
	markReaders func() []*policy.Policy
	markSetters func() []*manifest.Tool
}

// NewProver does no work until it is asked. set may be nil.
func NewProver(m *manifest.Manifest, set *policy.Set) *Prover {
	p := &Prover{manifest: m, policies: set}
	p.decider = sync.OnceValue(func() *decision.Decider { return decision.New(m, set) })
	p.markReaders = sync.OnceValue(func() []*policy.Policy { return p.policiesThat((*policy.Policy).ReadsMarks) })
	p.markSetters = sync.OnceValue(func() []*manifest.Tool {
		marking := p.policiesThat(func(each *policy.Policy) bool { return each.Marks() != nil })
		return slices.DeleteFunc(slices.Clone(m.Tools), func(tool *manifest.Tool) bool { return tool.Marks == nil && !anyIsFor(marking, tool) })
	})
	return p
}

func (p *Prover) policiesThat(is func(*policy.Policy) bool) (found []*policy.Policy) {
	for i := 0; p.policies != nil && i < len(p.policies.Policies); i++ {
		if each := p.policies.Policies[i]; each.IsForRelease(p.manifest.Release) && is(each) {
			found = append(found, each)
		}
	}
	return found
}

func anyIsFor(policies []*policy.Policy, tool *manifest.Tool) bool {
	return slices.ContainsFunc(policies, func(each *policy.Policy) bool { return each.IsFor(tool.Name) })
}

// Tools are those whose calls could help an agent to break a claim, its own first. A call to any other can only get in the agent's way.
// So the verdict stays the same while these, the policies and the names of the release and its tools do.
func (p *Prover) Tools(c *Claim) (tools []*manifest.Tool) {
	isListed := map[*manifest.Tool]bool{nil: true}
	add := func(more ...*manifest.Tool) {
		for _, tool := range more {
			if !isListed[tool] {
				isListed[tool] = true
				tools = append(tools, tool)
			}
		}
	}
	add(p.manifest.Tool(c.Tool))
	for _, name := range c.After {
		add(p.manifest.Tool(name))
	}
	hasSetters := false
	for i := 0; i < len(tools); i++ { //nolint:intrange // the list grows
		for _, name := range tools[i].After {
			add(p.manifest.Tool(name.Text))
		}
		for _, source := range tools[i].Sources {
			add(p.manifest.Tool(source.Tool))
		}
		// Only a policy can ask for a mark to be there.
		if !hasSetters && anyIsFor(p.markReaders(), tools[i]) {
			hasSetters = true
			add(p.markSetters()...)
		}
	}
	return tools
}

// Judge gives the same verdict on every machine, since its work is counted in steps.
func (p *Prover) Judge(c *Claim) Verdict {
	tool := p.manifest.Tool(c.Tool)
	if tool == nil {
		return Verdict{Status: Proved, Why: "the manifest declares no such tool"}
	}
	claimed := c.ruleOver(tool.Args)
	if claimed == nil {
		return Verdict{Status: Proved, Why: "the tool takes no such argument"}
	}
	return p.open(c, claimed).judge()
}
