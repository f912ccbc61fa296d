package jsonval

import (
	"math/big"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
)

func TestTextIsReadAsExactArithmeticDoes(t *testing.T) {
	literals := rapid.StringMatching(`-?(0|1|10|9007199254740993|10{23})(\.(0|1|5)(0{18}[01]|9{18})?)?([eE][-+]?(0|1|7|23))?`)
	proptest.Check(t, func(t *rapid.T) {
		for range 30 {
			a, b := literals.Draw(t, "a"), literals.Draw(t, "b")
			exactA, _ := new(big.Rat).SetString(a)
			exactB, _ := new(big.Rat).SetString(b)
			number := ParseNumber(a)
			if got := number.CompareText(ParseNumber(b)); got != exactA.Cmp(exactB) {
				t.Fatalf("%s against %s: %d", a, b, got)
			}
			if number.IsWhole() != exactA.IsInt() {
				t.Fatalf("%s: IsWhole is %t", a, number.IsWhole())
			}
			if long, fits := number.Int64(); fits && exactA.Cmp(big.NewRat(long, 1)) != 0 {
				t.Fatalf("%s is taken for %d", a, long)
			}
			if again, err := Parse(string(Exact(number))); err != nil || !Equal(number, again) {
				t.Fatalf("%s is spelt %s", a, Exact(number))
			}
			want := jsontext.Value(a)
			if err := want.Canonicalize(jsontext.CanonicalizeRawInts(false)); err != nil || string(Canonical(number)) != string(want) {
				t.Fatalf("%s is canonically %s, want %s", a, Canonical(number), want)
			}
		}
	})
}

func TestExtremeLiterals(t *testing.T) {
	zeros := strings.Repeat("0", 200_000)
	for _, c := range []struct {
		literal, below   string
		whole, overflows bool
	}{
		{"1e-" + strings.Repeat("9", 1000), "0", false, false},
		{"0e" + strings.Repeat("9", 1000), "-1e-999", true, false},
		{"1." + zeros + "1", "1", false, false},
		{"1." + zeros, "0.99999999999999999999", true, false},
		{"0." + zeros + "5e200003", "499", true, false},
		{"0." + zeros + "5e200400", "1e308", true, true},
	} {
		n := ParseNumber(c.literal)
		if !n.Exceeds(ParseNumber(c.below)) || n.IsWhole() != c.whole || n.Overflows() != c.overflows {
			t.Errorf("%.20s… above %s: exceeds %t, whole %t, overflows %t", c.literal, c.below, n.Exceeds(ParseNumber(c.below)), n.IsWhole(), n.Overflows())
		}
	}
}
