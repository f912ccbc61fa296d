package admit

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// MaxHandleAge is the longest that work in the background is waited for.
const MaxHandleAge = 24 * time.Hour

// operation identifies the side effect that a call asks for.
type operation struct {
	id string
	// argumentsHash is that of the canonical arguments. If those have lost digits, a hash with all of them follows it.
	argumentsHash []byte
	// requestStateHash is nil unless the call brings a request state.
	requestStateHash []byte
}

func (a *Admitter) keyedHash(parts ...string) []byte {
	return store.KeyedHash(a.operationKey, parts...)
}

func (a *Admitter) operationID(parts ...string) string {
	return "op-" + hex.EncodeToString(a.keyedHash(parts...)[:16])
}

func (a *Admitter) hashRequestState(state []byte) []byte {
	if state == nil {
		return nil
	}
	return a.keyedHash("requestState", string(state))
}

// identifyOperation leaves t.operation nil for a call that has no side effect, or that lacks what would tell it from others.
func (t *Ticket) identifyOperation() {
	if !t.hasSideEffect() {
		return
	}
	release, taskID := t.rules.Manifest.Release, string(t.entry.TaskID)
	t.taskKey = t.admitter.keyedHash(taskID)[:16] // another release in the same task may write to the same place
	if t.IsNotification || taskID == "" && decision.NeedsTaskID(t.tool) {
		return
	}
	arguments := t.canonicalArguments()
	parts := []string{release, t.tool.Name, taskID, arguments}
	if t.tool.IdempotencyKey != nil {
		key, isRendered := t.idempotencyKey()
		if !isRendered {
			return
		}
		parts = []string{release, t.tool.Name, key}
	}
	t.operation = &operation{
		id:               t.admitter.operationID(parts...),
		argumentsHash:    t.admitter.keyedHash(arguments),
		requestStateHash: t.admitter.hashRequestState(t.RequestState),
	}
	if exact := decision.ExactArguments(t.arguments, arguments); exact != arguments {
		t.operation.argumentsHash = append(t.operation.argumentsHash, t.admitter.keyedHash(exact)...)
	}
}

func (t *Ticket) canonicalArguments() string {
	switch {
	case t.arguments == nil:
		return "{}"
	case jsonval.Overflows(t.arguments):
		return string(t.Arguments)
	}
	return string(jsonval.Canonical(t.arguments))
}

// idempotencyKey is also for a call that broke a rule, and is forwarded all the same.
func (t *Ticket) idempotencyKey() (key string, isRendered bool) {
	if t.checked != nil {
		return *t.checked.IdempotencyKey, true
	}
	if jsonval.Overflows(t.arguments) {
		return "", false
	}
	arguments, _ := t.arguments.(jsonval.Object)
	key, missing := t.tool.IdempotencyKey.Parsed.Render(arguments, t.Task)
	return key, missing == nil
}

func (o *operation) hasArgumentsOf(stored *store.Operation) bool {
	return bytes.HasPrefix(stored.ArgumentsHash, o.argumentsHash[:sha256.Size])
}

// idOfItsOwn is for a call that runs in shadow mode although its operation is another call's.
func (t *Ticket) idOfItsOwn() string {
	return t.admitter.operationID(t.operation.id, string(t.operation.argumentsHash), t.entry.Server)
}

func (t *Ticket) storedOperation(tx *store.Tx) *store.Operation {
	if t.operation == nil {
		return nil
	}
	return tx.Operation(t.operation.id)
}

// answerFrom answers a call from its operation, unless the call may run. earlier may be nil.
func (t *Ticket) answerFrom(tx *store.Tx, earlier *store.Operation) (ruling Ruling, isAnswered bool) {
	if earlier == nil {
		return Ruling{}, false
	}
	if why := t.whyConflicting(earlier); why != "" {
		return t.refuseRetry(earlier, decision.OperationConflict, why), true
	}
	state := earlier.StateAt(tx.Now)
	switch state {
	case store.InFlight, store.Unknown:
		handle := t.usableHandle(earlier)
		if handle != nil && state == store.InFlight && t.isRetryOf(tx, earlier) {
			return t.replay(earlier, Replay{Handle: handle}), true
		}
		ruling = t.refuseRetry(earlier, ReconcileBeforeRetry, "the same call was forwarded before, and its operation is "+string(state))
		// Under `repeat: run` it would not get the result, but ask to run again.
		if state == store.InFlight && t.tool.Repeat != manifest.Run && t.admitter.ApprovalWait() > 0 {
			ruling.Pending = &Pending{running: earlier.ID, revision: noRevision}
		}
		return ruling, true
	case store.Done:
		if t.tool.Repeat != manifest.Run {
			return t.answerFromDone(tx, earlier), true
		}
	case store.AwaitingInput:
		if t.operation.requestStateHash != nil && !bytes.Equal(t.operation.requestStateHash, earlier.RequestStateHash) {
			return t.refuseRetry(earlier, decision.OperationConflict, "its requestState is not the one that the server last gave"), true
		}
	case store.Failed, store.NotApplied:
	}
	return Ruling{}, false
}

// whyConflicting is "" unless the operation is another call's. Another server or other digits matter only where the call
// would get that one's answer. To run it as new would repeat it after a server is renamed, or a client rounds in another way.
func (t *Ticket) whyConflicting(earlier *store.Operation) string {
	hasAnswer := earlier.State == store.AwaitingInput || earlier.State == store.InFlight && earlier.Handle != nil ||
		earlier.State == store.Done && t.tool.Repeat != manifest.Run
	switch {
	case !t.operation.hasArgumentsOf(earlier):
		return decision.WhyConflicting(t.tool)
	case !hasAnswer, earlier.Call.Server == "": // format 1 of the database kept neither
		return ""
	case earlier.Call.Server != t.entry.Server:
		return "the same call went to " + otherServerAdvice(earlier.Call.Server)
	case !bytes.Equal(earlier.ArgumentsHash, t.operation.argumentsHash):
		return decision.WhyConflicting(t.tool)
	}
	return ""
}

func (t *Ticket) answerFromDone(tx *store.Tx, done *store.Operation) Ruling {
	replay := Replay{Result: done.Result, IsAssumed: !t.tool.AlwaysReplays()}
	if done.Result == nil {
		replay.Handle = t.usableHandle(done)
	}
	if replay.Result == nil && replay.Handle == nil {
		return t.refuseRetry(done, decision.AlreadyDone, "the same call has taken effect, and its result is not known")
	}
	if t.isRetryOf(tx, done) {
		return t.replay(done, replay)
	}
	ruling := t.refuseRetry(done, decision.AlreadyDone, "")
	ruling.Grounds = []decision.Ground{t.rules.ToolGround(t.tool, "the same call was done over ten minutes ago, or before another side effect of this task; "+
		"give the tool `repeat: run` to run it again, or `repeat: replay` to answer with its first result")}
	return ruling
}

// isRetryOf reports whether the call may be taken for a retry, and not for a wish to do the same again.
func (t *Ticket) isRetryOf(tx *store.Tx, earlier *store.Operation) bool {
	return t.tool.AlwaysReplays() || tx.IsInReplayWindow(t.taskKey, earlier.ID)
}

// usableHandle is nil for another task, to which a handle would open work that is not its own.
func (t *Ticket) usableHandle(earlier *store.Operation) []byte {
	if earlier.Handle == nil || earlier.Call.TaskID != t.entry.TaskID || t.TakesHandle == nil || !t.TakesHandle(earlier.ID, earlier.Handle) {
		return nil
	}
	return earlier.Handle
}

func (t *Ticket) replay(earlier *store.Operation, replay Replay) Ruling {
	return Ruling{Verdict: t.allowance(), Replay: &replay, OperationID: earlier.ID}
}

func (t *Ticket) refuseRetry(earlier *store.Operation, reason rule.Reason, why string) Ruling {
	return Ruling{Verdict: t.refusal(reason, why), OperationID: earlier.ID}
}

// continuationOf gives earlier if the call brings the input that it awaits, in the task that it was allowed in, and else nil.
func (t *Ticket) continuationOf(earlier *store.Operation) *store.Operation {
	isContinued := earlier != nil && earlier.State == store.AwaitingInput &&
		bytes.Equal(earlier.RequestStateHash, t.operation.requestStateHash) && (t.RequestState != nil || t.HasInput) &&
		earlier.Call.TaskID == t.entry.TaskID && earlier.Call.Decision == string(decision.Allow)
	if !isContinued {
		return nil
	}
	return earlier
}
