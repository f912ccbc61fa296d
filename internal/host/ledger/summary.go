package ledger

import (
	"cmp"
	"maps"
	"slices"
)

// Group is what a summary counts calls by.
type Group struct {
	Tool   Optional `json:"tool"`
	Reason string   `json:"reason"`
	Mode   string   `json:"mode"`
}

// Count is one line of a summary.
type Count struct {
	Group
	Calls     int `json:"calls"`
	Forwarded int `json:"forwarded"`
}

// Summary counts calls.
type Summary map[Group]Count

// Add counts an entry. A call that never left the gate is not among the forwarded ones.
func (s Summary) Add(entry Entry) {
	group := Group{Tool: entry.Tool, Reason: entry.Reason, Mode: entry.Mode}
	count := s[group]
	switch {
	case entry.IsCall():
		count.Calls++
		if entry.Forwarded {
			count.Forwarded++
		}
	case entry.Outcome == NotSent && count.Forwarded > 0:
		count.Forwarded--
	default:
		return
	}
	count.Group = group
	s[group] = count
}

// Counts are sorted by tool, reason and mode.
func (s Summary) Counts() []Count {
	return slices.SortedFunc(maps.Values(s), func(a, b Count) int {
		return cmp.Or(cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Mode, b.Mode))
	})
}
