package decision

import (
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
)

// Circumstances are what a decision knows beyond the call.
type Circumstances struct {
	// History is nil where nothing has happened yet.
	History History
	Time    time.Time
}

// History is a read-only view of the calls that came before. A gate reads it from its store, and all else uses Counts.
// A decision asks only for what it needs, and never changes it: its verdict says what forwarding the call would add.
type History interface {
	// Count is the number of calls to a tool that were forwarded within a window that ends now.
	Count(policy.Counter) int64
}

// Effects are what a call adds to the history, if it is forwarded.
type Effects struct {
	// CountedTool is the tool whose counters go up by one, or "".
	CountedTool string
}

// Counts is a History in memory.
type Counts map[policy.Counter]int64

// Count is 0 for a counter that the map lacks.
func (c Counts) Count(counter policy.Counter) int64 { return c[counter] }

// countsFor reads the counters that the policies for a tool use.
func (d *Decider) countsFor(tool string, history History) Counts {
	used := d.authorizer.Counters(tool)
	if history == nil || len(used) == 0 {
		return nil
	}
	counts := make(Counts, len(used))
	for _, counter := range used {
		counts[counter] = history.Count(counter)
	}
	return counts
}
