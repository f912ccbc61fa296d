package suite

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
)

// This file is the one description of the format's keys. The comment above a member is what users read.

// DocumentSpec is a file of tests as it is written.
type DocumentSpec struct {
	// The path of the manifest under test, from this file's folder. The default is `./cloakpipe.manifest.yaml`.
	Manifest *shape.Field[shape.NonBlank] `json:"manifest,omitempty" holds:"manifest" example:"./cloakpipe.manifest.yaml"`
	// The task context of each test and claim that has none of its own.
	TaskContext *shape.Field[shape.Map[shape.Any]] `json:"task_context,omitempty" also:"task context" example:"{ ticket: { id: T-1042 } }"`
	// The tests. Each is one call, decided as `cloakpipe eval` would.
	Tests *shape.Field[shape.List[TestSpec]] `json:"tests,omitempty" shape:"nonempty" also:"cases"`
	// The claims. Each describes calls that no agent may ever get forwarded without an approval, and is proved or shown to be broken.
	Never *shape.Field[shape.List[ClaimSpec]] `json:"never,omitempty" shape:"nonempty" also:"claims invariants" example:"[{ name: no refund, tool: issue_refund }]"`
}

// TestSpec is a test as it is written.
type TestSpec struct {
	// What the test shows, for reports.
	Name *shape.Field[shape.Label] `json:"name" example:"a small refund goes through"`
	// The calls that were made earlier in the task. Each must be allowed, or need only an approval and have `approved: true`.
	Before *shape.Field[shape.List[StepSpec]] `json:"before,omitempty" also:"history given" example:"[{ tool: find_orders, result: { id: O-1 } }]"`
	// The tool that is called.
	Tool *shape.Field[string] `json:"tool" holds:"tool" example:"issue_refund"`
	// The call's arguments; the default is none.
	Args *shape.Field[shape.Any] `json:"args,omitempty" also:"arguments" example:"{ amount: 40 }"`
	// `allow`, or the reason for which the call must be refused.
	Expect *shape.Field[Expectation] `json:"expect" also:"expected" example:"allow"`
	// The JSON pointer that the refusal must carry, such as `/ticket_id`.
	Path *shape.Field[string] `json:"path,omitempty" holds:"pointer" example:"/ticket_id"`
	// This test's task context, in place of the file's.
	TaskContext *shape.Field[shape.Map[shape.Any]] `json:"task_context,omitempty" also:"task context" example:"{ ticket: { id: T-1042 } }"`
	// The policy's counters, each a tool's name with `_1h` or `_24h`. The others are 0. The calls in `before` add to them.
	Counters *shape.Field[shape.Map[shape.Count]] `json:"counters,omitempty" example:"{ issue_refund_1h: 10 }"`
	// When the call is made, in RFC 3339. The default is now, so set it if the policy reads the time.
	Time *shape.Field[string] `json:"time,omitempty" shape:"noquote" example:"2027-01-04T09:30:00Z"`
}

// StepSpec is an item of `before` as it is written.
type StepSpec struct {
	// The tool that was called.
	Tool *shape.Field[string] `json:"tool" holds:"tool" example:"find_orders"`
	// The call's arguments; the default is none.
	Args *shape.Field[shape.Any] `json:"args,omitempty" also:"arguments" example:"{ amount: 40 }"`
	// What the server returned as `structuredContent`; the default is `{}`.
	Result *shape.Field[shape.Any] `json:"result,omitempty" also:"returns response output" example:"{ id: O-1 }"`
	// `true` says that a person approved the call, if it needed that.
	Approved *shape.Field[bool] `json:"approved,omitempty"`
}

// ClaimSpec is a claim as it is written.
type ClaimSpec struct {
	// What can never happen, for reports.
	Name *shape.Field[shape.Label] `json:"name" example:"mail never leaves the company"`
	// The tool that such a call is to.
	Tool *shape.Field[string] `json:"tool" holds:"tool" example:"send_email"`
	// Rules that such a call would pass. It has each of these arguments, and may have any others. An object may have other members too.
	Args *shape.Field[shape.Map[manifest.RuleSpec]] `json:"args,omitempty" also:"arguments" example:"{ amount: { min: 101 } }"`
	// Tools that have each answered with success earlier in the task.
	After *shape.Field[shape.List[string]] `json:"after,omitempty" holds:"tool" example:"[find_orders]"`
	// A numeric argument. The claim is then that such calls never add up to more than `over` in one task.
	Sum *shape.Field[string] `json:"sum,omitempty" holds:"summand" also:"total" example:"amount"`
	// The most that such calls may add up to in one task or, without `sum`, how many of them there may be.
	Over *shape.Field[jsonval.Number] `json:"over,omitempty" also:"max above more_than" example:"100"`
	// This claim's task context, in place of the file's.
	TaskContext *shape.Field[shape.Map[shape.Any]] `json:"task_context,omitempty" also:"task context" example:"{ ticket: { id: T-1042 } }"`
}

// Expectation is what must become of a call.
type Expectation string

// Choices lists `allow` and the reasons.
func (Expectation) Choices() []shape.Choice {
	return []shape.Choice{
		{Name: string(decision.Allow), Also: []string{"allowed", "permit"}, Doc: "The call goes through."},
		{Name: string(decision.ApprovalRequired), Also: []string{string(decision.RequireApproval)}, Doc: "The call waits for a person."},
		{Name: string(decision.UndeclaredTool), Doc: "The manifest has no such tool."},
		{Name: string(rule.UndeclaredArgument), Doc: "The call has an argument or a member that is not declared."},
		{Name: string(rule.ArgumentMissing), Doc: "The call lacks a required argument."},
		{Name: string(rule.ArgumentInvalid), Doc: "A value breaks its rule."},
		{Name: string(rule.ScopeMismatch), Doc: "A value is not one that the task context holds, or that a listed tool has returned."},
		{Name: string(rule.TaskContextMissing), Doc: "The task context lacks a path that a rule or a template needs."},
		{Name: string(decision.OperationConflict), Doc: "An earlier call had the same idempotency key, and other arguments."},
		{Name: string(decision.AlreadyDone), Doc: "The same side effect was done before another one of the task."},
		{Name: string(decision.PrerequisiteMissing), Doc: "A tool in `after` has not yet answered with success."},
		{Name: string(decision.FlowBlocked), Doc: "The task carries the marks of an entry of `when_marked`."},
		{Name: string(decision.LimitExceeded), Doc: "The call would take a total above its limit."},
		{Name: string(decision.PolicyDenied), Doc: "A `forbid` holds, or no `permit` does."},
		{Name: string(decision.FailClosed), Doc: "A policy cannot be evaluated."},
	}
}

// Noun names the record in messages.
func (DocumentSpec) Noun() string { return "test file" }

// Noun names the record in messages.
func (TestSpec) Noun() string { return "test" }

// Noun names the record in messages.
func (StepSpec) Noun() string { return "earlier call" }

// Noun names the record in messages.
func (ClaimSpec) Noun() string { return "claim" }

// Sample is what an editor offers for an empty file.
func (DocumentSpec) Sample() string {
	return "tests:\n  - { name: it goes through, tool: read_ticket, args: {}, expect: allow }\n"
}
