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

// A float64 keeps the value of any text that is no longer than this and has no exponent.
const shortLiteral = 15

// The greatest float64 has so many digits.
const largestExponent = 309

// Number is an integer literal, exact at any size, or any other number as a float64.
// Some servers read all the digits of such a number, so it also keeps those that the float64 loses.
type Number struct {
	float float64
	// digits spells an integer literal that is too large for float to hold exactly.
	digits string
	// rounded is the value of the text, if that is not the value of String.
	rounded *decimal
}

// Reading is one way in which a server may interpret numbers: as float64, or with all their digits. It compares two: -1, 0 or 1.
type Reading func(a, b Number) int

// Readings are the ways to read a number. Where they disagree, the stricter verdict holds.
var Readings = [...]Reading{Number.Compare, Number.CompareText}

// ParseNumber reads a decimal literal that a parser has already accepted.
func ParseNumber(literal string) Number {
	// The only error left is one of range, for which ParseFloat gives the infinity that Overflows looks for.
	float, _ := strconv.ParseFloat(literal, 64)
	if strings.ContainsAny(literal, ".eE") {
		return Number{float: float, rounded: roundedAway(literal, float)}
	}
	if math.Abs(float) < exactLimit {
		return Number{float: float}
	}
	digits := strings.TrimLeft(literal, "+-0")
	if float < 0 {
		digits = "-" + digits
	}
	return Number{float: float, digits: digits}
}

// roundedAway is nil if the literal has the value of float's shortest text.
func roundedAway(literal string, float float64) *decimal {
	if len(literal) <= shortLiteral && !strings.ContainsAny(literal, "eE") {
		return nil
	}
	value := parseDecimal(literal)
	if value == shortest(float) {
		return nil
	}
	return &value
}

func shortest(float float64) decimal { return parseDecimal(strconv.FormatFloat(float, 'e', -1, 64)) }

// exact is the value of n's text.
func (n Number) exact() decimal {
	switch {
	case n.rounded != nil:
		return *n.rounded
	case n.digits != "":
		return parseDecimal(n.digits)
	}
	return shortest(n.float)
}

// IsRounded reports whether n's text has digits that its float64 loses.
func (n Number) IsRounded() bool { return n.rounded != nil }

// Float is the nearest float64.
func (n Number) Float() float64 { return n.float }

// Overflows reports whether n is beyond the range of a float64.
func (n Number) Overflows() bool {
	// ParseFloat misreads an exponent of six digits, and may give 0 for a huge number with many leading zeros.
	return math.IsInf(n.float, 0) || n.rounded != nil && n.rounded.exponent > largestExponent
}

// IsWhole reports whether n has no fraction, however it is written: 3.0 is whole.
func (n Number) IsWhole() bool {
	return n.float == math.Trunc(n.float) && (n.rounded == nil || n.rounded.isWhole())
}

// Int64 is n, if it is the same whole number in each reading, and fits.
func (n Number) Int64() (int64, bool) {
	if math.Abs(n.float) < exactLimit {
		return int64(n.float), n.IsWhole() && n.rounded == nil
	}
	digits := n.allDigits()
	whole, err := strconv.ParseInt(digits, 10, 64)
	return whole, err == nil && n.exact() == parseDecimal(digits)
}

// Compare orders integer literals exactly, and other numbers by their float64: -1, 0 or 1.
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

// CompareText orders numbers by all the digits of their texts: -1, 0 or 1.
func (n Number) CompareText(other Number) int {
	if n.rounded == nil && other.rounded == nil && (n.float != other.float || n.digits == other.digits) {
		return cmp.Compare(n.float, other.float)
	}
	return n.exact().compare(other.exact())
}

// Exceeds reports whether n is above other in either reading.
func (n Number) Exceeds(other Number) bool { return n.Compare(other) > 0 || n.CompareText(other) > 0 }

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

// Exact is String, but with the digits that a float64 loses.
func (n Number) Exact() string {
	switch {
	case n.rounded != nil:
		return n.rounded.String()
	case math.Abs(n.float) >= exactLimit && n.exact() != parseDecimal(n.allDigits()):
		return strconv.FormatFloat(n.float, 'e', -1, 64) // String may be an integer literal, which is not read as a float64
	}
	return n.String()
}

func (n Number) byValue() string {
	if math.Abs(n.float) >= exactLimit && n.IsWhole() {
		return n.TruncatedText().String()
	}
	return n.String()
}

// HasTwoCanonicalForms reports whether a number that equals n has another String, as 1e22 does when it is written out.
func (n Number) HasTwoCanonicalForms() bool {
	if math.Abs(n.float) < exactLimit || !n.IsWhole() {
		return false
	}
	integer, float := ParseNumber(n.byValue()), ParseNumber(n.byValue()+".0")
	return integer.Compare(float) == 0 && integer.String() != float.String() || n.String() != integer.String()
}

func (n Number) allDigits() string {
	if n.digits != "" {
		return n.digits
	}
	return strconv.FormatFloat(n.float, 'f', 0, 64)
}

// FromFloat is the number that a finite float64 is.
func FromFloat(float float64) Number { return Number{float: float} }

// TruncatedText is the whole part of n's text. n must not overflow.
func (n Number) TruncatedText() Number { return ParseNumber(n.exact().truncated()) }

// TruncatedPlus is n without its fraction and with step added, exactly at any size.
func (n Number) TruncatedPlus(step int) Number {
	if math.Abs(n.float) < exactLimit/2 {
		return Number{float: float64(int64(n.float) + int64(step))}
	}
	whole, _ := new(big.Int).SetString(n.allDigits(), 10)
	return ParseNumber(whole.Add(whole, big.NewInt(int64(step))).String())
}
