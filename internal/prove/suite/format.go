package suite

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
)

// This file is the one description of the format's keys. The comment above a member is what users read.

// DocumentSpec is a file of tests as it is written.
type DocumentSpec struct {
	// The path of the manifest under test, from this file's folder. The default is `./cloakpipe.manifest.yaml`.
	Manifest *shape.Field[shape.NonBlank] `json:"manifest,omitempty" holds:"manifest" example:"./cloakpipe.manifest.yaml"`
	// The task context of each test that has none of its own.
	TaskContext *shape.Field[shape.Map[shape.Any]] `json:"task_context,omitempty" also:"task context" example:"{ ticket: { id: T-1042 } }"`
	// The tests. Each is one call, decided as `cloakpipe eval` would.
	Tests *shape.Field[shape.List[TestSpec]] `json:"tests" shape:"nonempty" also:"cases"`
}

// TestSpec is a test as it is written.
type TestSpec struct {
	// What the test shows, for reports.
	Name *shape.Field[shape.Label] `json:"name" example:"a small refund goes through"`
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
	// The policy's counters, each a tool's name with `_1h` or `_24h`. The others are 0.
	Counters *shape.Field[shape.Map[shape.Count]] `json:"counters,omitempty" example:"{ issue_refund_1h: 10 }"`
	// When the call is made, in RFC 3339. The default is now, so set it if the policy reads the time.
	Time *shape.Field[string] `json:"time,omitempty" shape:"noquote" example:"2027-01-04T09:30:00Z"`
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
		{Name: string(rule.ScopeMismatch), Doc: "A value is not the one that the task context holds."},
		{Name: string(rule.TaskContextMissing), Doc: "The task context lacks a path that a rule or a template needs."},
		{Name: string(decision.PolicyDenied), Doc: "A `forbid` holds, or no `permit` does."},
		{Name: string(decision.FailClosed), Doc: "A policy cannot be evaluated."},
	}
}

// Noun names the record in messages.
func (DocumentSpec) Noun() string { return "test file" }

// Noun names the record in messages.
func (TestSpec) Noun() string { return "test" }

// Sample is what an editor offers for an empty file.
func (DocumentSpec) Sample() string {
	return "tests:\n  - { name: it goes through, tool: read_ticket, args: {}, expect: allow }\n"
}
