package suite

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// Result is what became of a test.
type Result struct {
	*Test
	Counts  decision.Counts
	Time    time.Time
	Verdict decision.Verdict
	// Failure is nil if it passed.
	Failure *diag.Diagnostic
}

// Run decides each test's call by a manifest without errors.
func (s *Suite) Run(m *manifest.Manifest, decider *decision.Decider, now time.Time) []Result {
	results := make([]Result, len(s.Tests))
	for i, test := range s.Tests {
		r := &results[i]
		r.Test, r.Time, r.Counts = test, cmp.Or(test.Time, now), decision.Counts{}
		for _, field := range test.Spec.Counters.Get() {
			key := field.Entry.Key
			counter, is := policy.ParseCounter(key.Text)
			r.Counts[counter] = int64(field.Value)
			if !is || m.Tool(counter.Tool) == nil {
				r.Failure = new(diag.Errorf(diag.InvalidValue, key.Span(), "%s", policy.NoSuchCounter(key.Text)))
			}
		}
		r.Verdict = decider.Decide(test.Call, decision.Circumstances{History: r.Counts, Time: r.Time})
		if r.Failure == nil {
			r.Failure = r.judge(filepath.Dir(s.Report.File.Path))
		}
	}
	return results
}

func at(outcome, path string) string {
	if path == "" {
		return outcome
	}
	return outcome + " at " + diag.Printable(path)
}

// Outcome is `allow` or the refusal's reason, with its path.
func (r Result) Outcome() string {
	return at(cmp.Or(string(r.Verdict.Reason), string(decision.Allow)), r.Verdict.Path)
}

func (r Result) judge(folder string) *diag.Diagnostic {
	wanted := at(string(r.Spec.Expect.Value), r.Verdict.Path)
	if r.Spec.Path != nil {
		wanted = at(string(r.Spec.Expect.Value), r.Spec.Path.Value)
	}
	if wanted == r.Outcome() {
		return nil
	}
	var grounds []string
	for _, ground := range r.Verdict.Grounds {
		path, err := filepath.Rel(folder, ground.File.Path)
		if err != nil {
			path = ground.File.Path
		}
		grounds = append(grounds, fmt.Sprintf("%s (%s:%d)", ground.ForAuthor(), filepath.ToSlash(path), ground.File.LineOf(ground.Span.Start)+1))
	}
	return new(diag.Errorf(diag.TestFailed, r.Spec.Expect.Entry.Value.Span(), "%s expects %s, but gets %s: %s",
		diag.Quote(r.Name), at(string(r.Spec.Expect.Value), r.Spec.Path.Get()), r.Outcome(), diag.Printable(strings.Join(grounds, "; "))))
}
