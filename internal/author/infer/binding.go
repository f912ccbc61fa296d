package infer

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// This file drafts `one_of_context` and `one_of_result`.

const maxSources = 3

// binding is the sources that hold all the values of a slot, or nil.
type binding []origin

// binding prefers the task context, which the agent cannot write.
func (p place) binding(all samples) binding {
	for _, takesResults := range []bool{false, true} {
		sources, rest := cover(all, func(s origin) bool { return s.tool == nil || takesResults && p.mayWaitFor(s.tool) })
		// A tool that repeats what the agent has told it vouches for nothing.
		echoes := all.where(func(s *sample) bool { return s.origins != nil && s.origins.isEcho })
		switch {
		case sources == nil, takesResults && len(echoes)*2 >= len(all):
		case rest == nil:
			return sources
		case p.seeksOutliers && areOutliers(rest.calls(), all.calls()) && (rest.calls() <= 2 || rest.calls()*10 <= all.calls()):
			if wider, others := cover(all, func(s origin) bool { return s.tool == nil || p.mayWaitFor(s.tool) }); len(others) < len(rest) {
				sources, rest = wider, others
			}
			rest.object(p.label + " is not from " + sources.describe() + ", unlike the others")
			return sources
		}
	}
	return nil
}

// mayWaitFor keeps tools from waiting for each other in a circle.
func (p place) mayWaitFor(tool *subject) bool {
	first, isDrafted := p.firstCalls[tool]
	return isDrafted && (p.seeksOutliers || first < p.firstCalls[p.subject])
}

// cover picks the few sources that hold the most values, and gives the samples that none of them holds.
func cover(all samples, mayUse func(origin) bool) (chosen binding, rest samples) {
	for rest = all; rest != nil && len(chosen) < maxSources; {
		counts := map[origin]int{}
		for _, s := range rest {
			for i := 0; s.origins != nil && i < len(s.origins.sources); i++ {
				counts[s.origins.sources[i]]++
			}
		}
		maps.DeleteFunc(counts, func(s origin, _ int) bool { return !mayUse(s) })
		if len(counts) == 0 {
			break
		}
		best := slices.MinFunc(slices.Collect(maps.Keys(counts)), func(a, b origin) int {
			return cmp.Or(counts[b]-counts[a], a.order()-b.order(), cmp.Compare(a.path, b.path))
		})
		// A source that only a stray call needs may be the very way in which the agent was tricked.
		if chosen != nil && all.calls() >= quorum && isRare(counts[best], len(all)) {
			break
		}
		chosen = append(chosen, best)
		rest = rest.where(func(s *sample) bool { return s.origins == nil || !slices.Contains(s.origins.sources, best) })
	}
	return chosen, rest
}

// order puts the task context first, and then the tools as they were first called.
func (s origin) order() int {
	if s.tool == nil {
		return -1
	}
	return s.tool.calls[0].index
}

func (b binding) isContextOnly() bool {
	return b != nil && !slices.ContainsFunc(b, func(s origin) bool { return s.tool != nil })
}

func (b binding) describe() string {
	var places []string
	for _, s := range b {
		if s.tool == nil {
			places = append(places, s.path+" in the task context")
		} else {
			places = append(places, s.path+" in a result of "+s.tool.key)
		}
	}
	return diag.List(places, "or")
}

// apply reports whether there is a binding.
func (b binding) apply(r *drafted) bool {
	var paths jsonval.Array
	var results []string
	for _, s := range b {
		switch {
		case s.tool != nil:
			results = append(results, "{ tool: "+manifest.SpellName(s.tool.key)+", path: "+manifest.SpellName(s.path)+" }")
		case strings.HasPrefix(s.path, "task."):
			paths = append(paths, "task."+s.path) // the compiler drops the first
		default:
			paths = append(paths, s.path)
		}
	}
	if paths != nil {
		r.set("one_of_context", paths)
	}
	if results != nil {
		r.keywords = append(r.keywords, "one_of_result: ["+strings.Join(results, ", ")+"]")
	}
	if b != nil {
		r.evidence = strings.TrimPrefix(r.evidence+", always from "+b.describe(), ", ")
	}
	return b != nil
}
