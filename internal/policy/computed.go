package policy

import (
	"math/big"
	"slices"
	"strconv"

	"github.com/cedar-policy/cedar-go/types"
	"github.com/cedar-policy/cedar-go/x/exp/ast"
	"github.com/cedar-policy/cedar-go/x/exp/eval"

	"github.com/cloakpipe-tools/cloakpipe/internal/lang/cedar"
)

// bound is .lessThan or a sibling, called on an argument. There it takes whole numbers too, which Cedar has no way
// to say. So it becomes an attribute of an entity, which cedar-go asks us for when, and only if, evaluation gets there.
type bound struct {
	method      string
	left, right ast.Node
}

const (
	// No policy can spell this type.
	boundType   types.EntityType = "a bound"
	boundResult types.String     = "holds"
)

// IsBound reports whether e is a method that takes whole numbers and decimals alike.
func IsBound(e *cedar.Expr) bool {
	return slices.Contains(cedar.Orderings, e.Name.Text) && len(e.Operands) == 2 && cedar.HasPrefix(e.Operands[0].Path(), "resource", "args")
}

func (l *lowering) bound(method string, left, right ast.Node) ast.Node {
	l.bounds = append(l.bounds, bound{method: method, left: left, right: right})
	return ast.Value(types.NewEntityUID(boundType, types.String(strconv.Itoa(len(l.bounds)-1)))).Access(boundResult)
}

// entities are all that one call has: its resource, and the bounds.
type entities struct {
	resource types.Entity
	bounds   []bound
	env      eval.Env
}

// Get leaves out a bound that cannot be evaluated, which makes its policy fail.
func (e *entities) Get(uid types.EntityUID) (types.Entity, bool) {
	if uid.Type != boundType {
		return e.resource, uid == e.resource.UID
	}
	index, _ := strconv.Atoi(string(uid.ID))
	b := e.bounds[index]
	left, right := e.number(b.left), e.number(b.right)
	if left == nil || right == nil {
		return types.Entity{}, false
	}
	order := left.Cmp(right)
	holds := map[string]bool{"lessThan": order < 0, "lessThanOrEqual": order <= 0, "greaterThan": order > 0, "greaterThanOrEqual": order >= 0}[b.method]
	return types.Entity{UID: uid, Attributes: types.NewRecord(types.RecordMap{boundResult: types.Boolean(holds)})}, true
}

func (e *entities) number(n ast.Node) *big.Rat {
	value, err := eval.Eval(n.AsIsNode(), e.env)
	if err != nil {
		return nil
	}
	switch value.(type) {
	case types.Long, types.Decimal:
		exact, _ := new(big.Rat).SetString(value.String())
		return exact
	}
	return nil
}
