package admit

import (
	"fmt"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
)

// storedHistory is the decision.History of one release, as a transaction sees it.
type storedHistory struct {
	decision.Counts
	tx    *store.Tx
	rules *Rules
	// ownEffects are left out. They are those of a call that goes on with input, and so has been counted already.
	ownEffects decision.Effects
}

// counterName keeps releases apart, and a shadow run from the real one.
func (h storedHistory) counterName(tool string) string {
	return fmt.Sprintf("%s %q %q", h.rules.entry.Mode, h.rules.Manifest.Release, tool)
}

func (h storedHistory) Count(counter policy.Counter) int64 {
	count := h.tx.Count(h.counterName(counter.Tool), counter.Window)
	if counter.Tool == h.ownEffects.CountedTool {
		return max(count-1, 0)
	}
	return count
}

// appliedEffects say where a call's effects were stored, so that they can be undone if it is never sent.
type appliedEffects struct {
	// counter is "" if the call was not counted.
	counter string
	second  int64
}

func (h storedHistory) apply(effects decision.Effects) appliedEffects {
	if effects.CountedTool == "" {
		return appliedEffects{}
	}
	counter := h.counterName(effects.CountedTool)
	return appliedEffects{counter: counter, second: h.tx.Increment(counter)}
}

func (a appliedEffects) undo(tx *store.Tx) {
	if a.counter != "" {
		tx.Decrement(a.counter, a.second)
	}
}
