package decision

import (
	"math/big"
	"slices"
	"strconv"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Circumstances are what a decision knows beyond the call.
type Circumstances struct {
	// History is nil where nothing has happened yet.
	History History
	Time    time.Time
}

// History is a read-only view of the calls that came before. A gate reads it from its store, and all else keeps it in memory.
// A decision asks only for what it needs, and never changes it: its verdict says what forwarding the call would add.
type History interface {
	// Count is the number of calls to a tool that were forwarded within a window that ends now.
	Count(policy.Counter) int64
	// Marks are those that the task carries.
	Marks() []string
	// HasSucceeded reports whether a tool has answered with success in the task.
	HasSucceeded(tool string) bool
	// Total is what the forwarded calls have added to a tally. The caller does not change it.
	Total(Tally) *big.Rat
}

// Tally names the running total behind a limit. It leaves out `max` and `then`, so that changing those keeps the total,
// and so that limits which differ only there share one.
type Tally struct {
	Tool string
	// Sum and By are as the limit spells them, or "".
	Sum, By string
	// Window is 0 for a total that belongs to one task.
	Window time.Duration
	// Group is the call's value at By, as Tool.GroupOf spells it. It is the caller's, so it is never stored or logged as it is.
	Group string
}

// Addition is a call's part in a total.
type Addition struct {
	Tally  Tally
	Amount *big.Rat
}

// Effects are what a call adds to the history, if it is forwarded.
type Effects struct {
	// CountedTool is the tool whose counters go up by one, or "".
	CountedTool string
	// Marks are sorted. The task may carry some of them already.
	Marks []string
	// Additions have each tally once.
	Additions []Addition
}

func effectsOf(call *Checked, said policy.Decision) Effects {
	effects := Effects{CountedTool: call.Tool.Name, Marks: marksOf(call.Tool, said.Marks)}
	for _, addition := range call.Additions {
		if !slices.ContainsFunc(effects.Additions, func(other Addition) bool { return other.Tally == addition.Tally }) {
			effects.Additions = append(effects.Additions, addition)
		}
	}
	return effects
}

func marksOf(tool *manifest.Tool, ofPolicies []string) []string {
	marks := append(manifest.Texts(tool.Marks), ofPolicies...)
	slices.Sort(marks)
	return slices.Compact(marks)
}

// ReadsMarks reports whether Authorize asks for the task's marks.
func (d *Decider) ReadsMarks(tool *manifest.Tool) bool {
	return tool.WhenMarked != nil || d.authorizer != nil && d.authorizer.ReadsMarks(tool.Name)
}

// UsesTaskHistory reports whether a call to a tool reads or changes what is kept for its task, and so needs a taskId.
// A rule with `one_of_result` says so itself, when it is reached.
func (d *Decider) UsesTaskHistory(tool *manifest.Tool) bool {
	return tool.After != nil || tool.Marks != nil || d.ReadsMarks(tool) || d.authorizer != nil && d.authorizer.SetsMarks(tool.Name) ||
		slices.ContainsFunc(tool.Limits, func(limit manifest.Limit) bool { return limit.Window == 0 })
}

// CountersFor are those that the policies for a tool read.
func (d *Decider) CountersFor(tool *manifest.Tool) []policy.Counter {
	if d.authorizer == nil {
		return nil
	}
	return d.authorizer.Counters(tool.Name)
}

// Counts is a History that has only the policy's counters.
type Counts map[policy.Counter]int64

// Count is 0 for a counter that the map lacks.
func (c Counts) Count(counter policy.Counter) int64 { return c[counter] }

// JSON has the counts by their names in a policy.
func (c Counts) JSON() jsonval.Object {
	object := jsonval.Object{}
	for counter, count := range c {
		object[counter.String()] = jsonval.ParseNumber(strconv.FormatInt(count, 10))
	}
	return object
}

// Marks implements History.
func (Counts) Marks() []string { return nil }

// HasSucceeded implements History.
func (Counts) HasSucceeded(string) bool { return false }

// Total implements History.
func (Counts) Total(Tally) *big.Rat { return new(big.Rat) }

// countsFor reads the counters that the policies for a tool use.
func (d *Decider) countsFor(tool string, history History) Counts {
	used := d.authorizer.Counters(tool)
	if len(used) == 0 {
		return nil
	}
	counts := make(Counts, len(used))
	for _, counter := range used {
		counts[counter] = history.Count(counter)
	}
	return counts
}
