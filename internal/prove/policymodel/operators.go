package policymodel

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
)

// operator is a test of two values, neither of which is nil.
type operator struct {
	apply func(a, b jsonval.Value) Truth
	// takesSet says, for each side, whether it looks into a set there.
	takesSet [2]bool
}

var ordersTaken = map[string][]int{
	"<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1},
	"lessThan": {-1}, "lessThanOrEqual": {-1, 0}, "greaterThan": {1}, "greaterThanOrEqual": {0, 1},
}

var operators = map[string]*operator{
	"==":          {apply: func(a, b jsonval.Value) Truth { return truthOf(equal(a, b)) }},
	"!=":          {apply: func(a, b jsonval.Value) Truth { return truthOf(!equal(a, b)) }},
	"in":          {apply: isIn, takesSet: [2]bool{false, true}},
	"contains":    {apply: func(a, b jsonval.Value) Truth { return containsAny(a, jsonval.Array{b}) }, takesSet: [2]bool{true, false}},
	"containsAny": {apply: containsAny, takesSet: [2]bool{true, true}},
	"containsAll": {apply: containsAll, takesSet: [2]bool{true, true}},
}

// operatorOf gives nil for an expression that is no such test.
func operatorOf(e *cedar.Expr) *operator {
	orders := ordersTaken[e.Name.Text]
	switch {
	case len(e.Operands) != 2 || e.Form != cedar.Binary && e.Form != cedar.Method:
		return nil
	case orders == nil:
		return operators[e.Name.Text]
	case e.Form == cedar.Binary:
		return ordering(orders, isLong)
	case policy.IsBound(e):
		return ordering(orders, func(value jsonval.Value) bool { return isLong(value) || isDecimal(value) })
	}
	return ordering(orders, isDecimal)
}

func ordering(orders []int, takes func(jsonval.Value) bool) *operator {
	return &operator{apply: func(a, b jsonval.Value) Truth {
		if !takes(a) || !takes(b) {
			return Fails
		}
		return truthOf(slices.Contains(orders, plain(a).(jsonval.Number).Compare(plain(b).(jsonval.Number))))
	}}
}

func isLong(value jsonval.Value) bool {
	number, isNumber := value.(jsonval.Number)
	_, fits := number.Int64()
	return isNumber && fits
}

func isDecimal(value jsonval.Value) bool {
	_, isNumber := plain(value).(jsonval.Number)
	return isNumber && !isLong(value)
}

// equal takes at least one scalar.
func equal(a, b jsonval.Value) bool {
	first, isFirstEntity := a.(entity)
	second, isSecondEntity := b.(entity)
	if isFirstEntity || isSecondEntity {
		return first == second
	}
	return jsonval.Equal(plain(a), plain(b))
}

func isIn(a, b jsonval.Value) Truth {
	isNoEntity := func(value jsonval.Value) bool {
		_, isEntity := value.(entity)
		return !isEntity
	}
	if isNoEntity(a) || slices.ContainsFunc(withoutNulls(itemsOf(b)), isNoEntity) {
		return Fails
	}
	return truthOf(holdsItem(itemsOf(b), a))
}

func holdsItem(set jsonval.Array, item jsonval.Value) bool {
	return item != nil && slices.ContainsFunc(set, func(held jsonval.Value) bool { return equal(held, item) })
}

// withoutNulls is an array as Cedar sees it.
func withoutNulls(items jsonval.Array) jsonval.Array {
	return slices.DeleteFunc(slices.Clone(items), func(item jsonval.Value) bool { return item == nil })
}

func containsAny(a, b jsonval.Value) Truth {
	set, isSet := a.(jsonval.Array)
	items, areItems := b.(jsonval.Array)
	if !isSet || !areItems {
		return Fails
	}
	return truthOf(slices.ContainsFunc(items, func(item jsonval.Value) bool { return holdsItem(set, item) }))
}

func containsAll(a, b jsonval.Value) Truth {
	set, isSet := a.(jsonval.Array)
	items, areItems := b.(jsonval.Array)
	if !isSet || !areItems {
		return Fails
	}
	return truthOf(!slices.ContainsFunc(items, func(item jsonval.Value) bool { return item != nil && !holdsItem(set, item) }))
}

func isEmpty(value jsonval.Value) Truth { return containsAll(jsonval.Array{}, value) }

func isTrue(value jsonval.Value) Truth {
	if holds, isBool := value.(bool); isBool {
		return truthOf(holds)
	}
	return Fails
}

func isRecord(value jsonval.Value) Truth {
	if _, isObject := value.(jsonval.Object); isObject {
		return Holds
	}
	return Fails
}

func exists(value jsonval.Value) Truth { return truthOf(value != nil) }

// like takes the texts before, between and after a pattern's wildcards.
func like(parts []cedar.Name) func(jsonval.Value) Truth {
	return func(value jsonval.Value) Truth {
		text, isText := value.(string)
		if !isText {
			return Fails
		}
		text, matches := strings.CutPrefix(text, parts[0].Text)
		if len(parts) == 1 {
			return truthOf(matches && text == "")
		}
		for i := 1; matches && i < len(parts)-1; i++ {
			_, text, matches = strings.Cut(text, parts[i].Text)
		}
		return truthOf(matches && strings.HasSuffix(text, parts[len(parts)-1].Text))
	}
}

// LikePattern matches the strings that a `like` does.
func LikePattern(e *cedar.Expr) automata.Pattern {
	quoted := make([]string, len(e.Names))
	for i, part := range e.Names {
		quoted[i] = regexp.QuoteMeta(part.Text)
	}
	return automata.Whole(`(?s:` + strings.Join(quoted, ".*") + `)`)
}
