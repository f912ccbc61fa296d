package analysis

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

// checkScope gives scope-optional.
func checkScope(in *inspection) {
	scoped := scopedMembers(in.tool.Args, nil, 2)
	if len(scoped) != 1 || in.tool.Args.Uncertain {
		return
	}
	path := scoped[0]
	r := in.tool.Args.At(path)
	if r.Context == nil || !in.isOptional(path) {
		return
	}
	d := diag.Warnf(diag.ScopeOptional, r.Key.Span(),
		"%s is all that ties %s to its task, and a call may leave it out", diag.Quote(strings.Join(path, ".")), diag.Printable(in.tool.Name))
	d.Severity = diag.Info
	in.report(r.Key, in.tool.WithRequiringFix(d, r.Key, path))
}

var namesASafeguard = lazy.Regexp(`^(?i:dry_?run|read_?only|sandbox|test_?mode|draft)$`)

// checkSafeguards gives safeguard-optional.
func checkSafeguards(in *inspection) {
	for _, r := range in.tool.Args.Members {
		path := []string{r.Key.Text}
		if namesASafeguard().MatchString(path[0]) && jsonval.Equal(r.Values(), jsonval.Array{true}) && in.isOptional(path) {
			d := diag.Warnf(diag.SafeguardOptional, r.Key.Span(), "%s may only be true, but a call may leave it out, and the server then uses its own default", diag.Quote(path[0]))
			d.Severity = diag.Info
			in.report(r.Key, in.tool.WithRequiringFix(d, r.Key, path))
		}
	}
}

// scopedMembers are the paths of up to limit members that have `one_of_context`, or hold a list or a union that has it.
func scopedMembers(r *rule.Rule, path []string, limit int) (scoped [][]string) {
	hasContext := func(inner *rule.Rule) bool { return inner != nil && inner.Context != nil }
	if hasContext(r) || hasContext(r.Items) || slices.ContainsFunc(r.AnyOf, hasContext) {
		return [][]string{path}
	}
	for _, member := range r.Members {
		if len(scoped) < limit {
			scoped = append(scoped, scopedMembers(member, append(slices.Clip(path), member.Key.Text), limit-len(scoped))...)
		}
	}
	return scoped
}

// checkBoundAlternatives gives scope-bypassed.
func checkBoundAlternatives(in *inspection, a argument) {
	at := slices.IndexFunc(a.AnyOf, (*rule.Rule).IsBound)
	if at < 0 || a.isConfined {
		return
	}
	bound := a.AnyOf[at]
	for _, other := range a.AnyOf {
		witness := "any other text"
		if manifest.StringTypeOf(other) == "email" {
			witness = "anyone@evil.example"
		}
		if other.Uncertain || other.IsBound() || !bound.CanBe(rule.String) || other.Check(witness, nil) != nil || a.Check(witness, nil) != nil {
			continue
		}
		d := diag.Warnf(diag.ScopeBypassed, a.Key.Span(), "one alternative ties %s to its task, but a value need pass only one", diag.Quote(a.name))
		in.report(a.Key, advised(shown(d, witness), "to ask for both, write their keywords in one rule"))
		return
	}
}
