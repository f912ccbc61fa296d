package policy

import (
	"strconv"

	"github.com/cedar-policy/cedar-go/types"
	"github.com/cedar-policy/cedar-go/x/exp/ast"
	"github.com/cedar-policy/cedar-go/x/exp/eval"
)

// computed is one of our own functions inside a policy. cedar-go has no way to add a function, so each use becomes
// an attribute of a synthetic entity. cedar-go asks us for that entity only if evaluation reaches it.
type computed struct {
	operands []ast.Node
	// apply gives nil for operands that it does not take.
	apply func(operands []types.Value) types.Value
}

const (
	// No policy can spell this type.
	computedType   types.EntityType = "a computed value"
	computedResult types.String     = "result"
)

func (l *lowering) compute(apply func([]types.Value) types.Value, operands ...ast.Node) ast.Node {
	id := types.String(strconv.Itoa(len(l.computed)))
	l.computed = append(l.computed, computed{operands: operands, apply: apply})
	return ast.Value(types.NewEntityUID(computedType, id)).Access(computedResult)
}

// entities are all that one call has: its resource, and the computed values.
type entities struct {
	resource types.Entity
	computed []computed
	env      eval.Env
}

// Get leaves out a value that cannot be computed, which makes its policy fail.
func (e *entities) Get(uid types.EntityUID) (types.Entity, bool) {
	if uid.Type != computedType {
		return e.resource, uid == e.resource.UID
	}
	index, _ := strconv.Atoi(string(uid.ID))
	var operands []types.Value
	for _, operand := range e.computed[index].operands {
		value, err := eval.Eval(operand.AsIsNode(), e.env)
		if err != nil {
			return types.Entity{}, false
		}
		operands = append(operands, value)
	}
	result := e.computed[index].apply(operands)
	if result == nil {
		return types.Entity{}, false
	}
	return types.Entity{UID: uid, Attributes: types.NewRecord(types.RecordMap{computedResult: result})}, true
}
