package jsonval

import (
	"cmp"
	"strconv"
	"strings"
)

// decimal is the exact value of a number's text: sign × 0.digits × 10^exponent.
// The exponent is never multiplied out, so work on it grows only with the length of the text.
type decimal struct {
	// sign is -1, 0 or 1. Zero has no digits and no exponent.
	sign int
	// digits has no zero at either end.
	digits   string
	exponent int64
}

func parseDecimal(literal string) decimal {
	mantissa, power, _ := strings.Cut(strings.ToLower(literal), "e")
	whole, fraction, _ := strings.Cut(strings.TrimLeft(mantissa, "+-"), ".")
	significant := strings.TrimLeft(whole+fraction, "0")
	if significant == "" {
		return decimal{}
	}
	// ParseInt gives 0 for an absent power, and its limit for a huge one, which no count of digits can make up for.
	exponent, _ := strconv.ParseInt(power, 10, 62)
	d := decimal{sign: 1, digits: strings.TrimRight(significant, "0"), exponent: exponent + int64(len(significant)-len(fraction))}
	if strings.HasPrefix(mantissa, "-") {
		d.sign = -1
	}
	return d
}

func (d decimal) compare(other decimal) int {
	if d.sign != other.sign {
		return cmp.Compare(d.sign, other.sign)
	}
	return d.sign * cmp.Or(cmp.Compare(d.exponent, other.exponent), cmp.Compare(d.digits, other.digits))
}

func (d decimal) isWhole() bool { return d.exponent >= int64(len(d.digits)) }

// truncated spells the whole part of a decimal that does not overflow a float64.
func (d decimal) truncated() string {
	if d.exponent <= 0 {
		return "0"
	}
	whole := (d.digits + strings.Repeat("0", int(d.exponent)))[:d.exponent]
	if d.sign < 0 {
		return "-" + whole
	}
	return whole
}

// String is a JSON number that is no integer literal. d must not be zero.
func (d decimal) String() string {
	text := "0." + d.digits
	switch {
	case d.exponent > 0 && !d.isWhole():
		text = d.digits[:d.exponent] + "." + d.digits[d.exponent:]
	case d.exponent != 0:
		text += "e" + strconv.FormatInt(d.exponent, 10)
	}
	if d.sign < 0 {
		return "-" + text
	}
	return text
}
