package jsonval

import (
	"math/big"
	"strconv"
)

// maxPlaces bounds the decimal places of a size, or 1e-999999999 would take a gigabyte. The least float64 needs 324.
const maxPlaces = 400

// Size is the exact value of n's text, without its sign, and rounded up after 400 decimal places. n must not overflow.
func (n Number) Size() *big.Rat {
	if whole, fits := n.Int64(); fits {
		size := new(big.Rat).SetInt64(whole)
		return size.Abs(size)
	}
	d := n.exact()
	kept := min(max(d.exponent+maxPlaces, 0), int64(len(d.digits)))
	size := new(big.Rat)
	if kept > 0 {
		size.SetString(d.digits[:kept] + "e" + strconv.FormatInt(d.exponent-kept, 10))
	}
	if kept < int64(len(d.digits)) {
		least, _ := new(big.Rat).SetString("1e-" + strconv.Itoa(maxPlaces))
		size.Add(size, least)
	}
	return size
}

// Decimal spells a sum or a difference of sizes, with all its digits and no exponent.
func Decimal(amount *big.Rat) string {
	places, _ := amount.FloatPrec()
	return amount.FloatString(places)
}
