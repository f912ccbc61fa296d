package admit

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// maxNameLength keeps what an agent calls a tool or a method from filling the ledger or the log.
const maxNameLength = 128

// applyRules decides all that needs no lock on the store, and fills in the ledger entry.
func (t *Ticket) applyRules() {
	if t.Arguments != nil {
		t.arguments, _ = jsonval.Parse(string(t.Arguments)) // the whole message was read strictly
	}
	if t.Kind == ToolCall {
		t.tool = t.rules.ToolNamed(t.Name)
	}
	var lookUpErr error
	t.results, lookUpErr = t.admitter.lookUp(t.rules, t.Task, t.questions())
	switch t.Kind {
	case Unreadable:
	case ToolCall:
		t.checkToolCall()
	case ResourceRead, Subscription:
		t.byRules = t.checkResources()
	case Prompt:
		t.byRules = t.rules.CheckPrompt(t.Name, t.arguments, t.call().Environment())
	case Method:
		t.byRules = t.rules.CheckMethod(t.Method)
	}
	if lookUpErr != nil {
		t.byRules = t.refusal(decision.FailClosed, lookUpErr.Error())
	}
	t.byRules.Tool = t.subject()
	// That a tool is not declared says more than that it is not pinned.
	if t.Objection.Reason != "" && (t.Objection.Reason != ToolDrift || t.tool != nil) {
		t.byRules = t.refusal(t.Objection.Reason, t.Objection.Why)
	}
	t.entry.Tool = ledger.Optional(shorten(t.subject()))
	t.entry.TaskID = ledger.Optional(decision.TaskID(t.Task))
	t.entry.ArgsFingerprint = t.admitter.fingerprintKey.Hide(t.fingerprint())
	if t.tool != nil && t.tool.Record != nil {
		t.entry.Recorded = ledger.Recorded(t.tool.Recorded(t.arguments))
	}
}

func (t *Ticket) call() decision.Call {
	return decision.Call{Tool: t.subject(), Arguments: t.arguments, Task: t.Task, FollowLinks: t.FollowLinks, Results: t.results}
}

func (t *Ticket) checkToolCall() {
	if t.tool == nil {
		t.byRules = t.rules.Undeclared(t.Name) // even if that is the key of another gate's tool
		return
	}
	t.checked, t.byRules = t.rules.Check(t.call())
	switch {
	case t.checked == nil:
	case decision.NeedsTaskID(t.tool) && decision.TaskID(t.Task) == "":
		t.byRules = t.refusal(rule.TaskContextMissing, "a side effect with no idempotency_key needs a taskId in the task context")
	case decision.TaskID(t.Task) == "" && t.rules.UsesTaskHistory(t.tool):
		t.byRules = t.refusal(rule.TaskContextMissing, "a call that reads or adds to its task's history needs a taskId in the task context")
	case t.IsNotification && t.tool.Effect != manifest.Read:
		t.byRules = t.refusal(RequestIDMissing, "a side effect cannot be a notification, since only an answer settles it")
	default:
		t.byRules = t.allowance()
	}
}

func (t *Ticket) checkResources() decision.Verdict {
	for _, uri := range t.URIs {
		if verdict := t.rules.CheckResource(uri, t.call().Environment()); verdict.Outcome != decision.Allow {
			return verdict
		}
	}
	return t.allowance()
}

// subject is what the ledger and a refusal give as the tool.
func (t *Ticket) subject() string {
	switch {
	case t.tool != nil:
		return t.tool.Name
	case t.Kind == ToolCall:
		return t.Name
	}
	return t.Method
}

func (t *Ticket) fingerprint() string {
	switch {
	case t.checked != nil:
		return t.checked.Fingerprint()
	case t.subject() == "":
		return ""
	case t.Kind == Prompt:
		return t.rules.Fingerprint(t.Method, jsonval.Object{"name": t.Name, "arguments": t.arguments})
	case t.URIs != nil:
		return t.rules.Fingerprint(t.Method, t.URIs)
	}
	return t.rules.Fingerprint(t.subject(), t.arguments)
}

func shorten(name string) string {
	count := 0
	for offset := range name {
		if count == maxNameLength {
			return string([]byte(name[:offset])) // a copy, so that the long name can be freed
		}
		count++
	}
	return name
}

func (t *Ticket) allowance() decision.Verdict {
	return decision.Verdict{Outcome: decision.Allow, Refusal: decision.Refusal{Tool: t.subject(), Release: t.entry.Release}}
}

func (t *Ticket) refusal(reason rule.Reason, why string) decision.Verdict {
	verdict := t.allowance()
	verdict.Outcome, verdict.Reason = decision.Deny, reason
	if why != "" {
		verdict.Grounds = []decision.Ground{{Why: why}}
	}
	return verdict
}
