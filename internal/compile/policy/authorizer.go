package policy

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	cedargo "github.com/cedar-policy/cedar-go"
	"github.com/cedar-policy/cedar-go/types"
	"github.com/cedar-policy/cedar-go/x/exp/eval"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// Authorizer decides one release's calls by a Set without errors. It is safe for concurrent use.
type Authorizer struct {
	release  types.EntityUID
	computed []computed
	// named has a scope for each tool that a policy names, made at first use. others is for the remaining tools.
	named  map[string]func() *scope
	others *scope
}

type compiled struct {
	*Policy
	evaluator *cedargo.Policy
	reads     *reads
}

// Request is a call that has passed its rules.
type Request struct {
	Tool, Fingerprint string
	Arguments, Task   jsonval.Object
	Counters          map[Counter]int64
	Marks             []string
	Time              time.Time
}

// Outcome is what the policies make of a call.
type Outcome int

// The outcomes. The zero value refuses.
const (
	// Failed means that a policy could not be evaluated.
	Failed Outcome = iota
	Denied
	NeedsApproval
	Allowed
)

// Decision is an outcome and its causes.
type Decision struct {
	Outcome Outcome
	// Policies are those that failed, forbade or permitted, sorted by ID.
	Policies []*Policy
	// Routes are the @approval values of a NeedsApproval, in the order of the file.
	Routes []string
	// Marks are the @marks of all the permits that hold.
	Marks []string
	// WhyFailed is set for Failed, and explains one of Policies to its author. It quotes the policy, and no value of the call.
	WhyFailed func(*Policy) string
}

// Hint is the first @hint among the policies that decided, or "".
func (d Decision) Hint() string {
	for _, p := range d.Policies {
		if hint, _ := p.Annotation("hint"); strings.TrimSpace(hint.Text) != "" {
			return hint.Text
		}
	}
	return ""
}

// For binds the policies to a release and the tools that it declares.
func (s *Set) For(release string, tools []string) *Authorizer {
	existing := sync.OnceValue(func() map[string]Counter { return countersOf(tools) })
	var l lowering
	var forAll []*compiled
	byTool := map[string][]*compiled{}
	for _, p := range s.Policies {
		if !p.IsForRelease(release) {
			continue
		}
		each := &compiled{Policy: p, evaluator: l.policy(p), reads: readsOf(p)}
		names, all := p.Tools()
		if all {
			forAll = append(forAll, each)
		}
		for _, name := range names {
			byTool[name] = append(byTool[name], each)
		}
	}
	a := &Authorizer{
		release: types.NewEntityUID(ReleaseType, types.String(release)), computed: l.computed,
		named: map[string]func() *scope{}, others: newScope(forAll, existing),
	}
	for tool, own := range byTool {
		a.named[tool] = sync.OnceValue(func() *scope { return newScope(slices.Concat(forAll, own), existing) })
	}
	return a
}

func countersOf(tools []string) map[string]Counter {
	counters := map[string]Counter{}
	for _, tool := range tools {
		for _, name := range CounterNames(tool) {
			counters[name], _ = ParseCounter(name)
		}
	}
	return counters
}

func (a *Authorizer) scopeOf(tool string) *scope {
	if named := a.named[tool]; named != nil {
		return named()
	}
	return a.others
}

// Counters are those that the policies for a tool read.
func (a *Authorizer) Counters(tool string) []Counter {
	return slices.Collect(maps.Values(a.scopeOf(tool).counters))
}

// ArgumentPaths lead to the arguments that the policies for a tool read.
func (a *Authorizer) ArgumentPaths(tool string) (paths [][]string) {
	for _, p := range a.scopeOf(tool).policies {
		for _, read := range p.reads.arguments {
			paths = append(paths, read.Path)
		}
	}
	return paths
}

// MayAskApproval reports whether a policy for a tool has an @approval.
func (a *Authorizer) MayAskApproval(tool string) bool {
	return slices.ContainsFunc(a.scopeOf(tool).policies, func(p *compiled) bool {
		_, asks := p.Annotation("approval")
		return asks
	})
}

// Decide is Convert and then Evaluate.
func (a *Authorizer) Decide(request Request) Decision {
	return a.Evaluate(a.Convert(request.Tool, request.Fingerprint, request.Arguments, request.Task), request.Counters, request.Marks, request.Time)
}

// Evaluate runs the policies. cedar-go skips a policy that fails to evaluate; here such a policy refuses the call.
func (a *Authorizer) Evaluate(call *Converted, counts map[Counter]int64, marks []string, at time.Time) Decision {
	if call.arguments == nil || call.task == nil {
		return failure(slices.Clone(call.failed), whyUnconverted)
	}
	counters := types.RecordMap{}
	for name, counter := range call.scope.counters {
		counters[types.String(name)] = types.Long(counts[counter])
	}
	context := types.NewRecord(types.RecordMap{"task": call.task, "counters": types.NewRecord(counters), "marks": markSet(marks), "time": timeRecord(at)})
	known := &entities{computed: a.computed, resource: types.Entity{UID: call.resource, Attributes: types.NewRecord(types.RecordMap{"args": call.arguments})}}
	known.env = eval.Env{Entities: known, Principal: a.release, Action: call.action, Resource: call.resource, Context: context}
	answer, diagnostic := cedargo.Authorize(call.scope, known, cedargo.Request{Principal: a.release, Action: call.action, Resource: call.resource, Context: context})
	var failed, deciding []*Policy
	for _, each := range diagnostic.Errors {
		failed = append(failed, call.scope.policy(each.PolicyID))
	}
	for _, reason := range diagnostic.Reasons {
		deciding = append(deciding, call.scope.policy(reason.PolicyID))
	}
	switch {
	case failed != nil:
		return failure(failed, known.whyFailed)
	case answer == cedargo.Deny:
		return decided(Denied, deciding)
	}
	said := permitted(deciding)
	if call.scope.setsMarks {
		said.Marks = marksOf(deciding)
	}
	return said
}

func permitted(permits []*Policy) Decision {
	var routes []string
	var outright []*Policy
	for _, permit := range permits {
		route, asks := permit.Annotation("approval")
		switch {
		case !asks:
			outright = append(outright, permit)
		case route.Text != "":
			routes = append(routes, route.Text)
		}
	}
	if outright != nil {
		return decided(Allowed, outright)
	}
	waiting := decided(NeedsApproval, permits)
	waiting.Routes = routes
	return waiting
}

func decided(outcome Outcome, policies []*Policy) Decision {
	slices.SortStableFunc(policies, func(a, b *Policy) int { return cmp.Compare(a.ID, b.ID) })
	return Decision{Outcome: outcome, Policies: policies}
}
