package analysis

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/policymodel"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// bypass is what becomes of the calls to one tool that a permit with @approval holds for.
type bypass struct {
	// isProved: none of them waits for a person.
	isProved bool
	// by are the permits that may let one through.
	by []*policy.Policy
}

func asksApproval(p *policy.Policy) bool {
	_, asks := p.Annotation("approval")
	return asks && p.Permits()
}

// checkBypassed gives policy-approval-bypassed. An approval that is bypassed for only some calls is an exemption, and is meant.
func (r *review) checkBypassed(p *policy.Policy) {
	if !asksApproval(p) {
		return
	}
	var by policyList
	for _, user := range r.users {
		if !p.IsForRelease(user.Release) {
			continue
		}
		if !user.knowsAllPolicies() {
			return
		}
		for _, tool := range toolsInScope(p, user.Manifest) {
			s := r.subject(user.Manifest, tool)
			found := ask(r, s, question{check: "bypass", policy: p.Policy}, func(s subject) bypass { return s.bypassOf(p, user.Policy) })
			if !found.isProved {
				return
			}
			by.add(found.by...)
		}
	}
	if by.all != nil {
		r.report(r.bypassed(p, by.all))
	}
}

func toolsInScope(p *policy.Policy, m *manifest.Manifest) (tools []*manifest.Tool) {
	names, isForAll := p.Tools()
	if isForAll {
		return m.Tools
	}
	for _, name := range names {
		if tool := m.Tool(name); tool != nil {
			tools = append(tools, tool)
		}
	}
	return tools
}

// policyList has each policy once, in the order in which they were added.
type policyList struct {
	all []*policy.Policy
	has map[*cedar.Policy]bool
}

func (l *policyList) add(more ...*policy.Policy) {
	if l.has == nil {
		l.has = map[*cedar.Policy]bool{}
	}
	for _, p := range more {
		if !l.has[p.Policy] {
			l.all, l.has[p.Policy] = append(l.all, p), true
		}
	}
}

func (s subject) bypassOf(asking *policy.Policy, set *policy.Set) bypass {
	*s.steps += skipCost * len(set.Policies)
	permits := []*policy.Policy{asking}
	for _, other := range set.Policies {
		if other.Permits() && !asksApproval(other) {
			permits = append(permits, other)
		}
	}
	var by policyList
	isProved := s.forAllCalls(permits, func(model *policymodel.Model, possible policymodel.Possible) bool {
		for i := 1; i < len(model.Policies) && possible.Policies[0].May(policymodel.Holds); i++ {
			if possible.Policies[i].May(policymodel.Holds) {
				by.add(model.Policies[i])
			}
		}
		return !possible.Outcomes.Has(policy.NeedsApproval)
	})
	return bypass{isProved: isProved, by: by.all}
}

func (r *review) bypassed(p *policy.Policy, by []*policy.Policy) diag.Diagnostic {
	d := diag.Warnf(diag.PolicyApprovalBypassed, annotationSpan(p, "approval"),
		"wherever this permit holds, one without `@approval` holds too, so it never makes a call wait for a person")
	var edits []diag.Edit
	for _, other := range by {
		d = d.WithRelatedIn(other.File, other.Effect.Span, "this permit allows such a call at once")
		if exception := conditionOf(p, other); exception != "" && other.File == p.File {
			edits = append(edits, diag.Edit{Span: source.At(other.Span.End - len(";")), Text: " unless { " + exception + " }"})
		}
	}
	slices.SortFunc(edits, func(a, b diag.Edit) int { return a.Span.Start - b.Span.Start })
	const title = "except these calls from the permits that have no `@approval`"
	switch {
	case len(edits) < len(by):
		return d
	case slices.ContainsFunc(by, func(other *policy.Policy) bool { return other.Marks() != nil }):
		return d.WithWideningFix(title, edits...) // the calls would no longer leave that permit's marks
	}
	return d.WithFix(title, edits...)
}

// conditionOf spells when a policy holds, leaving out what another's scope says too. It is "" if that leaves nothing.
func conditionOf(p, other *policy.Policy) string {
	var tests []string
	others := []*cedar.Expr{other.Principal, other.Action, other.Resource}
	for i, part := range []*cedar.Expr{p.Principal, p.Action, p.Resource} {
		if text := part.Span.In(p.File.Text); part.Form != cedar.Variable && text != others[i].Span.In(other.File.Text) {
			tests = append(tests, text)
		}
	}
	isAlone := len(tests)+len(p.Clauses) == 1
	for _, clause := range p.Clauses {
		text := clause.Body.Span.In(p.File.Text)
		switch {
		case clause.Unless:
			text = "!(" + text + ")"
		case !isAlone && (clause.Body.Form == cedar.Or || clause.Body.Form == cedar.If):
			text = "(" + text + ")"
		}
		tests = append(tests, text)
	}
	return strings.Join(tests, " && ")
}
