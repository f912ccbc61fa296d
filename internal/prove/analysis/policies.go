package analysis

import (
	"slices"
	"strings"
	"sync"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// The expressions that may be looked at for one policy file. Past that, the rest draws no warning.
const policyBudget = 3_000_000

// The questions about one file that need a model of its policies may take so many steps: a few seconds.
const modelBudget = 500_000_000

// An expression takes about so much of a policy's text.
const bytesPerExpression = 8

// review is the work on one policy file.
type review struct {
	file *source.File
	// users are the manifests that name it.
	users    []PolicyUser
	memories map[*manifest.Manifest]*memory
	marks    func() (known []string, isComplete bool)
	budget   *automata.Budget
	models   *automata.Budget
	found    []diag.Diagnostic
	// told holds the places that already have a warning.
	told map[source.Span]bool
	// toldWords holds each argument and word that has had policy-free-text.
	toldWords map[string]bool
	// blankets are the file's permits that have no conditions.
	blankets []*policy.Policy
	reading
}

// Warnings checks a policy file against all the manifests that name it. Without a manifest there are no warnings.
func (a *PolicyAnalyzer) Warnings(set *policy.Set, users []PolicyUser) []diag.Diagnostic {
	if len(users) == 0 {
		return nil
	}
	if !a.latest.holdsFor(set, users) {
		a.latest = a.review(set, users)
	}
	a.latest.users = users // which lets go of the earlier versions
	return slices.Clone(a.latest.found)
}

func (a *PolicyAnalyzer) review(set *policy.Set, users []PolicyUser) *review {
	r := &review{file: set.Report.File, users: users, budget: automata.NewBudget(policyBudget), told: map[source.Span]bool{}, toldWords: map[string]bool{}}
	r.subjects, r.models = map[*manifest.Tool]bool{}, automata.NewBudget(modelBudget)
	r.marks = sync.OnceValues(func() ([]string, bool) {
		r.hasReadMarks = true
		return marksOf(r.users)
	})
	r.memories, r.blankets = map[*manifest.Manifest]*memory{}, blanketPermits(set)
	for _, user := range users {
		r.memories[user.Manifest] = a.memoryFor(user, set)
	}
	r.checkIDs(set)
	isUncertain := slices.ContainsFunc(users, func(user PolicyUser) bool { return user.Uncertain })
	// The checks that ask the engine come last, so that they cannot use up the budget of the others.
	scopes := make([][]subject, len(set.Policies))
	for i, p := range set.Policies {
		if p.Broken {
			continue
		}
		r.checkAnnotations(p)
		r.checkAlways(p)
		if !isUncertain {
			scopes[i] = r.checkNamesAndTypes(p)
		}
	}
	hasWarning := warnedPolicies(set, r.found)
	for i, p := range set.Policies {
		if scopes[i] != nil {
			r.checkEffects(p, scopes[i], hasWarning[i])
		}
	}
	r.memories, r.arguments = nil, distinct(r.arguments)
	return r
}

// checkNamesAndTypes gives the policy's scope.
func (r *review) checkNamesAndTypes(p *policy.Policy) []subject {
	before := len(r.found)
	r.checkEntities(p)
	unmarkNarrowing(p, r.found[before:])
	scope := r.scopeOf(p)
	r.checkAttributes(p, scope)
	for _, each := range scope {
		if r.budget.Spend(1+(p.Span.End-p.Span.Start)/bytesPerExpression) && remember(r, each, question{check: "types", policy: p.Policy}, func() bool { return each.canFail(p) }) {
			evaluation{review: r, subject: each}.policy(p)
		}
	}
	r.checkMarks(p)
	r.checkTaskPaths(p)
	return scope
}

// warnedPolicies says of each policy, by its index, whether one of the warnings is in it.
func warnedPolicies(set *policy.Set, found []diag.Diagnostic) []bool {
	isWarned := make([]bool, len(set.Policies))
	for _, d := range found {
		i, _ := slices.BinarySearchFunc(set.Policies, d.Span.End, func(p *policy.Policy, end int) int { return p.Span.End - end })
		if i < len(isWarned) && set.Policies[i].Span.Covers(d.Span) {
			isWarned[i] = true
		}
	}
	return isWarned
}

// checkEffects finds a policy that does not do what it seems to.
func (r *review) checkEffects(p *policy.Policy, scope []subject, hasWarning bool) {
	before := len(r.found)
	if !hasWarning {
		r.checkNever(p, scope)
	}
	if !r.told[p.Effect.Span] {
		r.checkListedStrings(p, scope)
		r.checkBypassed(p)
		r.checkStrings(p, scope)
	}
	if !hasWarning && len(r.found) == before {
		r.checkOverridden(p)
	}
}

// unmarkNarrowing is for fixes to a forbid's scope. They only make it refuse more calls, so they do not count as widening.
func unmarkNarrowing(p *policy.Policy, found []diag.Diagnostic) {
	for _, d := range found {
		for i := 0; i < len(d.Fixes) && !p.Permits() && d.Span.End <= p.ScopeEnd(); i++ {
			d.Fixes[i].Title = strings.TrimSuffix(d.Fixes[i].Title, diag.Widening)
		}
	}
}

func (r *review) report(d diag.Diagnostic) {
	if !r.told[d.Span] {
		r.found, r.told[d.Span] = append(r.found, d), true
	}
}

func (r *review) checkIDs(set *policy.Set) {
	first := map[string]source.Span{}
	for _, p := range set.Policies {
		if _, isNamed := p.Annotation("id"); !isNamed {
			first[p.ID] = p.Effect.Span
		}
	}
	for _, p := range set.Policies {
		id, isNamed := p.Annotation("id")
		if earlier, isTaken := first[p.ID]; isNamed && isTaken {
			r.report(duplicateID(p).WithRelated(earlier, "the other is here"))
		} else if isNamed {
			first[p.ID] = id.Span
		}
	}
}

// subject is a tool that a policy may be asked about.
type subject struct {
	manifest *manifest.Manifest
	tool     *manifest.Tool
	// distrustsTask: a task's value may be missing, or of any type. A warning takes it to be as the policy expects.
	distrustsTask bool
	// steps counts what a question takes of modelBudget, while one is asked.
	steps *int
}

// MayFail reports whether a policy might not evaluate for some call that passes a tool's rules, in some task.
func MayFail(p *policy.Policy, m *manifest.Manifest, tool *manifest.Tool) bool {
	for e := range p.All() {
		mayOverflow := (e.Form == cedar.Binary || e.Form == cedar.Unary) && strings.ContainsAny(e.Name.Text, "+-*")
		if mayOverflow || e.Form == cedar.Function && len(e.Operands) > 0 && e.Operands[0].Form != cedar.String {
			return true
		}
	}
	return subject{manifest: m, tool: tool, distrustsTask: true}.canFail(p)
}

// canFail reports whether following a policy for the tool draws a warning, or takes too long.
func (s subject) canFail(p *policy.Policy) bool {
	r := &review{file: p.File, budget: automata.NewBudget(policyBudget), told: map[source.Span]bool{}}
	evaluation{review: r, subject: s}.policy(p)
	return len(r.found) > 0 || r.budget.IsSpent()
}

// scopeOf lists the tools in a policy's scope. Of a manifest's tools that the policy cannot tell apart, it gives one.
func (r *review) scopeOf(p *policy.Policy) (scope []subject) {
	named, isForAll := p.Tools()
	var arguments []string
	for e := range p.All() {
		if !isForAll {
			break
		}
		switch {
		case e.Form == cedar.Entity:
			named = append(named, e.Name.Text)
		case cedar.HasPrefix(e.Path(), "context"):
		case e.Form == cedar.Access:
			arguments = append(arguments, e.Name.Text)
		case e.Form == cedar.Has:
			arguments = append(arguments, e.Names[0].Text, e.Names[min(1, len(e.Names)-1)].Text)
		}
	}
	r.arguments = append(r.arguments, arguments...)
	for _, m := range r.users {
		if !p.IsForRelease(m.Release) {
			continue
		}
		for _, name := range named {
			if tool := m.Tool(name); tool != nil {
				scope = append(scope, r.subject(m.Manifest, tool))
			}
		}
		hasPlain := false
		for i := 0; isForAll && i < len(m.Tools) && (arguments != nil || !hasPlain) && r.budget.Spend(1); i++ {
			tool := m.Tools[i]
			isPlain := isPlain(tool, arguments)
			if !(isPlain && hasPlain) && !slices.Contains(named, tool.Name) {
				scope, hasPlain = append(scope, r.subject(m.Manifest, tool)), hasPlain || isPlain
			}
		}
	}
	return scope
}

// unpermittedTools gives policy-tool-unpermitted.
func unpermittedTools(m *manifest.Manifest, set *policy.Set) (found []finding) {
	if set == nil || set.HasErrors() || !m.HasAllFiles() || m.ReleaseName == nil {
		return nil
	}
	permitted := map[string]bool{}
	for _, p := range set.Policies {
		if !p.Permits() || !p.IsForRelease(m.Release) {
			continue
		}
		names, all := p.Tools()
		if all {
			return nil
		}
		for _, name := range names {
			permitted[name] = true
		}
	}
	for _, tool := range m.Tools {
		if !permitted[tool.Name] {
			key := tool.Args.Key
			d := diag.Warnf(diag.PolicyToolUnpermitted, key.Span(), "no `permit` in the policy has %s in its scope, so it can never be called", diag.Quote(tool.Name))
			found = append(found, finding{Diagnostic: d, node: key, start: key.Span().Start})
		}
	}
	return found
}
