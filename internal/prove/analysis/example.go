package analysis

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// PassingValue is a value that passes a rule in an empty task context, for a hover. A map's has an unlisted member.
func PassingValue(r *rule.Rule) (value jsonval.Value, found bool) {
	question := solve.Question{Rules: []*rule.Rule{r}}
	const unlisted = "name"
	if r.Others != nil {
		question.Probes = []solve.Probe{solve.Presence([]string{unlisted})}
	}
	for _, sample := range question.Samples(automata.NewBudget(toolBudget / 5)) {
		if !found && r.Check(sample.Value, nil) == nil {
			value, found = sample.Value, true
		}
		if object, _ := sample.Value.(jsonval.Object); object[unlisted] != nil && r.Check(object, nil) == nil {
			return object, true
		}
	}
	return value, found
}
