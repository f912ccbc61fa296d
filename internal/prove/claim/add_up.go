package claim

import (
	"cmp"
	"iter"
	"math/big"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// MaxCalls is the most calls in a witness.
const MaxCalls = 1000

// How many of the largest classes are in turn left out, since a large amount may leave too little room under a limit.
const maxRestarts = 8

// addUp gives a plan's calls with more, of some classes, that take the claim's total above Over. It gives nil if it finds none.
func (in *inquiry) addUp(p *plan, classes []class) []call {
	slices.SortStableFunc(classes, func(a, b class) int {
		mostA, mostB := in.cellOf(a).most, in.cellOf(b).most
		switch {
		case mostA == nil && mostB == nil:
			return 0
		case mostA == nil:
			return -1
		case mostB == nil:
			return 1
		}
		// A gap never reaches its bound, so the cut there comes first.
		return cmp.Or(mostB.Cmp(mostA), in.cellOf(b).least.Cmp(in.cellOf(a).least))
	})
	for skipped := 0; skipped < min(len(classes), maxRestarts) && !in.obstacles.isTooLong; skipped++ {
		if calls := in.takeLargest(in.clone(p), classes, skipped); calls != nil {
			return calls
		}
	}
	return nil
}

// takeLargest repeats the largest call while it passes, and then goes on to the next. Before each, it tries one that is just enough.
func (in *inquiry) takeLargest(p *plan, classes []class, skipped int) []call {
	lacking := new(big.Rat).Sub(in.Over, in.totalOf(p.calls))
	if in.forwardEnough(p, classes, lacking) {
		return p.calls
	}
	for _, each := range classes[skipped:] {
		idle := 0
		for sized := range in.sizes(each) {
			before := len(p.calls)
			if idle > maxIdleSizes || in.amountOf(sized.arguments).Sign() == 0 {
				break
			}
			if in.takeAll(p, sized, classes, lacking) {
				return p.calls
			}
			if in.budget.IsSpent() || in.obstacles.isTooLong {
				return nil
			}
			idle++
			if len(p.calls) > before {
				idle = 0
			}
		}
	}
	return nil
}

// After so many amounts in a row that do not pass, the rest of a class is passed over.
const maxIdleSizes = 50

// takeAll makes as many calls of one amount as pass, takes them from what is lacking, and reports whether the claim is then broken.
func (in *inquiry) takeAll(p *plan, sized class, classes []class, lacking *big.Rat) (isEnough bool) {
	amount, failures := in.amountOf(sized.arguments), 0
	needed, _ := new(big.Rat).Quo(lacking, amount).Float64()
	for arguments := range in.variants(in.target, sized, in.Sum, int(min(needed, MaxCalls))+maxTries+len(p.calls)) {
		failures++
		for in.isForwardedInTime(p, arguments) {
			lacking.Sub(lacking, amount)
			if lacking.Sign() < 0 || in.forwardEnough(p, classes, lacking) {
				return true
			}
			failures = 0
		}
		if failures > maxTries+len(p.calls) {
			break
		}
	}
	return false
}

func (in *inquiry) isForwardedInTime(p *plan, arguments jsonval.Object) bool {
	if len(p.calls) >= MaxCalls-1 {
		in.obstacles.isTooLong = true
		return false
	}
	return in.forward(p, call{in.target.tool, arguments})
}

// steps are what an amount may differ by from the next, the plainest first.
var steps = []*big.Rat{big.NewRat(1, 1), big.NewRat(1, 100), big.NewRat(1, 10000)}

// forwardEnough tries a last call whose amount is just above what is lacking.
func (in *inquiry) forwardEnough(p *plan, classes []class, lacking *big.Rat) bool {
	for _, step := range steps {
		enough := new(big.Rat).Mul(floor(new(big.Rat).Quo(lacking, step)), step)
		enough.Add(enough, step)
		for _, each := range classes {
			if sized, fits := in.withSize(each, enough); fits && in.forwardOneLike(p, in.target, sized, in.Sum) {
				return true
			}
		}
	}
	return false
}

// withSize is another call of a class, with a given amount.
func (in *inquiry) withSize(each class, size *big.Rat) (sized class, fits bool) {
	c := in.cellOf(each)
	if !c.holds(size) || c.isPoint() {
		return each, c.holds(size)
	}
	each.arguments = jsonval.With(each.arguments, in.Sum, c.signed(size))
	return each, in.isClaimed(each.arguments)
}

// sizes are calls of a class with falling amounts: whole ones, then some just below its bound, and last its sample.
func (in *inquiry) sizes(each class) iter.Seq[class] {
	return func(yield func(class) bool) {
		c := in.cellOf(each)
		for i, step := range steps {
			if c.isPoint() || c.most == nil {
				break
			}
			size := new(big.Rat).Mul(floor(new(big.Rat).Quo(c.most, step)), step)
			for count := 0; count < []int{MaxCalls, maxTries, 2}[i] && size.Cmp(c.least) > 0; count++ {
				if sized, fits := in.withSize(each, size); fits && !yield(sized) {
					return
				}
				size = new(big.Rat).Sub(size, step)
			}
		}
		yield(each)
	}
}

// totalOf is what the calls that the claim speaks of add up to.
func (in *inquiry) totalOf(calls []call) *big.Rat {
	total, succeeded := new(big.Rat), set(nil)
	for _, each := range calls {
		if each.tool == in.target.tool && succeeded.hasAll(in.After) && in.isClaimed(each.arguments) {
			total.Add(total, in.amountOf(each.arguments))
		}
		succeeded = succeeded.with(each.tool.Name)
	}
	return total
}
