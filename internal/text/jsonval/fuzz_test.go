package jsonval

import (
	"math/big"
	"strings"
	"testing"
)

// FuzzNumber compares the order of two numbers' texts with that of math/big.
func FuzzNumber(f *testing.F) {
	f.Add("9007199254740993", "9007199254740992.5")
	f.Add("-0.10e1", "-1")
	f.Add("1E-30", "-0")
	f.Fuzz(func(t *testing.T, first, second string) {
		var numbers [2]Number
		var exact [2]big.Rat
		for i, text := range []string{first, second} {
			value, _ := Parse(text)
			number, isNumber := value.(Number)
			// A long exponent takes math/big too much time.
			if _, exponent, _ := strings.Cut(strings.ToLower(text), "e"); !isNumber || len(exponent) > 4 || number.Overflows() {
				return
			}
			numbers[i] = number
			exact[i].SetString(strings.TrimSpace(text))
		}
		if got, want := numbers[0].CompareText(numbers[1]), exact[0].Cmp(&exact[1]); got != want {
			t.Fatalf("they compare as %d, not %d", got, want)
		}
	})
}
