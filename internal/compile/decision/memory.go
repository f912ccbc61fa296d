package decision

import (
	"maps"
	"math"
	"math/big"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
)

// Memory is the History and the Results of one task whose calls all come at one moment, so that no window slides.
type Memory struct {
	Counts
	rule.ResultSet
	// Carried are the marks, sorted.
	Carried   []string
	Succeeded map[string]bool
	Totals    map[Tally]*big.Rat
}

// NewMemory starts with the policy's counters, which other tasks may have raised. counts may be nil.
func NewMemory(counts Counts) *Memory {
	m := &Memory{Counts: Counts{}, ResultSet: rule.ResultSet{}, Succeeded: map[string]bool{}, Totals: map[Tally]*big.Rat{}}
	maps.Copy(m.Counts, counts)
	return m
}

// Clone gives a copy that changes by itself.
func (m *Memory) Clone() *Memory {
	return &Memory{
		Counts: maps.Clone(m.Counts), ResultSet: maps.Clone(m.ResultSet), Carried: m.Carried,
		Succeeded: maps.Clone(m.Succeeded), Totals: maps.Clone(m.Totals),
	}
}

// Marks implements History.
func (m *Memory) Marks() []string { return m.Carried }

// HasSucceeded implements History.
func (m *Memory) HasSucceeded(tool string) bool { return m.Succeeded[tool] }

// Total implements History.
func (m *Memory) Total(tally Tally) *big.Rat {
	if total := m.Totals[tally]; total != nil {
		return total
	}
	return new(big.Rat)
}

// Apply records a forwarded call.
func (m *Memory) Apply(effects Effects) {
	if effects.CountedTool != "" {
		for _, name := range policy.CounterNames(effects.CountedTool) {
			counter, _ := policy.ParseCounter(name)
			m.Counts[counter] = min(m.Counts[counter], math.MaxInt64-1) + 1
		}
	}
	m.Carried = slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.Carried, effects.Marks))))
	for _, addition := range effects.Additions {
		m.Totals[addition.Tally] = new(big.Rat).Add(m.Total(addition.Tally), addition.Amount)
	}
}

// Learn records a success.
func (m *Memory) Learn(evidence Evidence) {
	if evidence.Succeeded != "" {
		m.Succeeded[evidence.Succeeded] = true
	}
	for _, returned := range evidence.Returned {
		m.ResultSet[returned] = true
	}
}
