package policy

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	cedargo "github.com/cedar-policy/cedar-go"
	stable "github.com/cedar-policy/cedar-go/ast"
	"github.com/cedar-policy/cedar-go/types"
	"github.com/cedar-policy/cedar-go/x/exp/ast"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
)

// TypeOf is the entity type that an Entity or an Is names.
func TypeOf(e *cedar.Expr) types.EntityType {
	if written := strings.Join(textsOf(e.Names), "::"); written != toolType {
		return types.EntityType(written)
	}
	return ActionType
}

// lowering translates our syntax trees to cedar-go's.
type lowering struct{ computed []computed }

// policy makes the scope a part of the condition, which means the same.
func (l *lowering) policy(p *Policy) *cedargo.Policy {
	conjuncts := []ast.Node{ast.True()}
	for _, scope := range []*cedar.Expr{p.Principal, p.Action, p.Resource} {
		if scope.Form != cedar.Variable {
			conjuncts = append(conjuncts, l.expr(scope))
		}
	}
	for _, clause := range p.Clauses {
		body := l.expr(clause.Body)
		if clause.Unless {
			body = ast.Not(body)
		}
		conjuncts = append(conjuncts, body)
	}
	lowered := ast.Forbid()
	if p.Permits() {
		lowered = ast.Permit()
	}
	return cedargo.NewPolicyFromAST((*stable.Policy)(lowered.When(balanced(conjuncts, ast.Node.And))))
}

// balanced joins operands in their order, but in a shallow tree, so that a long list cannot overflow the stack.
func balanced(operands []ast.Node, join func(a, b ast.Node) ast.Node) ast.Node {
	if len(operands) == 1 {
		return operands[0]
	}
	half := len(operands) / 2
	return join(balanced(operands[:half], join), balanced(operands[half:], join))
}

var binaries = map[string]func(a, b ast.Node) ast.Node{
	"==": ast.Node.Equal, "!=": ast.Node.NotEqual, "in": ast.Node.In,
	"<": ast.Node.LessThan, "<=": ast.Node.LessThanOrEqual, ">": ast.Node.GreaterThan, ">=": ast.Node.GreaterThanOrEqual,
	"+": ast.Node.Add, "-": ast.Node.Subtract, "*": ast.Node.Multiply,
	"contains": ast.Node.Contains, "containsAll": ast.Node.ContainsAll, "containsAny": ast.Node.ContainsAny,
	"hasTag": ast.Node.HasTag, "getTag": ast.Node.GetTag,
}

var unaries = map[string]func(ast.Node) ast.Node{"!": ast.Not, "-": ast.Negate, "isEmpty": ast.Node.IsEmpty}

func (l *lowering) expr(e *cedar.Expr) ast.Node {
	operands := make([]ast.Node, len(e.Operands))
	for i, operand := range e.Operands {
		operands[i] = l.expr(operand)
	}
	name := e.Name.Text
	switch e.Form {
	case cedar.Bool:
		return ast.Boolean(name == "true")
	case cedar.Long:
		long, _ := strconv.ParseInt(name, 10, 64) // the parser has checked it
		return ast.Long(long)
	case cedar.String:
		return ast.String(name)
	case cedar.Variable:
		return ast.NewNode(ast.NodeTypeVariable{Name: types.String(name)})
	case cedar.Entity:
		return ast.Value(types.NewEntityUID(TypeOf(e), types.String(name)))
	case cedar.Set:
		for i, item := range operands {
			operands[i] = l.key(item)
		}
		return ast.Set(operands...)
	case cedar.Record:
		return record(e.Names, operands)
	case cedar.If:
		return ast.IfThenElse(operands[0], operands[1], operands[2])
	case cedar.And:
		return balanced(operands, ast.Node.And)
	case cedar.Or:
		return balanced(operands, ast.Node.Or)
	case cedar.Unary:
		return unaries[name](operands[0])
	case cedar.Binary:
		if (name == "==" || name == "!=") && slices.ContainsFunc(e.Operands, mayHoldWholeDecimal) {
			return binaries[name](l.key(operands[0]), l.key(operands[1]))
		}
		return binaries[name](operands[0], operands[1])
	case cedar.Has:
		return has(operands[0], e.Names)
	case cedar.Like:
		return operands[0].Like(pattern(e.Names))
	case cedar.Is:
		if len(operands) == 1 {
			return operands[0].Is(TypeOf(e))
		}
		return operands[0].IsIn(TypeOf(e), operands[1])
	case cedar.Access:
		return operands[0].Access(types.String(name))
	case cedar.Function, cedar.Method:
		return l.call(e, operands)
	case cedar.Missing:
	}
	panic(fmt.Sprintf("policy: the expression at byte %d is broken, and cannot be evaluated", e.Span.Start))
}

func (l *lowering) call(e *cedar.Expr, operands []ast.Node) ast.Node {
	name := e.Name.Text
	switch {
	case unaries[name] != nil:
		return unaries[name](operands[0])
	case name == "contains":
		return operands[0].Contains(l.key(operands[1]))
	case binaries[name] != nil:
		return binaries[name](operands[0], operands[1])
	case IsBound(e):
		return l.bound(name, operands[0], operands[1])
	default:
		return ast.NewExtensionCall(types.Path(name), operands...)
	}
}

// key is keyOf an expression's value.
func (l *lowering) key(n ast.Node) ast.Node {
	if literal, isLiteral := n.AsIsNode().(ast.NodeValue); isLiteral {
		return ast.Value(keyOf(literal.Value))
	}
	return l.compute(func(operands []types.Value) types.Value { return keyOf(operands[0]) }, n)
}

// mayHoldWholeDecimal reports whether == could tell e's value from an equal one. Only `decimal` makes a 5.0 that is no Long.
func mayHoldWholeDecimal(e *cedar.Expr) bool {
	switch e.Form {
	case cedar.Function:
		return e.Name.Text == "decimal"
	case cedar.If, cedar.Record, cedar.Access:
		return slices.ContainsFunc(e.Operands, mayHoldWholeDecimal)
	default:
		return false
	}
}

func record(keys []cedar.Name, values []ast.Node) ast.Node {
	pairs := make(ast.Pairs, len(keys))
	for i, key := range keys {
		pairs[i] = ast.Pair{Key: types.String(key.Text), Value: values[i]}
	}
	return ast.Record(pairs)
}

func has(owner ast.Node, path []cedar.Name) ast.Node {
	tests := make([]ast.Node, len(path))
	for i, name := range path {
		tests[i], owner = owner.Has(types.String(name.Text)), owner.Access(types.String(name.Text))
	}
	return balanced(tests, ast.Node.And)
}

func pattern(parts []cedar.Name) types.Pattern {
	var components []any
	for i, part := range parts {
		if i > 0 {
			components = append(components, types.Wildcard{})
		}
		if part.Text != "" || len(parts) == 1 {
			components = append(components, types.String(part.Text))
		}
	}
	return types.NewPattern(components...)
}
