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
	{"en", "de"}, {"in", "de"}, {"at", "de"}, {"in", "ex"}, {"im", "ex"}, {"in", "e"}, {"sub", "pub"}, {"push", "pull"},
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
