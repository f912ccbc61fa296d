package cover

import (
	"math/big"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/policymodel"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// A limit that takes more earlier calls than this gets no test: nobody would read it.
const maxEarlierCalls = 200

// exceed makes calls until a limit stops one. The largest come first, so that few are needed, unless another limit is then in the way.
func (w *writer) exceed(world policymodel.World, limit manifest.Limit) {
	start := w.startIn(world, call{})
	if marked := w.marked(start, world.Marks, 0); marked != nil {
		start = marked
	}
	calls := w.callsFor(limit)
	for _, sign := range []int{-1, 1} {
		slices.SortStableFunc(calls, func(a, b jsonval.Object) int { return sign * amountOf(limit, a).Cmp(amountOf(limit, b)) })
		for _, last := range calls {
			if w.callsLeft <= 0 || w.isSettled(suite.Way{Entry: limit.Node}) {
				return
			}
			w.fill(w.prepared(start, w.Tool, last, ""), limit, calls, last)
		}
	}
}

func amountOf(limit manifest.Limit, arguments jsonval.Object) *big.Rat {
	if limit.Sum == nil {
		return big.NewRat(1, 1)
	}
	value, _ := jsonval.Lookup(arguments, limit.Sum.Names)
	if number, isNumber := value.(jsonval.Number); isNumber && !number.Overflows() {
		return number.Size()
	}
	return new(big.Rat)
}

// fill adds to the total that the last call counts towards, until that call is stopped.
func (w *writer) fill(p *past, limit manifest.Limit, calls []jsonval.Object, last jsonval.Object) {
	isFull := func(t *trial) bool { return t.ways[suite.Way{Entry: limit.Node}] }
	t := w.decide(p, last)
	if t.verdict.Outcome == decision.Deny && !isFull(t) {
		return
	}
	for i := 0; !isFull(t) && i < len(calls) && len(p.before) < maxEarlierCalls && w.callsLeft > 0; {
		var next *past
		if amountOf(limit, calls[i]).Sign() > 0 && w.isInOneGroup(limit, calls[i], last) {
			next = w.after(w.prepared(p, w.Tool, calls[i], ""), decision.Step{Tool: w.Tool.Name, Arguments: calls[i]})
		}
		if next != nil {
			if then := w.decide(next, last); isFull(then) || then.verdict.Outcome != decision.Deny && !then.verdict.IsReplay {
				p, t = next, then
				continue
			}
		}
		i++
	}
	w.note(t)
}

func (w *writer) isInOneGroup(limit manifest.Limit, a, b jsonval.Object) bool {
	if limit.By == nil || limit.By.FromTask {
		return true
	}
	one, _ := jsonval.Lookup(a, limit.By.Names)
	other, _ := jsonval.Lookup(b, limit.By.Names)
	r := w.Tool.GroupRule(limit)
	return jsonval.Equal(r.Normalize(one, w.task), r.Normalize(other, w.task))
}

// callsFor has calls of several sizes and, since a repeated side effect is not counted again, many that differ from those in one argument.
func (w *writer) callsFor(limit manifest.Limit) (calls []jsonval.Object) {
	isListed := map[string]bool{}
	add := func(arguments jsonval.Object) {
		if key := string(jsonval.Exact(arguments)); !isListed[key] && len(calls) < 4*maxEarlierCalls && w.values.passes(w.Tool.Args, arguments) {
			calls, isListed[key] = append(calls, arguments), true
		}
	}
	if w.passing != nil {
		add(w.passing.arguments)
	}
	for _, c := range w.callsOf(w.Tool) {
		add(c.arguments)
	}
	count := int64(maxEarlierCalls)
	switch {
	case limit.Sum != nil:
		most := jsonval.ParseNumber(jsonval.Decimal(limit.Max))
		for _, arguments := range slices.Clone(calls[:min(len(calls), 8)]) {
			for _, size := range append(w.values.pool(w.Tool.Args.At(limit.Sum.Names)), most.TruncatedPlus(1), most) {
				if sized := jsonval.With(arguments, limit.Sum.Names, size); amountOf(limit, sized).Cmp(most.TruncatedPlus(1).Size()) <= 0 {
					add(sized)
				}
			}
		}
		slices.SortStableFunc(calls, func(a, b jsonval.Object) int { return amountOf(limit, b).Cmp(amountOf(limit, a)) })
	case limit.Max.Cmp(big.NewRat(count, 1)) < 0:
		count = limit.Max.Num().Int64() + 1
	default:
		return nil
	}
	for _, arguments := range slices.Clone(calls) {
		for _, other := range w.values.neighbours(w.Tool.Args, arguments, int(min(count, maxEarlierCalls))) {
			add(other.(jsonval.Object))
		}
	}
	return calls
}
