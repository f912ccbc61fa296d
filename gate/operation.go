package gate

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/internal/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/ledger"
	"github.com/cloakpipe-tools/cloakpipe/internal/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/store"
)

// attempt is one try at an operation.
type attempt struct {
	operationID, name string
	argumentsHash     []byte
	isIrreversible    bool
	// resumed is the operation as it awaited the input that this attempt brings, or nil.
	resumed *store.Operation
}

// keyed hashes parts so that no other parts give the same bytes.
func (g *Gate) keyed(parts ...string) []byte {
	mac := hmac.New(sha256.New, g.operationKey)
	for _, part := range parts {
		mac.Write(binary.BigEndian.AppendUint64(nil, uint64(len(part))))
		mac.Write([]byte(part))
	}
	return mac.Sum(nil)
}

// beOperation names the call's operation. In shadow mode a call that broke a rule has one too, since it will run.
func (a *admission) beOperation() {
	taskID := decision.TaskID(a.call.Task)
	if a.checked != nil && taskID == "" && decision.NeedsTaskID(a.tool) {
		if a.early = a.refusal(rule.TaskContextMissing, "a side effect with no idempotency_key needs a taskId in the task context"); !a.gate.config.Shadow {
			return
		}
	}
	if a.message.ID == nil {
		a.early, a.isFinal = a.refusal(requestIDMissing, "a side effect cannot be a notification, since only an answer settles it"), true
		return
	}
	arguments := a.canonicalArguments()
	parts := []string{a.rules.manifest.Release, a.tool.Name, taskID, arguments}
	if key, has := a.idempotencyKey(); has {
		parts = append(parts[:2], key)
	}
	a.attempt = &attempt{
		operationID: "op-" + hex.EncodeToString(a.gate.keyed(parts...)[:16]), name: rand.Text(),
		argumentsHash: a.gate.keyed(arguments), isIrreversible: a.tool.Effect == manifest.Irreversible,
	}
	a.entry.OperationID = ledger.Optional(a.attempt.operationID)
}

func (a *admission) canonicalArguments() string {
	switch {
	case a.call.Arguments == nil:
		return "{}"
	case jsonval.Overflows(a.call.Arguments):
		return string(a.message.Params.Get("arguments"))
	}
	return string(jsonval.Canonical(a.call.Arguments))
}

func (a *admission) idempotencyKey() (key string, has bool) {
	switch arguments, _ := a.call.Arguments.(jsonval.Object); {
	case a.tool.IdempotencyKey == nil:
	case a.checked != nil:
		return *a.checked.IdempotencyKey, true
	case !jsonval.Overflows(arguments):
		key, missing := a.tool.IdempotencyKey.Parsed.Render(arguments, a.call.Task)
		return key, missing == nil
	}
	return "", false
}

// consultOperation answers a replay, a conflict or an unsettled attempt. It gives the operation if the call brings the input that it awaits.
func (a *admission) consultOperation(tx *store.Tx) (resumed *store.Operation, isAnswered bool) {
	refuse := func(reason rule.Reason, why string) (*store.Operation, bool) {
		a.ruling.verdict = a.refusal(reason, why)
		return nil, true
	}
	op := tx.Operation(a.attempt.operationID)
	requestState := a.message.Params.Get("requestState")
	switch {
	case op == nil:
	case !hmac.Equal(op.ArgumentsHash, a.attempt.argumentsHash):
		return refuse(operationConflict, "an earlier call had the same idempotency key, and other arguments")
	case op.State == store.InFlight || op.State == store.Unknown:
		return refuse(reconcileBeforeRetry, "the same call was forwarded before, and its operation is "+string(op.StateAt(tx.Now)))
	case op.State == store.Done && a.tool.Repeat != manifest.Run:
		a.ruling.replay = op
		return nil, true
	case op.State != store.AwaitingInput:
	case bytes.Equal(op.RequestStateHash, a.gate.hashRequestState(requestState)):
		if (op.RequestStateHash != nil || a.message.Params.Get("inputResponses") != nil) && a.isStillAllowed(tx, op) {
			return op, false
		}
	case a.gate.hashRequestState(requestState) != nil:
		return refuse(operationConflict, "its requestState is not the one that the server last gave")
	}
	return nil, false
}

func (g *Gate) hashRequestState(state jsontext.Value) []byte {
	if state == nil || state.Kind() == 'n' {
		return nil
	}
	state = state.Clone()
	_ = state.Canonicalize() // what it cannot read stays as it was sent
	return g.keyed("requestState", string(state))
}

// isStillAllowed reports whether what allowed an operation's last leg holds for this call too.
func (a *admission) isStillAllowed(tx *store.Tx, op *store.Operation) bool {
	if a.checked == nil || op.Call.TaskID != a.entry.TaskID || op.Call.Decision != string(decision.Allow) {
		return false
	}
	denied := tx.Approval(a.approvalCall()).DeniedAt
	return denied.IsZero() || ledger.Timestamp(denied) < op.Call.Time
}

// resume asks the policy again, as if the call had not been counted. Its receipt holds on, but only for the manifest that it was given for.
func (a *admission) resume(tx *store.Tx, op *store.Operation) (decision.Verdict, ledger.Optional) {
	switch verdict := a.authorize(tx, 1); {
	case verdict.Outcome != decision.RequireApproval:
		return verdict, ""
	case op.Call.Approval == "" || op.Call.Release != a.entry.Release:
		return a.seekApproval(tx, verdict)
	}
	return decision.Verdict{Outcome: decision.Allow}, op.Call.Approval
}

func (a *admission) beginAttempt(tx *store.Tx, entry ledger.Entry) {
	entry.Time = ledger.Timestamp(tx.Now)
	tx.Begin(store.Operation{ID: a.attempt.operationID, Tool: a.tool.Name, Attempt: a.attempt.name, ArgumentsHash: a.attempt.argumentsHash, Call: entry})
	a.gate.upkeep.hold(a.attempt)
}

// ending is how an attempt has ended.
type ending struct {
	state                    store.State
	result, requestStateHash []byte
	// isCertain: it settles even an operation that has been given up on.
	isCertain bool
}

var unknown = ending{state: store.Unknown}

// unsent ends a request that no server has seen. One that awaited input still does. t is nil for a request that is no operation.
func (t *attempt) unsent() ending {
	if t != nil && t.resumed != nil {
		return ending{state: store.AwaitingInput, requestStateHash: t.resumed.RequestStateHash, isCertain: true}
	}
	return ending{state: store.Failed, isCertain: true}
}

// endingOf reads the server's response.
func (g *Gate) endingOf(r *request, response *mcp.Message) ending {
	result, failure := response.Members.Get("result"), response.Members.Get("error")
	members, hasFailed := mcp.Members(result), failure != nil && failure.Kind() != 'n'
	resultType, _ := mcp.String(members.Get("resultType"))
	switch {
	case hasFailed && result != nil && result.Kind() != 'n', !hasFailed && result == nil:
	case r.isShadowed && slices.Contains([]string{"-32700", "-32600", "-32601", "-32602"}, string(mcp.Members(failure).Get("code"))):
	case hasFailed || members.Get("isError").Kind() == 't':
		if !r.attempt.isIrreversible && !r.isCancelled {
			return ending{state: store.Failed}
		}
	case resultType != "input_required":
		return ending{state: store.Done, result: result, isCertain: true}
	case !r.isCancelled:
		return ending{state: store.AwaitingInput, requestStateHash: g.hashRequestState(members.Get("requestState"))}
	}
	return unknown
}

// settle changes the operation only if this attempt is still its latest.
func (t *attempt) settle(tx *store.Tx, end ending) {
	op := tx.Operation(t.operationID)
	if op == nil || op.Attempt != t.name {
		return
	}
	if op.State == store.InFlight || end.isCertain && (op.State == store.Unknown || op.State == store.NotApplied) {
		op.State, op.Result, op.RequestStateHash = end.state, end.result, end.requestStateHash
		tx.Conclude(*op, ledger.Outcome)
	}
}

// settle stores an ending, and gives a function that waits until it is durable. One that cannot be stored becomes unknown.
func (g *Gate) settle(t *attempt, end ending) (wait func()) {
	work := g.store.Submit(store.Operations|store.Ledger, store.Patience, func(tx *store.Tx) { t.settle(tx, end) })
	return func() {
		err := work.Wait()
		g.upkeep.release(t)
		state := end.state
		if err != nil {
			state = store.Unknown
			g.log.Error("an operation's outcome was not stored, so it ends unknown", "operation", t.operationID, "why", err)
			g.upkeep.catchUpLater(func(tx *store.Tx) { t.settle(tx, unknown) })
		}
		g.metrics.outcomes.WithLabelValues(string(state)).Inc()
	}
}
