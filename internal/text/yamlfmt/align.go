package yamlfmt

import (
	"cmp"
	"math"
	"slices"
)

// stack is values, or comments, that start in the same column of neighbouring lines.
type stack struct {
	members []*token
	lastRow int
	// isPadded is true if a member has extra spaces before it, which shows that the column is meant.
	isPadded bool
}

// align gives a column to each token that does not start a line.
func align(tokens []*token) {
	stacks := paddedStacks(tokens)
	// A token's place depends only on tokens that stood further left, or above it in the same column.
	inner := slices.DeleteFunc(slices.Clone(tokens), func(t *token) bool { return t.before == nil })
	slices.SortStableFunc(inner, func(a, b *token) int { return cmp.Compare(a.oldColumn, b.oldColumn) })
	for _, t := range inner {
		switch s := stacks[t]; {
		case s == nil:
			t.column = t.before.end() + t.gap()
		case s.members[0] == t:
			t.column = s.column()
		default:
			t.column = s.members[0].column
		}
	}
}

// column moves the stack as far as the text before it has moved, and further if a member needs the room.
func (s *stack) column() int {
	moved, needed := math.MaxInt, 0
	for _, t := range s.members {
		moved = min(moved, t.oldColumn+t.before.end()-t.before.oldEnd())
		needed = max(needed, t.before.end()+t.gap())
	}
	return max(moved, needed)
}

// paddedStacks finds the tokens that their author has lined up. A comment on a line of its own does not part two neighbours.
func paddedStacks(tokens []*token) map[*token]*stack {
	type place struct{ column, depth int }
	latest, stacks, row := map[place]*stack{}, map[*token]*stack{}, 0
	for _, t := range tokens {
		row += t.breaks
		if t.before == nil && t.kind == comment {
			row--
		}
		if !t.canLineUp() {
			continue
		}
		at := place{column: t.oldColumn, depth: t.depth}
		if t.kind == comment {
			at.depth = -1
		}
		s := latest[at]
		if s == nil || s.lastRow != row-1 {
			s = &stack{}
		}
		s.members, s.lastRow = append(s.members, t), row
		s.isPadded = s.isPadded || t.oldColumn > t.before.oldEnd()+1
		latest[at], stacks[t] = s, s
	}
	for t, s := range stacks {
		if !s.isPadded || len(s.members) == 1 && !t.isContinued {
			delete(stacks, t)
		}
	}
	return stacks
}

func (t *token) canLineUp() bool {
	if t.before == nil || t.isEntry || t.kind == comma || t.kind == closer {
		return false
	}
	return t.kind == comment || t.before.kind == colon || t.before.kind == comma || t.before.kind == property
}
