package policymodel

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
)

// translator turns policies into formulas for one tool, and notes in Classes what they tell apart.
type translator struct {
	*Classes
	budget   *automata.Budget
	manifest *manifest.Manifest
	tool     string
	repeated map[string]bool
}

// Translating an expression takes about as long as so many of an automaton's steps.
const translationCost = 40

func (t *translator) policy(p *policy.Policy) *formula {
	scope := slices.DeleteFunc([]*cedar.Expr{p.Principal, p.Action, p.Resource}, func(e *cedar.Expr) bool { return e.Form == cedar.Variable })
	return and(len(scope)+len(p.Clauses), func(i int) *formula {
		if i < len(scope) {
			return t.test(scope[i])
		}
		clause := p.Clauses[i-len(scope)]
		if clause.Unless {
			return not(t.test(clause.Body))
		}
		return t.test(clause.Body)
	})
}

// and asks for no operand after one that never holds, so that what no call reaches makes no classes.
func and(count int, operand func(int) *formula) *formula {
	var operands []*formula
	for i := range count {
		next := operand(i)
		if next.form == constantForm && next.constant == Holds {
			continue
		}
		operands = append(operands, next)
		if next.form == constantForm {
			break
		}
	}
	switch len(operands) {
	case 0:
		return constant(Holds)
	case 1:
		return operands[0]
	}
	return &formula{form: andForm, operands: operands}
}

func (t *translator) test(e *cedar.Expr) *formula {
	if !t.budget.Spend(translationCost) {
		t.hasOpaque = true
		return &formula{form: opaqueForm}
	}
	switch {
	case e.Form == cedar.And:
		return and(len(e.Operands), func(i int) *formula { return t.test(e.Operands[i]) })
	case e.Form == cedar.Or:
		return not(and(len(e.Operands), func(i int) *formula { return not(t.test(e.Operands[i])) }))
	case e.Form == cedar.Unary && e.Name.Text == "!":
		return not(t.test(e.Operands[0]))
	case e.Form == cedar.If:
		return t.choice(e)
	}
	if understood := t.simpleTest(e); understood != nil {
		return understood
	}
	t.hasOpaque = true
	t.guess(e)
	var spelt strings.Builder
	spell(&spelt, e, t.manifest, nil)
	_, t.repeated[spelt.String()] = t.repeated[spelt.String()]
	return &formula{form: opaqueForm, opaque: spelt.String()}
}

func (t *translator) choice(e *cedar.Expr) *formula {
	condition := t.test(e.Operands[0])
	switch {
	case condition.form != constantForm:
		return &formula{form: ifForm, operands: []*formula{condition, t.test(e.Operands[1]), t.test(e.Operands[2])}}
	case condition.constant == Holds:
		return t.test(e.Operands[1])
	case condition.constant == DoesNotHold:
		return t.test(e.Operands[2])
	}
	return condition
}

// simpleTest gives nil for a test that is not understood, as do the functions that it calls.
func (t *translator) simpleTest(e *cedar.Expr) *formula {
	switch {
	case e.Form == cedar.Has:
		return t.has(e)
	case e.Form == cedar.Is:
		return t.is(e)
	case e.Form == cedar.Like:
		return t.apply(t.term(e.Operands[0]), atom{test: like(e.Names), patterns: []automata.Pattern{LikePattern(e)}})
	case e.Form == cedar.Method && e.Name.Text == "isEmpty" && len(e.Operands) == 1:
		if set := t.term(e.Operands[0]); set != nil && set.isKnownSet() {
			return t.apply(set, atom{test: isEmpty})
		}
		return nil
	}
	if op := operatorOf(e); op != nil {
		return t.compare(op, [2]*term{t.term(e.Operands[0]), t.term(e.Operands[1])})
	}
	return t.apply(t.term(e), atom{test: isTrue})
}

// isKnownSet is false where the engine would have to try each combination of an array's items.
func (x *term) isKnownSet() bool {
	return x.place == nil || x.place.source != inArguments && x.place.source != inTask
}

func (t *translator) apply(subject *term, a atom) *formula {
	switch {
	case subject == nil:
		return nil
	case subject.place == nil:
		return constant(a.test(subject.literal))
	}
	a.place = *subject.place
	t.atoms = append(t.atoms, &a)
	return &formula{form: atomForm, atom: &a}
}

func (t *translator) compare(op *operator, sides [2]*term) *formula {
	if sides[0] == nil || sides[1] == nil || sides[0].place != nil && sides[1].place != nil {
		return nil
	}
	for i, side := range sides {
		isUnderstood := isScalar(side.literal)
		if op.takesSet[i] {
			isUnderstood = side.isKnownSet() && isFlat(side.literal)
		}
		if !isUnderstood {
			return nil
		}
	}
	subject := slices.IndexFunc(sides[:], func(side *term) bool { return side.place != nil })
	subject = max(subject, 0)
	literal := sides[1-subject].literal
	t.budget.Spend(len(itemsOf(literal)) * len(itemsOf(sides[subject].literal)))
	return t.apply(sides[subject], atom{literals: jsonIn(literal), test: func(value jsonval.Value) Truth {
		switch {
		case value == nil || literal == nil:
			return Fails
		case subject == 0:
			return op.apply(value, literal)
		}
		return op.apply(literal, value)
	}})
}

// has tests each name of a path in turn. Its owner must be a record.
func (t *translator) has(e *cedar.Expr) *formula {
	names := namesOf(e)
	if names == nil || names[0] != "resource" && names[0] != "context" {
		return nil
	}
	first := len(names) - len(e.Names)
	return and(2*len(e.Names), func(i int) *formula {
		if i%2 == 0 {
			return t.testPath(names[:first+i/2], isRecord)
		}
		return t.testPath(names[:first+i/2+1], exists)
	})
}

// testPath takes a path from `resource` or `context`. Those that have no term are records that are always there.
func (t *translator) testPath(names []string, test func(jsonval.Value) Truth) *formula {
	subject := t.termAt(names)
	if subject == nil || subject.place != nil && !subject.isKnownSet() && len(subject.place.path) == 0 {
		return constant(Holds)
	}
	return t.apply(subject, atom{test: test})
}

func (t *translator) is(e *cedar.Expr) *formula {
	typ, subject := string(policy.TypeOf(e)), t.term(e.Operands[0])
	if len(e.Operands) == 1 && slices.Equal(namesOf(e.Operands[0]), []string{"resource"}) {
		return constant(truthOf(typ == policy.CallType))
	}
	if subject == nil {
		return nil
	}
	known, isEntity := subject.literal.(entity)
	switch {
	case !isEntity:
		return nil
	case known.typ != typ || len(e.Operands) == 1:
		return constant(truthOf(known.typ == typ))
	}
	return t.compare(operators["in"], [2]*term{subject, t.term(e.Operands[1])})
}
