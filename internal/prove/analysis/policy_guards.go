package analysis

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
)

// evaluation follows a policy as Cedar would for one tool, for all its calls at once, and reports where it can fail.
type evaluation struct {
	*review
	subject
}

// facts are what is known at some point of a policy.
type facts struct {
	// isUnreachable: no call to this tool gets here.
	isUnreachable bool
	// present are the paths that `has` has found.
	present []string
}

var unreachable = facts{isUnreachable: true}

func pathKey(path []string) string { return strings.Join(path, "\x00") }

// or is what holds after either of two ways.
func (f facts) or(other facts) facts {
	switch {
	case f.isUnreachable:
		return other
	case other.isUnreachable:
		return f
	}
	return facts{present: slices.DeleteFunc(slices.Clone(f.present), func(path string) bool { return !slices.Contains(other.present, path) })}
}

// decided is what follows a test whose result is known.
func (f facts) decided(holds bool) (yes, no facts) {
	if holds {
		return f, unreachable
	}
	return unreachable, f
}

func (v evaluation) policy(p *policy.Policy) {
	known := facts{}
	for _, part := range []*cedar.Expr{p.Principal, p.Action, p.Resource} {
		if part.Form != cedar.Variable {
			known, _ = v.test(part, known)
		}
	}
	for _, clause := range p.Clauses {
		yes, no := v.test(clause.Body, known)
		known = yes
		if clause.Unless {
			known = no
		}
	}
}

// test gives what is known if an expression is true, and if it is false.
func (v evaluation) test(e *cedar.Expr, known facts) (yes, no facts) {
	if known.isUnreachable || !v.budget.Spend(1+len(known.present)) {
		return unreachable, unreachable
	}
	switch {
	case e.Form == cedar.Bool:
		return known.decided(e.Name.Text == "true")
	case e.Form == cedar.Unary && e.Name.Text == "!":
		no, yes = v.test(e.Operands[0], known)
	case e.Form == cedar.And:
		yes, no = known, unreachable
		for _, part := range e.Operands {
			holds, fails := v.test(part, yes)
			yes, no = holds, no.or(fails)
		}
	case e.Form == cedar.Or:
		yes, no = unreachable, known
		for _, part := range e.Operands {
			holds, fails := v.test(part, no)
			yes, no = yes.or(holds), fails
		}
	case e.Form == cedar.If:
		holds, fails := v.test(e.Operands[0], known)
		thenYes, thenNo := v.test(e.Operands[1], holds)
		elseYes, elseNo := v.test(e.Operands[2], fails)
		yes, no = thenYes.or(elseYes), thenNo.or(elseNo)
	case e.Form == cedar.Has:
		return v.has(e, known)
	default:
		return v.plainTest(e, known)
	}
	return yes, no
}

func (v evaluation) plainTest(e *cedar.Expr, known facts) (yes, no facts) {
	result, operands := v.apply(e, known)
	v.expect(e, "a condition", result, kindBool)
	var sought operand
	var among []operand
	name := e.Name.Text
	switch {
	case e.Form == cedar.Is && len(operands) == 1 && operands[0].entity != "":
		return known.decided(strings.HasPrefix(operands[0].entity, string(policy.TypeOf(e))+"::"))
	case e.Form == cedar.Method && name == "contains":
		sought, among = operands[1], operands[0].parts
	case e.Form == cedar.Binary && name == "in" && operands[1].kinds == kindSet:
		sought, among = operands[0], operands[1].parts
	case e.Form == cedar.Binary && (name == "in" || name == "==" || name == "!="):
		sought, among = operands[0], operands[1:]
	}
	if sought.entity == "" || among == nil || slices.ContainsFunc(among, func(each operand) bool { return each.entity == "" }) {
		return known, known
	}
	return known.decided(slices.ContainsFunc(among, func(each operand) bool { return each.entity == sought.entity }) != (e.Name.Text == "!="))
}

func (v evaluation) has(e *cedar.Expr, known facts) (yes, no facts) {
	owner := v.value(e.Operands[0], known)
	yes, no = known, unreachable
	for _, name := range e.Names {
		if v.told[name.Span] {
			return unreachable, known
		}
		v.expect(e, "`has`", owner, kindRecord|kindEntity)
		member, presence := v.attribute(owner, name.Text, yes)
		if presence == never {
			return unreachable, known
		}
		if presence != always {
			no = known
		}
		owner = member
		if member.path != nil {
			yes = facts{present: append(slices.Clip(yes.present), pathKey(member.path))}
		}
	}
	return yes, no
}

// attribute looks up a member of any operand, using what the guards so far have shown.
func (v evaluation) attribute(owner operand, name string, known facts) (operand, presence) {
	if owner.either == nil {
		member, presence := v.member(owner, name)
		if presence == sometimes && slices.Contains(known.present, pathKey(member.path)) {
			presence = always
		}
		return member, presence
	}
	first, one := v.attribute(owner.either[0], name, known)
	second, other := v.attribute(owner.either[1], name, known)
	if one != other && min(one, other) == never {
		return oneOf(first, second), sometimes
	}
	return oneOf(first, second), min(one, other)
}

func oneOf(a, b operand) operand { return operand{kinds: a.kinds | b.kinds, either: []operand{a, b}} }

func (v evaluation) value(e *cedar.Expr, known facts) operand {
	result, _ := v.apply(e, known)
	return result
}

func (v evaluation) access(e *cedar.Expr, known facts) operand {
	owner := v.value(e.Operands[0], known)
	member, presence := v.attribute(owner, e.Name.Text, known)
	tool := diag.Printable(v.tool.Name)
	switch {
	case v.told[e.Name.Span]:
	case !v.expect(e, "an attribute", owner, kindRecord|kindEntity):
	case presence == never && slices.Equal(owner.path, policy.CountersPath):
		v.report(diag.Warnf(diag.PolicyOptionalAttribute, e.Name.Span, "the release %s is in this policy's scope and has no counter %s, so its calls are refused as fail_closed",
			diag.Quote(v.manifest.Release), diag.Quote(e.Name.Text)))
	case presence == never:
		v.report(diag.Warnf(diag.PolicyOptionalAttribute, e.Name.Span, "%s is in this policy's scope and has no %s, so its calls are refused as fail_closed",
			tool, diag.Quote(e.Name.Text)))
	case presence == sometimes:
		v.report(diag.Warnf(diag.PolicyOptionalAttribute, e.Name.Span, "a call to %s may lack %s, and is then refused as fail_closed", tool, diag.Quote(e.Name.Text)))
	}
	return member
}
