package policy

import (
	"iter"
	"slices"
	"strconv"

	cedargo "github.com/cedar-policy/cedar-go"
	"github.com/cedar-policy/cedar-go/types"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// scope is the policies for one tool, and all that they read.
type scope struct {
	// policies are in the order of the file. cedar-go knows them by their indexes, since IDs may repeat.
	policies              []*compiled
	arguments, task       selection
	counters              map[string]Counter
	readsMarks, setsMarks bool
}

func newScope(policies []*compiled, existing func() map[string]Counter) *scope {
	slices.SortFunc(policies, func(a, b *compiled) int { return a.Span.Start - b.Span.Start })
	s := &scope{policies: policies, counters: map[string]Counter{}}
	var counters selection
	for _, p := range policies {
		s.arguments.add(p.reads.arguments)
		s.task.add(p.reads.task)
		counters.add(p.reads.counters)
		s.readsMarks = s.readsMarks || p.reads.marks != nil
		s.setsMarks = s.setsMarks || p.Marks() != nil
	}
	if counters.isWhole {
		s.counters = existing()
		return s
	}
	for name := range counters.members {
		if counter, exists := existing()[name]; exists {
			s.counters[name] = counter
		}
	}
	return s
}

func (s *scope) All() iter.Seq2[cedargo.PolicyID, *cedargo.Policy] {
	return func(yield func(cedargo.PolicyID, *cedargo.Policy) bool) {
		for i, p := range s.policies {
			if !yield(cedargo.PolicyID(strconv.Itoa(i)), p.evaluator) {
				return
			}
		}
	}
}

func (s *scope) policy(id cedargo.PolicyID) *Policy {
	i, _ := strconv.Atoi(string(id))
	return s.policies[i].Policy
}

// Converted is a call as its tool's policies see it.
type Converted struct {
	scope            *scope
	action, resource types.EntityUID
	arguments, task  types.Value
	// failed are the policies that read a number which Cedar cannot hold.
	failed []*Policy
}

// Convert does the work that grows with a call's size. It converts only what the tool's policies read.
func (a *Authorizer) Convert(tool, fingerprint string, arguments, task jsonval.Object) *Converted {
	s := a.scopeOf(tool)
	c := &Converted{
		scope: s, action: types.NewEntityUID(ActionType, types.String(tool)), resource: types.NewEntityUID(CallType, types.String(fingerprint)),
		arguments: s.arguments.convert(arguments), task: s.task.convert(task),
	}
	if c.arguments != nil && c.task != nil {
		return c
	}
	badArguments, badTask := unrepresentable(arguments), unrepresentable(task)
	for _, p := range s.policies {
		if usesAny(p.reads.arguments, badArguments) || usesAny(p.reads.task, badTask) {
			c.failed = append(c.failed, p.Policy)
		}
	}
	return c
}
