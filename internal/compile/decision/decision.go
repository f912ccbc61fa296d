// Package decision decides a tool call: rules, template, history, policy, and whether it needs approval.
// It stores nothing and looks at no clock, so a gate and `eval` cannot disagree.
package decision

import (
	"cmp"
	"slices"
	"sync"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/typed"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/template"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// Decider decides calls for one manifest and its policy. It is safe for concurrent use.
type Decider struct {
	manifest *manifest.Manifest
	// policyFile and authorizer are nil without a policy. Of several files, policyFile is the last, which is the nearest to the manifest.
	policyFile *source.File
	authorizer *policy.Authorizer
	// watches holds the *watches of each *manifest.Tool that has been called.
	watches sync.Map
	// awaited has the tools that `after` or `one_of_result` names, each with the paths that are read in its results.
	awaited func() map[string][]string
}

// New takes a manifest and the policy that it names, if any. It gives nil if either has an error,
// so that no call is ever decided by half a manifest.
func New(m *manifest.Manifest, p *policy.Set) *Decider {
	if !CanDecide(m, p) {
		return nil
	}
	d := &Decider{manifest: m}
	d.awaited = sync.OnceValue(d.findAwaited)
	if files := p.Files(); files != nil {
		d.policyFile, d.authorizer = files[len(files)-1].Report.File, p.For(m.Release, m.ToolNames())
	}
	return d
}

// WithTools is New for a later version of the manifest, in which only the insides of some tools have changed.
// It spares the work on the policies, which must be the same.
func (d *Decider) WithTools(m *manifest.Manifest, same *policy.Set) *Decider {
	if !CanDecide(m, same) {
		return nil
	}
	later := &Decider{manifest: m, policyFile: d.policyFile, authorizer: d.authorizer}
	later.awaited = sync.OnceValue(later.findAwaited)
	return later
}

// CanDecide reports whether New gives a Decider, without the work of making one.
func CanDecide(m *manifest.Manifest, p *policy.Set) bool {
	return !m.IsRulesFile() && !m.HasErrors() && m.HasPolicy() == (p != nil) && !p.HasErrors() && m.UnknownMarks(p.Marks()) == nil
}

// Call is one tools/call.
type Call struct {
	// Tool is the tool's key in the manifest.
	Tool string
	// Arguments is nil where they are absent or null.
	Arguments jsonval.Value
	Task      jsonval.Object
	// FollowLinks is for a server on this machine. Without it, a path is judged only as it is written.
	FollowLinks typed.Resolver
	// Results are for `one_of_result`, and nil for a task without an id.
	Results rule.Results
}

// Environment is what the call's rules may consult.
func (c Call) Environment() rule.Environment {
	env := rule.Environment{Task: c.Task, Results: c.Results}
	if c.FollowLinks != nil {
		env.Resolve = c.FollowLinks()
	}
	return env
}

// Checked is a call that has passed its rules and rendered its template.
type Checked struct {
	Tool      *manifest.Tool
	Arguments jsonval.Object
	Task      jsonval.Object
	// IdempotencyKey is nil for a tool without a template.
	IdempotencyKey *string
	// Fingerprint names exactly this call to exactly this manifest.
	Fingerprint func() string
	// Additions are what the call would add to the total of each of its tool's limits, in their order.
	Additions []Addition

	// converted is nil without a policy.
	converted *policy.Converted
	// approvalGrounds are the manifest's, and nil if it asks for no approval.
	approvalGrounds []Ground
}

// Decide is Check and then Authorize. A gate looks up the call's operation between the two.
func (d *Decider) Decide(call Call, circumstances Circumstances) Verdict {
	checked, refused := d.Check(call)
	if checked == nil {
		return refused
	}
	return d.Authorize(checked, circumstances)
}

// Check applies the manifest's rules and renders the template. Without a Checked, the verdict is a refusal.
// It also converts the call for the policy, since a gate holds its store's lock during Authorize.
func (d *Decider) Check(call Call) (*Checked, Verdict) {
	tool := d.manifest.Tool(call.Tool)
	if tool == nil {
		return nil, d.Undeclared(call.Tool)
	}
	if call.Arguments == nil {
		call.Arguments = jsonval.Object{}
	}
	if violation := d.checkArguments(tool, call); violation != nil {
		refused := d.verdict(Deny, violation.Reason, tool.Name, d.ground(violation.Rule.Key, violation.Why))
		refused.Path, refused.Hint = violation.Path, violation.Hint
		refused.Grounds[0].Detail = violation.Detail
		return nil, refused
	}
	checked := &Checked{Tool: tool, Arguments: call.Arguments.(jsonval.Object), Task: call.Task}
	if tool.IdempotencyKey != nil {
		key, missing := tool.IdempotencyKey.Parsed.Render(checked.Arguments, call.Task)
		if missing != nil {
			return nil, d.unrendered(tool, missing)
		}
		checked.IdempotencyKey = &key
	}
	if refused := d.measure(checked); refused != nil {
		return nil, *refused
	}
	fingerprint := ExactFingerprint(d.manifest.Digest(), tool.Name, checked.Arguments)
	checked.Fingerprint = func() string { return fingerprint }
	checked.approvalGrounds = d.approvalGrounds(checked)
	if d.authorizer != nil {
		checked.converted = d.authorizer.Convert(tool.Name, fingerprint, checked.Arguments, call.Task)
	}
	return checked, Verdict{}
}

// Undeclared refuses a call to a tool that the manifest lacks, or has only for other servers or under another name.
func (d *Decider) Undeclared(name string) Verdict {
	return d.verdict(Deny, UndeclaredTool, name, d.ground(d.manifest.ToolsKey, "the manifest declares no such tool"))
}

func (d *Decider) checkArguments(tool *manifest.Tool, call Call) *rule.Violation {
	if violation := tool.Args.CheckIn(call.Arguments, call.Environment()); violation != nil {
		return violation
	}
	lookalike := d.watchesOf(tool).refusing.Lookalike(call.Arguments)
	if lookalike == nil {
		return nil
	}
	holder, _ := tool.Args.Follow(lookalike.Path)
	return &rule.Violation{
		Reason: rule.UndeclaredArgument, Path: rule.Pointer(lookalike.Path...), Rule: holder, Hint: tool.Args.HintAt(lookalike.Path),
		Why: "it has a member that a server could take for one that the policy, a limit or the idempotency key reads",
		Detail: func() string {
			return "it has " + lookalike.String() + ", which the policy, a limit or the idempotency key reads"
		},
	}
}

func (d *Decider) unrendered(tool *manifest.Tool, missing *template.Placeholder) Verdict {
	n := tool.IdempotencyKey.Node
	refused := d.verdict(Deny, rule.TaskContextMissing, tool.Name, d.ground(n, "the idempotency key has no value for "+missing.Span.In(n.Text)))
	refused.Hint = tool.Args.Hint
	if !missing.FromTask {
		refused.Hint = tool.Args.HintAt(missing.Path.Names)
		refused.Reason, refused.Path = rule.ArgumentMissing, rule.Pointer(missing.Path.Names...)
	}
	return refused
}

// Fingerprint names any call, whether it passes or not. One with a number beyond a float64 has no canonical form, and so gets "".
func (d *Decider) Fingerprint(tool string, arguments jsonval.Value) string {
	return fingerprint(d.manifest.Digest(), tool, arguments)
}

func fingerprint(release, tool string, arguments jsonval.Value) string {
	if jsonval.Overflows(arguments) {
		return ""
	}
	if arguments == nil {
		arguments = jsonval.Object{}
	}
	document := jsonval.Object{"release": release, "tool": tool, "arguments": arguments}
	return jsonval.Digest(append([]byte("cloakpipe.co/tool-call/v1\n"), jsonval.Canonical(document)...))
}

// MayNeedApproval reports whether some call to a tool might.
func (d *Decider) MayNeedApproval(tool *manifest.Tool) bool {
	return tool.Approval != nil || tool.HistoryMayAskApproval() || d.authorizer != nil && d.authorizer.MayAskApproval(tool.Name)
}

// Authorize looks at the task's history, then asks the policy, and then whether the call needs approval.
func (d *Decider) Authorize(call *Checked, circumstances Circumstances) Verdict {
	if circumstances.History == nil {
		circumstances.History = Counts{}
	}
	refused, historyGrounds := d.checkHistory(call, circumstances.History)
	if refused != nil {
		return *refused
	}
	tool, said := call.Tool, d.askPolicy(call, circumstances)
	if said.Outcome == policy.Failed {
		failed := d.verdict(Deny, FailClosed, tool.Name, d.policyGrounds(said, "cannot be evaluated for this call")...)
		failed.Hint = tool.Args.Hint
		return failed
	}
	if said.Outcome == policy.Denied {
		return d.policyDenied(tool, said)
	}
	effects := effectsOf(call, said)
	grounds := append(slices.Clip(call.approvalGrounds), historyGrounds...)
	if said.Outcome == policy.NeedsApproval {
		grounds = append(grounds, d.policyGrounds(said, "permits it only with approval")...)
	}
	if grounds == nil {
		allowed := d.verdict(Allow, "", tool.Name, d.ground(tool.Args.Key, "it passes the tool's rules"))
		allowed.Grounds = append(allowed.Grounds, d.policyGrounds(said, "permits it")...)
		allowed.IdempotencyKey, allowed.Effects = call.IdempotencyKey, effects
		return allowed
	}
	waiting := d.verdict(RequireApproval, ApprovalRequired, tool.Name, grounds...)
	waiting.Approvers, waiting.Fingerprint, waiting.Effects = approvers(tool, said), call.Fingerprint(), effects
	waiting.Hint = tool.Args.Hint
	return waiting
}

func (d *Decider) askPolicy(call *Checked, circumstances Circumstances) policy.Decision {
	if d.authorizer == nil {
		return policy.Decision{Outcome: policy.Allowed}
	}
	var marks []string
	if d.authorizer.ReadsMarks(call.Tool.Name) {
		marks = circumstances.History.Marks()
	}
	return d.authorizer.Evaluate(call.converted, d.countsFor(call.Tool.Name, circumstances.History), marks, circumstances.Time)
}

func (d *Decider) policyDenied(tool *manifest.Tool, said policy.Decision) Verdict {
	denied := d.verdict(Deny, PolicyDenied, tool.Name, d.policyGrounds(said, "forbids it")...)
	denied.Policies, denied.Hint = []string{}, cmp.Or(said.Hint(), tool.Args.Hint)
	for _, forbid := range said.Policies {
		denied.Policies = append(denied.Policies, forbid.ID)
	}
	if len(said.Policies) == 0 {
		denied.Grounds = []Ground{{File: d.policyFile, Why: "no permit holds"}}
	}
	return denied
}

func (d *Decider) approvalGrounds(call *Checked) []Ground {
	approval := call.Tool.Approval
	switch {
	case approval == nil:
	case approval.When == nil:
		return []Ground{d.ground(approval.Key, "every call needs approval")}
	case approval.When.Parsed.Holds(call.Arguments):
		return []Ground{d.ground(approval.When.Node, "the condition holds, or meets a value that is missing or of another type")}
	default:
		if lookalike := d.watchesOf(call.Tool).condition.Lookalike(call.Arguments); lookalike != nil {
			ground := d.ground(approval.When.Node, "the call has a member that a server could take for one that the condition reads")
			ground.Detail = func() string { return "the call has " + lookalike.String() + ", which the condition reads" }
			return []Ground{ground}
		}
	}
	return nil
}

// approvers are the manifest's routes and then the policy's, without repeats.
func approvers(tool *manifest.Tool, said policy.Decision) []string {
	all, routes := said.Routes, []string{}
	if tool.Approval != nil {
		all = slices.Concat(tool.Approval.Approvers, said.Routes)
	}
	for _, route := range all {
		if !slices.Contains(routes, route) {
			routes = append(routes, route)
		}
	}
	return routes
}

func (d *Decider) verdict(outcome Outcome, reason rule.Reason, tool string, grounds ...Ground) Verdict {
	return Verdict{Outcome: outcome, Refusal: Refusal{Reason: reason, Tool: tool, Release: d.manifest.Digest()}, Grounds: grounds}
}

func (d *Decider) ground(at *syntax.Node, why string) Ground {
	if at == nil {
		return Ground{File: d.manifest.Report.File, Why: why}
	}
	return Ground{File: at.File(), Span: at.Span(), Why: why}
}

func (d *Decider) policyGrounds(said policy.Decision, why string) []Ground {
	var grounds []Ground
	for _, deciding := range said.Policies {
		ground := Ground{File: deciding.File, Span: deciding.Span, Why: "the policy " + diag.Quote(deciding.ID) + " " + why}
		if explain, start := said.WhyFailed, ground.Why; explain != nil {
			ground.Detail = func() string { return start + ": " + explain(deciding) }
		}
		grounds = append(grounds, ground)
	}
	return grounds
}
