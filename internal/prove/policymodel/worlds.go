package policymodel

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// World is what a policy sees besides the call.
type World struct {
	Task jsonval.Object
	// Counters leaves out those that are 0.
	Counters map[policy.Counter]int64
	Marks    []string
	Time     time.Time
}

// FirstTime is a Monday's midnight, and the first of Times.
var FirstTime = time.Date(2027, time.January, 4, 0, 0, 0, 0, time.UTC)

// Making a world takes about as long as so many of an automaton's steps.
const worldCost = 100

// Worlds has one of each class, the plainest first. In none is a tool's count for the hour above its count for the day.
func (c *Classes) Worlds(budget *automata.Budget) []World {
	worlds := vary(budget, []World{{}}, c.Times(budget), func(w *World, at time.Time) { w.Time = at })
	worlds = vary(budget, worlds, c.Tasks(budget), func(w *World, task jsonval.Object) { w.Task = task })
	for _, counter := range c.Counters() {
		worlds = c.varyCounter(budget, worlds, counter)
	}
	return vary(budget, worlds, c.MarkSets(budget), func(w *World, marks []string) { w.Marks = marks })
}

func vary[T any](budget *automata.Budget, worlds []World, values []T, set func(*World, T)) (varied []World) {
	if !budget.Spend(worldCost * len(worlds) * len(values)) {
		return nil
	}
	for _, value := range values {
		for _, w := range worlds {
			set(&w, value)
			varied = append(varied, w)
		}
	}
	return varied
}

// varyCounter takes worlds that already have the tool's count for the hour, which is where its count for the day starts.
func (c *Classes) varyCounter(budget *automata.Budget, worlds []World, counter policy.Counter) (varied []World) {
	counts := c.Counts(counter)
	if !budget.Spend(worldCost * len(worlds) * len(counts)) {
		return nil
	}
	for i, count := range counts {
		for _, w := range worlds {
			least := max(count, w.Counters[policy.Counter{Tool: counter.Tool, Window: time.Hour}])
			if i+1 < len(counts) && least >= counts[i+1] {
				continue
			}
			if least > 0 {
				counters := map[policy.Counter]int64{counter: least}
				maps.Copy(counters, w.Counters)
				w.Counters = counters
			}
			varied = append(varied, w)
		}
	}
	return varied
}

// Counters are those that the policies test, by tool and then by window. An opaque test may read others.
func (c *Classes) Counters() (counters []policy.Counter) {
	for _, a := range c.atomsIn(inCounters) {
		counters = append(counters, a.counter)
	}
	slices.SortFunc(counters, func(a, b policy.Counter) int {
		return cmp.Or(cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Window, b.Window))
	})
	return slices.Compact(counters)
}

// Counts rise from 0. Each stands for all the values of a counter from it up to the next.
func (c *Classes) Counts(counter policy.Counter) []int64 {
	atoms := slices.DeleteFunc(c.atomsIn(inCounters), func(a *atom) bool { return a.counter != counter })
	return slices.CompactFunc(startsOfRanges(atoms, math.MaxInt64), func(a, b int64) bool {
		return !slices.ContainsFunc(atoms, func(each *atom) bool { return each.test(numberOf(a)) != each.test(numberOf(b)) })
	})
}

// startsOfRanges cuts the whole numbers from 0 to most at each literal, which is a range of its own.
func startsOfRanges(atoms []*atom, most int64) []int64 {
	starts := []int64{0}
	for _, a := range atoms {
		for _, literal := range a.literals {
			number, _ := literal.(jsonval.Number)
			whole, fits := number.Int64()
			if fits && whole >= 0 && whole <= most {
				starts = append(starts, whole, min(whole, most-1)+1)
			}
		}
	}
	slices.Sort(starts)
	return slices.Compact(starts)
}

// ReadsTime reports whether a policy tests the time.
func (c *Classes) ReadsTime() bool { return c.atomsIn(inTime) != nil }

const (
	secondsInHour = 3600
	secondsInWeek = 7 * 24 * secondsInHour
	// lastSecond ends the year 9999.
	lastSecond = 253402300799
)

// Times has a time of each class, of those from 1970 on.
func (c *Classes) Times(budget *automata.Budget) []time.Time {
	atoms := c.atomsIn(inTime)
	if atoms == nil {
		return []time.Time{FirstTime}
	}
	starts := []int64{FirstTime.Unix()}
	if ofUnix := slices.DeleteFunc(slices.Clone(atoms), func(a *atom) bool { return a.path[0] != "unix" }); len(ofUnix) > 0 {
		starts = append(starts, startsOfRanges(ofUnix, lastSecond)...)
	}
	// Hours and weekdays repeat, so the first week of a range has all that the range does.
	var times []time.Time
	isNew := newClassFilter(budget, atoms)
	for _, start := range starts {
		for unix := start; unix < min(start+secondsInWeek, lastSecond+1) && !budget.IsSpent(); unix += secondsInHour - unix%secondsInHour {
			if at := time.Unix(unix, 0).UTC(); isNew(World{Time: at}) {
				times = append(times, at)
			}
		}
	}
	return times
}

// MarkSets has a sorted set of marks of each class, the empty one first. One mark may stand for all that no policy names.
func (c *Classes) MarkSets(budget *automata.Budget) [][]string {
	atoms := c.atomsIn(inMarks)
	var named []string
	for _, a := range atoms {
		for _, literal := range a.literals {
			if mark, isText := literal.(string); isText && !slices.Contains(named, mark) {
				named = append(named, mark)
			}
		}
	}
	other := "other"
	for slices.Contains(named, other) {
		other += "_"
	}
	sets := [][]string{nil}
	for _, mark := range append(named, other) {
		if !budget.Spend(worldCost * len(sets)) {
			return nil
		}
		for _, set := range sets {
			sets = append(sets, slices.Sorted(slices.Values(append(slices.Clip(set), mark))))
		}
	}
	isNew := newClassFilter(budget, atoms)
	return slices.DeleteFunc(sets, func(set []string) bool { return !isNew(World{Marks: set}) })
}

// newClassFilter gives a function that is true for the first world of each class that some atoms tell apart.
func newClassFilter(budget *automata.Budget, atoms []*atom) func(World) bool {
	seen := map[string]bool{}
	results := make([]byte, len(atoms))
	return func(w World) bool {
		c := &call{World: w, budget: budget}
		for i, a := range atoms {
			results[i] = byte(c.test(a))
		}
		isNew := !seen[string(results)]
		seen[string(results)] = true
		return isNew
	}
}
