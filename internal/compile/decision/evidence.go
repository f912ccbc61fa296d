package decision

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// MaxReturned is the most values that are kept from one result.
const MaxReturned = 10_000

// Evidence is what a tool's success proves to the later calls of its task.
type Evidence struct {
	// Succeeded is the tool, or "" if nothing waits for it.
	Succeeded string
	// Returned has each value once. IsCut says that the result had more than MaxReturned, of which these are the first.
	Returned []rule.Returned
	IsCut    bool
}

func (d *Decider) findAwaited() map[string][]string {
	awaited := map[string][]string{}
	for _, tool := range d.manifest.Tools {
		for _, name := range tool.After {
			awaited[name.Text] = nil
		}
	}
	for _, source := range d.manifest.Sources() {
		if !slices.Contains(awaited[source.Tool], source.Path) {
			awaited[source.Tool] = append(awaited[source.Tool], source.Path)
		}
	}
	return awaited
}

// IsAwaited reports whether `after` or `one_of_result` names a tool. Only then is its success kept.
func (d *Decider) IsAwaited(tool string) bool {
	_, is := d.awaited()[tool]
	return is
}

// ReadsResultOf reports whether `one_of_result` names a tool. Only then does EvidenceOf look at its result.
func (d *Decider) ReadsResultOf(tool string) bool { return d.awaited()[tool] != nil }

// EvidenceOf takes the data that a tool returned with success, or nil if that is no JSON.
func (d *Decider) EvidenceOf(tool string, result jsonval.Value) Evidence {
	if !d.IsAwaited(tool) {
		return Evidence{}
	}
	c := collector{Evidence: Evidence{Succeeded: tool}, isKept: rule.ResultSet{}}
	for _, path := range d.awaited()[tool] {
		c.collect(rule.ResultPath{Tool: tool, Path: path}, strings.Split(path, "."), result)
	}
	return c.Evidence
}

type collector struct {
	Evidence
	isKept rule.ResultSet
}

// collect goes through arrays, also at the end of the path.
func (c *collector) collect(at rule.ResultPath, rest []string, value jsonval.Value) {
	items, isArray := value.(jsonval.Array)
	object, _ := value.(jsonval.Object)
	switch {
	case c.IsCut:
	case isArray:
		for _, item := range items {
			c.collect(at, rest, item)
		}
	case len(rest) > 0:
		if member, present := object[rest[0]]; present {
			c.collect(at, rest[1:], member)
		}
	case !jsonval.Overflows(value):
		c.keep(at.Holding(value))
	}
}

func (c *collector) keep(returned rule.Returned) {
	switch {
	case c.isKept[returned]:
	case len(c.Returned) == MaxReturned:
		c.IsCut = true
	default:
		c.isKept[returned] = true
		c.Returned = append(c.Returned, returned)
	}
}
