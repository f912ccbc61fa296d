package typed

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
)

func oneOf(t *rapid.T, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "") }

func joined(t *rapid.T, least, most int, pieces ...string) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), least, most).Draw(t, ""), "")
}

// hostile are the pieces that parsers disagree about.
var hostile = []string{
	".", "..", "/", "//", `\`, ":", "@", "#", "?", ";", ",", "%", "25", "2", "e", "%2e", "%2F", "%5c", "%00", "%0a", "%c0", "%32", "%65", "%41",
	" ", "\t", "\n", "\r", "\x00", "\x7f", "\u0085", "\u00a0", "\u2003", "\u2028", "\u3000", "\ufeff", "\u212a", "ſ", "．", "‥", "／", "。", "é",
	"-", "~", "~1", "=", "*", "$", "`", "'", `"`, "<", "|", "&", "(", "[", "!", "_", "+", "0", "1", "a", "A", "x",
}

// damaged leaves half of the values alone, and puts hostile pieces into the others.
func damaged(t *rapid.T, value string) string {
	if rapid.Bool().Draw(t, "") {
		return value
	}
	runes := []rune(value)
	start := len(runes) - rapid.IntRange(0, len(runes)).Draw(t, "")
	end := min(start+rapid.IntRange(0, 1).Draw(t, ""), len(runes))
	return string(runes[:start]) + joined(t, 0, 3, hostile...) + string(runes[end:])
}

func must[T any](t interface{ Fatalf(string, ...any) }, parse func(string) (T, *EntryError), texts ...string) []T {
	var all []T
	for _, text := range texts {
		parsed, err := parse(text)
		if err != nil {
			t.Fatalf("%q %s", text, err.Why)
		}
		all = append(all, parsed)
	}
	return all
}

func some(t *rapid.T, least, most int, choices ...string) []string {
	return rapid.SliceOfN(rapid.SampledFrom(choices), least, most).Draw(t, "")
}

func (l Language) holder() func(string) bool {
	match, avoid := regexp.MustCompile(`^(?:`+l.Match+`)$`), regexp.MustCompile(l.Avoid)
	return func(value string) bool {
		return match.MatchString(value) && (l.Avoid == "" || !avoid.MatchString(value))
	}
}

// trial is one rule, and how to draw values for it.
type trial struct {
	check    func(string) string
	language Language
	// isInexact: the language may hold more than the check passes.
	isInexact bool
	value     func() string
	// verify is called for each value that passes.
	verify func(value string)
}

// runTrials holds each check equal to its language, and fails if the values mostly pass or mostly do not.
func runTrials(t *testing.T, draw func(*rapid.T) trial) {
	const valuesPerRule = 40
	passed, tried := 0, 0
	proptest.Check(t, func(t *rapid.T) {
		each := draw(t)
		holds := each.language.holder()
		for range valuesPerRule {
			value := damaged(t, each.value())
			why := each.check(value)
			if (why == "") != holds(value) && (why == "" || !each.isInexact) {
				t.Fatalf("%q: the check says %q, unlike %+v", value, why, each.language)
			}
			tried++
			if why == "" {
				passed++
				each.verify(value)
			}
		}
	})
	if share := float64(passed) / float64(tried); share < 0.2 || share > 0.8 {
		t.Errorf("%d of %d values passed", passed, tried)
	}
}

// expect checks values against the reason for which each fails, which is "" for one that passes.
func expect(t *testing.T, check func(string) string, language Language, cases map[string][]string) {
	t.Helper()
	holds := language.holder()
	for want, values := range cases {
		for _, value := range values {
			if why := check(value); (why == "") != (want == "") || !strings.Contains(why, want) || holds(value) != (want == "") {
				t.Errorf("%q: got %q, want %q; in the language: %t", value, why, want, holds(value))
			}
		}
	}
}

// expectErrors takes, for each entry, a part of its error and its fix.
func expectErrors[T any](t *testing.T, parse func(string) (T, *EntryError), cases map[string][2]string) {
	t.Helper()
	for text, want := range cases {
		if _, err := parse(text); err == nil || !strings.Contains(err.Why, want[0]) || err.Fix != want[1] {
			t.Errorf("%q: got %+v, want %q", text, err, want)
		}
	}
}
