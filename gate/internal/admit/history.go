package admit

import (
	"math/big"
	"slices"
	"strconv"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
)

// historyKeys say where a call's history is stored. They are hashed before the store's lock is taken.
type historyKeys struct {
	task          store.Task
	prerequisites map[string]store.Key
	totals        map[decision.Tally]store.Total
	// wanted are all that the decision may read.
	wanted []store.Key
	// A read has no operation, yet must not count twice when it is sent again with the input that the server asked for.
	// So call identifies a read that has limits, and is nil for all else. continuation is set if such a read brings input.
	call         []byte
	continuation store.Key
}

func (a *Admitter) storedTask(rules *Rules, taskID string) store.Task {
	return store.NewTask(a.operationKey, rules.entry.Mode, rules.Manifest.Release, taskID)
}

// findHistory leaves t.history nil for a call that neither reads nor adds to any.
func (t *Ticket) findHistory() {
	if t.checked == nil || t.byRules.Outcome != decision.Allow {
		return
	}
	usesTask := t.rules.UsesTaskHistory(t.tool)
	if !usesTask && t.tool.Limits == nil && !t.isAwaited() {
		return
	}
	keys := &historyKeys{
		task:          t.admitter.storedTask(t.rules, string(t.entry.TaskID)),
		prerequisites: map[string]store.Key{}, totals: map[decision.Tally]store.Total{},
	}
	if usesTask {
		keys.wanted = append(keys.wanted, keys.task.Marks())
	}
	for _, name := range t.tool.After {
		keys.prerequisites[name.Text] = keys.task.Success(name.Text)
		keys.wanted = append(keys.wanted, keys.prerequisites[name.Text])
	}
	for _, addition := range t.checked.Additions {
		keys.totals[addition.Tally] = keys.task.Total(addition.Tally)
		keys.wanted = append(keys.wanted, keys.totals[addition.Tally].Key)
	}
	if t.tool.Limits != nil && t.CallsReadTool() {
		keys.call = []byte(t.checked.Fingerprint())
		if t.RequestState != nil || t.HasInput {
			keys.continuation = keys.task.Continuation(keys.call, t.RequestState)
			keys.wanted = append(keys.wanted, keys.continuation)
		}
	}
	t.history = keys
}

func (t *Ticket) wantedKeys() []store.Key {
	if t.history == nil {
		return nil
	}
	return t.history.wanted
}

// continuesRead reports whether the call brings the input that a read, which has been counted, has asked for.
func (t *Ticket) continuesRead(tx *store.Tx) bool {
	return t.history != nil && t.history.continuation != "" && tx.Knows(t.history.continuation)
}

// storedHistory is the decision.History of one call, as a transaction sees it.
type storedHistory struct {
	tx    *store.Tx
	rules *Rules
	// keys is nil for a call that asks only for counters.
	keys *historyKeys
	// A call that goes on with input has been counted already: as countedTool, and if isCharged under its limits.
	countedTool string
	isCharged   bool
}

func (t *Ticket) historyIn(tx *store.Tx) storedHistory {
	return storedHistory{tx: tx, rules: t.rules, keys: t.history}
}

// counterName keeps releases apart, and a shadow run from the real one.
func (r *Rules) counterName(tool string) string {
	return r.entry.Mode + " " + strconv.Quote(r.Manifest.Release) + " " + strconv.Quote(tool)
}

func (h storedHistory) Count(counter policy.Counter) int64 {
	count := h.tx.Count(h.rules.counterName(counter.Tool), counter.Window)
	if counter.Tool == h.countedTool {
		return max(count-1, 0)
	}
	return count
}

func (h storedHistory) Marks() []string { return h.tx.Marks(h.keys.task) }

func (h storedHistory) HasSucceeded(tool string) bool { return h.tx.Knows(h.keys.prerequisites[tool]) }

func (h storedHistory) Total(tally decision.Tally) *big.Rat {
	if h.isCharged {
		return new(big.Rat)
	}
	return h.tx.Total(h.keys.totals[tally])
}

// appliedEffects say where a call's effects were stored, so that they can be undone if it does not run.
type appliedEffects struct {
	// counter is "" if the call was not counted.
	counter string
	second  int64
	charges []store.Charge
}

func (h storedHistory) apply(effects decision.Effects) (applied appliedEffects) {
	if effects.CountedTool != "" {
		applied.counter = h.rules.counterName(effects.CountedTool)
		applied.second = h.tx.Increment(applied.counter)
	}
	if h.keys == nil {
		return applied
	}
	h.tx.Mark(h.keys.task, effects.Marks)
	for _, addition := range effects.Additions {
		applied.charges = append(applied.charges, h.tx.Add(h.keys.totals[addition.Tally], addition.Amount))
	}
	return applied
}

func (a appliedEffects) uncount(tx *store.Tx) {
	if a.counter != "" {
		tx.Decrement(a.counter, a.second)
	}
}

// ownCharges are those that no operation keeps. The others are refunded through their operation, so that it happens once.
func (t *Ticket) ownCharges() []store.Charge {
	if t.plan.attempt != nil || t.plan.adopted != nil {
		return nil
	}
	return t.applied.charges
}

// footprint is what the call's operation keeps of its effects, or nil.
func (t *Ticket) footprint() *store.Footprint {
	footprint := store.Footprint{Marks: t.plan.effects.Marks, Charges: t.applied.charges}
	if a := t.plan.attempt; a != nil && a.continued != nil && a.continued.Footprint != nil {
		footprint.Marks = slices.Compact(slices.Sorted(slices.Values(slices.Concat(footprint.Marks, a.continued.Footprint.Marks))))
		footprint.Charges = slices.Concat(footprint.Charges, a.continued.Footprint.Charges)
	}
	if len(footprint.Marks) == 0 && len(footprint.Charges) == 0 {
		return nil
	}
	return &footprint
}

// planReplay marks the task, since the agent reads the stored result. The task may never have had those marks, or have been forgotten since.
func (t *Ticket) planReplay(tx *store.Tx, p *plan, earlier *store.Operation) {
	if t.history == nil || t.entry.TaskID == "" {
		return
	}
	first := earlier.Call
	isOwn := first.TaskID == t.entry.TaskID && first.Mode == t.entry.Mode && first.Decision == string(decision.Allow)
	if !isOwn || first.Release != t.entry.Release || first.PolicyDigest != t.entry.PolicyDigest {
		p.effects.Marks, p.isEvidence = t.rules.AuthorizeReplay(t.checked, decision.Circumstances{History: t.historyIn(tx), Time: tx.Now})
	}
	if earlier.Footprint != nil {
		p.effects.Marks = append(p.effects.Marks, earlier.Footprint.Marks...)
	}
	p.isEvidence = p.isEvidence || isOwn
}
