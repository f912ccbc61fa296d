package analysis

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
)

// checkOverridden gives policy-overridden, for a permit whose conditions limit nothing, because another in its file has none.
func (r *review) checkOverridden(p *policy.Policy) {
	if !p.Permits() || len(p.Clauses) == 0 || asksApproval(p) || p.Marks() != nil {
		return
	}
	for i := 0; i < len(r.blankets) && !r.budget.IsSpent(); i++ {
		if r.covers(r.blankets[i], p) {
			d := diag.Warnf(diag.PolicyOverridden, p.Effect.Span, "the conditions of this permit limit nothing, since another permits the same calls with none; to refuse calls, write a `forbid`")
			r.report(d.WithRelated(r.blankets[i].Effect.Span, "this permit has no conditions"))
			return
		}
	}
}

// blanketPermits hold for every call to the tools in their scope, and ask nobody.
func blanketPermits(set *policy.Set) []*policy.Policy {
	return slices.DeleteFunc(slices.Clone(set.Policies), func(p *policy.Policy) bool {
		// Another annotation may be a misspelt @approval.
		_, hasID := p.Annotation("id")
		return p.Broken || !p.Permits() || len(p.Clauses) > 0 || p.Resource.Form != cedar.Variable || len(p.Annotations) > int(solve.Flag(hasID))
	})
}

// covers reports whether a policy is for some tool, and a blanket permit is for each of those.
func (r *review) covers(blanket, p *policy.Policy) (isUsed bool) {
	for _, user := range r.users {
		if !p.IsForRelease(user.Release) {
			continue
		}
		tools := toolsInScope(p, user.Manifest)
		isLeftOut := func(tool *manifest.Tool) bool { return !r.budget.Spend(1) || !blanket.IsFor(tool.Name) }
		if !blanket.IsForRelease(user.Release) || slices.ContainsFunc(tools, isLeftOut) {
			return false
		}
		isUsed = isUsed || len(tools) > 0
	}
	return isUsed
}
