package admit

import (
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/events"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
)

// This file makes events from what the store has committed, so none can tell of a ruling that was then rolled back.

func (a *Admitter) startEvents() {
	if a.config.Events.HasDestinations() {
		a.store.Observe(a.emitEvents)
	}
	if a.config.Shadow {
		a.config.Events.Start(nil) // it asks nobody for approval, not even for another gate
	} else {
		a.config.Events.Start(a.claimRequest)
	}
}

func (a *Admitter) emitEvents(recorded store.Recorded) {
	for _, kind := range eventKinds(recorded.Entry) {
		entry := recorded.Entry
		if kind == events.SideEffectUnknown {
			entry.Reason = string(OperationUnknown) // the entry's own is why the call was allowed
		}
		a.config.Events.Emit(events.New(kind, entry, recorded.Hash))
	}
	if recorded.Request != nil {
		a.config.Events.Emit(approvalEvent(recorded))
	}
}

// eventKinds are those that an entry stands for, but for a request for approval, which is made once however often the agent asks.
func eventKinds(entry ledger.Entry) []events.Kind {
	reason, isAllowed := rule.Reason(entry.Reason), entry.Decision == string(decision.Allow)
	switch {
	case entry.Event == ledger.Outcome && entry.Outcome == ledger.Unknown:
		return []events.Kind{events.SideEffectUnknown}
	case entry.Event == ledger.Replay && isAllowed:
		return []events.Kind{events.SideEffectReplayed}
	case entry.Event == ledger.Replay:
		return []events.Kind{events.ShadowFinding, events.SideEffectReplayed}
	case entry.Event != ledger.Call || isAllowed:
		return nil
	case entry.Forwarded:
		return []events.Kind{events.ShadowFinding}
	case reason == ToolDrift:
		return []events.Kind{events.ToolDrift}
	case reason == ApprovalInvalid || reason == ApprovalExpired:
		return []events.Kind{events.ApprovalMismatch}
	case reason == decision.ApprovalRequired:
		return nil
	}
	return []events.Kind{events.DecisionDeny}
}

func approvalEvent(recorded store.Recorded) *events.Event {
	e, request := events.New(events.ApprovalRequested, recorded.Entry, recorded.Hash), recorded.Request
	e.Approval = &events.Approval{
		Fingerprint: request.Fingerprint, TaskID: recorded.Entry.TaskID, Approvers: request.Approvers, Shown: request.Shown, IsTooLarge: request.Request.IsTooLarge,
	}
	return e
}

// claimRequest takes only those of this gate's release, since another agent's gate may share the database and report to other people.
func (a *Admitter) claimRequest(webhookURL string) (*events.Claim, error) {
	delivery, err := a.store.ClaimDelivery(a.keyedHash("webhook", webhookURL), a.Rules().Manifest.Release)
	if delivery == nil {
		return nil, err
	}
	return &events.Claim{Event: approvalEvent(delivery.Recorded), Finish: delivery.Finish}, nil
}

// ReportDrift tells of a tool that has been seen to differ from the lock. That tool is hidden, so no call to it may ever come.
func (a *Admitter) ReportDrift(tool string) {
	rules := a.Rules()
	entry := rules.entry
	if declared := rules.ToolNamed(tool); declared != nil {
		tool = declared.Name
	}
	entry.Time, entry.Tool, entry.Reason = ledger.Timestamp(time.Now()), ledger.Optional(shorten(tool)), string(ToolDrift)
	a.config.Events.Emit(events.New(events.ToolDrift, entry, ""))
}
