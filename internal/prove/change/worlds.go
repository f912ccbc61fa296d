package change

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// world is what a policy sees besides the call.
type world struct {
	task     jsonval.Object
	counters map[string]int64
	// time is zero if no policy reads it.
	time time.Time
	// isTied: the task has the call's own values wherever a policy compares the two.
	isTied bool
}

// A Monday, at midnight.
var firstDay = time.Date(2027, time.January, 4, 0, 0, 0, 0, time.UTC)

func (w world) circumstances() decision.Circumstances {
	counts := decision.Counts{}
	for name, count := range w.counters {
		counter, _ := policy.ParseCounter(name)
		counts[counter] = count
	}
	return decision.Circumstances{History: counts, Time: cmp.Or(w.time, firstDay)}
}

func named(name string, r rule.Rule) *rule.Rule {
	r.Key, r.Required = &syntax.Node{Text: name}, true
	slices.SortFunc(r.Members, func(a, b *rule.Rule) int { return strings.Compare(a.Key.Text, b.Key.Text) })
	return &r
}

func between(name string, least, most float64) *rule.Rule {
	bounds := manifest.Range{Min: new(jsonval.FromFloat(least)), Max: new(jsonval.FromFloat(most))}
	return named(name, rule.Rule{Type: rule.Integer, Constraints: []rule.Constraint{bounds}})
}

// worlds has one of each class that the policies tell apart. Unless countersVary, every counter is 0.
func (m *model) worlds(budget *automata.Budget, countersVary bool) (worlds []world) {
	var counters []*rule.Rule
	for _, probe := range m.context {
		if len(probe.Path) > 1 && probe.Path[0] == "counters" {
			counters = append(counters, between(probe.Path[1], 0, float64(solve.Flag(countersVary))*math.MaxInt32))
		}
	}
	context := named("context", rule.Rule{Type: rule.Object, Members: []*rule.Rule{
		named("counters", rule.Rule{Type: rule.Object, Members: counters}), named("task", rule.Rule{Type: rule.Object, Open: true}),
		named("time", rule.Rule{Type: rule.Object, Members: []*rule.Rule{between("hour_utc", 0, 23), between("weekday", 1, 7), between("unix", 0, 1e11)}}),
	}})
	for _, sample := range (solve.Question{Rules: []*rule.Rule{context}, Probes: m.context, OnlyProbed: true}).Samples(budget) {
		w := worldOf(sample.Value.(jsonval.Object))
		worlds = append(worlds, w)
		if m.ties != nil {
			w.isTied = true
			worlds = append(worlds, w)
		}
	}
	return worlds
}

func worldOf(context jsonval.Object) (w world) {
	w.task, _ = context["task"].(jsonval.Object)
	counters, _ := context["counters"].(jsonval.Object)
	for name, value := range counters {
		if count, _ := value.(jsonval.Number).Int64(); count > 0 {
			if w.counters == nil {
				w.counters = map[string]int64{}
			}
			w.counters[name] = count
		}
	}
	if clock, isRead := context["time"].(jsonval.Object); isRead {
		hour, _ := clock["hour_utc"].(jsonval.Number)
		day, _ := clock["weekday"].(jsonval.Number)
		w.time = firstDay.Add(time.Duration(24*max(0, day.Float()-1)+hour.Float()) * time.Hour)
		if unix, has := clock["unix"].(jsonval.Number); has {
			w.time = time.Unix(int64(unix.Float()), 0).UTC()
		}
	}
	return w
}

// taskFor is a task context with both what the policy reads in a world and what the call's rules need.
func (m *model) taskFor(w world, arguments, bound jsonval.Object) jsonval.Object {
	task := merged(w.task, bound)
	for i := 0; w.isTied && i < len(m.ties); i++ {
		if value, present := jsonval.Lookup(arguments, m.ties[i].argument); present {
			if m.ties[i].isList {
				value = jsonval.Array{value}
			}
			task = jsonval.With(task, m.ties[i].task, value)
		}
	}
	return task
}

func merged(under, over jsonval.Object) jsonval.Object {
	all := jsonval.Object{}
	maps.Copy(all, under)
	for name, value := range over {
		inner, isObject := value.(jsonval.Object)
		if below, isToo := all[name].(jsonval.Object); isObject && isToo {
			value = merged(below, inner)
		}
		all[name] = value
	}
	return all
}
