package claim

import (
	"math/big"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// This file bounds the total of a claim with `over`. An amount of nil has no bound.

// quota is something that caps a task's calls for each value at some paths: a limit, or the rule that an operation runs once.
type quota struct {
	paths [][]string
	max   *big.Rat
	// sum is nil for a count of calls.
	sum []string
	// by is the limit whose `by` gives the one path, or nil.
	by *manifest.Limit
}

// quotas leave out windows and the policy's counters, since a task may outlast those.
func (c *callable) quotas() (quotas []quota) {
	tool := c.tool
	for _, limit := range tool.Limits {
		q := quota{max: limit.Max}
		if limit.Sum != nil {
			q.sum = limit.Sum.Names
		}
		if limit.By != nil && !limit.By.FromTask {
			q.paths, q.by = [][]string{limit.By.Names}, &limit
		}
		if limit.Window == 0 {
			quotas = append(quotas, q)
		}
	}
	if tool.Effect != manifest.Read && tool.Repeat != manifest.Run && !tool.RunsAgainAfterError() {
		quotas = append(quotas, quota{paths: operationPaths(tool), max: big.NewRat(1, 1)})
	}
	return quotas
}

// operationPaths lead to the arguments that tell one of a side effect's operations from another.
func operationPaths(tool *manifest.Tool) (paths [][]string) {
	if tool.IdempotencyKey != nil {
		return templatePaths(tool)
	}
	for _, member := range tool.Args.Members {
		paths = append(paths, []string{member.Key.Text})
	}
	return paths
}

func (in *inquiry) cellOf(each class) cell {
	if in.Sum == nil {
		return pointAt(big.NewRat(1, 1))
	}
	return in.target.scaleAt(in.Sum).cellOf(each.arguments)
}

// mostInAll is the most that calls of some classes can add up to in one task.
func (in *inquiry) mostInAll(reachable []state, classes []class) (most *big.Rat) {
	classes = slices.DeleteFunc(slices.Clone(classes), func(each class) bool { return isZero(in.cellOf(each).most) })
	if len(classes) == 0 {
		return new(big.Rat)
	}
	quotas := in.target.quotas()
	if in.isOnlyOnce(reachable) {
		quotas = append(quotas, quota{max: big.NewRat(1, 1)})
	}
	var calls *big.Rat
	for _, q := range quotas {
		if q.paths == nil {
			calls = lesser(calls, in.mostCalls(q, classes))
		}
	}
	for _, q := range quotas {
		most = lesser(most, in.mostUnder(q, classes, calls))
	}
	return most
}

// mostUnder adds up what each of a quota's groups allows. With only so many calls, only as many groups are used.
func (in *inquiry) mostUnder(q quota, classes []class, calls *big.Rat) *big.Rat {
	groups, areKnown := in.target.groups(q, classes)
	if !areKnown {
		return nil
	}
	var amounts []*big.Rat
	for _, group := range groups {
		amount := in.mostInGroup(q, group)
		if amount == nil {
			return nil
		}
		amounts = append(amounts, amount)
	}
	slices.SortFunc(amounts, func(a, b *big.Rat) int { return b.Cmp(a) })
	total := new(big.Rat)
	for i, amount := range amounts {
		if calls == nil || big.NewRat(int64(i), 1).Cmp(calls) < 0 {
			total.Add(total, amount)
		}
	}
	return total
}

func (in *inquiry) mostInGroup(q quota, group []class) (most *big.Rat) {
	largest := new(big.Rat)
	var cells []cell
	for _, each := range group {
		cells = append(cells, in.cellOf(each))
		largest = greater(largest, in.cellOf(each).most)
	}
	if calls := in.mostCalls(q, group); calls != nil && largest != nil {
		most = new(big.Rat).Mul(calls, largest)
	}
	if q.sum == nil || !slices.Equal(q.sum, in.Sum) {
		return most
	}
	if slices.ContainsFunc(in.target.rules(), func(r *rule.Rule) bool { return r.At(in.Sum) != nil && r.At(in.Sum).Type == rule.Integer }) {
		most = lesser(most, floor(q.max))
	}
	return lesser(most, in.fullest(q.max, cells))
}

func (in *inquiry) mostCalls(q quota, group []class) *big.Rat {
	if q.sum == nil {
		return q.max
	}
	var least *big.Rat
	for _, each := range group {
		least = lesser(least, in.target.scaleAt(q.sum).cellOf(each.arguments).least)
	}
	if isZero(least) {
		return nil
	}
	return floor(new(big.Rat).Quo(q.max, least))
}

// The most totals that fullest tries.
const maxTotals = 1000

// fullest is the highest total up to a limit that amounts from some cells can make, or the limit if that is not known.
func (in *inquiry) fullest(limit *big.Rat, cells []cell) *big.Rat {
	if slices.ContainsFunc(cells, func(c cell) bool { return !c.isPoint() }) {
		return limit
	}
	totals, isMade := []*big.Rat{new(big.Rat)}, map[string]bool{}
	for i := 0; i < len(totals); i++ {
		for _, c := range cells {
			total := new(big.Rat).Add(totals[i], c.most)
			if total.Cmp(limit) <= 0 && !isMade[total.String()] {
				isMade[total.String()] = true
				totals = append(totals, total)
			}
		}
		if len(totals) > maxTotals || !in.budget.Spend(moveCost*len(cells)) {
			return limit
		}
	}
	return slices.MaxFunc(totals, (*big.Rat).Cmp)
}

func isZero(amount *big.Rat) bool { return amount != nil && amount.Sign() == 0 }

func lesser(a, b *big.Rat) *big.Rat {
	if a == nil || b != nil && b.Cmp(a) < 0 {
		return b
	}
	return a
}

func greater(a, b *big.Rat) *big.Rat {
	if a == nil || b != nil && b.Cmp(a) < 0 {
		return a
	}
	return b
}

func floor(size *big.Rat) *big.Rat {
	return new(big.Rat).SetInt(new(big.Int).Quo(size.Num(), size.Denom()))
}

// signed is the number of a size on a cell's side of zero.
func (c cell) signed(size *big.Rat) jsonval.Number {
	if c.isNegative {
		return numberOf(new(big.Rat).Neg(size))
	}
	return numberOf(size)
}
