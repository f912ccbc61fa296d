package change

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// This file and its neighbours compare the rules across calls, after histories that both sides accept. A call's outcome is the strictest
// that any of its rules gives. So nothing is more lenient on one side if each rule of the other has one there that is as strict.

// gap is a rule of one side, the strict one, that nothing on the other is known to make up for.
type gap struct {
	strict  int
	message string
}

func (g gap) direction() Direction { return [...]Direction{Wider, Narrower}[g.strict] }

// where names the side that has the rule, or says what became of it.
func (g gap) where(ofOld, ofNew string) string { return [...]string{ofOld, ofNew}[g.strict] }

// changeFor reports a gap. Without a witness it is wider only if that isCertain.
func (c *comparison) changeFor(g gap, witness *Witness, isCertain bool) Change {
	change := c.change(g.direction(), "", g.message)
	change.Witness = witness
	if witness == nil && !isCertain && change.Direction == Wider {
		change.Direction, change.Message = Unknown, g.message+", which is wider if a task can get that far"
	}
	return change
}

func (c *comparison) acrossChanges() (changes []Change) {
	if c.sides[0].isOfPrompts {
		return nil
	}
	for strict := range c.sides {
		for _, change := range slices.Concat(c.afterChanges(strict), c.flowChanges(strict), c.limitChanges(strict), c.taskNeedChanges(strict)) {
			isSaid := func(other Change) bool { return other.Direction == change.Direction && other.Message == change.Message }
			if !slices.ContainsFunc(changes, isSaid) {
				changes = append(changes, change)
			}
		}
	}
	return append(changes, c.markReaderChanges()...)
}

// shows reports whether two verdicts differ as a gap would have them. The strict side's must rest on one of nodes, if there are any.
func (g gap) shows(verdicts [2]decision.Verdict, nodes []*syntax.Node) bool {
	isAtOne := func(ground decision.Ground) bool {
		return slices.ContainsFunc(nodes, func(n *syntax.Node) bool { return n.File() == ground.File && n.Span() == ground.Span })
	}
	return rank[verdicts[g.strict].Outcome] < rank[verdicts[1-g.strict].Outcome] && (nodes == nil || slices.ContainsFunc(verdicts[g.strict].Grounds, isAtOne))
}

// witnessFor tries each candidate, after the past that is built for it.
func (c *comparison) witnessFor(g gap, nodes []*syntax.Node, build func(candidate) *past) *Witness {
	for _, next := range c.candidates() {
		if !c.trials.Spend(decisionCost) {
			break
		}
		if witness := c.witnessOf(g, nodes, build(next), next.arguments); witness != nil {
			return witness
		}
	}
	return nil
}

// witnessOf is nil unless a call shows the gap.
func (c *comparison) witnessOf(g gap, nodes []*syntax.Node, p *past, arguments jsonval.Object) *Witness {
	if tasks, passes := c.replay(p); passes {
		if verdicts, isFresh := c.decide(tasks, arguments); isFresh && g.shows(verdicts, nodes) {
			return p.witness(arguments, verdicts[0].Outcome, verdicts[1].Outcome)
		}
	}
	return nil
}

func (c *comparison) afterChanges(strict int) (changes []Change) {
	own, other := c.tools[strict].After, c.tools[1-strict].After
	for _, name := range own {
		if slices.Contains(manifest.Texts(other), name.Text) || c.sides[1-strict].waitsFor(c.name, name.Text, map[string]bool{}) {
			continue
		}
		g := gap{strict, wentFrom("after", spellNames(c.tools[0].After), spellNames(c.tools[1].After))}
		witness := c.witnessFor(g, own, func(next candidate) *past {
			lenient := *c // the strict side's other prerequisites need not be met
			lenient.tools[strict] = nil
			return lenient.prepare(c.start(next), next, name.Text)
		})
		changes = append(changes, c.changeFor(g, witness, false))
	}
	return changes
}

// waitsFor reports whether a tool cannot be called before another, perhaps by way of a third.
func (s *side) waitsFor(name, other string, isVisited map[string]bool) bool {
	if isVisited[name] {
		return false
	}
	isVisited[name] = true
	needed := manifest.Texts(s.tool(name).After)
	for _, member := range s.tool(name).Args.Members {
		if member.Required && !member.Nullable && member.Context == nil && member.OrPattern == nil && len(member.Sources) == 1 {
			needed = append(needed, member.Sources[0].Tool)
		}
	}
	return slices.ContainsFunc(needed, func(each string) bool { return each == other || s.waitsFor(each, other, isVisited) })
}

func spellNames(nodes []*syntax.Node) string {
	if nodes == nil {
		return ""
	}
	return "[" + strings.Join(manifest.Texts(nodes), ", ") + "]"
}

// taskNeedChanges are for a `by` of the task context, without which no call passes.
func (c *comparison) taskNeedChanges(strict int) (changes []Change) {
	for _, limit := range c.tools[strict].Limits {
		by := limit.By
		if by == nil || !by.FromTask || slices.Equal(by.Names, taskID) || slices.ContainsFunc(taskNeeds(c.tools[1-strict]), func(path []string) bool { return startsWith(path, by.Names) }) {
			continue
		}
		g := gap{strict: strict}
		g.message = fmt.Sprintf("its limits %s need %s", g.where("no longer", "now"), by)
		witness := c.witnessFor(g, []*syntax.Node{by.Node}, func(next candidate) *past {
			next.task = withoutMember(next.task, by.Names)
			return c.prepare(c.start(next), next, "")
		})
		changes = append(changes, c.changeFor(g, witness, false))
	}
	return changes
}

var taskID = []string{"taskId"}

func withoutMember(object jsonval.Object, path []string) jsonval.Object {
	rest := maps.Clone(object)
	if inner, isObject := rest[path[0]].(jsonval.Object); isObject && len(path) > 1 {
		rest[path[0]] = withoutMember(inner, path[1:])
	} else {
		delete(rest, path[0])
	}
	return rest
}

func isAsStrict(then, other manifest.Consequence) bool {
	return then == manifest.Deny || other == manifest.Approve
}
