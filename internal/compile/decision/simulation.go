package decision

import (
	"maps"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/typed"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Simulation decides the calls of one task in turn, as a gate with an empty store would. It serves `eval`, tests, claims and `diff`.
type Simulation struct {
	*Memory
	Task jsonval.Object
	Time time.Time
	// FollowLinks is as in a Call.
	FollowLinks typed.Resolver

	decider *Decider
	hasPast bool
	// done has the arguments of each operation that has run, and latest is the one of the last side effect.
	done   map[operation]string
	latest operation
}

// operation is a side effect's identity within a task. key is the rendered template, or else the arguments.
type operation struct{ tool, key string }

// Simulate starts a task. counts may be nil.
func (d *Decider) Simulate(task jsonval.Object, counts Counts, at time.Time) *Simulation {
	return &Simulation{Memory: NewMemory(counts), Task: task, Time: at, decider: d, done: map[operation]string{}}
}

// Clone gives a copy that goes on by itself.
func (s *Simulation) Clone() *Simulation {
	clone := *s
	clone.Memory, clone.done = s.Memory.Clone(), maps.Clone(s.done)
	return &clone
}

// Decide gives the verdict on a next call, and changes nothing.
func (s *Simulation) Decide(tool string, arguments jsonval.Value) Verdict {
	_, verdict := s.decide(s.Call(tool, arguments))
	return verdict
}

// Call is a next call with all that its rules consult. Where history matters and the task context has no taskId, it assumes one.
// A lone call without history is judged as it is given, so that a template that reads task.taskId still shows that it needs one.
func (s *Simulation) Call(tool string, arguments jsonval.Value) Call {
	call := Call{Tool: tool, Arguments: arguments, Task: s.Task, FollowLinks: s.FollowLinks, Results: s.Memory}
	if declared := s.decider.manifest.Tool(tool); s.hasPast || declared != nil && (declared.HasHistoryKeys() || s.decider.UsesTaskHistory(declared)) {
		call.Task = WithTaskID(s.Task)
	}
	return call
}

// Run makes a call. If that does not pass, the history stays as it was.
func (s *Simulation) Run(step Step) (verdict Verdict, passes bool) {
	s.hasPast = true
	checked, verdict := s.decide(s.Call(step.Tool, step.Arguments))
	if verdict.Outcome == Deny || verdict.Outcome == RequireApproval && !step.IsApproved {
		return verdict, false
	}
	if verdict.IsReplay {
		return verdict, true
	}
	s.Apply(verdict.Effects)
	s.Learn(s.decider.EvidenceOf(step.Tool, step.Result))
	if checked.Tool.Effect != manifest.Read {
		id, arguments := operationOf(checked)
		s.done[id], s.latest = arguments, id
	}
	return verdict, true
}

func (s *Simulation) circumstances() Circumstances {
	return Circumstances{History: s.Memory, Time: s.Time}
}

func (s *Simulation) decide(call Call) (*Checked, Verdict) {
	checked, refused := s.decider.Check(call)
	if checked == nil {
		return nil, refused
	}
	if verdict, isAnswered := s.answerFromOperation(checked); isAnswered {
		return checked, verdict
	}
	return checked, s.decider.Authorize(checked, s.circumstances())
}

func operationOf(call *Checked) (id operation, arguments string) {
	id = operation{call.Tool.Name, string(jsonval.Canonical(call.Arguments))}
	arguments = ExactArguments(call.Arguments, id.key)
	if call.IdempotencyKey != nil {
		id.key = *call.IdempotencyKey
	}
	return id, arguments
}

func (s *Simulation) answerFromOperation(call *Checked) (verdict Verdict, isAnswered bool) {
	d, tool := s.decider, call.Tool
	if len(s.done) == 0 || tool.Effect == manifest.Read || tool.Repeat == manifest.Run {
		return Verdict{}, false
	}
	id, arguments := operationOf(call)
	earlier, isDone := s.done[id]
	switch {
	case !isDone:
		return Verdict{}, false
	case earlier != arguments:
		ground := d.ToolGround(tool, WhyConflicting(tool))
		if tool.IdempotencyKey != nil {
			ground = d.ground(tool.IdempotencyKey.Node, ground.Why)
		}
		return *d.refuseCall(tool, OperationConflict, ground), true
	case !tool.AlwaysReplays() && s.latest != id:
		return *d.refuseCall(tool, AlreadyDone, d.ToolGround(tool, "the same call was done before another side effect of this task")), true
	}
	verdict = d.verdict(Allow, "", tool.Name, d.ToolGround(tool, "the same call was done before, so it gets that result and does not run again"))
	verdict.IdempotencyKey, verdict.IsReplay = call.IdempotencyKey, true
	return verdict, true
}

// WhyConflicting says how a call can have the operation of an earlier one, and other arguments.
func WhyConflicting(tool *manifest.Tool) string {
	if tool.IdempotencyKey == nil {
		return "an earlier call differed from this one only in digits that a float64 loses"
	}
	return "an earlier call had the same idempotency key, and other arguments"
}
