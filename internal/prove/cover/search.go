package cover

import (
	"slices"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/policymodel"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// call is arguments that pass a tool's rules, if the earlier calls have returned what they need.
type call struct {
	arguments jsonval.Object
	// task is nil for the writer's own.
	task jsonval.Object
}

// search goes through the worlds, the plainest first, until nothing is left to find.
func (w *writer) search() {
	worlds := w.worlds()
	w.callsLeft = stageCalls
	for i := 0; i < len(worlds) && w.callsLeft > 0 && (i == 0 || !w.hasSettledAllButRules()); i++ {
		for _, c := range w.callsOf(w.Tool) {
			w.tryInHistories(worlds[i], c)
		}
	}
	w.tryRules()
	for _, limit := range w.Tool.Limits {
		w.callsLeft = stageCalls
		for i := 0; i < len(worlds) && w.callsLeft > 0 && !w.isSettled(suite.Way{Entry: limit.Node}); i++ {
			w.exceed(worlds[i], limit)
		}
	}
}

func (w *writer) hasSettledAllButRules() bool {
	isOpen := func(way suite.Way) bool {
		isLimit := slices.ContainsFunc(w.Tool.Limits, func(limit manifest.Limit) bool { return limit.Node == way.Entry })
		return way.Rule == nil && (way.Holds || !isLimit) && !w.isSettled(way)
	}
	return w.passing != nil && w.passing.verdict.Outcome != decision.Deny && !slices.ContainsFunc(w.wanted, isOpen)
}

// tryInHistories tries a call after all that it needs, without each prerequisite, and with the marks of each flow.
func (w *writer) tryInHistories(world policymodel.World, c call) {
	if w.callsLeft <= 0 {
		return
	}
	start := w.startIn(world, c)
	ready := w.prepared(start, w.Tool, c.arguments, "")
	w.try(ready, c.arguments)
	for _, name := range w.Tool.After {
		if !w.isSettled(suite.Way{Entry: name}) {
			w.try(w.prepared(start, w.Tool, c.arguments, name.Text), c.arguments)
		}
	}
	markSets := [][]string{world.Marks}
	for _, flow := range w.Tool.WhenMarked {
		if !w.isSettled(suite.Way{Entry: flow.Node}) {
			markSets = append(markSets, slices.Concat(world.Marks, manifest.Texts(flow.Marks)))
		}
	}
	for _, marks := range markSets {
		for first := 0; len(marks) > 0 && first < maxSetters; first++ {
			w.try(w.marked(ready, marks, first), c.arguments)
			w.try(w.prepared(w.marked(start, marks, first), w.Tool, c.arguments, ""), c.arguments)
		}
	}
}

// tryRules changes one argument of the passing call at a time.
func (w *writer) tryRules() {
	base := scene{task: w.task, time: policymodel.FirstTime, arguments: jsonval.Object{}}
	if w.passing != nil {
		base = w.passing.scene
	}
	start := w.start(base)
	for _, value := range w.values.changed(w.Tool.Args, base.arguments) {
		w.callsLeft = stageCalls / 50
		arguments, _ := value.(jsonval.Object)
		w.try(w.prepared(start, w.Tool, arguments, ""), arguments)
		if w.Tool.Sources != nil {
			w.try(w.prepared(start, w.Tool, base.arguments, ""), arguments)
		}
	}
}

// callsOf has a call of each class that the tool's condition and policies tell apart, and more for the tests that the engine does not understand.
func (w *writer) callsOf(tool *manifest.Tool) []call {
	if known, has := w.calls[tool]; has {
		return known
	}
	var calls []call
	isListed := map[string]bool{}
	add := func(value jsonval.Value, task jsonval.Object) {
		arguments, _ := value.(jsonval.Object)
		c, key := call{arguments: arguments}, string(jsonval.Exact(jsonval.Array{value, task}))
		if !jsonval.Equal(task, w.task) {
			c.task = task
		}
		if !isListed[key] && tool.Args.CheckIn(value, rule.Environment{Task: task, Results: decision.AnyResults{}}) == nil {
			calls, isListed[key] = append(calls, c), true
		}
	}
	plain, _ := w.values.plain(tool.Args)
	add(plain, w.task)
	model := policymodel.ForTask(newBudget(), w.Policy, w.Manifest, tool.Name, w.task)
	question := model.Question(tool.Args)
	if tool.Approval != nil && tool.Approval.When != nil {
		question.Probes = append(question.Probes, solve.ConditionProbes(tool.Approval.When.Parsed)...)
	}
	for _, path := range templatePaths(tool, false) {
		question.Probes = append(question.Probes, solve.Presence(path))
	}
	question.Task = w.task
	free := question.Samples(newBudget())
	question.IsTaskFixed, question.Returns = true, func(rule.ResultPath) bool { return true }
	for _, sample := range slices.Concat(question.Samples(newBudget()), free) {
		add(w.values.plainer(tool.Args, sample.Value, question.Probes), w.task)
		add(sample.Value, w.task)
	}
	if !model.IsExact() || tool.Sources != nil {
		for _, c := range slices.Clone(calls[:min(len(calls), 4)]) {
			for _, value := range w.values.changed(tool.Args, c.arguments) {
				add(value, w.task)
			}
		}
	}
	anyTask := policymodel.ForAnyTask(newBudget(), w.Policy, w.Manifest, tool.Name)
	for _, c := range slices.Clone(calls[:min(len(calls), 4)]) {
		if tied, isNew := anyTask.Tied(w.task, c.arguments); isNew {
			add(c.arguments, tied)
		}
	}
	for _, sample := range free {
		if task := sample.Task(w.task); tool.Args.CheckIn(sample.Value, w.values.env) != nil {
			add(sample.Value, task)
		}
	}
	w.calls[tool] = calls
	return calls
}

// worlds have all the counters, times and marks in the writer's task context, and then in each other one that the policies tell apart.
func (w *writer) worlds() []policymodel.World {
	var ofTask, ofAny []*policymodel.Model
	for _, tool := range w.related {
		ofTask = append(ofTask, policymodel.ForTask(newBudget(), w.Policy, w.Manifest, tool.Name, w.task))
		ofAny = append(ofAny, policymodel.ForAnyTask(newBudget(), w.Policy, w.Manifest, tool.Name))
	}
	worlds := policymodel.Join(ofTask...).Worlds(newBudget())
	if len(worlds) == 0 {
		worlds = []policymodel.World{{Time: policymodel.FirstTime}}
	}
	for i := range worlds {
		worlds[i].Task = nil
	}
	// With many policies, the world that sets off just one of them must not wait for all the combinations of the others.
	slices.SortStableFunc(worlds, func(a, b policymodel.World) int {
		return len(a.Counters) + len(a.Marks) - len(b.Counters) - len(b.Marks)
	})
	var ofOtherTasks []policymodel.World
	for _, world := range policymodel.Join(ofAny...).Worlds(newBudget()) {
		if len(world.Task) > 0 {
			ofOtherTasks = append(ofOtherTasks, world)
		}
	}
	if !ofTask[0].IsExact() {
		worlds = append(worlds, policymodel.World{Time: policymodel.FirstTime.Add(6*24*time.Hour - time.Hour)})
	}
	return interleaved(worlds, ofOtherTasks)
}

func interleaved[T any](a, b []T) (both []T) {
	for i := range max(len(a), len(b)) {
		both = append(append(both, a[min(i, len(a)):min(i+1, len(a))]...), b[min(i, len(b)):min(i+1, len(b))]...)
	}
	return both
}
