package automata

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

// legible are the characters that a witness is made of if it can be, the best first.
const legible = "abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ-_./@:+=,;!?#$%&*~^|()[]{}<>'\"`\\ \n\t"

const (
	firstSurrogate, lastSurrogate = 0xd800, 0xdfff
	// Past so many characters of a range, none is likely to be printable.
	maxScanned = 200
)

// alphabet has one character for each set of characters that the programs cannot tell apart, the most legible first.
func alphabet(budget *Budget, programs []program, seesNeighbours bool) (letters []rune) {
	sets := setsOf(programs)
	if seesNeighbours {
		sets = append(sets, []rune{'0', '9', 'A', 'Z', '_', '_', 'a', 'z'})
	}
	starts := []rune{0, firstSurrogate, lastSurrogate + 1, unicode.MaxRune + 1}
	for _, set := range sets {
		for i := 0; i < len(set); i += 2 {
			starts = append(starts, set[i], set[i+1]+1)
		}
	}
	slices.Sort(starts)
	starts = slices.Compact(starts)
	if !budget.Spend(len(starts) * (len(sets) + 10)) {
		return nil
	}
	classes, taken := classify(starts, sets), map[int]bool{}
	take := func(stretch int, r rune) {
		if !taken[classes[stretch]] && utf8.ValidRune(r) {
			letters, taken[classes[stretch]] = append(letters, r), true
		}
	}
	for _, r := range legible {
		after, _ := slices.BinarySearch(starts, r+1)
		take(after-1, r)
	}
	for i := range classes {
		for r := starts[i]; !taken[classes[i]] && r < min(starts[i+1], starts[i]+maxScanned); r++ {
			if unicode.IsPrint(r) {
				take(i, r)
			}
		}
	}
	for i := range classes {
		take(i, starts[i])
	}
	return letters
}

// classify numbers the stretches between starts. Two get one number if they lie in the same sets.
func classify(starts []rune, sets [][]rune) []int {
	classes, count := make([]int, len(starts)-1), 1
	for _, set := range sets {
		split := map[int]int{}
		for i := 0; i < len(set); i += 2 {
			for stretch, _ := slices.BinarySearch(starts, set[i]); starts[stretch] <= set[i+1]; stretch++ {
				if split[classes[stretch]] == 0 {
					split[classes[stretch]], count = count, count+1
				}
				classes[stretch] = split[classes[stretch]]
			}
		}
	}
	return classes
}

// setsOf lists what the programs' instructions take, each as pairs of a first and a last character.
func setsOf(programs []program) [][]rune {
	type identity struct {
		ranges *rune
		single rune
		folds  bool
	}
	sets, seen := [][]rune{{'\n', '\n'}}, map[identity]bool{}
	for _, p := range programs {
		for _, inst := range p.Inst {
			if len(inst.Rune) == 0 {
				continue
			}
			// The copies of a repeated class share their ranges.
			id := identity{ranges: &inst.Rune[0]}
			if len(inst.Rune) == 1 {
				id = identity{single: inst.Rune[0], folds: syntax.Flags(inst.Arg)&syntax.FoldCase != 0}
			}
			if seen[id] {
				continue
			}
			set := inst.Rune
			seen[id] = true
			if id.ranges == nil {
				set = []rune{id.single, id.single}
			}
			for r := unicode.SimpleFold(id.single); id.folds && r != id.single; r = unicode.SimpleFold(r) {
				set = append(set, r, r)
			}
			sets = append(sets, set)
		}
	}
	return sets
}

// ShareACharacter reports whether both patterns can take one same character somewhere. It is false if the budget is spent.
func ShareACharacter(budget *Budget, a, b string) bool {
	p := newProduct(budget, nil, nil, []Pattern{Whole(a), Whole(b)})
	return !budget.IsSpent() && slices.ContainsFunc(p.letters, func(letter rune) bool {
		takes := func(inst syntax.Inst) bool { return inst.MatchRune(letter) }
		return slices.ContainsFunc(p.programs[0].Inst, takes) && slices.ContainsFunc(p.programs[1].Inst, takes)
	})
}
