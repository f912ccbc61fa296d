package change

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/analysis"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
)

// clause is one policy, as it bears on the tools in its scope.
type clause struct {
	// Policy is nil for the permit that a manifest without a policy amounts to.
	*policy.Policy
	// meaning leaves out comments, layout, names and the tools in scope.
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
			each := &clause{Policy: p, meaning: meaningOf(p, r.Manifest)}
			each.tools, each.isForAll = p.Tools()
			clauses = append(clauses, each)
		}
	}
	return clauses
}

func (c *clause) permits() bool { return c.Policy == nil || c.Permits() }

func meaningOf(p *policy.Policy, m *manifest.Manifest) string {
	var meaning strings.Builder
	var write func(e *cedar.Expr)
	write = func(e *cedar.Expr) {
		fmt.Fprintf(&meaning, "(%d %q", e.Form, e.Name.Text)
		// These are what a policy can see of the manifest.
		path := e.Path()
		switch {
		case e.Form == cedar.Entity && policy.TypeOf(e) == policy.CallType:
			meaning.WriteString(m.Digest())
		case e.Form == cedar.Variable && e.Name.Text == "principal":
			fmt.Fprintf(&meaning, "%q", m.Release)
		case len(path) == 3 && cedar.HasPrefix(path, policy.CountersPath...):
			counter, _ := policy.ParseCounter(path[2].Text)
			fmt.Fprint(&meaning, m.Tool(counter.Tool) != nil)
		}
		if e.Form == cedar.Entity || e.Form == cedar.Is {
			meaning.WriteString(string(policy.TypeOf(e)))
		} else {
			for _, name := range e.Names {
				fmt.Fprintf(&meaning, "%q", name.Text)
			}
		}
		for _, operand := range e.Operands {
			write(operand)
		}
		meaning.WriteByte(')')
	}
	meaning.WriteString(p.Effect.Text)
	if _, asks := p.Annotation("approval"); asks && p.Permits() {
		meaning.WriteString(" with approval")
	}
	if p.Principal.Form == cedar.Is {
		write(p.Principal)
	}
	if p.Resource.Form != cedar.Variable {
		write(p.Resource)
	}
	for _, each := range p.Clauses {
		fmt.Fprint(&meaning, each.Unless)
		write(each.Body)
	}
	return meaning.String()
}

// policyChange is how the policies for one tool differ.
type policyChange struct {
	inScope      [2][]*clause
	lost, gained []*clause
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
	}
	return p
}

func (p policyChange) isSame() bool { return len(p.lost)+len(p.gained) == 0 }

func (p policyChange) String() string {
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
		return lost.Policy != nil && (!lost.Permits() || analysis.MayFail(lost.Policy, c.sides[0].Manifest, c.tools[0]) || c.refusedByReading(lost))
	}
	return !slices.ContainsFunc(p.gained, (*clause).permits) && !slices.ContainsFunc(p.lost, mayHaveRefused)
}

// policyVerdict is what must be said of a changed policy, besides the changes that have been found.
func (c *comparison) policyVerdict(found []Change, isExact bool) []Change {
	if c.policies.isSame() {
		return nil
	}
	message := c.policies.String()
	shown := slices.DeleteFunc(slices.Clone(found), func(each Change) bool { return each.Message != message })
	switch {
	case c.onlyNarrows() && len(shown) == 0:
		return []Change{c.change(Narrower, "", message)}
	case c.onlyNarrows(), has(shown, Wider), len(shown) > 0 && isExact:
		return nil
	}
	return []Change{c.change(Unknown, "", message)}
}
