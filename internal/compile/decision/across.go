package decision

import (
	"math/big"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// This file applies the rules across calls: `after`, `when_marked` and `limits`.

// measure fills in a call's Additions, or refuses it. The compiler has seen to it that the arguments have what the limits read.
func (d *Decider) measure(call *Checked) *Verdict {
	for _, limit := range call.Tool.Limits {
		addition := Addition{
			Tally:  Tally{Tool: call.Tool.Name, Sum: limit.Sum.String(), By: limit.By.String(), Window: limit.Window},
			Amount: big.NewRat(1, 1),
		}
		if limit.Sum != nil {
			value, _ := jsonval.Lookup(call.Arguments, limit.Sum.Names)
			number, isNumber := value.(jsonval.Number)
			if !isNumber {
				return d.refuseCall(call.Tool, FailClosed, d.ground(limit.Sum.Node, "the limit has no number to add"))
			}
			addition.Amount = number.Size()
		}
		if limit.By != nil {
			holder := call.Arguments
			if limit.By.FromTask {
				holder = call.Task
			}
			value, present := jsonval.Lookup(holder, limit.By.Names)
			if !present || jsonval.Overflows(value) {
				return d.refuseCall(call.Tool, rule.TaskContextMissing, d.ground(limit.By.Node, "the task context has no "+strings.Join(limit.By.Names, ".")))
			}
			addition.Tally.Group = call.Tool.GroupOf(limit, value, call.Task)
		}
		call.Additions = append(call.Additions, addition)
	}
	return nil
}

// checkHistory gives the first refusal or, if there is none, the grounds on which the call needs approval.
func (d *Decider) checkHistory(call *Checked, history History) (refused *Verdict, approvalGrounds []Ground) {
	tool := call.Tool
	for _, name := range tool.After {
		if !history.HasSucceeded(name.Text) {
			return d.refuseCall(tool, PrerequisiteMissing, d.ground(name, diag.Printable(name.Text)+" has not yet answered with success in this task")), nil
		}
	}
	var carried []string
	if tool.WhenMarked != nil {
		carried = history.Marks()
	}
	for _, flow := range tool.WhenMarked {
		if !flow.AppliesTo(carried) {
			continue
		}
		ground := d.ground(flow.Node, "the task is marked "+diag.QuotedList(manifest.Texts(flow.Marks), "and"))
		if flow.Then == manifest.Deny {
			return d.refuseCall(tool, FlowBlocked, ground), nil
		}
		approvalGrounds = append(approvalGrounds, ground)
	}
	for i, limit := range tool.Limits {
		total := new(big.Rat).Add(history.Total(call.Additions[i].Tally), call.Additions[i].Amount)
		if total.Cmp(limit.Max) <= 0 {
			continue
		}
		ground := d.ground(limit.Node, "the call would pass the limit of "+limit.String())
		ground.Detail = func() string {
			return "the call would make " + jsonval.Decimal(total) + ", above the limit of " + limit.String()
		}
		if limit.Then == manifest.Deny {
			return d.refuseCall(tool, LimitExceeded, ground), nil
		}
		approvalGrounds = append(approvalGrounds, ground)
	}
	return nil, approvalGrounds
}

func (d *Decider) refuseCall(tool *manifest.Tool, reason rule.Reason, ground Ground) *Verdict {
	refused := d.verdict(Deny, reason, tool.Name, ground)
	refused.Hint = tool.Args.Hint
	return &refused
}

// AuthorizeReplay says what a call adds to its task's history if it is answered with the stored result of another task's call.
// The agent reads that result, so the task gets the marks. The result is evidence only if the task could have made the call itself,
// limits aside: else one task's approval would unlock the tools of another.
func (d *Decider) AuthorizeReplay(call *Checked, circumstances Circumstances) (marks []string, isEvidence bool) {
	circumstances.History = withoutTotals{circumstances.History}
	isEvidence = d.Authorize(call, circumstances).Outcome == Allow
	if d.authorizer == nil {
		return marksOf(call.Tool, nil), isEvidence
	}
	said := d.askPolicy(call, circumstances)
	if said.Outcome == policy.Denied || said.Outcome == policy.Failed {
		said.Marks = d.authorizer.MarksFor(call.Tool.Name) // which of them the first call had is not known
	}
	return marksOf(call.Tool, said.Marks), isEvidence
}

type withoutTotals struct{ History }

func (withoutTotals) Total(Tally) *big.Rat { return new(big.Rat) }
