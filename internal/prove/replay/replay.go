// Package replay decides captured calls again, in order and with their history, as gates in enforce mode would have.
package replay

import (
	"crypto/sha256"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/capture"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Replay is the state of the gates that share one manifest and one database. It follows no links, since the disk has changed since.
type Replay struct {
	manifest *manifest.Manifest
	decider  *decision.Decider
	tasks    map[string]*task
	windows  windows
	// operations are the side effects that were forwarded. Their keys are hashes, so that a long capture takes little room.
	operations map[digest]operation
}

type digest [16]byte

func digestOf(parts ...jsonval.Value) digest {
	sum := sha256.Sum256(jsonval.Canonical(parts))
	return digest(sum[:len(digest{})])
}

// New starts with an empty history. The decider is the manifest's.
func New(m *manifest.Manifest, decider *decision.Decider) *Replay {
	return &Replay{manifest: m, decider: decider, tasks: map[string]*task{}, windows: windows{}, operations: map[digest]operation{}}
}

// ToolOf is the manifest's tool that a call names, or nil.
func ToolOf(m *manifest.Manifest, call *capture.Call) *manifest.Tool {
	if call.Method != capture.CallTool {
		return nil
	}
	return m.ToolOn(call.Server, call.Name)
}

// Decide gives the verdict on the next call, and adds the call to the history unless it is denied: one that needs approval is taken to get it.
// The verdict's Tool is the manifest's name for the tool, or the method of any other request.
func (r *Replay) Decide(call *capture.Call) decision.Verdict {
	env := rule.Environment{Task: call.Task, Results: r.resultsFor(call)}
	var verdict decision.Verdict
	switch call.Method {
	case capture.CallTool:
		return r.decideToolCall(call, env)
	case capture.GetPrompt:
		verdict = r.decider.CheckPrompt(call.Name, call.Arguments, env)
	case capture.ReadResource:
		verdict = r.decider.CheckResource(call.Name, env)
	default:
		verdict = r.decider.CheckMethod(call.Method)
	}
	verdict.Tool = call.Method
	return verdict
}

// resultsFor has the call's notes on the tools that have succeeded in this replay. It is nil for a task without an id.
func (r *Replay) resultsFor(call *capture.Call) rule.Results {
	id := decision.TaskID(call.Task)
	if id == "" {
		return nil
	}
	results := rule.ResultSet{}
	for _, note := range call.Held {
		if source := r.manifest.ToolOn(note.Server, note.Tool); source != nil && r.decider.ReadsResultOf(source.Name) && r.tasks[id].HasSucceeded(source.Name) {
			results[rule.ResultPath{Tool: source.Name, Path: note.Path}.Holding(note.Value)] = true
		}
	}
	return results
}

func (r *Replay) decideToolCall(call *capture.Call, env rule.Environment) decision.Verdict {
	tool, taskID := ToolOf(r.manifest, call), decision.TaskID(call.Task)
	if tool == nil {
		return r.decider.Undeclared(call.Name)
	}
	checked, refused := r.decider.Check(decision.Call{Tool: tool.Name, Arguments: call.Arguments, Task: call.Task, Results: env.Results})
	switch {
	case checked == nil:
		return refused
	case taskID == "" && (decision.NeedsTaskID(tool) || r.decider.UsesTaskHistory(tool)):
		return r.verdict(tool, rule.TaskContextMissing, "it needs a taskId in the task context")
	}
	if r.tasks[taskID] == nil {
		r.tasks[taskID] = new(task)
	}
	past := history{task: r.tasks[taskID], windows: r.windows, now: call.Time}
	circumstances := decision.Circumstances{History: past, Time: call.Time}
	id, attempt := operationOf(checked, call)
	if verdict, isAnswered := r.answerFromOperation(checked, id, attempt, past.task); isAnswered {
		if verdict.IsReplay {
			marks, isEvidence := r.decider.AuthorizeReplay(checked, circumstances)
			past.apply(decision.Effects{Marks: marks})
			past.noteSuccess(tool.Name, isEvidence && r.decider.IsAwaited(tool.Name))
		}
		return verdict
	}
	verdict := r.decider.Authorize(checked, circumstances)
	if verdict.Outcome == decision.RequireApproval && taskID == "" {
		return r.verdict(tool, rule.TaskContextMissing, "it needs approval, which needs a taskId in the task context")
	}
	if verdict.Outcome == decision.Deny {
		return verdict
	}
	past.apply(verdict.Effects)
	past.noteSuccess(tool.Name, !call.HasFailed && r.decider.IsAwaited(tool.Name))
	if tool.Effect != manifest.Read {
		past.latest = id
		r.remember(tool, id, attempt)
	}
	return verdict
}

// verdict allows the call if there is no reason.
func (r *Replay) verdict(tool *manifest.Tool, reason rule.Reason, why string) decision.Verdict {
	verdict := decision.Verdict{Outcome: decision.Allow, Refusal: decision.Refusal{Reason: reason, Tool: tool.Name}, Grounds: []decision.Ground{r.decider.ToolGround(tool, why)}}
	if reason != "" {
		verdict.Outcome = decision.Deny
	}
	return verdict
}

// operation is the last attempt at a side effect.
type operation struct {
	arguments digest
	time      int64
	hasFailed bool
}

func operationOf(checked *decision.Checked, call *capture.Call) (id digest, attempt operation) {
	if checked.Tool.Effect == manifest.Read {
		return id, attempt
	}
	attempt = operation{arguments: digestOf(checked.Tool.Name, decision.TaskID(call.Task), checked.Arguments), time: call.Time.UnixNano(), hasFailed: call.HasFailed}
	if checked.IdempotencyKey == nil {
		return attempt.arguments, attempt
	}
	attempt.arguments = digestOf(checked.Arguments)
	return digestOf(checked.Tool.Name, *checked.IdempotencyKey), attempt
}

// remember keeps only an operation that stands in the way of the same call.
func (r *Replay) remember(tool *manifest.Tool, id digest, attempt operation) {
	if attempt.hasFailed && !tool.RunsAgainAfterError() || !attempt.hasFailed && tool.Repeat != manifest.Run {
		r.operations[id] = attempt
	}
}

func (r *Replay) answerFromOperation(checked *decision.Checked, id digest, attempt operation, of *task) (verdict decision.Verdict, isAnswered bool) {
	tool := checked.Tool
	earlier, exists := r.operations[id]
	switch {
	case !exists:
		return verdict, false
	case earlier.arguments != attempt.arguments:
		return r.verdict(tool, decision.OperationConflict, "an earlier call had the same idempotency key, and other arguments"), true
	case earlier.hasFailed:
		return r.verdict(tool, decision.ReconcileBeforeRetry, "the same call had ended in an error, and may have taken effect"), true
	case !tool.AlwaysReplays() && (of.latest != id || time.Duration(attempt.time-earlier.time) > decision.ReplayWindow):
		return r.verdict(tool, decision.AlreadyDone, "the same call was done earlier in this task"), true
	}
	verdict = r.verdict(tool, "", "the same call was done before, so it gets that result and does not run again")
	verdict.IsReplay = true
	return verdict, true
}
