package cover

import (
	"maps"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/policymodel"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// past is a task after some calls that have passed. It is never changed, and nil stands for one that could not be reached.
type past struct {
	scene
	*decision.Simulation
	// waiting are the tools for which earlier calls are being looked for.
	waiting []string
}

// So many of the tools that set a mark are tried.
const maxSetters = 3

func (w *writer) start(s scene) *past {
	s.before = nil
	return &past{scene: s, Simulation: w.decider.Simulate(s.task, maps.Clone(s.counters), s.time)}
}

func (w *writer) startIn(world policymodel.World, c call) *past {
	task := c.task
	if task == nil {
		task = w.task
	}
	return w.start(scene{task: jsonval.Merged(task, world.Task), counters: world.Counters, time: world.Time})
}

// after makes one more call, which a person approves if it needs that.
func (w *writer) after(p *past, step decision.Step) *past {
	w.callsLeft--
	next := &past{scene: p.scene, Simulation: p.Clone(), waiting: p.waiting}
	step.IsApproved = true
	verdict, passes := next.Run(step)
	if !passes || verdict.IsReplay {
		return nil
	}
	step.IsApproved = verdict.Outcome == decision.RequireApproval
	next.before = append(slices.Clip(p.before), step)
	return next
}

// prepared adds the calls that return a call's values, and its tool's prerequisites but for one, as far as they can be made.
func (w *writer) prepared(p *past, tool *manifest.Tool, arguments jsonval.Object, skipped string) *past {
	if p == nil {
		return nil
	}
	questions := tool.Args.Questions(arguments)
	for _, source := range tool.Sources {
		if source.Tool == skipped || tool.Args.CheckIn(arguments, p.Call(tool.Name, arguments).Environment()) == nil {
			continue
		}
		result := jsonval.Object{}
		for _, asked := range questions {
			if value, err := jsonval.Parse(asked.Value); err == nil && asked.Tool == source.Tool && !p.HasReturned(asked) {
				result = holding(result, strings.Split(asked.Path, "."), value)
			}
		}
		if len(result) > 0 {
			p = orElse(w.called(p, w.Manifest.Tool(source.Tool), result, ""), p)
		}
	}
	for _, name := range tool.After {
		if name.Text != skipped && !p.HasSucceeded(name.Text) {
			p = orElse(w.called(p, w.Manifest.Tool(name.Text), nil, ""), p)
		}
	}
	return p
}

func orElse(p, other *past) *past {
	if p == nil {
		return other
	}
	return p
}

// called adds a call to a tool, after all that it needs. The call sets a mark or, if that is "", as few as it can.
func (w *writer) called(p *past, tool *manifest.Tool, result jsonval.Value, mark string) (found *past) {
	if slices.Contains(p.waiting, tool.Name) {
		return nil
	}
	inner := *p
	inner.waiting = append(slices.Clip(p.waiting), tool.Name)
	starts := []*past{&inner}
	for i := 0; i < len(starts) && found == nil; i++ {
		for _, c := range w.callsOf(tool) {
			if c.task != nil || w.callsLeft <= 0 || starts[i] == nil {
				continue
			}
			ready := w.prepared(starts[i], tool, c.arguments, "")
			next := w.after(ready, decision.Step{Tool: tool.Name, Arguments: c.arguments, Result: result})
			if next == nil || mark != "" && !slices.Contains(next.Carried, mark) || found != nil && len(next.Carried) >= len(found.Carried) {
				continue
			}
			found, next.waiting = next, p.waiting
			if len(next.Carried) == len(ready.Carried) || len(w.Policy.Marks()) == 0 {
				break
			}
		}
		// A policy may ask for a mark.
		if i == 0 && found == nil && w.policyReadsMarks(tool) {
			for _, each := range w.allMarks() {
				starts = append(starts, w.marked(&inner, []string{each}, 0))
			}
		}
	}
	return found
}

// marked adds calls that set some marks. For each, it starts with the setter at an index.
func (w *writer) marked(p *past, marks []string, first int) *past {
	for _, mark := range marks {
		if slices.Contains(p.Carried, mark) {
			continue
		}
		var next *past
		setters := w.settersOf(mark)
		for i := 0; i < len(setters) && next == nil; i++ {
			next = w.called(p, setters[(first+i)%len(setters)], nil, mark)
		}
		if next == nil {
			return nil
		}
		p = next
	}
	return p
}

func (w *writer) hasPolicy(tool *manifest.Tool, is func(*policy.Policy) bool) bool {
	return w.Policy != nil && slices.ContainsFunc(w.Policy.Policies, func(p *policy.Policy) bool {
		return p.IsFor(tool.Name) && p.IsForRelease(w.Manifest.Release) && is(p)
	})
}

func (w *writer) policyReadsMarks(tool *manifest.Tool) bool {
	return w.hasPolicy(tool, (*policy.Policy).ReadsMarks)
}

func (w *writer) settersOf(mark string) (setters []*manifest.Tool) {
	for _, tool := range w.Manifest.Tools {
		if slices.Contains(manifest.Texts(tool.Marks), mark) || w.hasPolicy(tool, func(p *policy.Policy) bool { return slices.Contains(p.Marks(), mark) }) {
			setters = append(setters, tool)
		}
	}
	return setters
}

func (w *writer) allMarks() []string {
	marks := slices.Clone(w.Policy.Marks())
	for _, tool := range w.Manifest.Tools {
		marks = append(marks, manifest.Texts(tool.Marks)...)
	}
	slices.Sort(marks)
	return slices.Compact(marks)
}

func (w *writer) findRelated() []*manifest.Tool {
	related := []*manifest.Tool{w.Tool}
	add := func(tool *manifest.Tool) {
		if !slices.Contains(related, tool) {
			related = append(related, tool)
		}
	}
	var marks []string
	for _, flow := range w.Tool.WhenMarked {
		marks = append(marks, manifest.Texts(flow.Marks)...)
	}
	for i := 0; i < len(related); i++ { //nolint:intrange // the list grows
		for _, name := range related[i].After {
			add(w.Manifest.Tool(name.Text))
		}
		for _, source := range related[i].Sources {
			add(w.Manifest.Tool(source.Tool))
		}
		if w.policyReadsMarks(related[i]) {
			marks = w.allMarks()
		}
		for _, mark := range marks {
			setters := w.settersOf(mark)
			for _, setter := range setters[:min(len(setters), maxSetters)] {
				add(setter)
			}
		}
		marks = nil
	}
	return related
}
