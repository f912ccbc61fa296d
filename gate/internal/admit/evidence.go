package admit

import (
	"fmt"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/store"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// This file keeps what results prove, and looks it up for `one_of_result`.

// lookUp answers questions about a task's earlier results, in one read. It gives nil for a task without an id.
func (a *Admitter) lookUp(rules *Rules, task jsonval.Object, questions []rule.Returned) (rule.Results, error) {
	taskID := decision.TaskID(task)
	if taskID == "" {
		return nil, nil
	}
	if len(questions) == 0 {
		return rule.ResultSet(nil), nil
	}
	stored, keys := a.storedTask(rules, taskID), make([]store.Key, len(questions))
	for i, question := range questions {
		keys[i] = stored.Value(question)
	}
	known, err := a.store.Known(keys)
	answers := rule.ResultSet{}
	for i, question := range questions {
		answers[question] = known[keys[i]]
	}
	return answers, err
}

func (r *Rules) resourceQuestions(uris []jsonval.Value) (questions []rule.Returned) {
	for _, resource := range r.Manifest.Resources {
		for _, uri := range uris {
			questions = append(questions, resource.Questions(uri)...)
		}
	}
	return questions
}

// ReadableResources reports, for each URI, whether the rules let a task read it now.
func (a *Admitter) ReadableResources(rules *Rules, task jsonval.Object, uris []jsonval.Value) []bool {
	results, err := a.lookUp(rules, task, rules.resourceQuestions(uris))
	if err != nil {
		a.log.Error("a list lacks the resources that earlier results allow, since those could not be looked up", "why", err)
	}
	areReadable := make([]bool, len(uris))
	for i, uri := range uris {
		areReadable[i] = rules.CheckResource(uri, rule.Environment{Task: task, Results: results}).Outcome == decision.Allow
	}
	return areReadable
}

// questions are all that the request's rules may ask about earlier results.
func (t *Ticket) questions() []rule.Returned {
	switch t.Kind {
	case ToolCall:
		if t.tool != nil {
			return t.tool.Args.Questions(t.arguments)
		}
	case Prompt:
		if prompt := t.rules.Manifest.Prompt(t.Name); prompt != nil {
			return prompt.Args.Questions(t.arguments)
		}
	case ResourceRead, Subscription:
		return t.rules.resourceQuestions(t.URIs)
	case Unreadable, Method:
	}
	return nil
}

func (t *Ticket) isAwaited() bool { return t.entry.TaskID != "" && t.rules.IsAwaited(t.tool.Name) }

// AwaitsResult reports whether the history depends on how the forwarded request ends. An operation's result matters in any case.
func (t *Ticket) AwaitsResult() bool {
	return t.captured != nil || t.history != nil && (t.tool.Limits != nil || t.isAwaited())
}

// proofOf gives nil for a result that proves nothing.
func (t *Ticket) proofOf(result Result) *store.Proof {
	// Background work that is only reported as complete may yet turn out to have failed.
	if result.Outcome != Succeeded || result.Data == nil || !t.plan.isEvidence || !t.isAwaited() {
		return nil
	}
	proof := &store.Proof{Tool: t.tool.Name, Success: t.history.task.Success(t.tool.Name)}
	if !t.rules.ReadsResultOf(t.tool.Name) {
		return proof
	}
	data, err := result.Data()
	if err != nil {
		t.admitter.log.Warn("a result gives `one_of_result` no values", "tool", t.tool.Name, "why", err)
		return proof
	}
	evidence := t.rules.EvidenceOf(t.tool.Name, data)
	t.logGaps(evidence)
	for _, returned := range evidence.Returned {
		proof.Values = append(proof.Values, t.history.task.Value(returned))
	}
	slices.Sort(proof.Values) // an index takes them fastest in order
	return proof
}

func (t *Ticket) logGaps(evidence decision.Evidence) {
	log := t.admitter.log
	if evidence.IsCut {
		log.Warn("a result gives `one_of_result` only some of its values", "tool", t.tool.Name, "why", fmt.Sprintf("it has more than %d", decision.MaxReturned))
	} else if evidence.Returned == nil {
		log.Info("a result gives `one_of_result` no values", "tool", t.tool.Name, "why", "it has nothing at the paths that the manifest names")
	}
}

// Learn records what a result proves, and returns once that is durable. It is for a replayed result, since Settle does it for all others.
func (t *Ticket) Learn(result Result) {
	t.captureResult(result)
	if proof := t.proofOf(result); proof != nil {
		t.recordInHistory(store.Wants{}, func(tx *store.Tx) { tx.Learn(*proof) })()
	}
}

// settleHistory is Settle for a call that is no operation.
func (t *Ticket) settleHistory(result Result) (wait func()) {
	proof := t.proofOf(result)
	switch {
	case proof != nil:
		return t.recordInHistory(store.Wants{}, func(tx *store.Tx) { tx.Learn(*proof) })
	case result.Outcome == NotRun && t.ownCharges() != nil:
		return t.recordInHistory(store.Wants{Refunds: t.ownCharges()}, func(tx *store.Tx) { tx.Refund(t.ownCharges()) })
	case result.Outcome == NeedsInput && t.plan.isEvidence && t.history != nil && t.history.call != nil:
		key := t.history.task.Continuation(t.history.call, result.Body)
		return t.recordInHistory(store.Wants{}, func(tx *store.Tx) { tx.AllowContinuation(key) })
	}
	return nil
}

// recordInHistory is for what can only let more calls pass, so that losing it is safe.
func (t *Ticket) recordInHistory(wants store.Wants, job func(*store.Tx)) (wait func()) {
	work := t.admitter.store.SubmitWanting(wants, store.Operations, store.BusyTimeout, job)
	return func() {
		if err := work.Wait(); err != nil {
			t.admitter.log.Error("a result was not added to its task's history, so later calls may be refused", "tool", t.tool.Name, "why", err)
		}
	}
}
