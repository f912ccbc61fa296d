package analysis

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/spell"
)

// checkAttributes gives policy-unknown-attribute, on the first name of a path that no tool in scope has.
func (r *review) checkAttributes(p *policy.Policy, scope []subject) {
	if len(scope) == 0 || remember(r, scope[0], question{check: "attributes", policy: p.Policy}, func() bool { return scope[0].hasEveryPath(p) }) {
		return
	}
	for e := range p.All() {
		path := e.Path()
		if len(path) < 2 || !r.budget.Spend(len(path)) {
			continue
		}
		names, deepest := namesIn(path), 0
		for i := 0; i < len(scope) && deepest < len(path) && r.budget.Spend(1); i++ {
			_, depth := scope[i].follow(names)
			deepest = max(deepest, depth)
		}
		if deepest < len(path) && !r.budget.IsSpent() && !(deepest == 1 && r.checkBareArgument(path, scope)) {
			r.unknownAttribute(p, path[deepest], names[:deepest], quoting(p, path[deepest]))
		}
	}
}

func (s subject) hasEveryPath(p *policy.Policy) bool {
	for e := range p.All() {
		if path := e.Path(); len(path) >= 2 {
			if _, depth := s.follow(namesIn(path)); depth < len(path) {
				return false
			}
		}
	}
	return true
}

func namesIn(path []cedar.Name) []string {
	names := make([]string, len(path))
	for i, name := range path {
		names[i] = name.Text
	}
	return names
}

// checkBareArgument reports whether a path that goes wrong after its variable is meant to lead into the arguments, and says so.
func (r *review) checkBareArgument(path []cedar.Name, scope []subject) (isMeant bool) {
	variable, name := path[0], path[1]
	d := diag.Warnf(diag.PolicyUnknownAttribute, name.Span, "`%s` has no attribute %s; a call's arguments are in `resource.args`", variable.Text, diag.Quote(name.Text))
	switch {
	case slices.ContainsFunc(scope, func(s subject) bool { return s.tool.Args.Member(name.Text) != nil }):
		d = d.WithWideningFix("read it from `resource.args`", diag.Edit{Span: variable.Span, Text: "resource.args"})
	case slices.Contains([]string{"args", "arguments", "params", "input"}, name.Text) && !name.Quoted:
		d = d.WithWideningFix("change to `resource.args`", diag.Edit{Span: variable.Span, Text: "resource"}, diag.Edit{Span: name.Span, Text: "args"})
	case variable.Text != "resource" || spell.Nearest(name.Text, []string{"args"}) != nil:
		return false
	}
	r.report(d)
	return true
}

// follow gives the value that a path leads to, and how many of its names exist.
func (s subject) follow(names []string) (last operand, depth int) {
	last = s.variable(names[0])
	for i, name := range names[1:] {
		member, presence := s.member(last, name)
		if presence == never {
			return last, i + 1
		}
		last = member
	}
	return last, len(names)
}

func (r *review) unknownAttribute(p *policy.Policy, name cedar.Name, owner []string, quoting func(string) diag.Edit) {
	var known []string
	for _, m := range r.users {
		for i := 0; i < len(m.Tools) && p.IsForRelease(m.Release) && r.budget.Spend(1); i++ {
			if p.IsFor(m.Tools[i].Name) {
				s := r.subject(m.Manifest, m.Tools[i])
				if last, depth := s.follow(owner); depth == len(owner) {
					known = append(known, s.memberNames(last)...)
				}
			}
		}
	}
	d := diag.Warnf(diag.PolicyUnknownAttribute, name.Span, "`%s` has no attribute %s", diag.Printable(strings.Join(owner, ".")), diag.Quote(name.Text))
	near := spell.Nearest(name.Text, distinct(known))
	switch {
	case slices.Equal(owner, policy.ArgumentsPath):
		d.Message = "no tool in this policy's scope has the argument " + diag.Quote(name.Text)
	case slices.Equal(owner, policy.CountersPath):
		d.Message = policy.NoSuchCounter(name.Text)
		near = policy.CountersLike(name.Text, distinct(r.toolNames()))
	}
	r.report(withNearMisses(d, name, near, quoting))
}

// quoting puts a quoted name in the place of a bare attribute. It is nil in a path after `has`, which takes no quotes.
func quoting(p *policy.Policy, name cedar.Name) func(string) diag.Edit {
	for e := range p.All() {
		switch {
		case e.Form == cedar.Has && len(e.Names) == 1 && e.Names[0] == name:
			return func(quoted string) diag.Edit { return diag.Edit{Span: name.Span, Text: quoted} }
		case e.Form == cedar.Access && e.Name == name && name.Span.Start-e.Operands[0].Span.End == len("."):
			return func(quoted string) diag.Edit {
				return diag.Edit{Span: source.Span{Start: e.Operands[0].Span.End, End: name.Span.End}, Text: "[" + quoted + "]"}
			}
		}
	}
	return nil
}

// memberNames are an operand's attributes. Counters are left out.
func (s subject) memberNames(owner operand) (names []string) {
	if owner.rule != nil {
		names = owner.rule.MemberNames()
	}
	for _, builtin := range policy.Builtins {
		if name, is := builtin.Under(owner.path); is {
			names = append(names, name)
		}
	}
	return names
}
