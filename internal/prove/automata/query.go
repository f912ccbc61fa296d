// Package automata finds short, readable strings that some patterns match and others do not, or shows that there are none.
package automata

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Pattern is a regular expression in RE2 syntax.
type Pattern struct {
	Text string
	// IsSearch: it may match any part of a string, and not only the whole.
	IsSearch bool
}

// Whole must match all of a string.
func Whole(text string) Pattern { return Pattern{Text: text} }

// Search may match any part of a string.
func Search(text string) Pattern { return Pattern{Text: text, IsSearch: true} }

// Unbounded is a Lengths.Max that allows any length.
const Unbounded = math.MaxInt

// Lengths are inclusive, in code points.
type Lengths struct{ Min, Max int }

// Query describes strings.
type Query struct {
	All, None []Pattern
	Lengths
}

// Find gives the shortest such string, and among those the most readable.
func (q Query) Find(budget *Budget) (text string, found bool) {
	texts := remembered(budget, fmt.Sprintf("%#v", q), func() (texts []string) {
		p := newProduct(budget, q.All, q.None, nil)
		wanted := uint64(1)<<len(q.All) - 1
		p.visit(q.Lengths, func(matches uint64, spell func() string) bool {
			if matches == wanted {
				texts = []string{spell()}
			}
			return texts == nil
		})
		return texts
	})
	if len(texts) == 0 {
		return "", false
	}
	return texts[0], true
}

// Classes gives, for each range of lengths, one string for each way in which the patterns can match and fail together.
// It passes over the strings in except.
func Classes(budget *Budget, patterns []Pattern, ranges []Lengths, except []string) []string {
	return remembered(budget, fmt.Sprintf("%#v%v%q", patterns, ranges, except), func() (texts []string) {
		p := newProduct(budget, nil, anyOf(except), patterns)
		for _, lengths := range ranges {
			seen := map[uint64]bool{}
			p.visit(lengths, func(matches uint64, spell func() string) bool {
				if (except == nil || matches&1 == 0) && !seen[matches] {
					texts, seen[matches] = append(texts, spell()), true
				}
				return len(seen) < 1<<len(patterns)
			})
		}
		return texts
	})
}

func anyOf(texts []string) []Pattern {
	if texts == nil {
		return nil
	}
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = regexp.QuoteMeta(text)
	}
	return []Pattern{Whole(strings.Join(quoted, "|"))}
}

// Manifests repeat their patterns, and an editor asks again after each keystroke.
var memory = struct {
	sync.Mutex
	answers map[string]answer
	bytes   int
}{answers: map[string]answer{}}

const maxMemoryBytes = 1 << 20

type answer struct {
	texts []string
	cost  int
	// wasCutShort: cost is only a lower bound.
	wasCutShort bool
}

// remembered caches an answer. It charges the budget what the work first cost, so that no result depends on what is in the cache.
func remembered(budget *Budget, question string, work func() []string) []string {
	if budget.IsSpent() {
		return nil
	}
	memory.Lock()
	known, has := memory.answers[question]
	memory.Unlock()
	if has && (!known.wasCutShort || known.cost > budget.left) {
		budget.Spend(known.cost)
	} else {
		before := budget.left
		known = answer{texts: work(), cost: before - budget.left, wasCutShort: budget.IsSpent()}
		remember(question, known)
	}
	if budget.IsSpent() {
		return nil
	}
	return slices.Clip(known.texts)
}

func remember(question string, known answer) {
	size := len(question)
	for _, text := range known.texts {
		size += len(text)
	}
	memory.Lock()
	defer memory.Unlock()
	memory.bytes += size
	if memory.bytes > maxMemoryBytes {
		memory.answers, memory.bytes = map[string]answer{}, size
	}
	memory.answers[question] = known
}
