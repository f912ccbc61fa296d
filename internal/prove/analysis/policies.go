package analysis

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/spell"
)

// The expressions that may be looked at for one policy file. Past that, the rest draws no warning.
const policyBudget = 3_000_000

// review is the work on one policy file.
type review struct {
	file *source.File
	// users are the manifests that name it.
	users  []*manifest.Manifest
	budget *automata.Budget
	found  []diag.Diagnostic
	// told holds the places that already have a warning.
	told map[source.Span]bool
}

// PolicyWarnings checks a policy file against all the manifests that name it. Without a manifest there are no warnings.
func PolicyWarnings(set *policy.Set, users []*manifest.Manifest) []diag.Diagnostic {
	if len(users) == 0 {
		return nil
	}
	r := &review{file: set.Report.File, users: users, budget: automata.NewBudget(policyBudget), told: map[source.Span]bool{}}
	r.checkIDs(set)
	if slices.ContainsFunc(users, func(m *manifest.Manifest) bool { return m.Uncertain }) {
		return r.found
	}
	for _, p := range set.Policies {
		if p.Broken {
			continue
		}
		before := len(r.found)
		r.checkEntities(p)
		unmarkNarrowing(p, r.found[before:])
		scope := r.scopeOf(p)
		r.checkAttributes(p, scope)
		for _, each := range scope {
			evaluation{review: r, subject: each}.policy(p)
		}
	}
	return r.found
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

// checkEntities gives policy-unknown-action and policy-unknown-principal.
func (r *review) checkEntities(p *policy.Policy) {
	// An entity of any other type is neither a tool nor a release, and is wrong where it stands for one.
	compared := map[*cedar.Expr]string{}
	for e := range p.All() {
		if e.Form == cedar.Binary && e.Operands[0].Form == cedar.Variable {
			for _, other := range append([]*cedar.Expr{e.Operands[1]}, e.Operands[1].Operands...) {
				compared[other] = e.Operands[0].Name.Text
			}
		}
		if e.Form != cedar.Entity {
			continue
		}
		name, typ := e.Name.Text, string(policy.TypeOf(e))
		switch {
		case typ == policy.ActionType && !slices.ContainsFunc(r.users, func(m *manifest.Manifest) bool { return m.Tool(name) != nil }):
			r.unknownEntity(diag.PolicyUnknownAction, e.Name, "no manifest that uses this policy declares the tool %s", r.toolNames())
		case typ == policy.ReleaseType && !slices.Contains(r.releaseNames(), name):
			r.unknownEntity(diag.PolicyUnknownPrincipal, e.Name, "no manifest that uses this policy has the release %s", r.releaseNames())
		case compared[e] == "action" && typ != policy.ActionType:
			r.wrongEntityType(diag.PolicyUnknownAction, e, "a tool", policy.ActionType)
		case compared[e] == "principal" && typ != policy.ReleaseType:
			r.wrongEntityType(diag.PolicyUnknownPrincipal, e, "a release", policy.ReleaseType)
		}
	}
}

func (r *review) wrongEntityType(code diag.Code, e *cedar.Expr, noun, typ string) {
	r.report(diag.Warnf(code, e.Name.Span, "%s is of the type %s, not %s, so this never matches", noun, typ, policy.TypeOf(e)).
		WithWideningFix("change to "+typ, diag.Edit{Span: e.Names[0].Span.To(e.Names[len(e.Names)-1].Span), Text: typ}))
}

func (r *review) unknownEntity(code diag.Code, name cedar.Name, format string, known []string) {
	d := diag.Warnf(code, name.Span, format+", so this never matches", diag.Quote(name.Text))
	r.report(withNearMisses(d, name, spell.Nearest(name.Text, distinct(known)), nil))
}

func distinct(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

// withNearMisses takes quoting, if the name can be given quotes where it stands.
func withNearMisses(d diag.Diagnostic, name cedar.Name, near []string, quoting func(quoted string) diag.Edit) diag.Diagnostic {
	d = d.WithGuesses(near...)
	for _, meant := range near {
		if name.Quoted || cedar.IsIdentifier(meant) {
			d = d.WithWideningFix("change to "+diag.Quote(meant), diag.Edit{Span: name.Span, Text: cedar.Escape(meant)})
		} else if quoting != nil {
			d = d.WithWideningFix("change to "+diag.Quote(meant), quoting(`"`+cedar.Escape(meant)+`"`))
		}
	}
	return d
}

// More names than this are not searched for a near miss.
const maxNames = 501

func (r *review) toolNames() (names []string) {
	for _, m := range r.users {
		for _, tool := range m.Tools[:max(0, min(len(m.Tools), maxNames-len(names)))] {
			names = append(names, tool.Name)
		}
	}
	return names
}

func (r *review) releaseNames() (names []string) {
	for _, m := range r.users {
		names = append(names, m.Release)
	}
	return names
}

// subject is a tool that a policy may be asked about.
type subject struct {
	manifest *manifest.Manifest
	tool     *manifest.Tool
	// distrustsTask: a task's value may be missing, or of any type. A warning takes it to be as the policy expects.
	distrustsTask bool
}

// MayFail reports whether a policy might not evaluate for some call that passes a tool's rules, in some task.
func MayFail(p *policy.Policy, m *manifest.Manifest, tool *manifest.Tool) bool {
	r := &review{file: p.File, budget: automata.NewBudget(policyBudget), told: map[source.Span]bool{}}
	evaluation{review: r, subject: subject{manifest: m, tool: tool, distrustsTask: true}}.policy(p)
	for e := range p.All() {
		mayOverflow := (e.Form == cedar.Binary || e.Form == cedar.Unary) && strings.ContainsAny(e.Name.Text, "+-*")
		if mayOverflow || e.Form == cedar.Function && len(e.Operands) > 0 && e.Operands[0].Form != cedar.String {
			return true
		}
	}
	return len(r.found) > 0 || r.budget.IsSpent()
}

// scopeOf lists the tools in a policy's scope. Of a manifest's tools that the policy cannot tell apart, it gives one.
func (r *review) scopeOf(p *policy.Policy) (scope []subject) {
	named, isForAll := p.Tools()
	var arguments []string
	for e := range p.All() {
		switch {
		case e.Form == cedar.Entity && isForAll:
			named = append(named, e.Name.Text)
		case cedar.HasPrefix(e.Path(), "context"):
		case e.Form == cedar.Access:
			arguments = append(arguments, e.Name.Text)
		case e.Form == cedar.Has:
			arguments = append(arguments, e.Names[0].Text, e.Names[min(1, len(e.Names)-1)].Text)
		}
	}
	for _, m := range r.users {
		if !p.IsForRelease(m.Release) {
			continue
		}
		for _, name := range named {
			if tool := m.Tool(name); tool != nil {
				scope = append(scope, subject{manifest: m, tool: tool})
			}
		}
		hasPlain := false
		for i := 0; isForAll && i < len(m.Tools) && (arguments != nil || !hasPlain) && r.budget.Spend(1); i++ {
			tool := m.Tools[i]
			isPlain := !tool.Args.UncertainType && !slices.ContainsFunc(arguments, func(name string) bool { return tool.Args.Member(name) != nil })
			if !(isPlain && hasPlain) && !slices.Contains(named, tool.Name) {
				scope, hasPlain = append(scope, subject{manifest: m, tool: tool}), hasPlain || isPlain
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
