package rule

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Fold is the same for two names that a server could take for one. It joins all that these do: NFKC;
// Go's simple folding (K and the Kelvin sign); Python's full folding (ß and ss); and Java's, by way of upper case (i, ı and İ).
func Fold(name string) string {
	if !strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII }) {
		return strings.ToLower(name)
	}
	lower := strings.ToLower(strings.ToUpper(norm.NFKD.String(name)))
	return withoutDotOnI(norm.NFKD.String(cases.Fold().String(lower)))
}

// withoutDotOnI drops the combining dot that İ decomposes to.
func withoutDotOnI(name string) string {
	const dotAbove = '\u0307'
	var base rune
	return strings.Map(func(r rune) rune {
		if r == dotAbove && base == 'i' {
			return -1
		}
		if !unicode.IsMark(r) {
			base = r
		}
		return r
	}, name)
}

func (r *Rule) membersByFold() map[string]string {
	folded := make(map[string]string, len(r.Members))
	for _, member := range r.Members {
		folded[Fold(member.Key.Text)] = member.Key.Text
	}
	return folded
}

// TakesUnlisted reports whether a value may hold a member of this name, which the rule does not list.
func (r *Rule) TakesUnlisted(name string) bool {
	if r.AnyOf != nil {
		return slices.ContainsFunc(r.AnyOf, func(alternative *Rule) bool { return alternative.TakesUnlisted(name) && alternative.CanBe(Object) })
	}
	folded := Fold(name)
	return r.TakesAnyMember() && (r.TakesLookalikes || !slices.ContainsFunc(r.Members, func(member *Rule) bool { return Fold(member.Key.Text) == folded }))
}
