package claim

import (
	"slices"
	"strconv"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// obstacles are what the search for a witness has run into.
type obstacles struct {
	// grounds are the places that refused a call, or asked for its approval.
	grounds map[place]bool
	// metPolicy: a call that the proof had let through was not allowed by the policies.
	metPolicy bool
	isTooLong bool
}

type place struct {
	file *source.File
	span source.Span
}

func (o *obstacles) note(verdict decision.Verdict) {
	if o.grounds == nil {
		o.grounds = map[place]bool{}
	}
	for _, ground := range verdict.Grounds {
		o.grounds[place{ground.File, ground.Span}] = true
	}
	o.metPolicy = o.metPolicy || verdict.Reason == decision.PolicyDenied || verdict.Reason == decision.FailClosed || verdict.Outcome == decision.RequireApproval
}

func (in *inquiry) whyUnproved(isComplete bool) string {
	const outlasts = ", and a task may last longer than that; a limit with `per: task` would prove it"
	if in.obstacles.isTooLong {
		return "it seems to be broken, but only by more than " + strconv.Itoa(MaxCalls) + " calls"
	}
	for _, c := range in.callables {
		for _, limit := range c.tool.Limits {
			if limit.Window > 0 && in.obstacles.grounds[place{limit.Node.File(), limit.Node.Span()}] {
				return "it rests on the limit of " + limit.String() + outlasts
			}
		}
	}
	for _, c := range in.callables {
		switch {
		case !in.obstacles.metPolicy:
		case !c.policy.IsExact():
			return "it rests on a policy for " + diag.Printable(c.tool.Name) + " that does more than compare arguments, counters, marks and the time with literals"
		case c.policy.Counters() != nil && in.Over != nil:
			return "it rests on the counter " + diag.Quote(c.policy.Counters()[0].String()) + ", which forgets calls within a day" + outlasts
		}
	}
	return in.whyUndecided(isComplete)
}

func (in *inquiry) whyUndecided(isComplete bool) string {
	tool := in.target.tool
	shared := slices.IndexFunc(in.callables, func(c *callable) bool {
		return slices.ContainsFunc(in.marksOfReplays(c), func(marks set) bool { return len(marks) > 0 })
	})
	switch {
	case !isComplete:
		return "its rules are too intricate to be searched in full"
	case in.Over != nil && tool.RetryErrors && tool.Repeat != manifest.Run:
		return "with `retry_errors`, a call that the server answers with an error is forwarded again; a limit with `per: task` would prove it"
	case shared >= 0:
		return "a retry of another task's call to " + diag.Printable(in.callables[shared].tool.Name) +
			" gives this task its marks, which a policy reads; put `{task.taskId}` in its idempotency key"
	case slices.ContainsFunc(in.callables, func(c *callable) bool { return in.obstacles.metPolicy && len(c.worlds) > 1 }):
		return "it may be broken by calls at different times, or while other tasks change the counters"
	case in.Over != nil:
		return "no calls were found that break it, but no one limit rules them out; a limit with `per: task` and the claim's own `sum` would"
	}
	return "the calls that seemed to break it are refused, but not by a rule that is known to refuse all that are like them"
}
