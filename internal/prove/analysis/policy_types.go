package analysis

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
)

// apply gives an expression's value, and those of its operands.
func (v evaluation) apply(e *cedar.Expr, known facts) (result operand, operands []operand) {
	v.budget.Spend(1)
	switch {
	case e.Form == cedar.Access:
		return v.access(e, known), nil
	case e.Form == cedar.If:
		return v.choice(e, known), nil
	case e.Form == cedar.And, e.Form == cedar.Or, e.Form == cedar.Has, e.Form == cedar.Bool, e.Form == cedar.Unary && e.Name.Text == "!":
		v.test(e, known)
		return operand{kinds: kindBool}, nil
	}
	operands = slices.Grow(operands, len(e.Operands))
	for _, each := range e.Operands {
		operands = append(operands, v.value(each, known))
	}
	switch e.Form {
	case cedar.Long:
		result.kinds = kindLong
	case cedar.String:
		result.kinds = kindString
	case cedar.Variable:
		result = v.variable(e.Name.Text)
	case cedar.Entity:
		result = entityOperand(string(policy.TypeOf(e)), e.Name.Text)
	case cedar.Set:
		result = operand{kinds: kindSet, parts: operands}
	case cedar.Record:
		result = operand{kinds: kindRecord, parts: operands, record: e}
	default:
		result.kinds = v.operate(e, operands)
	}
	return result, operands
}

func (v evaluation) choice(e *cedar.Expr, known facts) operand {
	holds, fails := v.test(e.Operands[0], known)
	switch {
	case holds.isUnreachable && fails.isUnreachable:
		return operand{}
	case holds.isUnreachable:
		return v.value(e.Operands[2], fails)
	case fails.isUnreachable:
		return v.value(e.Operands[1], holds)
	}
	return oneOf(v.value(e.Operands[1], holds), v.value(e.Operands[2], fails))
}

var orderingMethods = map[string]string{"<": "lessThan", "<=": "lessThanOrEqual", ">": "greaterThan", ">=": "greaterThanOrEqual"}

// operate checks the operands of an operator, a function or a method, and gives the kind of its result.
func (v evaluation) operate(e *cedar.Expr, operands []operand) kinds {
	name, takes := e.Name.Text, signatures[e.Name.Text]
	switch {
	case e.Form == cedar.Like:
		name, takes = "like", signature{kindString, kindBool}
	case e.Form == cedar.Is:
		name, takes = "is", slices.Concat(signature{kindEntity, kindEntity | kindSet}[:len(operands)], signature{kindBool})
	case e.Form == cedar.Unary:
		takes = signature{kindLong, kindLong}
	case name == "==" || name == "!=":
		return kindBool
	case name == "in":
		if slices.Equal(operands[1].path, policy.MarksPath) {
			v.mistyped(e, "`in` is for entities, and a mark needs `context.marks.contains(…)`")
		}
		takes = signature{kindEntity, kindEntity | kindSet, kindBool}
	case orderingMethods[name] != "":
		takes = v.ordering(e, operands)
	case policy.IsBound(e):
		takes = signature{kindLong | kindDecimal, kindLong | kindDecimal, kindBool}
	}
	if len(takes) != len(operands)+1 {
		v.mistyped(e, "`%s` is given too %s values", name, map[bool]string{true: "many", false: "few"}[len(takes) <= len(operands)])
		return takes[len(takes)-1]
	}
	for i, each := range operands {
		v.expect(e, "`"+name+"`", each, takes[i])
	}
	v.checkValues(e, name, operands)
	return takes[len(operands)]
}

// ordering is the signature of < and its siblings, which compare two of a kind. It offers the method that takes a decimal.
func (v evaluation) ordering(e *cedar.Expr, operands []operand) signature {
	both := operands[0].kinds | operands[1].kinds
	if both == kindDatetime || both == kindDuration {
		return signature{both, both, kindBool}
	}
	i := slices.IndexFunc(operands, func(each operand) bool { return each.rule != nil && each.kinds&kindDecimal != 0 })
	if i >= 0 && both&^(kindLong|kindDecimal) == 0 {
		d := diag.Warnf(diag.PolicyType, e.Span, "%s of %s may be a decimal, which `%s` cannot compare, and such a call is refused as fail_closed",
			diag.Quote(strings.Join(operands[i].path[2:], ".")), diag.Printable(v.tool.Name), e.Name.Text)
		argument, other, operator := e.Operands[i], e.Operands[1-i], e.Name.Text
		if i == 1 {
			operator = strings.NewReplacer("<", ">", ">", "<").Replace(operator)
		}
		bound := other.Span.In(v.file.Text)
		if other.Form == cedar.Long && policy.CanParse("decimal", other.Name.Text+".0") {
			bound = `decimal("` + other.Name.Text + `.0")`
		}
		if method := orderingMethods[operator]; argument.Path() != nil {
			d = d.WithWideningFix("compare with `."+method+"`",
				diag.Edit{Span: e.Operands[0].Span.To(e.Operands[1].Span), Text: argument.Span.In(v.file.Text) + "." + method + "(" + bound + ")"})
		}
		v.report(d)
	}
	return signature{kindLong, kindLong, kindBool}
}

// checkValues finds what fails although the types fit.
func (v evaluation) checkValues(e *cedar.Expr, name string, operands []operand) {
	last := operands[len(operands)-1]
	switch {
	case name == "getTag":
		v.mistyped(e, "no entity here has tags")
	case (name == "in" || name == "is") && last.kinds == kindSet:
		if last.rule != nil {
			v.mistyped(e, "`in` is for entities; for a set of values, write `.contains(…)`")
		}
		for _, item := range last.parts {
			v.expect(e, "`in`", item, kindEntity)
		}
	case e.Form != cedar.Function:
	case e.Operands[0].Form == cedar.String:
		if !policy.CanParse(name, e.Operands[0].Name.Text) {
			v.mistyped(e, "`%s` cannot read %s", name, diag.Quote(e.Operands[0].Name.Text))
		}
	case last.rule != nil && !last.rule.IsBound():
		if text, found := solve.Text(v.budget.Share(toolBudget/5), last.rule, nil, nil); found && !policy.CanParse(name, text) {
			v.mistyped(e, "the rule of %s lets %s through, which `%s` cannot read", diag.Printable(v.tool.Name), diag.Quote(text), name)
		}
	}
}

// expect reports whether every value of an operand is of a kind that is taken.
func (v evaluation) expect(e *cedar.Expr, taker string, given operand, taken kinds) bool {
	wrong := given.kinds &^ taken
	subject := "this"
	switch {
	case wrong == 0:
		return true
	case given.rule == solve.Anything:
		v.mistyped(e, "%s needs %s, but %s is not declared, and may be of any type", taker, taken, diag.Quote(strings.Join(given.path[2:], ".")))
	default:
		if given.rule != nil && len(given.path) > 2 {
			subject = diag.Quote(strings.Join(given.path[2:], ".")) + " of " + diag.Printable(v.tool.Name)
		} else if taker != "a condition" {
			subject = "what it is given"
		}
		v.mistyped(e, "%s needs %s, but %s %s %s", taker, taken, subject, map[bool]string{true: "is", false: "may be"}[wrong == given.kinds], wrong)
	}
	return false
}

func (v evaluation) mistyped(e *cedar.Expr, format string, args ...any) {
	v.report(diag.Warnf(diag.PolicyType, e.Span, format+", so such a call is refused as fail_closed", args...))
}
