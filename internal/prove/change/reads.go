package change

import (
	"math"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// refusedByReading reports whether a policy of one side may refuse a call just by what it reads, where none of the other side does:
// a call with a number that Cedar cannot hold, with a lookalike of a member that no rule lists, or in a task without an id.
func (c *comparison) refusedByReading(side int, own *clause) bool {
	if own.Policy == nil {
		return false
	}
	var arguments, task []policy.Read
	readsMarks := false
	for _, each := range c.policies.inScope[1-side] {
		if each.Policy != nil {
			arguments, task = append(arguments, each.ArgumentReads()...), append(task, each.TaskReads()...)
			readsMarks = readsMarks || each.ReadsMarks()
		}
	}
	if own.ReadsMarks() && !readsMarks {
		return true
	}
	for _, read := range own.ArgumentReads() {
		last, depth := c.tools[side].Args.Follow(read.Path)
		if depth < len(read.Path) && !last.TakesAnyMember() {
			continue
		}
		if !c.tools[side].Args.Guards(read.Path) && !passThrough(arguments, read.Path) || read.IsWhole && takesOddNumbers(last) && !use(arguments, read.Path) {
			return true
		}
	}
	return slices.ContainsFunc(own.TaskReads(), func(read policy.Read) bool { return read.IsWhole && !use(task, read.Path) })
}

// use reports whether one of reads uses the value at a path.
func use(reads []policy.Read, path []string) bool {
	return slices.ContainsFunc(reads, func(read policy.Read) bool { return read.IsWhole && startsWith(path, read.Path) })
}

// passThrough reports whether one of reads names each member on a path.
func passThrough(reads []policy.Read, path []string) bool {
	return slices.ContainsFunc(reads, func(read policy.Read) bool { return startsWith(read.Path, path) })
}

func startsWith(path, prefix []string) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}

// takesOddNumbers reports whether a value that passes may hold a number that Cedar cannot.
func takesOddNumbers(r *rule.Rule) bool {
	// Beyond 2^53, a whole number's text and its float64 may differ.
	isLarge := func(bound *jsonval.Number) bool { return bound == nil || math.Abs(bound.Float()) >= 1<<53 }
	if r.AnyOf != nil {
		return slices.ContainsFunc(r.AnyOf, takesOddNumbers)
	}
	switch r.Type {
	case rule.String, rule.Boolean:
		return false
	case rule.Integer:
		return isLarge(r.Model(nil).Min) || isLarge(r.Model(nil).Max)
	case rule.Array:
		return r.Items == nil || takesOddNumbers(r.Items)
	case rule.Object:
		return r.Open && r.Others == nil || slices.ContainsFunc(r.Inner(), takesOddNumbers)
	default:
		return r.CanBe(rule.Number) || r.CanBe(rule.Array) || r.CanBe(rule.Object)
	}
}
