package suite

import (
	"slices"
	"sync"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
)

// Runner runs the tests of successive versions of one file, and again only those that a change may concern. The zero value is ready.
type Runner struct {
	suite    *Suite
	policies []*policy.Set
	// readsTime and namesACall are facts of those policies.
	readsTime, namesACall bool
	setting               *setting
	results               []Result
}

// setting is what tests are run in.
type setting struct {
	manifest *manifest.Manifest
	decider  func() *decision.Decider
	now      time.Time
}

// Run decides each test's call by a manifest and its policies, which have no errors.
func (r *Runner) Run(s *Suite, m *manifest.Manifest, set *policy.Set, now time.Time) []Result {
	earlier := r.setting
	isSame := r.suite == s && slices.Equal(r.policies, set.Files()) && (earlier.now.Unix() == now.Unix() || !r.readsTime)
	if isSame && earlier.manifest == m {
		return r.results
	}
	if isSame && earlier.manifest.Release == m.Release && !r.namesACall {
		if replaced, ok := m.Replacements(earlier.manifest.Tools); ok && !slices.ContainsFunc(replaced, changesWhatIsKept) {
			r.runAgain(m, set, replaced, now)
			return r.results
		}
	}
	namesACall := set.NamesACall()
	decider := sync.OnceValue(func() *decision.Decider {
		if namesACall {
			return decision.New(m, set)
		}
		return decision.New(m.WithoutDigest(), set) // the digest would take the whole manifest, at each edit
	})
	*r = Runner{
		suite: s, policies: set.Files(), readsTime: set.ReadsTime(), namesACall: namesACall,
		setting: &setting{m, decider, now}, results: s.Run(m, decider, now),
	}
	return r.results
}

// changesWhatIsKept reports whether an edit may change what is kept of the results of other tools.
func changesWhatIsKept(tool manifest.Replacement) bool {
	hasSamePath := func(a, b rule.Source) bool { return a.ResultPath == b.ResultPath }
	return !slices.EqualFunc(tool.Old.Sources, tool.New.Sources, hasSamePath)
}

// runAgain runs the tests that call an edited tool, and those that fail, since a failure names lines.
func (r *Runner) runAgain(m *manifest.Manifest, set *policy.Set, replaced []manifest.Replacement, now time.Time) {
	isEdited := map[string]bool{}
	for _, tool := range replaced {
		isEdited[tool.New.Name] = true
	}
	decider := r.setting.decider().WithTools(m.WithoutDigest(), set)
	r.setting, r.results = &setting{m, func() *decision.Decider { return decider }, now}, slices.Clone(r.results)
	for i := range r.results {
		result := &r.results[i]
		if result.Failure != nil || isEdited[result.Call.Tool] || slices.ContainsFunc(result.Before, func(step decision.Step) bool { return isEdited[step.Tool] }) {
			*result = r.setting.run(result.Test)
		} else {
			result.Past, result.Verdict.Grounds, result.skippedIn = nil, nil, r.setting
		}
	}
}
