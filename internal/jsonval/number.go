package jsonval

import (
	"cmp"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Below this size a float64 holds every integer.
const exactLimit = 1 << 53

// Number is an integer literal, exact at any size, or any other number as a float64.
type Number struct {
	float float64
	// digits spells an integer literal that is too large for float to hold exactly.
	digits string
}

// ParseNumber reads a decimal literal that a parser has already accepted.
func ParseNumber(literal string) Number {
	// The only error left is one of range, for which ParseFloat gives the infinity that Overflows looks for.
	float, _ := strconv.ParseFloat(literal, 64)
	if math.Abs(float) < exactLimit || strings.ContainsAny(literal, ".eE") {
		return Number{float: float}
	}
	digits := strings.TrimLeft(literal, "+-0")
	if float < 0 {
		digits = "-" + digits
	}
	return Number{float: float, digits: digits}
}

// Float is the nearest float64.
func (n Number) Float() float64 { return n.float }

// Overflows reports whether n is beyond the range of a float64.
func (n Number) Overflows() bool { return math.IsInf(n.float, 0) }

// IsWhole reports whether n has no fraction, however it is written: 3.0 is whole.
func (n Number) IsWhole() bool { return n.float == math.Trunc(n.float) }

// Int64 is n, if it is whole and fits.
func (n Number) Int64() (int64, bool) {
	if math.Abs(n.float) < exactLimit {
		return int64(n.float), n.IsWhole()
	}
	whole, err := strconv.ParseInt(n.allDigits(), 10, 64)
	return whole, err == nil
}

// Compare orders numbers by value: -1, 0 or 1.
func (n Number) Compare(other Number) int {
	if n.float != other.float || n.digits == other.digits {
		return cmp.Compare(n.float, other.float)
	}
	a, b := n.allDigits(), other.allDigits()
	order := cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	if n.float < 0 {
		return -order
	}
	return order
}

// String is n in canonical JSON.
func (n Number) String() string {
	if n.digits != "" {
		return n.digits
	}
	if n.float == 0 {
		return "0" // also for -0
	}
	return jsontext.Float(n.float).String()
}

func (n Number) allDigits() string {
	if n.digits != "" {
		return n.digits
	}
	return strconv.FormatFloat(n.float, 'f', 0, 64)
}

// FromFloat is the number that a finite float64 is.
func FromFloat(float float64) Number { return Number{float: float} }

// TruncatedPlus is n without its fraction and with step added, exactly at any size.
func (n Number) TruncatedPlus(step int) Number {
	if math.Abs(n.float) < exactLimit/2 {
		return Number{float: float64(int64(n.float) + int64(step))}
	}
	whole, _ := new(big.Int).SetString(n.allDigits(), 10)
	return ParseNumber(whole.Add(whole, big.NewInt(int64(step))).String())
}
