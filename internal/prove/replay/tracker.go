package replay

import (
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/capture"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
)

// Tally is what one version of a manifest makes of the captured tool calls. It never changes, and holds nothing of the compiled manifest.
type Tally struct {
	// Tools has each of the manifest's, by its key.
	Tools map[string]*ToolTally
	// Undeclared counts the calls to other tools, by their names.
	Undeclared map[string]int
	// Damaged are the captures that could not be read whole.
	Damaged []string
	// IsPartial says that older captures were left out.
	IsPartial bool
}

// Tracker replays fixed captures by successive versions of a manifest, and again only the calls that an edit may concern.
type Tracker struct {
	Paths []string
	Open  capture.Opener
	// IsPartial is handed on to each Tally.
	IsPartial bool

	// A tool is the same pointer while it is unchanged.
	known map[*manifest.Tool]*ToolTally
	// entangled are the tools whose calls can bear on those of another, or the other way round.
	entangled []*manifest.Tool
	// The policies read the names of the release and of its tools.
	policies []*policy.Set
	names    []string
	// called counts all calls, as far as maxNames allows. It is nil until they have been read once.
	called  map[nameOnServer]int
	damaged []string
}

type nameOnServer struct{ server, name string }

// An agent may make up any number of names, of any length.
const (
	maxNames    = 10_000
	maxNameSize = 1 << 10
)

// Tally takes a manifest and its policies, which have no errors. It gives nil once isStale says so, which it asks often.
func (t *Tracker) Tally(m *manifest.Manifest, policies *policy.Set, isStale func() bool) *Tally {
	decider := decision.New(m, policies)
	t.forgetOutdated(m, policies, decider)
	fresh := map[*manifest.Tool]*ToolTally{}
	for _, tool := range m.Tools {
		if t.known[tool] == nil {
			fresh[tool] = &ToolTally{}
		}
	}
	if (len(fresh) > 0 || t.called == nil) && !t.replay(New(m, decider), fresh, isStale) {
		return nil
	}
	tally := &Tally{Tools: map[string]*ToolTally{}, Undeclared: map[string]int{}, Damaged: t.damaged, IsPartial: t.IsPartial}
	for _, tool := range m.Tools {
		tally.Tools[tool.Name] = t.known[tool]
	}
	for called, count := range t.called {
		if m.ToolOn(called.server, called.name) == nil {
			tally.Undeclared[called.name] += count
		}
	}
	return tally
}

func (t *Tracker) forgetOutdated(m *manifest.Manifest, policies *policy.Set, decider *decision.Decider) {
	names := append(m.ToolNames(), m.Release)
	if t.known == nil || !slices.Equal(t.policies, policies.Files()) || policies != nil && !slices.Equal(t.names, names) {
		t.known, t.policies = map[*manifest.Tool]*ToolTally{}, policies.Files()
	}
	t.names = names
	maps.DeleteFunc(t.known, func(tool *manifest.Tool, _ *ToolTally) bool { return m.Tool(tool.Name) != tool })
	sharesCounter := map[string]bool{}
	for _, tool := range m.Tools {
		for _, counter := range decider.CountersFor(tool) {
			sharesCounter[tool.Name], sharesCounter[counter.Tool] = true, true
		}
	}
	// A side effect decides whether the task's last one can still be retried.
	entangled := slices.DeleteFunc(slices.Clone(m.Tools), func(tool *manifest.Tool) bool {
		return !sharesCounter[tool.Name] && tool.Effect == manifest.Read && tool.Sources == nil && !decider.UsesTaskHistory(tool) && !decider.IsAwaited(tool.Name)
	})
	if !slices.Equal(entangled, t.entangled) {
		for _, tool := range slices.Concat(entangled, t.entangled) {
			delete(t.known, tool)
		}
		t.entangled = entangled
	}
}

// replay fills in the tallies of some tools, and keeps them unless it has given up.
func (t *Tracker) replay(r *Replay, fresh map[*manifest.Tool]*ToolTally, isStale func() bool) (isDone bool) {
	isFirst, called := t.called == nil, map[nameOnServer]int{}
	captures := capture.Skim(t.Paths, untilStale(t.Open, isStale), func(server, name string) bool {
		return isFirst || fresh[r.manifest.ToolOn(server, name)] != nil
	})
	_ = captures.Each(func(call *capture.Call) { // skimmed captures give no error
		if call.Method != capture.CallTool {
			return
		}
		tool, name := ToolOf(r.manifest, call), nameOnServer{call.Server, call.Name}
		if tool == nil && (len(name.server)+len(name.name) > maxNameSize || called[name] == 0 && len(called) >= maxNames) {
			name = nameOnServer{name: "…"}
		}
		called[name]++
		if tally := fresh[tool]; tally != nil {
			env := rule.Environment{Task: call.Task, Results: r.resultsFor(call)}
			tally.add(tool, call.Arguments, env, r.decideToolCall(call, env))
		}
	})
	if isStale() {
		return false
	}
	if isFirst {
		t.called, t.damaged = called, captures.Damaged()
	}
	for tool, tally := range fresh {
		tally.finish()
		t.known[tool] = tally
	}
	return true
}

var errStale = errors.New("the replay is out of date")

// untilStale makes every read fail once isStale says so, which ends a replay wherever it is.
func untilStale(open capture.Opener, isStale func() bool) capture.Opener {
	return func(path string) (io.ReadCloser, error) {
		if isStale() {
			return nil, errStale
		}
		stream, err := open(path)
		return interruptible{stream, isStale}, err
	}
}

type interruptible struct {
	io.ReadCloser
	isStale func() bool
}

func (i interruptible) Read(into []byte) (int, error) {
	if i.isStale() {
		return 0, errStale
	}
	return i.ReadCloser.Read(into)
}
