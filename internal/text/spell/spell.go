// Package spell suggests the name that a misspelt one was meant to be.
package spell

import (
	"slices"
	"strings"
)

// Past these sizes nothing is suggested, which keeps a file with many errors linear.
const (
	maxCandidates = 500
	maxLength     = 100
)

// Nearest returns the candidates that are closest to word, if they are a near miss: one edit away,
// or two when either has six letters or more. A swap is one edit, and letter case is none.
// A candidate with the opposite meaning, such as max_price for min_price, is never one.
func Nearest(word string, candidates []string) []string {
	if len(candidates) > maxCandidates || len(word) > maxLength {
		return nil
	}
	typed := []rune(strings.ToLower(word))
	for edits := range 3 {
		var nearest []string
		for _, candidate := range candidates {
			if len(candidate) > maxLength {
				continue
			}
			meant := []rune(strings.ToLower(candidate))
			if (edits < 2 || max(len(typed), len(meant)) >= 6) && within(edits, typed, meant) && !areOpposite(word, candidate) {
				nearest = append(nearest, candidate)
			}
		}
		if nearest != nil {
			return withSameNegation(word, nearest)
		}
	}
	return nil
}

// IsTypo reports whether word is so close to meant that nothing else can have been intended: one edit away,
// or two from a long word with the same first letter. `reload` is near `read`, but is no typo of it.
func IsTypo(word, meant string) bool {
	a, b := []rune(strings.ToLower(word)), []rune(strings.ToLower(meant))
	return within(1, a, b) || len(b) >= 7 && within(2, a, b) && a[0] == b[0]
}

func within(edits int, a, b []rune) bool {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) == 0 || len(b) == 0 {
		return len(a)+len(b) <= edits
	}
	if edits == 0 {
		return false
	}
	swapped := len(a) > 1 && len(b) > 1 && slices.Equal(a[:2], []rune{b[1], b[0]})
	return swapped && within(edits-1, a[2:], b[2:]) ||
		within(edits-1, a[1:], b[1:]) || within(edits-1, a[1:], b) || within(edits-1, a, b[1:])
}

// Completions are the Nearest candidates or, if there are none, those that start with word or that it starts with, in any letter case.
func Completions(word string, candidates []string) []string {
	if near := Nearest(word, candidates); near != nil {
		return near
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(candidate string) bool {
		a, b := strings.ToLower(word), strings.ToLower(candidate)
		return !strings.HasPrefix(a, b) && !strings.HasPrefix(b, a)
	})
}
