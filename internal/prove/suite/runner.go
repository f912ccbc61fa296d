package suite

import (
	"slices"
	"sync"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
)

// Runner runs the tests of successive versions of one file, and again only when that file, its manifest or a policy has changed,
// or the clock that a policy reads. The zero value is ready.
type Runner struct {
	suite    *Suite
	manifest *manifest.Manifest
	policies []*policy.Set
	second   int64
	results  []Result
}

// Run decides each test's call by a manifest and its policies, which have no errors.
func (r *Runner) Run(s *Suite, m *manifest.Manifest, set *policy.Set, now time.Time) []Result {
	if r.suite == s && r.manifest == m && slices.Equal(r.policies, set.Files()) && (r.second == now.Unix() || !set.ReadsTime()) {
		return r.results
	}
	decider := sync.OnceValue(func() *decision.Decider {
		if set.NamesACall() {
			return decision.New(m, set)
		}
		return decision.New(m.WithoutDigest(), set) // the digest would take the whole manifest, at each edit
	})
	*r = Runner{suite: s, manifest: m, policies: set.Files(), second: now.Unix(), results: s.Run(m, decider, now)}
	return r.results
}
