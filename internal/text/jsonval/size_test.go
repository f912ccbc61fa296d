package jsonval

import (
	"strings"
	"testing"
)

func TestSize(t *testing.T) {
	least := "0." + strings.Repeat("0", maxPlaces-1) + "1"
	for literal, want := range map[string]string{
		"-0": "0", "-7": "7", "0.1": "0.1", "-1.50e2": "150", "1e23": "1" + strings.Repeat("0", 23), "-9223372036854775808": "9223372036854775808",
		"9007199254740993": "9007199254740993", "0.30000000000000000001": "0.30000000000000000001",
		"1e-999999999": least, "1e-400": least, "1." + strings.Repeat("0", 500) + "1": "1" + least[1:],
	} {
		if got := Decimal(ParseNumber(literal).Size()); got != want {
			t.Errorf("the size of %.30s is %s", literal, got)
		}
	}
}
