package analysis

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/spell"
)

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
		case typ == policy.ActionType && !slices.ContainsFunc(r.users, func(user PolicyUser) bool { return user.Tool(name) != nil }):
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
