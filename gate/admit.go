package gate

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/store"
)

// admission is one call's way to a ruling. It knows no transport.
type admission struct {
	gate    *Gate
	rules   *rules
	message *mcp.Message
	call    decision.Call
	// tool is nil if it is not declared, and checked is nil if the call broke a rule.
	tool    *manifest.Tool
	checked *decision.Checked
	// early is the refusal that needed no store, if there is one. If it is final, shadow mode keeps to it too.
	early   decision.Verdict
	isFinal bool
	// attempt is nil unless the call is an operation.
	attempt *attempt
	entry   ledger.Entry
	arrived time.Time
	work    *store.Work
	ruling  ruling
	charge  charge
}

// ruling is what becomes of a call: it is forwarded, or replayed, or else refused.
type ruling struct {
	// verdict is what enforce mode decides.
	verdict   decision.Verdict
	isForward bool
	replay    *store.Operation
}

// admit starts to decide a call; calls are decided in the order in which it is called.
func (g *Gate) admit(message *mcp.Message, task jsonval.Object, objection rule.Reason) *admission {
	a := &admission{gate: g, rules: g.rules.Load(), message: message, call: decision.Call{Task: task}}
	a.check()
	if objection != "" {
		a.early, a.isFinal = a.refusal(objection), true
	}
	if a.tool != nil && a.tool.Effect != manifest.Read && !a.isFinal && (a.checked != nil || g.config.Shadow) {
		a.beOperation()
	}
	return a.submit()
}

// refuseUnread records a message that is not read.
func (g *Gate) refuseUnread(ambiguity *mcp.Ambiguity, task jsonval.Object) *admission {
	a := &admission{gate: g, rules: g.rules.Load(), call: decision.Call{Task: task}, isFinal: true}
	a.entry = a.rules.entry
	a.early = a.refusal(rule.Reason(ambiguity.Reason), ambiguity.Why)
	return a.submit()
}

func (a *admission) check() {
	name, isString := mcp.String(a.message.Params.Get("name"))
	if arguments := a.message.Params.Get("arguments"); arguments != nil {
		a.call.Arguments, _ = jsonval.Parse(string(arguments)) // the whole message was read strictly
	}
	a.call.Tool, a.tool = name, a.rules.manifest.Tool(name)
	a.checked, a.early = a.rules.Check(a.call)
	a.entry = a.rules.entry
	a.entry.Tool = ledger.Optional(shortName(name))
	if a.checked != nil {
		a.entry.ArgsFingerprint = a.gate.hide(a.checked.Fingerprint())
	} else if isString {
		a.entry.ArgsFingerprint = a.gate.hide(a.rules.Fingerprint(name, a.call.Arguments))
	}
}

// shortName keeps what an agent calls a tool from filling the ledger or the log.
func shortName(name string) string {
	count := 0
	for offset := range name {
		if count++; count > 128 {
			return string([]byte(name[:offset]))
		}
	}
	return name
}

// hide keys a fingerprint, since a reader could otherwise guess arguments and check the guess.
func (g *Gate) hide(fingerprint string) ledger.Optional {
	if fingerprint == "" {
		return ""
	}
	mac := hmac.New(sha256.New, g.fingerprintKey)
	mac.Write([]byte(fingerprint))
	return ledger.Optional("hmac-sha256:" + hex.EncodeToString(mac.Sum(nil)))
}

func (a *admission) submit() *admission {
	a.entry.TaskID = ledger.Optional(decision.TaskID(a.call.Task))
	parts := store.Ledger
	if a.checked != nil && !a.isFinal {
		if parts |= store.Counters; a.rules.MayNeedApproval(a.tool) {
			parts |= store.Operations
		}
	}
	if a.attempt != nil {
		parts |= store.Operations
	}
	a.arrived = time.Now()
	a.work = a.gate.store.Submit(parts, store.Patience, a.decide)
	return a
}

// decide is the one transaction: operation, policy, approval and entry.
func (a *admission) decide(tx *store.Tx) {
	entry := a.entry
	a.ruling, a.charge = ruling{verdict: a.early}, charge{}
	var resumed *store.Operation
	isAnswered := a.isFinal
	if a.attempt != nil {
		resumed, isAnswered = a.consultOperation(tx)
		a.attempt.resumed = resumed
	}
	switch {
	case isAnswered || a.early.Outcome != "":
	case resumed != nil:
		a.ruling.verdict, entry.Approval = a.resume(tx, resumed)
		a.charge = charge{} // a receipt stays with the operation, even if this leg is never sent
	default:
		if a.ruling.verdict = a.authorize(tx, 0); a.ruling.verdict.Outcome == decision.RequireApproval {
			a.ruling.verdict, entry.Approval = a.seekApproval(tx, a.ruling.verdict)
		}
		if a.ruling.verdict.Outcome == decision.Allow {
			a.charge.counter = a.rules.counterName(a.tool.Name)
			a.charge.second = tx.Increment(a.charge.counter)
		}
	}
	a.ruling.isForward = !isAnswered && (a.ruling.verdict.Outcome == decision.Allow || a.gate.config.Shadow)
	entry = a.ruling.recordedIn(entry)
	if isAnswered && !a.isFinal && a.gate.config.Shadow {
		a.recordAsEnforced(&entry)
	}
	if a.ruling.isForward && a.attempt != nil {
		a.beginAttempt(tx, entry)
	}
	tx.Append(entry)
}

// authorize asks the policy. ownCalls is how often this very call has been counted already.
func (a *admission) authorize(tx *store.Tx, ownCalls int64) decision.Verdict {
	circumstances := decision.Circumstances{Time: tx.Now, Counters: map[policy.Counter]int64{}}
	for _, counter := range a.rules.Counters(a.tool) {
		count := tx.Count(a.rules.counterName(counter.Tool), counter.Window)
		if counter.Tool == a.tool.Name {
			count = max(count-ownCalls, 0)
		}
		circumstances.Counters[counter] = count
	}
	return a.rules.Authorize(a.checked, circumstances)
}

func (r ruling) recordedIn(entry ledger.Entry) ledger.Entry {
	entry.Decision, entry.Reason, entry.Path, entry.Forwarded = string(decision.Allow), "ok", ledger.Optional(r.verdict.Path), r.isForward
	if r.verdict.Reason != "" {
		entry.Decision, entry.Reason = string(r.verdict.Outcome), string(r.verdict.Reason)
	}
	if r.replay != nil {
		entry.Event = ledger.Replay
	}
	return entry
}

// recordAsEnforced is for a call that an operation has answered in shadow mode, where enforce would have refused it or its first attempt.
func (a *admission) recordAsEnforced(entry *ledger.Entry) {
	if first := a.ruling.replay; a.early.Outcome != "" {
		*entry = ruling{verdict: a.early, replay: first}.recordedIn(*entry)
	} else if first != nil {
		entry.Decision, entry.Reason = first.Call.Decision, first.Call.Reason
	}
}

// wait gives the ruling once it is durable. If it cannot be stored, nothing is forwarded.
func (a *admission) wait() ruling {
	if err := a.work.Wait(); err != nil {
		a.refuseForStore(err)
	}
	a.logRefusal()
	a.gate.metrics.count(a)
	return a.ruling
}

func (a *admission) refuseForStore(err error) {
	reason := decision.FailClosed
	if failure, is := errors.AsType[*store.Failure](err); is && failure.Parts&store.Operations != 0 && a.attempt != nil {
		reason = operationsUnavailable
	}
	a.ruling = ruling{verdict: a.refusal(reason, err.Error())}
	if a.early.Outcome != "" && (a.isFinal || !a.gate.config.Shadow) {
		a.ruling.verdict = a.early
	}
	entry, attempt := a.ruling.recordedIn(a.entry), a.attempt
	entry.Time = ledger.Timestamp(time.Now())
	a.gate.upkeep.release(attempt)
	a.gate.upkeep.catchUpLater(func(tx *store.Tx) {
		tx.Append(entry)
		if attempt != nil {
			attempt.settle(tx, attempt.unsent()) // in case its commit went through after all
		}
	})
}
