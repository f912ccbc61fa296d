package admit

import (
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/approval"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Ticket follows one request, from its arrival through its ruling to its result.
type Ticket struct {
	admitter *Admitter
	rules    *Rules
	arrived  time.Time
	// tool is nil for all but a call to a declared tool.
	tool *manifest.Tool
	// entry is the request's ledger entry, without its decision.
	entry ledger.Entry
	// operation is nil unless the request is an attempt at a side effect.
	operation *operation
	// taskKey names the task in the store. It is set only for a side effect.
	taskKey []byte
	// history is nil unless the call reads or adds to more than the counters.
	history *historyKeys
	// prepared is dropped once there is a ruling, since it holds the arguments.
	*prepared
	// work is nil if there is nothing to record.
	work *store.Work
	// captured is nil for all but a tool call that is captured.
	captured *captured

	plan    plan
	applied appliedEffects
	// isGivenUp is set once the request's result is lost. Only a late success counts after that.
	isGivenUp atomic.Bool
}

// prepared is all that is worked out before the store's lock is taken.
type prepared struct {
	Request
	arguments jsonval.Value
	// results answer what the rules ask about earlier results. They are nil for a task without an id.
	results rule.Results
	// byRules is the verdict of the rules alone. checked is nil for all but a tool call that has passed them.
	byRules decision.Verdict
	checked *decision.Checked
	// mayBeForwarded is false if the refusal is certain.
	mayBeForwarded bool
	filedReceipt   *approval.Filed
	forApprover    forApprover
}

// Decide starts to decide a request. Requests are decided in the order in which it is called.
func (a *Admitter) Decide(request Request) *Ticket {
	t := &Ticket{admitter: a, rules: request.Rules, arrived: time.Now(), entry: request.Rules.entry, prepared: &prepared{Request: request}}
	t.applyRules()
	defer t.capture(request) // last, so that it is written while the store commits
	if t.Kind == Subscription && t.byRules.Outcome == decision.Allow {
		t.plan.Ruling = Ruling{Verdict: t.byRules, IsForwarded: true}
		return t
	}
	makePlan := t.enforce
	t.mayBeForwarded = t.byRules.Outcome == decision.Allow
	if t.rules.IsShadow {
		makePlan = t.shadow()
	}
	if t.mayBeForwarded {
		t.identifyOperation()
		t.findHistory()
		t.readFiledReceipt()
		t.prepareForApprover()
	}
	t.work = a.store.SubmitWanting(t.wants(), t.storeParts(), store.BusyTimeout, func(tx *store.Tx) {
		if t.plan.attempt != nil { // the job runs again, after a rollback
			a.upkeep.releaseLease(t.plan.attempt)
		}
		t.plan = makePlan(tx)
		t.carryOut(tx)
	})
	return t
}

func (t *Ticket) storeParts() store.Parts {
	parts := store.Ledger
	if t.mayBeForwarded && t.checked != nil {
		parts |= store.Counters
	}
	if t.mayBeForwarded && (t.hasSideEffect() || t.mayNeedApproval() || t.wantedKeys() != nil) {
		parts |= store.Operations
	}
	return parts
}

// wants are all that the plan may read.
func (t *Ticket) wants() store.Wants {
	wants := store.Wants{History: t.wantedKeys()}
	if t.operation != nil {
		wants.Operations = append([]string{t.operation.id}, t.shadowOperations()...)
		if !t.tool.AlwaysReplays() {
			wants.ReplayTask = t.taskKey
		}
	}
	if !t.mayBeForwarded || t.checked == nil {
		return wants
	}
	wants.Counts = []store.Count{{Name: t.rules.counterName(t.tool.Name)}}
	for _, counter := range t.rules.CountersFor(t.tool) {
		wants.Counts = append(wants.Counts, store.Count{Name: t.rules.counterName(counter.Tool), Window: counter.Window})
	}
	if t.mayNeedApproval() {
		wants.Approval = &store.WantedApproval{Call: t.approvalCall(), Mode: t.entry.Mode}
		if t.filedReceipt != nil {
			wants.Approval.FiledGrant = approval.IDOf(t.filedReceipt.Receipt)
		}
	}
	return wants
}

// hasSideEffect reports whether the request calls a tool that the manifest says changes something.
func (t *Ticket) hasSideEffect() bool { return t.tool != nil && t.tool.Effect != manifest.Read }

// CallsReadTool reports whether the request calls a tool that the manifest says changes nothing.
func (t *Ticket) CallsReadTool() bool { return t.tool != nil && t.tool.Effect == manifest.Read }

// Done is closed once Wait would not block.
func (t *Ticket) Done() <-chan struct{} {
	if t.work == nil {
		return closed
	}
	return t.work.Done()
}

var closed = func() chan struct{} {
	done := make(chan struct{})
	close(done)
	return done
}()

// Wait gives the ruling once it is durable. If it cannot be stored, nothing is forwarded. It must be called exactly once.
func (t *Ticket) Wait() Ruling {
	if t.work != nil {
		if err := t.work.Wait(); err != nil {
			t.refuseUnrecorded(err)
		}
		t.logRefusal()
		t.admitter.metrics.countRequest(t)
	}
	if waiting := t.plan.waiting; waiting != nil && waiting.Waits {
		t.admitter.encrypter.remember(waiting.Fingerprint, t.forApprover.encrypted)
	}
	ruling := t.plan.Ruling
	t.prepared, t.plan.Replay, t.plan.IdempotencyKey = nil, nil, nil
	return ruling
}

// refuseUnrecorded is for a ruling that the store did not take. The refusal is recorded once the store works again.
func (t *Ticket) refuseUnrecorded(err error) {
	reason := decision.FailClosed
	if failure, is := errors.AsType[*store.Failure](err); is && failure.Parts&store.Operations != 0 && t.operation != nil {
		reason = OperationsUnavailable
	}
	intended := t.plan
	t.plan = plan{Ruling: Ruling{Verdict: t.byRules}}
	if t.mayBeForwarded {
		t.plan.Verdict = t.refusal(reason, err.Error())
	}
	entry := t.recordOf(t.plan)
	entry.Time = ledger.Timestamp(time.Now())
	t.admitter.upkeep.releaseLease(intended.attempt)
	t.admitter.upkeep.addToBacklog(func(tx *store.Tx) {
		tx.Append(entry)
		// The commit may have gone through, with only its answer lost.
		if intended.attempt != nil && intended.attempt.takeBack(tx) {
			tx.Append(notSent(t.recordOf(intended)))
		}
	})
}

func (t *Ticket) logRefusal() {
	ruling := t.plan.Ruling
	if ruling.Reason == "" {
		return
	}
	whys := make([]string, len(ruling.Grounds))
	for i, ground := range ruling.Grounds {
		whys[i] = ground.Why
		if ground.File != nil {
			whys[i] = fileAndLine(ground.File, ground.Span) + ": " + ground.Why
		}
	}
	event := "refused"
	if ruling.IsForwarded || ruling.Replay != nil {
		event = "would have refused"
	}
	details := []any{"reason", string(ruling.Reason)}
	for _, detail := range [][2]string{
		{"tool", string(t.entry.Tool)}, {"path", ruling.Path}, {"operation", ruling.OperationID}, {"why", strings.Join(whys, "; ")},
	} {
		if detail[1] != "" {
			details = append(details, detail[0], detail[1])
		}
	}
	t.admitter.log.Info(event, details...)
}

// OperationID is that of the ruling.
func (t *Ticket) OperationID() string { return t.plan.OperationID }

// Subject is the tool's name, or else the method, as the ledger has it.
func (t *Ticket) Subject() string { return string(t.entry.Tool) }
