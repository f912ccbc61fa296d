package change

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

func (c *comparison) limitChanges(strict int) (changes []Change) {
	own, others := c.tools[strict].Limits, c.tools[1-strict].Limits
	for _, limit := range own {
		covers := func(other manifest.Limit) bool { return coversAtOnce(other, limit) && spans(other, limit) }
		if at := slices.IndexFunc(others, covers); at >= 0 {
			changes = append(changes, c.spellingChanges(strict, limit, others[at])...)
			continue
		}
		g := gap{strict, c.describeLimits()}
		// A witness is calls of one task at one moment, so it cannot show what only another `per` lets through.
		if slices.ContainsFunc(others, func(other manifest.Limit) bool { return coversAtOnce(other, limit) }) {
			changes = append(changes, c.changeFor(g, nil, true))
			continue
		}
		witness, isTooLong := c.exceed(g, limit)
		mayBeHidden := slices.ContainsFunc(slices.Concat(own, others), func(other manifest.Limit) bool { return !spans(other, limit) })
		changes = append(changes, c.changeFor(g, witness, isTooLong || mayBeHidden))
	}
	// All have one message, so one of each direction is shown: the one that says the most.
	slices.SortStableFunc(changes, func(a, b Change) int { return riseOf(a.Witness != nil, b.Witness != nil) })
	if has(changes, Wider) {
		changes = slices.DeleteFunc(changes, func(each Change) bool { return each.Direction == Unknown })
	}
	return changes
}

// spellingChanges are for a `by` that only on the strict side has a type, which gives all spellings of a value one total.
func (c *comparison) spellingChanges(strict int, limit, other manifest.Limit) []Change {
	if other.By == nil || c.tools[1-strict].GroupRule(other).NormalizesAs(c.tools[strict].GroupRule(limit)) {
		return nil
	}
	g := gap{strict: strict}
	g.message = "its limits may now count the spellings of a value of " + diag.Quote(limit.By.String()) + g.where(" apart", " together")
	return []Change{c.changeFor(g, nil, false)}
}

// coversAtOnce reports whether a limit stops all that another does, among calls that both count.
func coversAtOnce(limit, other manifest.Limit) bool {
	stopsAll := limit.Sum == nil && limit.Max.Sign() == 0
	isNoHigher := limit.Sum.String() == other.Sum.String() && limit.Max.Cmp(other.Max) <= 0
	return isAsStrict(limit.Then, other.Then) && (stopsAll || isNoHigher && (limit.By == nil || limit.By.String() == other.By.String() || isForEachTask(limit) && other.Window == 0))
}

func isForEachTask(limit manifest.Limit) bool {
	return limit.By != nil && limit.By.FromTask && slices.Equal(limit.By.Names, taskID)
}

// spans reports whether a limit counts each earlier call that another does. A task may outlast any window, and a window has other tasks.
func spans(limit, other manifest.Limit) bool {
	if limit.Window == 0 {
		return other.Window == 0 || isForEachTask(other)
	}
	return other.Window != 0 && limit.Window >= other.Window
}

// describeLimits names those that only one side has.
func (c *comparison) describeLimits() string {
	var all, own [2][]string
	for side, tool := range c.tools {
		for _, limit := range tool.Limits {
			all[side] = append(all[side], spellLimit(limit))
		}
	}
	for side := range own {
		own[side] = slices.DeleteFunc(slices.Clone(all[side]), func(spelt string) bool { return slices.Contains(all[1-side], spelt) })
	}
	lost, gained := strings.Join(own[0], " and "), strings.Join(own[1], " and ")
	switch {
	case lost == "":
		return "limits has gained " + gained
	case gained == "":
		return "limits has lost " + lost
	}
	return wentFrom("limits", lost, gained)
}

func spellLimit(limit manifest.Limit) string {
	spelt := "max: " + jsonval.Decimal(limit.Max) + ", per: " + limit.Per
	if limit.Sum != nil {
		spelt = "sum: " + limit.Sum.String() + ", " + spelt
	}
	if limit.By != nil {
		spelt += ", by: " + limit.By.String()
	}
	return "{ " + spelt + spellThen(limit.Then) + " }"
}
