package rule

import (
	"maps"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// ResultPath is a place in a tool's results. Path is names joined by dots.
type ResultPath struct{ Tool, Path string }

// Source is an entry of `one_of_result`, with the strings that give it.
type Source struct {
	ResultPath
	ToolNode, PathNode *syntax.Node
}

// Returned is a value at a place in a tool's results.
type Returned struct {
	ResultPath
	// Value is JSON with all its digits, so that two numbers which round to one float64 differ.
	Value string
}

// Holding is the fact that p holds a value.
func (p ResultPath) Holding(value jsonval.Value) Returned {
	return Returned{ResultPath: p, Value: string(jsonval.Exact(value))}
}

// Results says what tools have returned, with success, earlier in a task.
type Results interface{ HasReturned(Returned) bool }

// ResultSet is Results in memory.
type ResultSet map[Returned]bool

// HasReturned implements Results.
func (s ResultSet) HasReturned(returned Returned) bool { return s[returned] }

// IsBound reports whether a value must come from the task context or from a result.
func (r *Rule) IsBound() bool { return r.Context != nil || r.Sources != nil }

// Unbound is a copy of r without `one_of_context` and `one_of_result`.
func (r *Rule) Unbound() *Rule {
	unbound := *r
	unbound.Context, unbound.Sources = nil, nil
	return &unbound
}

// AllSources are the entries of `one_of_result` in r and the rules inside it, each once.
func (r *Rule) AllSources() (sources []Source) {
	if !r.HasSources {
		return nil
	}
	isVisited, isListed := map[*Rule]bool{}, map[Source]bool{}
	var visit func(*Rule)
	visit = func(r *Rule) {
		if !r.HasSources || isVisited[r] {
			return
		}
		isVisited[r] = true
		for _, source := range r.Sources {
			if !isListed[source] {
				isListed[source] = true
				sources = append(sources, source)
			}
		}
		for _, inner := range r.Inner() {
			visit(inner)
		}
	}
	visit(r)
	return sources
}

// Questions are all that a check of value could ask of its Results, so that a gate can look them up at once.
func (r *Rule) Questions(value jsonval.Value) []Returned {
	if !r.HasSources {
		return nil
	}
	q := questions{asked: ResultSet{}, isVisited: map[questionPlace]bool{}}
	q.collect(r, value)
	return slices.Collect(maps.Keys(q.asked))
}

type questions struct {
	asked ResultSet
	// isVisited keeps alternatives that share a named rule from doubling the work at each level.
	isVisited map[questionPlace]bool
}

type questionPlace struct {
	rule  *Rule
	value jsonval.Identity
}

func (q questions) collect(r *Rule, value jsonval.Value) {
	if r == nil || !r.HasSources {
		return
	}
	if identity, hasParts := jsonval.IdentityOf(value); hasParts {
		place := questionPlace{r, identity}
		if q.isVisited[place] {
			return
		}
		q.isVisited[place] = true
	}
	if r.Sources != nil && !jsonval.Overflows(value) {
		for _, source := range r.Sources {
			q.asked[source.Holding(value)] = true
		}
	}
	for _, alternative := range r.AnyOf {
		q.collect(alternative, value)
	}
	items, _ := value.(jsonval.Array)
	for _, item := range items {
		q.collect(r.Items, item)
	}
	object, _ := value.(jsonval.Object)
	for name, member := range object {
		if r.AnyOf == nil {
			q.collect(r.ForMember(name), member)
		}
	}
}

func (r *Rule) wasReturned(value jsonval.Value, results Results) bool {
	if r.Sources == nil || results == nil || jsonval.Overflows(value) {
		return false
	}
	return slices.ContainsFunc(r.Sources, func(source Source) bool { return results.HasReturned(source.Holding(value)) })
}
