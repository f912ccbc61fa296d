package spell

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

// opposedStarts turn a word into its opposite. Only those within two edits of each other matter.
var opposedStarts = [][2]string{
	{"", "un"}, {"", "no"}, {"", "de"}, {"", "in"}, {"", "im"}, {"", "ir"}, {"", "il"},
	{"min", "max"}, {"get", "set"}, {"get", "put"}, {"get", "del"}, {"set", "del"}, {"on", "off"}, {"lt", "gt"}, {"asc", "desc"}, {"ack", "nack"},
	{"en", "de"}, {"in", "de"}, {"at", "de"}, {"in", "ex"}, {"im", "ex"}, {"in", "e"}, {"sub", "pub"}, {"push", "pull"}, {"all", "any"},
	{"accept", "except"},
}

// wordInName finds the words of snake_case, kebab-case and camelCase.
var wordInName = lazy.Regexp(`\p{Lu}?\p{Ll}+|\p{Lu}+`)

func wordsOf(name string) []string {
	words := wordInName().FindAllString(name, -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	return words
}

// areOpposite reports whether one name has a word in whose place the other has its opposite.
func areOpposite(a, b string) bool {
	first, second := wordsOf(a), wordsOf(b)
	return hasOpposite(first, second) || hasOpposite(second, first)
}

func hasOpposite(words, others []string) bool {
	for _, word := range words {
		for _, starts := range opposedStarts {
			rest, has := strings.CutPrefix(word, starts[0])
			if has && !slices.Contains(others, word) && slices.Contains(others, starts[1]+rest) {
				return true
			}
		}
	}
	return false
}

var negations = []string{"not", "no", "non", "nor", "none", "never"}

func isNegated(name string) bool {
	return slices.ContainsFunc(wordsOf(name), func(word string) bool { return slices.Contains(negations, word) })
}

// keepsNegation reports whether a candidate surely says "not" if, and only if, the word does.
// A slip in the negation itself, as in nt_pattern, counts only if it keeps the first letter.
func keepsNegation(word, candidate string) bool {
	typed, meant := []rune(strings.ToLower(word)), []rune(strings.ToLower(candidate))
	return isNegated(word) == isNegated(candidate) || isNegated(candidate) && within(1, typed, meant) && typed[0] == meant[0]
}

// withSameNegation drops those of the nearest candidates that may reverse the word's meaning.
// If the word is as near to a negated name as to another, and does not say which it is, none is left.
func withSameNegation(word string, nearest []string) []string {
	isInDoubt := !isNegated(word) && slices.ContainsFunc(nearest, isNegated)
	var kept []string
	for _, candidate := range nearest {
		if keepsNegation(word, candidate) && (!isInDoubt || isNegated(candidate)) {
			kept = append(kept, candidate)
		}
	}
	return kept
}
