package policy

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"time"

	cedargo "github.com/cedar-policy/cedar-go"
	"github.com/cedar-policy/cedar-go/types"
	"github.com/cedar-policy/cedar-go/x/exp/eval"

	"github.com/cloakpipe-tools/cloakpipe/internal/jsonval"
)

// Authorizer decides one release's calls by a Set without errors. It is safe for concurrent use.
type Authorizer struct {
	release  types.EntityUID
	policies []compiled
	bounds   []bound
	// These hold indexes into policies.
	forAll []int
	byTool map[string][]int
}

type compiled struct {
	*Policy
	evaluator *cedargo.Policy
	reads     *reads
	// counters are those that it reads and that exist.
	counters map[string]Counter
}

// Request is a call that has passed its rules.
type Request struct {
	Tool, Fingerprint string
	Arguments, Task   jsonval.Object
	Counters          map[Counter]int64
	Time              time.Time
}

// Outcome is what the policies make of a call.
type Outcome int

// The outcomes. The zero value refuses.
const (
	// Failed: a policy could not be evaluated.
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
}

// For binds the policies to a release and the tools that it declares.
func (s *Set) For(release string, tools []string) *Authorizer {
	a := &Authorizer{release: types.NewEntityUID(ReleaseType, types.String(release)), byTool: map[string][]int{}}
	existing := map[string]Counter{}
	for _, tool := range tools {
		for _, name := range CounterNames(tool) {
			existing[name], _ = ParseCounter(name)
		}
	}
	var l lowering
	for i, p := range s.Policies {
		read := readsOf(p)
		a.policies = append(a.policies, compiled{Policy: p, evaluator: l.policy(p), reads: read, counters: read.countersAmong(existing)})
		names, all := p.Tools()
		if all {
			a.forAll = append(a.forAll, i)
		}
		for _, name := range names {
			a.byTool[name] = append(a.byTool[name], i)
		}
	}
	a.bounds = l.bounds
	return a
}

func (r *reads) countersAmong(existing map[string]Counter) map[string]Counter {
	if r.allCounters {
		return existing
	}
	read := map[string]Counter{}
	for _, name := range r.counters {
		if counter, exists := existing[name]; exists {
			read[name] = counter
		}
	}
	return read
}

// Counters are those that the policies for a tool read.
func (a *Authorizer) Counters(tool string) (read []Counter) {
	for _, i := range slices.Concat(a.forAll, a.byTool[tool]) {
		for _, counter := range a.policies[i].counters {
			read = append(read, counter)
		}
	}
	return read
}

// MayAskApproval reports whether a policy for a tool has an @approval.
func (a *Authorizer) MayAskApproval(tool string) bool {
	return slices.ContainsFunc(slices.Concat(a.forAll, a.byTool[tool]), func(i int) bool {
		_, asks := a.policies[i].Annotation("approval")
		return asks
	})
}

// scope is the policies for one tool. cedar-go knows them by their indexes, since IDs may repeat.
type scope struct {
	*Authorizer
	indexes []int
}

func (s scope) All() iter.Seq2[cedargo.PolicyID, *cedargo.Policy] {
	return func(yield func(cedargo.PolicyID, *cedargo.Policy) bool) {
		for _, i := range s.indexes {
			if !yield(cedargo.PolicyID(strconv.Itoa(i)), s.policies[i].evaluator) {
				return
			}
		}
	}
}

func (a *Authorizer) policy(id cedargo.PolicyID) *Policy {
	i, _ := strconv.Atoi(string(id))
	return a.policies[i].Policy
}

// Decide asks cedar-go. That skips a policy which fails to evaluate; here such a policy refuses the call.
func (a *Authorizer) Decide(request Request) Decision {
	s := scope{Authorizer: a, indexes: slices.Concat(a.forAll, a.byTool[request.Tool])}
	slices.Sort(s.indexes)
	call, failed := s.entitiesFor(request)
	if failed != nil {
		return decided(Failed, failed)
	}
	answer, said := cedargo.Authorize(s, call, cedargo.Request{
		Principal: a.release, Action: call.env.Action.(types.EntityUID), Resource: call.resource.UID, Context: call.env.Context.(types.Record),
	})
	for _, failure := range said.Errors {
		failed = append(failed, a.policy(failure.PolicyID))
	}
	var deciding []*Policy
	for _, reason := range said.Reasons {
		deciding = append(deciding, a.policy(reason.PolicyID))
	}
	switch {
	case failed != nil:
		return decided(Failed, failed)
	case answer == cedargo.Deny:
		return decided(Denied, deciding)
	}
	return permitted(deciding)
}

// entitiesFor converts what the policies read. It also gives those that read a value which Cedar cannot hold.
func (s scope) entitiesFor(request Request) (call *entities, failed []*Policy) {
	var arguments, task types.Value = types.Record{}, types.Record{}
	if slices.ContainsFunc(s.indexes, func(i int) bool { return s.policies[i].reads.arguments }) {
		arguments = toCedar(request.Arguments)
	}
	if slices.ContainsFunc(s.indexes, func(i int) bool { return s.policies[i].reads.task }) {
		task = toCedar(request.Task)
	}
	counters := types.RecordMap{}
	for _, i := range s.indexes {
		p := s.policies[i]
		if p.reads.arguments && arguments == nil || p.reads.task && task == nil {
			failed = append(failed, p.Policy)
		}
		for name, counter := range p.counters {
			counters[types.String(name)] = types.Long(request.Counters[counter])
		}
	}
	if failed != nil {
		return nil, failed
	}
	call = &entities{bounds: s.bounds, resource: types.Entity{
		UID: types.NewEntityUID(CallType, types.String(request.Fingerprint)), Attributes: types.NewRecord(types.RecordMap{"args": arguments}),
	}}
	call.env = eval.Env{
		Entities: call, Principal: s.release, Action: types.NewEntityUID(ActionType, types.String(request.Tool)), Resource: call.resource.UID,
		Context: types.NewRecord(types.RecordMap{"task": task, "counters": types.NewRecord(counters), "time": timeRecord(request.Time)}),
	}
	return call, nil
}

func permitted(permits []*Policy) Decision {
	var routes []string
	var outright []*Policy
	for _, permit := range permits {
		switch route, asks := permit.Annotation("approval"); {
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
