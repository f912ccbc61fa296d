package change

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/policymodel"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// countersOf names the counters that are not 0.
func countersOf(w policymodel.World) map[string]int64 {
	if len(w.Counters) == 0 {
		return nil
	}
	counters := map[string]int64{}
	for counter, count := range w.Counters {
		counters[counter.String()] = count
	}
	return counters
}

// tasksFor are the task contexts in which to try a call. Each has what the policies read in a world, and what the call's rules need.
func (c *comparison) tasksFor(w policymodel.World, arguments, bound jsonval.Object) []jsonval.Object {
	task := jsonval.Merged(w.Task, bound)
	if tied, isNew := c.model.Tied(task, arguments); isNew {
		return []jsonval.Object{c.filled(task), c.filled(tied)}
	}
	return []jsonval.Object{c.filled(task)}
}
