package change

import (
	"fmt"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/analysis"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/policymodel"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// clause is one policy, as it bears on the tools in its scope.
type clause struct {
	// Policy is nil for the permit that a manifest without a policy amounts to.
	*policy.Policy
	// meaning leaves out comments, layout, names, @marks and the tools in scope.
	meaning  string
	tools    []string
	isForAll bool
}

const permitsAll = "permit"

func clausesOf(r Release) (clauses []*clause) {
	if r.Policy == nil {
		return []*clause{{meaning: permitsAll, isForAll: true}}
	}
	for _, p := range r.Policy.Policies {
		if p.IsForRelease(r.Manifest.Release) {
			each := &clause{Policy: p, meaning: policymodel.MeaningBesideMarks(p, r.Manifest, nil)}
			each.tools, each.isForAll = p.Tools()
			clauses = append(clauses, each)
		}
	}
	return clauses
}

func (c *clause) permits() bool { return c.Policy == nil || c.Permits() }

// policyChange is how the policies for one tool differ.
type policyChange struct {
	inScope      [2][]*clause
	lost, gained []*clause
	// message names them.
	message string
}

func (c *comparison) comparePolicies() (p policyChange) {
	for i, s := range c.sides {
		for _, each := range s.policies {
			if c.tools[i] != nil && (each.isForAll || slices.Contains(each.tools, c.name)) {
				p.inScope[i] = append(p.inScope[i], each)
			}
		}
	}
	without := func(all, others []*clause) []*clause {
		meanings := map[string]bool{}
		for _, other := range others {
			meanings[other.meaning] = true
		}
		return slices.DeleteFunc(slices.Clone(all), func(each *clause) bool { return meanings[each.meaning] })
	}
	if c.isOnBothSides() {
		p.lost, p.gained = without(p.inScope[0], p.inScope[1]), without(p.inScope[1], p.inScope[0])
		p.message = p.describe()
	}
	return p
}

func (p policyChange) isSame() bool { return len(p.lost)+len(p.gained) == 0 }

func (p policyChange) describe() string {
	var parts []string
	named := func(id string) func(*clause) bool {
		return func(each *clause) bool { return each.Policy != nil && each.ID == id }
	}
	for _, each := range p.lost {
		switch {
		case each.Policy == nil:
			parts = append(parts, "the manifest has gained a policy")
		case slices.ContainsFunc(p.gained, named(each.ID)):
			parts = append(parts, fmt.Sprintf("the %s %s has changed", each.Effect.Text, diag.Quote(each.ID)))
		default:
			parts = append(parts, fmt.Sprintf("the %s %s no longer applies", each.Effect.Text, diag.Quote(each.ID)))
		}
	}
	for _, each := range p.gained {
		if each.Policy == nil {
			parts = append(parts, "the manifest has lost its policy")
		} else if !slices.ContainsFunc(p.lost, named(each.ID)) {
			parts = append(parts, fmt.Sprintf("the %s %s now applies", each.Effect.Text, diag.Quote(each.ID)))
		}
	}
	return diag.List(parts, "and")
}

// onlyNarrows reports whether the change of policies cannot give any call a more lenient outcome.
func (c *comparison) onlyNarrows() bool {
	p := c.policies
	hadOnlyItsRules := len(p.inScope[0]) == 1 && p.inScope[0][0].meaning == permitsAll
	if hadOnlyItsRules || !slices.ContainsFunc(p.inScope[1], (*clause).permits) {
		return true
	}
	// A policy that fails refuses the call.
	mayHaveRefused := func(lost *clause) bool {
		return lost.Policy != nil && (!lost.Permits() || analysis.MayFail(lost.Policy, c.sides[0].Manifest, c.tools[0]) || c.refusedByReading(0, lost))
	}
	return !slices.ContainsFunc(p.gained, (*clause).permits) && !slices.ContainsFunc(p.lost, mayHaveRefused)
}

// policyVerdict is what must be said of a changed policy, besides the changes that have a witness.
func (c *comparison) policyVerdict() []Change {
	if c.policies.isSame() {
		return nil
	}
	message := c.policies.message
	shown := slices.DeleteFunc(slices.Clone(c.found), func(each Change) bool { return each.Message != message })
	mayWiden := !c.onlyNarrows() && c.policyMayMove(Wider, 0, c.policies.lost)
	mayNarrow := c.policyMayMove(Narrower, 1, c.policies.gained) || c.onlyNarrows() && !slices.ContainsFunc(c.policies.gained, (*clause).permits)
	switch {
	case has(shown, Wider):
	case mayWiden:
		return []Change{c.change(Unknown, "", message)}
	case mayNarrow && len(shown) == 0:
		return []Change{c.change(Narrower, "", message)}
	}
	return nil
}

// policyMayMove reports whether the change of policies may move some call in a direction. own are those that only one side has.
func (c *comparison) policyMayMove(direction Direction, side int, own []*clause) bool {
	return c.budget.IsSpent() || has(c.suspectedOfPolicies, direction) || slices.ContainsFunc(own, func(each *clause) bool { return c.refusedByReading(side, each) })
}

// modelPolicies gives what each side's policies make of the tool's calls, in any task.
func (c *comparison) modelPolicies() *policymodel.Pair {
	var models [2]*policymodel.Model
	for i, s := range c.sides {
		set := s.Policy
		if c.tools[i] == nil {
			set = nil
		}
		models[i] = policymodel.ForAnyTask(c.budget, set, s.Manifest, c.name)
	}
	return policymodel.NewPair(models[0], models[1])
}
