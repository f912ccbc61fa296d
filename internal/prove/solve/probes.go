package solve

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/condition"
)

// ConditionProbes tell apart the calls that a condition does.
func ConditionProbes(c *condition.Condition) (probes []Probe) {
	for _, comparison := range c.Comparisons {
		read := func(value jsonval.Value, _ bool) (outcomes byte) {
			for _, reading := range jsonval.Readings {
				holds, decided := comparison.TestValue(value, reading)
				outcomes = 3*outcomes + Flag(holds) + Flag(decided)
			}
			return outcomes
		}
		probes = append(probes, Probe{Path: comparison.Path.Names, Literals: []jsonval.Value{comparison.Literal}, Read: read})
	}
	return probes
}

// Presence tells apart the calls that have a value at a path from those that have none.
func Presence(path []string) Probe {
	return Probe{Path: path, Read: func(_ jsonval.Value, present bool) byte { return Flag(present) }}
}

// Flag is a reading of yes or no.
func Flag(is bool) byte {
	if is {
		return 1
	}
	return 0
}
