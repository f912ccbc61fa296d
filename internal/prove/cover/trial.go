package cover

import (
	"maps"
	"slices"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// scene is all that a test says, but for its name and what it expects.
type scene struct {
	task      jsonval.Object
	counters  decision.Counts
	time      time.Time
	before    []decision.Step
	arguments jsonval.Object
}

// trial is a scene whose call has been decided.
type trial struct {
	scene
	verdict decision.Verdict
	ways    map[suite.Way]bool
	// stops counts the ways that stand against the call. clutter is how much a reader has to take in besides the arguments.
	stops, clutter int
}

// try decides a call after a past, which may be nil, and notes what that covers.
func (w *writer) try(p *past, arguments jsonval.Object) {
	if p != nil {
		if t := w.decide(p, arguments); !t.verdict.IsReplay {
			w.note(t)
		}
	}
}

func (w *writer) decide(p *past, arguments jsonval.Object) *trial {
	w.callsLeft--
	t := &trial{scene: p.scene, verdict: p.Decide(w.Tool.Name, arguments), clutter: len(p.before) + len(p.counters)}
	t.arguments = arguments
	test := &suite.Test{Call: decision.Call{Tool: w.Tool.Name, Arguments: arguments}}
	t.ways = suite.Decided(w.Manifest, w.policies, suite.Result{Test: test, Past: p.Simulation, Verdict: t.verdict})
	for way := range t.ways {
		if stops(way) && (way.Policy == nil || !way.Policy.Permits()) {
			t.stops++
		}
	}
	if !jsonval.Equal(p.task, w.task) {
		t.clutter += 3
	}
	return t
}

// replay is nil if an earlier call does not pass.
func (w *writer) replay(s scene) *trial {
	p := w.start(s)
	for _, step := range s.before {
		if _, passes := p.Run(step); !passes {
			return nil
		}
	}
	p.before = s.before
	return w.decide(p, s.arguments)
}

// doubt is 0 if the verdict shows a way clearly: nothing stands against the call, or else that way alone decides it.
func (t *trial) doubt(way suite.Way) int {
	switch {
	case !stops(way):
		return strictness[t.verdict.Outcome]
	case !t.restsOn(way):
		return 2 + t.stops
	case way.Rule == nil && t.stops > 1:
		return 1
	}
	return 0
}

func (t *trial) restsOn(way suite.Way) bool {
	isAt := func(file *source.File, span source.Span) bool {
		return slices.ContainsFunc(t.verdict.Grounds, func(ground decision.Ground) bool { return ground.File == file && ground.Span == span })
	}
	switch {
	case way.Rule != nil:
		return isAt(way.Rule.Key.File(), way.Rule.Key.Span())
	case way.Condition != nil:
		return t.verdict.Outcome == decision.RequireApproval
	case way.Entry != nil:
		return isAt(way.Entry.File(), way.Entry.Span())
	case way.Policy.Permits():
		return t.verdict.Reason == decision.PolicyDenied && len(t.verdict.Policies) == 0
	}
	return isAt(way.Policy.File, way.Policy.Span)
}

// instead gives the trial of another scene if that has the same verdict and still covers some ways, and else t.
func (w *writer) instead(t *trial, other scene, kept map[suite.Way]bool) *trial {
	next := w.replay(other)
	if next == nil || next.verdict.IsReplay || next.verdict.Reason != t.verdict.Reason || next.verdict.Path != t.verdict.Path {
		return t
	}
	for way := range kept {
		if !next.ways[way] || next.doubt(way) > t.doubt(way) {
			return t
		}
	}
	return next
}

// tidied gives each argument that does not matter its plainest value, and then drops what the test does not need.
func (w *writer) tidied(t *trial, kept map[suite.Way]bool) *trial {
	for _, member := range w.Tool.Args.InFileOrder() {
		name, other := member.Key.Text, t.scene
		if _, has := t.arguments[name]; !has {
			continue
		}
		other.arguments = without(t.arguments, name)
		next := w.instead(t, other, kept)
		if value, exists := w.values.plain(member); next == t && exists {
			other.arguments = jsonval.With(t.arguments, []string{name}, value)
			next = w.instead(t, other, kept)
		}
		t = next
	}
	return w.shortened(t, kept)
}

// Each try runs all the earlier calls again, so only this many of them are tried.
const maxDropped = 8

func (w *writer) shortened(t *trial, kept map[suite.Way]bool) *trial {
	for i := min(len(t.before), maxDropped) - 1; i >= 0; i-- {
		other := t.scene
		other.before = slices.Delete(slices.Clone(t.before), i, i+1)
		t = w.instead(t, other, kept)
	}
	other := t.scene
	other.counters = nil
	t = w.instead(t, other, kept)
	for _, task := range []jsonval.Object{w.task, w.given, w.fileTask} {
		other = t.scene
		other.task = task
		t = w.instead(t, other, kept)
	}
	return t
}

func without(object jsonval.Object, name string) jsonval.Object {
	rest := maps.Clone(object)
	delete(rest, name)
	return rest
}
