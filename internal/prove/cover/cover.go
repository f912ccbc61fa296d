// Package cover writes the tests that a tool lacks: a call that passes, and one that each rule, condition, entry and policy stops.
// It proposes many calls, has the gate's own code decide each, and keeps the plainest that closes each gap in suite.Coverage.
package cover

import (
	"cmp"
	"errors"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Request asks for the tests of one tool of a manifest. Neither that nor its policy has errors.
type Request struct {
	Manifest *manifest.Manifest
	Policy   *policy.Set
	Tool     *manifest.Tool
	// Sample is the task context that stands beside the manifest, or nil.
	Sample jsonval.Object
	// Existing are the results of all the manifest's tests.
	Existing []suite.Result
	// File gets the tests. If it is empty, it also gets ManifestPath as its `manifest`.
	File         *source.File
	ManifestPath string
}

// Written is the new tests, each of which has been run and has passed.
type Written struct {
	Edit  diag.Edit
	Count int
	// Open counts the ways for which no call was found.
	Open int
}

var errFileHasErrors = errors.New("the file of tests has an error; mend that first")

// The steps that the engine may take for one question, and the calls that may be decided for one stage: each about a tenth of a second.
const (
	questionBudget = 8_000_000
	stageCalls     = 6000
)

// writer is the work on one request.
type writer struct {
	Request
	decider *decision.Decider
	// fileTask is the context of a test that has none of its own. given adds the sample to that, and task all else that the tools need.
	fileTask, given, task jsonval.Object
	values                *values
	// related are the tool itself, and those that may have to be called before it.
	related []*manifest.Tool
	calls   map[*manifest.Tool][]call
	// policies are those with the tool in scope.
	policies  []*policy.Policy
	callsLeft int

	wanted  []suite.Way
	covered map[suite.Way]bool
	// best has the plainest trial so far for each way, and passing the plainest of those that get furthest.
	best    map[suite.Way]*trial
	passing *trial
}

// Write gives the same tests on every machine.
func Write(request Request) (Written, error) {
	target, err := openTarget(request)
	if err != nil {
		return Written{}, err
	}
	w := &writer{
		Request: request, decider: decision.New(request.Manifest, request.Policy), fileTask: target.task, given: jsonval.Merged(request.Sample, target.task),
		calls: map[*manifest.Tool][]call{}, covered: map[suite.Way]bool{}, best: map[suite.Way]*trial{},
		wanted: suite.WaysOf(request.Manifest, request.Policy, request.Tool),
	}
	for _, way := range w.wanted {
		if way.Policy != nil && way.Holds {
			w.policies = append(w.policies, way.Policy)
		}
	}
	for _, result := range w.Existing {
		w.cover(suite.Decided(w.Manifest, w.policies, result))
	}
	w.related = w.findRelated()
	w.task = completed(w.given, w.related)
	w.values = newValues(w.task)
	w.search()
	written, err := w.add(target, w.choose())
	written.Open = len(slices.DeleteFunc(w.wanted, func(way suite.Way) bool { return w.covered[way] }))
	return written, err
}

func newBudget() *automata.Budget { return automata.NewBudget(questionBudget) }

func (w *writer) cover(ways map[suite.Way]bool) {
	for way := range ways {
		w.covered[way] = true
	}
}

// choose starts with the calls that pass, since those cover most.
func (w *writer) choose() (tests []test) {
	keep := func(name string, t *trial) {
		tests = append(tests, test{name: name, trial: t})
		w.cover(t.ways)
	}
	if t := w.passing; t != nil && !slices.ContainsFunc(w.Existing, func(r suite.Result) bool { return w.getsAsFar(r, t) }) {
		keep(w.nameOfPassing(t), w.tidied(t, nil))
	}
	if full := w.withOptional(); full != nil {
		keep(w.Tool.Name+" takes its optional arguments", w.shortened(full, full.ways))
	}
	for _, isStop := range []bool{true, false} {
		for _, way := range w.wanted {
			if t := w.best[way]; t != nil && !w.covered[way] && stops(way) == isStop {
				t = w.tidied(t, map[suite.Way]bool{way: true})
				keep(w.nameOf(way, t), t)
			}
		}
	}
	return tests
}

var strictness = map[decision.Outcome]int{decision.Allow: 0, decision.RequireApproval: 1, decision.Deny: 2}

func (w *writer) getsAsFar(r suite.Result, t *trial) bool {
	return r.Call.Tool == w.Tool.Name && !r.HasStopped && strictness[r.Verdict.Outcome] <= strictness[t.verdict.Outcome]
}

// withOptional is the passing call with every optional argument that leaves its outcome as it is. It is nil unless two of them lack a test.
func (w *writer) withOptional() *trial {
	full, added := w.passing, 0
	if full == nil || full.verdict.Outcome == decision.Deny {
		return nil
	}
	for _, member := range w.Tool.Args.InFileOrder() {
		value, exists := w.values.plain(member)
		if _, has := full.arguments[member.Key.Text]; has || !exists || w.covered[suite.Way{Rule: member, Holds: true}] {
			continue
		}
		next := full.scene
		next.arguments = jsonval.With(next.arguments, []string{member.Key.Text}, value)
		if t := w.replay(next); t != nil && t.verdict.Outcome == full.verdict.Outcome {
			full, added = t, added+1
		}
	}
	if added < 2 {
		return nil
	}
	return full
}

// stops reports whether a way stands against a call.
func stops(way suite.Way) bool {
	if way.Condition != nil || way.Policy != nil && !way.Policy.Permits() {
		return way.Holds
	}
	return !way.Holds
}

// note keeps a trial wherever it is better than the best so far.
func (w *writer) note(t *trial) {
	if w.passing == nil || cmp.Or(strictness[t.verdict.Outcome]-strictness[w.passing.verdict.Outcome], t.stops-w.passing.stops, t.clutter-w.passing.clutter) < 0 {
		w.passing = t
	}
	for way := range t.ways {
		if known := w.best[way]; known == nil || cmp.Or(t.doubt(way)-known.doubt(way), t.clutter-known.clutter) < 0 {
			w.best[way] = t
		}
	}
}

// isSettled reports whether no search could find a test that shows a way more clearly.
func (w *writer) isSettled(way suite.Way) bool {
	return w.covered[way] || w.best[way] != nil && w.best[way].doubt(way) == 0
}
