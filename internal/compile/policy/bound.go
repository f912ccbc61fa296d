package policy

import (
	"math/big"
	"slices"

	"github.com/cedar-policy/cedar-go/types"
	"github.com/cedar-policy/cedar-go/x/exp/ast"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
)

// IsBound reports whether e is .lessThan or a sibling, called on an argument. There it takes whole numbers and decimals alike.
func IsBound(e *cedar.Expr) bool {
	return slices.Contains(cedar.Orderings, e.Name.Text) && len(e.Operands) == 2 && cedar.HasPrefix(e.Operands[0].Path(), "resource", "args")
}

// ordersTaken are the results of a comparison for which each method holds.
var ordersTaken = map[string][]int{"lessThan": {-1}, "lessThanOrEqual": {-1, 0}, "greaterThan": {1}, "greaterThanOrEqual": {0, 1}}

func (l *lowering) bound(method string, left, right ast.Node) ast.Node {
	return l.compute(func(operands []types.Value) types.Value {
		a, b := numberOf(operands[0]), numberOf(operands[1])
		if a == nil || b == nil {
			return nil
		}
		return types.Boolean(slices.Contains(ordersTaken[method], a.Cmp(b)))
	}, left, right)
}

func numberOf(value types.Value) *big.Rat {
	switch value.(type) {
	case types.Long, types.Decimal:
		exact, _ := new(big.Rat).SetString(value.String())
		return exact
	}
	return nil
}
