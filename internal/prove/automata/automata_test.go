package automata

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
)

func drawPattern(t *rapid.T, depth int) string {
	if depth == 0 {
		return rapid.SampledFrom([]string{"a", "b", "A", " ", `\n`, ".", "[ab]", "[^a]", `\w`, `\b`, `\B`, "^", "$", "(?m:^)", "(?m:$)", "(?i:a)", "(?s:.)", ""}).Draw(t, "")
	}
	a, b := drawPattern(t, depth-1), drawPattern(t, rapid.IntRange(0, depth-1).Draw(t, ""))
	return rapid.SampledFrom([]string{a + b, a + b, "(?:" + a + "|" + b + ")", "(" + a + ")*", "(?:" + a + ")+?", "(?:" + a + "){2,3}", a}).Draw(t, "")
}

func matcher(p Pattern) func(string) bool {
	if p.IsSearch {
		return regexp.MustCompile(p.Text).MatchString
	}
	return regexp.MustCompile(`\A(?:` + p.Text + `)\z`).MatchString
}

func TestAgreesWithRegexp(t *testing.T) {
	texts := []string{""}
	for i := 0; len(texts[i]) < 4; i++ {
		for _, letter := range "abA \nc" {
			texts = append(texts, texts[i]+string(letter))
		}
	}
	proptest.Check(t, func(t *rapid.T) {
		patterns := []Pattern{{drawPattern(t, 3), rapid.Bool().Draw(t, "")}, {drawPattern(t, 3), rapid.Bool().Draw(t, "")}}
		lengths := Lengths{Min: rapid.IntRange(0, 3).Draw(t, ""), Max: rapid.SampledFrom([]int{2, 4, Unbounded}).Draw(t, "")}
		first, second := matcher(patterns[0]), matcher(patterns[1])
		classOf := func(text string) string {
			return fmt.Sprint(first(text), second(text), lengths.Min <= len([]rune(text)) && len([]rune(text)) <= lengths.Max && text != "ab")
		}
		budget, shortest := NewBudget(1e8), map[string]string{}
		for _, text := range slices.Backward(texts) {
			shortest[classOf(text)] = text
		}
		var classes []string
		for _, text := range Classes(budget, patterns, []Lengths{lengths}, []string{"ab"}) {
			classes = append(classes, classOf(text))
		}
		for class, text := range shortest {
			if strings.HasSuffix(class, "true") != slices.Contains(classes, class) {
				t.Fatalf("%v in %v: %q is %s, but the classes are %q", patterns, lengths, text, class, classes)
			}
		}
		witness, found := Query{All: patterns[:1], None: []Pattern{patterns[1], Whole("ab")}, Lengths: lengths}.Find(budget)
		best, exists := shortest["true false true"]
		if found && classOf(witness) != "true false true" || exists && (!found || len([]rune(witness)) > len(best)) {
			t.Fatalf("%v in %v: got %q (%t), and brute force %q", patterns, lengths, witness, found, best)
		}
	})
}

func TestWitnessesAreLegibleAtAnyLength(t *testing.T) {
	for want, query := range map[string]Query{
		"T-0000":                     {All: []Pattern{Whole(`T-\d{4,}`)}},
		"\u212a":                     {All: []Pattern{Whole(`(?i)k`)}, None: []Pattern{Whole(`[kK]`)}},
		"Ͱ":                          {All: []Pattern{Whole(`\p{Greek}`)}},
		strings.Repeat("abc", 33334): {All: []Pattern{Whole(`(abc)*`)}, Lengths: Lengths{Min: 100000}},
	} {
		query.Max = Unbounded
		if got, _ := query.Find(NewBudget(200_000)); got != want {
			t.Errorf("%v: %.40q", query.All, got)
		}
	}
}

func TestABlowUpSpendsTheBudgetEveryTime(t *testing.T) {
	for _, text := range []string{`[ab]*a[ab]{40}`, strings.Repeat(`\pL{1000}`, 1000)} {
		for range 2 {
			budget := NewBudget(1e6)
			if _, found := (Query{All: []Pattern{Whole(text)}, Lengths: Lengths{Max: Unbounded}}).Find(budget); found || !budget.IsSpent() {
				t.Errorf("%.20s: found %t, spent %t", text, found, budget.IsSpent())
			}
		}
	}
}
