package replay

import (
	"math/big"
	"slices"
	"sort"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
)

// task is what a gate keeps for one taskId. Its maps are made when they are needed, since a capture may have many tasks.
type task struct {
	marks     []string
	succeeded map[string]bool
	totals    map[decision.Tally]*big.Rat
	// latest is the operation of its last side effect.
	latest digest
}

func (t *task) Marks() []string { return t.marks }

func (t *task) HasSucceeded(tool string) bool { return t != nil && t.succeeded[tool] }

func (t *task) noteSuccess(tool string, counts bool) {
	if counts && t.succeeded == nil {
		t.succeeded = map[string]bool{}
	}
	if counts {
		t.succeeded[tool] = true
	}
}

// windows hold the sliding totals, over all tasks. A tally that has only a Tool counts its calls, for policies.
type windows map[decision.Tally]*series

// series has the time of each addition, and the total up to it. Counts need no totals.
type series struct {
	times  []int64
	totals []*big.Rat
}

// add keeps the times in order, even if the clock was set back.
func (w windows) add(tally decision.Tally, at time.Time) *series {
	if w[tally] == nil {
		w[tally] = &series{totals: []*big.Rat{new(big.Rat)}}
	}
	s, nanoseconds := w[tally], at.UnixNano()
	if len(s.times) > 0 {
		nanoseconds = max(nanoseconds, s.times[len(s.times)-1])
	}
	s.times = append(s.times, nanoseconds)
	return s
}

// before is the number of additions that are no later than start.
func (s *series) before(start time.Time) int {
	return sort.Search(len(s.times), func(i int) bool { return s.times[i] > start.UnixNano() })
}

// history implements decision.History for one call.
type history struct {
	*task
	windows windows
	now     time.Time
}

func (h history) Count(counter policy.Counter) int64 {
	s := h.windows[decision.Tally{Tool: counter.Tool}]
	if s == nil {
		return 0
	}
	return int64(len(s.times) - s.before(h.now.Add(-counter.Window)))
}

func (h history) Total(tally decision.Tally) *big.Rat {
	if s := h.windows[tally]; s != nil && tally.Window != 0 {
		return new(big.Rat).Sub(s.totals[len(s.times)], s.totals[s.before(h.now.Add(-tally.Window))])
	}
	if total := h.totals[tally]; total != nil {
		return total
	}
	return new(big.Rat)
}

func (h history) apply(effects decision.Effects) {
	if effects.CountedTool != "" {
		h.windows.add(decision.Tally{Tool: effects.CountedTool}, h.now)
	}
	for _, mark := range effects.Marks {
		if i, has := slices.BinarySearch(h.marks, mark); !has {
			h.marks = slices.Insert(h.marks, i, mark)
		}
	}
	for _, addition := range effects.Additions {
		if addition.Tally.Window != 0 {
			s := h.windows.add(addition.Tally, h.now)
			s.totals = append(s.totals, new(big.Rat).Add(s.totals[len(s.totals)-1], addition.Amount))
			continue
		}
		if h.totals == nil {
			h.totals = map[decision.Tally]*big.Rat{}
		}
		h.totals[addition.Tally] = new(big.Rat).Add(h.Total(addition.Tally), addition.Amount)
	}
}
