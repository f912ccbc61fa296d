package claim

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/policymodel"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/template"
)

// set is sorted names. It is never changed.
type set []string

func (s set) has(name string) bool {
	_, has := slices.BinarySearch(s, name)
	return has
}

func (s set) hasAll(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !s.has(name) })
}

func (s set) with(names ...string) set {
	if s.hasAll(names) {
		return s
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(s, names))))
}

// state is what a task has done, totals aside. Leaving those out only lets more calls pass.
type state struct{ succeeded, marks set }

func (s state) key() string {
	return strings.Join(s.marks, " ") + "\n" + strings.Join(s.succeeded, "\x00")
}

// move is a call that may pass in a state, with the marks that it may then add.
type move struct {
	class
	marks []string
}

// Looking at a class or a state takes about as long as so many of an automaton's steps.
const moveCost = 50

// explore gives states such that each one that a task can reach from start has the same marks as one of them, and no success that it lacks.
// A success never gets in an agent's way, so each call that adds no mark is made at once, and only marks make the search branch.
func (in *inquiry) explore(starts ...state) (reached []state) {
	isSeen, pending := map[string]bool{}, slices.Clone(starts)
	for len(pending) > 0 && in.budget.Spend(moveCost) {
		s := pending[0]
		pending = pending[1:]
		if isSeen[s.key()] {
			continue
		}
		isSeen[s.key()] = true
		full, next := in.saturate(s)
		if full.key() == s.key() || !isSeen[full.key()] {
			isSeen[full.key()] = true
			reached, pending = append(reached, full), append(pending, next...)
		}
	}
	return reached
}

// saturate makes all the calls that add no mark. It also gives the states that the other calls lead to.
func (in *inquiry) saturate(s state) (full state, next []state) {
	for hasGrown := true; hasGrown && !in.budget.IsSpent(); {
		hasGrown, next = false, nil
		for _, c := range in.callables {
			for _, m := range in.moves(c, s) {
				after := in.after(s, c.tool, m.marks)
				switch {
				case len(after.marks) > len(s.marks):
					next = append(next, after)
				case len(after.succeeded) > len(s.succeeded):
					s, hasGrown = after, true
				}
			}
			for _, marks := range in.marksOfReplays(c) {
				next = append(next, state{succeeded: s.succeeded, marks: s.marks.with(marks...)})
			}
		}
	}
	return s, next
}

// after is the state once a call has succeeded.
func (in *inquiry) after(s state, tool *manifest.Tool, marks []string) state {
	for _, mark := range marks {
		if in.readsMarks || slices.Contains(in.blocking, mark) {
			s.marks = s.marks.with(mark)
		}
	}
	s.succeeded = s.succeeded.with(tool.Name)
	return s
}

func (in *inquiry) moves(c *callable, s state) (moves []move) {
	isBlocked := slices.ContainsFunc(c.tool.WhenMarked, func(flow manifest.Flow) bool { return flow.AppliesTo(s.marks) })
	if isBlocked || !s.succeeded.hasAll(manifest.Texts(c.tool.After)) {
		return nil
	}
	for _, each := range in.classes(c, s.succeeded) {
		var ways []set
		for _, world := range c.worlds {
			if !in.budget.Spend(moveCost) {
				return nil
			}
			world.Marks = s.marks
			if possible := c.policy.Evaluate(in.budget, each.arguments, world); possible.Outcomes.Has(policy.Allowed) {
				ways = distinct(append(ways, in.marksOfAllowed(c, possible.Policies)...))
			}
		}
		for _, marks := range ways {
			moves = append(moves, move{class: each, marks: marks})
		}
	}
	return moves
}

func distinct(sets []set) []set {
	slices.SortFunc(sets, slices.Compare)
	return slices.CompactFunc(sets, slices.Equal)
}

// marksOfAllowed are the sets of marks that an allowed call may add, given what each policy may make of it.
func (in *inquiry) marksOfAllowed(c *callable, results []policymodel.Truth) (ways []set) {
	// Some permit without @approval holds. Each is tried as that one.
	ways = in.marksOfPermits(c, results)
	if !slices.ContainsFunc(c.policy.Policies, func(p *policy.Policy) bool { return p.Marks() != nil }) {
		return ways
	}
	var allowed []set
	for i, p := range c.policy.Policies {
		if _, asks := p.Annotation("approval"); p.Permits() && !asks && results[i].May(policymodel.Holds) {
			for _, marks := range ways {
				allowed = append(allowed, marks.with(p.Marks()...))
			}
		}
	}
	return allowed
}

func (in *inquiry) marksOfPermits(c *callable, results []policymodel.Truth) []set {
	ways := []set{set(nil).with(manifest.Texts(c.tool.Marks)...)}
	for i, p := range c.policy.Policies {
		if p.Marks() == nil || !results[i].May(policymodel.Holds) || !in.budget.Spend(moveCost*len(ways)) {
			continue
		}
		var more []set
		for _, marks := range ways {
			more = append(more, marks.with(p.Marks()...))
		}
		if results[i].May(policymodel.DoesNotHold) {
			more = append(more, ways...)
		}
		ways = distinct(more)
	}
	return ways
}

// marksOfReplays are those that a task may get by asking for the stored result of another task's call, which needs no approval of its own.
// They are of use to an agent only where a policy asks for a mark.
func (in *inquiry) marksOfReplays(c *callable) []set {
	if !in.readsMarks || !isSharedByTasks(c.tool) {
		return nil
	}
	return in.marksOfPermits(c, slices.Repeat([]policymodel.Truth{policymodel.Holds | policymodel.DoesNotHold}, len(c.policy.Policies)))
}

func isSharedByTasks(tool *manifest.Tool) bool {
	isTaskID := func(p *template.Placeholder) bool {
		return p.FromTask && slices.Equal(p.Path.Names, []string{"taskId"})
	}
	return tool.IdempotencyKey != nil && !slices.ContainsFunc(tool.IdempotencyKey.Parsed.Placeholders, isTaskID)
}

// claimedMoves are the calls that the claim speaks of and that may pass in a state.
func (in *inquiry) claimedMoves(s state) []move {
	if !s.succeeded.hasAll(in.After) {
		return nil
	}
	return slices.DeleteFunc(in.moves(in.target, s), func(m move) bool { return !m.isClaimed })
}

// offending are the classes of the claimedMoves of some states.
func (in *inquiry) offending(states []state) (classes []class) {
	for _, s := range states {
		for _, m := range in.claimedMoves(s) {
			classes = append(classes, m.class)
		}
	}
	return classes
}

// isOnlyOnce reports whether the marks of any call that the claim speaks of rule out a second one.
func (in *inquiry) isOnlyOnce(reachable []state) bool {
	var starts []state
	for _, s := range reachable {
		for _, m := range in.claimedMoves(s) {
			starts = append(starts, in.after(s, in.target.tool, m.marks))
		}
	}
	return len(in.offending(in.explore(starts...))) == 0
}
