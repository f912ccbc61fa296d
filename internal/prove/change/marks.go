package change

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/policymodel"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// setter is one way to get a mark: a call to a tool, for which a permit holds. condition is that permit's meaning, or "" for any call.
type setter struct {
	tool, condition string
	// onlyOn is 0, or else 1 more than its side if its condition reads a mark that the other side sets differently. It then equals no setter there.
	onlyOn int
}

// relateMarks finds each side's setters, and the marks that have only been renamed.
func relateMarks(sides [2]*side) {
	sides[0].renamed, sides[1].renamed = map[string]string{}, map[string]string{}
	read := [2]map[string]bool{sides[0].marksInPolicies(), sides[1].marksInPolicies()}
	// A permit that sets one renamed mark may read another, so one rename can show the next.
	for known := -1; known < len(sides[1].renamed); {
		known = len(sides[1].renamed)
		sides[0].findSetters(sides[1])
		sides[1].findSetters(sides[0])
		isOnlyOn := func(side int, mark string) bool {
			return sides[1-side].setters[mark] == nil && !read[1-side][mark] && sides[side].renamed[mark] == ""
		}
		for _, old := range slices.Sorted(maps.Keys(sides[0].setters)) {
			if !read[0][old] || !isOnlyOn(0, old) {
				continue
			}
			for _, current := range slices.Sorted(maps.Keys(read[1])) {
				if isOnlyOn(0, old) && isOnlyOn(1, current) && slices.Equal(sides[0].setters[old], sides[1].setters[current]) {
					sides[0].renamed[old], sides[1].renamed[current] = current, old
				}
			}
		}
		for _, each := range sides[1].policies {
			if each.Policy != nil && each.ReadsMarks() {
				each.meaning = policymodel.MeaningBesideMarks(each.Policy, sides[1].Manifest, sides[1].renamed)
			}
		}
	}
	// One mark may depend on another that depends on a third.
	for hasGrown := true; hasGrown; {
		hasGrown = sides[0].separateSetters(sides[1], 1) || sides[1].separateSetters(sides[0], 2)
	}
}

// condition is what a permit asks of a call, or "" for nothing.
func (c *clause) condition() string {
	return strings.TrimPrefix(strings.TrimPrefix(c.meaning, permitsAll), " with approval")
}

// separateSetters sets onlyOn where a permit reads a mark whose setters differ. It reports whether that was new anywhere.
func (s *side) separateSetters(other *side, onlyOn int) (hasGrown bool) {
	differs := func(mark string) bool {
		return !slices.Equal(s.setters[mark], other.setters[cmp.Or(s.renamed[mark], mark)])
	}
	for _, each := range s.policies {
		if each.Policy == nil || each.Marks() == nil {
			continue
		}
		read, isAny := marksReadBy([]*clause{each})
		if isAny {
			read = slices.Concat(slices.Collect(maps.Keys(s.setters)), slices.Collect(maps.Keys(other.setters)))
		}
		if !slices.ContainsFunc(read, differs) {
			continue
		}
		for _, mark := range each.Marks() {
			for i, by := range s.setters[mark] {
				if by.condition == each.condition() && by.onlyOn == 0 {
					s.setters[mark][i].onlyOn, hasGrown = onlyOn, true
				}
			}
		}
	}
	return hasGrown
}

// marksInPolicies are those that the policies look for by name.
func (s *side) marksInPolicies() map[string]bool {
	named, _ := marksReadBy(s.policies)
	isNamed := map[string]bool{}
	for _, mark := range named {
		isNamed[mark] = true
	}
	return isNamed
}

func marksReadBy(clauses []*clause) (marks []string, isAny bool) {
	for _, each := range clauses {
		if each.Policy == nil {
			continue
		}
		named, readsAny := policymodel.MarksRead(each.Policy)
		for _, mark := range named {
			marks = append(marks, mark.Name.Text)
		}
		isAny = isAny || readsAny
	}
	return sorted(marks), isAny
}

func sorted(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

// findSetters leaves out the tools that the other side lacks: no history that both accept has them, and they are a change of their own.
func (s *side) findSetters(other *side) {
	s.setters = map[string][]setter{}
	add := func(tool, condition string, marks []string) {
		for i := 0; i < len(marks) && s.tool(tool) != nil && other.tool(tool) != nil; i++ {
			s.setters[marks[i]] = append(s.setters[marks[i]], setter{tool: tool, condition: condition})
		}
	}
	for _, tool := range s.declared().Tools {
		add(tool.Name, "", manifest.Texts(tool.Marks))
	}
	for _, each := range s.policies {
		if each.Policy == nil || each.Marks() == nil {
			continue
		}
		tools := each.tools
		if each.isForAll {
			tools = s.Manifest.ToolNames()
		}
		for _, tool := range tools {
			add(tool, each.condition(), each.Marks())
		}
	}
	for mark, setters := range s.setters {
		slices.SortFunc(setters, compareSetters)
		s.setters[mark] = slices.Compact(setters)
	}
}

func compareSetters(a, b setter) int {
	return cmp.Or(cmp.Compare(a.tool, b.tool), cmp.Compare(a.condition, b.condition), cmp.Compare(a.onlyOn, b.onlyOn))
}

// sets reports whether every call of a setter's kind gets a mark on this side.
func (s *side) sets(mark string, by setter) bool {
	_, ifItHolds := slices.BinarySearchFunc(s.setters[mark], by, compareSetters)
	_, always := slices.BinarySearchFunc(s.setters[mark], setter{tool: by.tool}, compareSetters)
	return ifItHolds || always
}

// How many choices of setters are looked at for one entry of `when_marked`.
const maxChoices = 20_000

func (c *comparison) flowChanges(strict int) (changes []Change) {
	var nodes []*syntax.Node
	for _, flow := range c.tools[strict].WhenMarked {
		nodes = append(nodes, flow.Node)
	}
	for _, flow := range c.tools[strict].WhenMarked {
		marks, left := sorted(manifest.Texts(flow.Marks)), maxChoices
		var change *Change
		c.findEscapes(strict, flow, marks, nil, &left, func(chosen []setter) (goesOn bool) {
			g := gap{strict: strict}
			g.message = c.describeEscape(g, flow, marks, chosen)
			witness := c.witnessFor(g, nodes, func(next candidate) *past {
				p := c.prepare(c.start(next), next, "")
				for i, by := range chosen {
					p = c.markedBy(p, by, strict, marks[i], nil)
				}
				return p
			})
			change = new(c.changeFor(g, witness, false))
			return witness == nil && !c.trials.IsSpent()
		})
		if change == nil && left < 0 {
			change = new(c.change(Unknown, "", "the marks have changed, and are too intricate to compare"))
		}
		if change != nil {
			changes = append(changes, *change)
		}
	}
	return changes
}

// findEscapes visits each choice of a setter for each of a flow's marks after which no entry of the other side is sure to be as strict.
func (c *comparison) findEscapes(strict int, flow manifest.Flow, marks []string, chosen []setter, left *int, visit func([]setter) bool) (goesOn bool) {
	own, lenient := c.sides[strict], c.sides[1-strict]
	isSure := func(mark *syntax.Node) bool {
		isKept := func(wanted string) bool {
			return !slices.ContainsFunc(own.setters[wanted], func(by setter) bool { return !lenient.sets(mark.Text, by) })
		}
		return slices.ContainsFunc(chosen, func(by setter) bool { return lenient.sets(mark.Text, by) }) || slices.ContainsFunc(marks[len(chosen):], isKept)
	}
	for _, other := range c.tools[1-strict].WhenMarked {
		if isAsStrict(other.Then, flow.Then) && !slices.ContainsFunc(other.Marks, func(mark *syntax.Node) bool { return !isSure(mark) }) {
			return true
		}
	}
	if len(chosen) == len(marks) {
		return visit(chosen)
	}
	for _, by := range own.setters[marks[len(chosen)]] {
		*left--
		if *left < 0 || !c.findEscapes(strict, flow, marks, append(slices.Clip(chosen), by), left, visit) {
			return false
		}
	}
	return true
}

func (c *comparison) describeEscape(g gap, flow manifest.Flow, marks []string, chosen []setter) string {
	isKept := slices.ContainsFunc(c.tools[1-g.strict].WhenMarked, func(other manifest.Flow) bool {
		return other.Then == flow.Then && slices.Equal(sorted(manifest.Texts(other.Marks)), marks)
	})
	for i, by := range chosen {
		if isKept && !c.sides[1-g.strict].sets(marks[i], by) {
			return describeSetter(g, marks[i], by)
		}
	}
	return wentFrom("when_marked", spellFlows(c.tools[0]), spellFlows(c.tools[1]))
}

func describeSetter(g gap, mark string, by setter) string {
	if by.condition != "" {
		return fmt.Sprintf("the calls to %s that set the mark %s have changed", by.tool, diag.Quote(mark))
	}
	return fmt.Sprintf("%s %s the mark %s", by.tool, g.where("no longer always sets", "now sets"), diag.Quote(mark))
}

func spellFlows(tool *manifest.Tool) string {
	var spelt []string
	for _, flow := range tool.WhenMarked {
		spelt = append(spelt, "{ marks: "+spellNames(flow.Marks)+spellThen(flow.Then)+" }")
	}
	return strings.Join(spelt, " and ")
}

func spellThen(then manifest.Consequence) string {
	if then == manifest.Deny {
		return ""
	}
	return ", then: " + string(then)
}
