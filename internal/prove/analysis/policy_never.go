package analysis

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/policymodel"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/spell"
)

// neverHolds reports whether no call in a policy's scope makes it hold or, given some of its tests, makes all of those hold.
func (r *review) neverHolds(p *policy.Policy, scope []subject, tests ...*cedar.Expr) bool {
	q := question{check: "never", policy: p.Policy}
	copy(q.parts[:], tests)
	for _, s := range scope {
		isNever := ask(r, s, q, func(s subject) bool {
			return s.forAllCalls([]*policy.Policy{withOnly(p, tests)}, func(_ *policymodel.Model, possible policymodel.Possible) bool {
				return !slices.ContainsFunc(possible.Policies, func(result policymodel.Truth) bool { return result.May(policymodel.Holds) })
			})
		})
		if !isNever {
			return false
		}
	}
	return len(scope) > 0
}

// withOnly is a policy with some tests in the place of its conditions, if there are any.
func withOnly(p *policy.Policy, tests []*cedar.Expr) *policy.Policy {
	if tests == nil {
		return p
	}
	tree := *p.Policy
	tree.Clauses = nil
	for _, test := range tests {
		tree.Clauses = append(tree.Clauses, cedar.Clause{Body: test})
	}
	return &policy.Policy{Policy: &tree, ID: p.ID, File: p.File}
}

// checkNever gives policy-never, with the test or the two tests that are to blame, if it finds them.
func (r *review) checkNever(p *policy.Policy, scope []subject) {
	if !r.neverHolds(p, scope) {
		return
	}
	d := diag.Warnf(diag.PolicyNever, p.Effect.Span, "no call that passes the rules makes this %s hold", p.Effect.Text)
	tests := conjunctsOf(p)
	for _, test := range tests {
		if r.neverHolds(p, scope, test) {
			d.Message += ", since " + p.Excerpt(test) + " is never true"
			d = withListedStrings(d, test, scope)
			// A forbid that refuses nothing cannot come to refuse less.
			for i := 0; i < len(d.Fixes) && !p.Permits(); i++ {
				d.Fixes[i].Title = strings.TrimSuffix(d.Fixes[i].Title, diag.Widening)
			}
			r.report(d)
			return
		}
	}
	for i := 1; i < len(tests); i++ {
		if r.neverHolds(p, scope, tests[i-1], tests[i]) {
			r.report(r.withEither(d, p, tests[i-1], tests[i]))
			return
		}
	}
	r.report(d)
}

// conjunctsOf are the tests that a policy's `when` clauses all ask for.
func conjunctsOf(p *policy.Policy) (tests []*cedar.Expr) {
	for _, clause := range p.Clauses {
		switch {
		case clause.Unless:
		case clause.Body.Form == cedar.And:
			tests = append(tests, clause.Body.Operands...)
		default:
			tests = append(tests, clause.Body)
		}
	}
	return tests
}

// withEither blames two tests that exclude each other, and offers || between them.
func (r *review) withEither(d diag.Diagnostic, p *policy.Policy, first, second *cedar.Expr) diag.Diagnostic {
	d.Message += ", since " + p.Excerpt(first) + " and " + p.Excerpt(second) + " are never both true; if either is meant, join them with `||`"
	between := source.Span{Start: first.Span.End, End: second.Span.Start}
	if strings.TrimSpace(between.In(r.file.Text)) != "&&" {
		return d
	}
	edits := []diag.Edit{{Span: between, Text: strings.Replace(between.In(r.file.Text), "&&", "||", 1)}}
	if !slices.ContainsFunc(p.Clauses, func(c cedar.Clause) bool { return slices.Equal(c.Body.Operands, []*cedar.Expr{first, second}) }) {
		edits = []diag.Edit{{Span: source.At(first.Span.Start), Text: "("}, edits[0], {Span: source.At(second.Span.End), Text: ")"}}
	}
	if p.Permits() {
		return d.WithWideningFix("join them with `||`", edits...)
	}
	return d.WithFix("join them with `||`", edits...)
}

// listedStrings are all that an argument can be in a scope, or nil if some tool does not list them.
func listedStrings(path []string, scope []subject) (listed []string) {
	for _, s := range scope {
		if s.tool.Args.Member(path[0]) == nil && !s.tool.Args.UncertainType {
			continue
		}
		r := s.tool.Args.At(path)
		if r == nil || r.Uncertain || r.Values() == nil {
			return nil
		}
		for _, value := range r.Values() {
			if text, isText := value.(string); isText {
				listed = append(listed, text)
			}
		}
	}
	return distinct(listed)
}

// meantAmong are the listed strings that an unlisted one is a near miss of, or a short or a long form.
func meantAmong(listed []string, literal string) []string {
	if literal == "" || slices.Contains(listed, literal) {
		return nil
	}
	if near := spell.Nearest(literal, listed); near != nil {
		return near
	}
	return slices.DeleteFunc(slices.Clone(listed), func(text string) bool {
		a, b := strings.ToLower(text), strings.ToLower(literal)
		return text == "" || !strings.HasPrefix(a, b) && !strings.HasPrefix(b, a)
	})
}

// withListedStrings says what the argument of a comparison can be, and offers what may have been meant.
func withListedStrings(d diag.Diagnostic, test *cedar.Expr, scope []subject) diag.Diagnostic {
	path, literals := comparedStrings(test)
	if literals == nil {
		return d
	}
	listed := listedStrings(path, scope)
	if listed == nil {
		return d
	}
	d.Message += ": " + diag.Quote(strings.Join(path, ".")) + " can only be " + diag.QuotedList(listed, "or")
	return withNearMisses(d, literals[0], meantAmong(listed, literals[0].Text), nil)
}

// checkListedStrings gives comparison-never, in a policy that can hold, for a string that nearly is one of those that a rule lists.
func (r *review) checkListedStrings(p *policy.Policy, scope []subject) {
	for e := range p.All() {
		path, literals := comparedStrings(e)
		if literals == nil || !r.budget.Spend(len(scope)) {
			continue
		}
		listed := listedStrings(path, scope)
		for _, literal := range literals {
			meant := slices.DeleteFunc(meantAmong(listed, literal.Text), func(text string) bool { return hasString(p, text) })
			if len(meant) > 0 {
				d := diag.Warnf(diag.ComparisonNever, e.Span, "%s is never %s, since it can only be %s",
					diag.Quote(strings.Join(path, ".")), diag.Quote(literal.Text), diag.QuotedList(listed, "or"))
				r.report(withNearMisses(d, literal, meant, nil))
			}
		}
	}
}

// hasString reports whether a policy has a string. One that names both "prod" and "production" has made no mistake.
func hasString(p *policy.Policy, text string) bool {
	for e := range p.All() {
		if e.Form == cedar.String && e.Name.Text == text {
			return true
		}
	}
	return false
}
