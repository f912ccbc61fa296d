package solve

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// binding says whether a path of the task context, or of a tool's results, holds a value.
type binding struct {
	// path is joined by dots, which no name in it has, or is one of resultKeys.
	path   string
	value  jsonval.Value
	isHeld bool
}

// Each subset of a place's paths is tried, so there must be few.
const maxContextPaths = 12

// inEachContext gives the sample once for each set of paths that might hold its value. bound are the rules that ask.
func (s *search) inEachContext(p *Place, sample Sample, bound sides) (samples []Sample) {
	if bound.isEmpty() {
		return []Sample{sample}
	}
	if s.IsTaskFixed {
		return s.inFixedContext(p, sample, bound)
	}
	asking := make([]*rule.Rule, len(p.Rules))
	for i, r := range p.Rules {
		if bound.has(i) {
			asking[i] = r
		}
	}
	paths, accepted := contextPaths(asking...), make([]int, len(p.Rules))
	if len(paths) > maxContextPaths {
		s.budget.Abandon()
		return nil
	}
	for i, r := range asking {
		for _, path := range contextPaths(r) {
			accepted[i] |= 1 << slices.Index(paths, path)
		}
	}
	for holding := 0; holding < 1<<len(paths) && s.budget.Spend(sampleCost); holding++ {
		each := sample
		for i := range p.Rules {
			if bound.has(i) && holding&accepted[i] == 0 {
				each.fail(i, p)
			}
		}
		for i, path := range paths {
			each.bindings = append(slices.Clip(each.bindings), binding{path: path, value: sample.Value, isHeld: holding&(1<<i) != 0})
		}
		if !each.passes.isEmpty() {
			samples = append(samples, each)
		}
	}
	return samples
}

func contradict(a, b []binding) bool {
	for _, one := range a {
		for _, other := range b {
			if one.isHeld != other.isHeld && one.path == other.path && jsonval.Equal(one.value, other.value) {
				return true
			}
		}
	}
	return false
}

func spellBindings(bindings []binding, contested map[string]bool) string {
	var spelt []string
	for _, b := range bindings {
		if contested[b.path] {
			spelt = append(spelt, fmt.Sprintf("%q %t %s", b.path, b.isHeld, jsonval.Exact(b.value)))
		}
	}
	slices.Sort(spelt)
	return strings.Join(slices.Compact(spelt), "\n")
}

func contextPaths(rules ...*rule.Rule) (paths []string) {
	for _, r := range rules {
		if r == nil {
			continue
		}
		for _, path := range slices.Concat(r.ContextPaths(), resultKeys(r), contextPaths(r.AnyOf...)) {
			if !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// sharersOf names each place by the members that lead to it, each with a NUL after it.
func sharersOf(rules []*rule.Rule) map[string]map[string]bool {
	sharers := map[string]map[string]bool{}
	var visit func(r *rule.Rule, place string)
	visit = func(r *rule.Rule, place string) {
		if r == nil {
			return
		}
		for _, path := range contextPaths(r) {
			if sharers[path] == nil {
				sharers[path] = map[string]bool{}
			}
			sharers[path][place] = true
		}
		for _, member := range r.Members {
			visit(member, place+member.Key.Text+"\x00")
		}
		visit(r.Items, place+"\x00")
		visit(r.Others, place+"\x00*\x00")
		// Each alternative may need an item or an unlisted member of its own.
		for i, alternative := range r.AnyOf {
			visit(alternative, place+strconv.Itoa(i)+"\x00")
		}
	}
	for _, r := range rules {
		visit(r, "")
	}
	return sharers
}

// Task is the task context that the sample is meant for, given the question's own. Try it: unless the question IsCareful, it may not do.
func (s Sample) Task(given jsonval.Object) jsonval.Object {
	held, task := map[string]jsonval.Array{}, jsonval.Object{}
	maps.Copy(task, given)
	for _, b := range s.bindings {
		if _, isResult := resultPathOf(b.path); b.isHeld && !isResult && !jsonval.Contains(held[b.path], b.value) {
			held[b.path] = append(held[b.path], b.value)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(held)) {
		var value jsonval.Value = held[path]
		if len(held[path]) == 1 && rule.TypeOf(held[path][0]) != rule.Array {
			value = held[path][0]
		}
		task = jsonval.With(task, strings.Split(path, "."), value)
	}
	return task
}
