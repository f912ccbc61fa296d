package claim

import (
	"math/big"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/prove/solve"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// scale cuts the numbers at a path into cells, so that each class of calls has known bounds there. Each cut is a cell, and so is each gap between two.
type scale struct {
	path []string
	// sizes are those of the limits and the claim.
	sizes []*big.Rat
	// cuts rise, and have zero among them.
	cuts []jsonval.Number
}

// A probe's reading is a byte, so each probe tells only so many cuts apart.
const maxCuts = 126

// cut puts cuts on the sizes, and then on and beside the greatest of the other numbers that a question has at the path.
// Fewer cuts would only make the bounds looser.
func (s *scale) cut(question solve.Question) {
	s.cuts = []jsonval.Number{{}}
	for _, size := range s.sizes {
		s.cuts = append(s.cuts, numberOf(size), numberOf(new(big.Rat).Neg(size)))
	}
	literals := slices.DeleteFunc(append(question.NumbersAt(s.path), s.cuts...), jsonval.Number.Overflows)
	slices.SortStableFunc(literals, func(a, b jsonval.Number) int { return b.Size().Cmp(a.Size()) })
	for _, literal := range literals {
		for _, number := range []jsonval.Number{literal, literal.TruncatedPlus(-1), literal.TruncatedPlus(0), literal.TruncatedPlus(1)} {
			isCut := func(cut jsonval.Number) bool { return cut.CompareText(number) == 0 }
			if len(s.cuts) < maxCuts && !number.Overflows() && !slices.ContainsFunc(s.cuts, isCut) {
				s.cuts = append(s.cuts, number)
			}
		}
	}
	slices.SortFunc(s.cuts, jsonval.Number.CompareText)
	s.cuts = slices.CompactFunc(s.cuts, func(a, b jsonval.Number) bool { return a.CompareText(b) == 0 })
}

func numberOf(amount *big.Rat) jsonval.Number { return jsonval.ParseNumber(jsonval.Decimal(amount)) }

// hasTooManyCuts is true only for a tool with over sixty limits on one sum.
func (s *scale) hasTooManyCuts() bool { return len(s.cuts) > maxCuts }

func (s *scale) probe() solve.Probe {
	literals := make([]jsonval.Value, len(s.cuts))
	for i, cut := range s.cuts {
		literals[i] = cut
	}
	return solve.Probe{Path: s.path, Literals: literals, Read: func(value jsonval.Value, _ bool) byte {
		number, isNumber := value.(jsonval.Number)
		if !isNumber {
			return 0
		}
		i, isCut := slices.BinarySearchFunc(s.cuts, number, jsonval.Number.CompareText)
		return byte(1+2*i) + solve.Flag(isCut)
	}}
}

// cell bounds the sizes of a class's numbers. most is nil if they have no bound.
type cell struct {
	least, most *big.Rat
	isNegative  bool
}

func (c cell) isPoint() bool { return c.most != nil && c.most.Cmp(c.least) == 0 }

// holds reports whether a size is strictly inside a gap, or is the size of a point.
func (c cell) holds(size *big.Rat) bool {
	if c.isPoint() {
		return size.Cmp(c.least) == 0
	}
	return size.Cmp(c.least) > 0 && (c.most == nil || size.Cmp(c.most) < 0)
}

func pointAt(size *big.Rat) cell { return cell{least: size, most: size} }

func (s *scale) cellOf(arguments jsonval.Object) cell {
	value, _ := jsonval.Lookup(arguments, s.path)
	number, isNumber := value.(jsonval.Number)
	if !isNumber {
		return pointAt(new(big.Rat))
	}
	sizeOfCut := func(i int) *big.Rat {
		if i < 0 || i == len(s.cuts) {
			return nil
		}
		return s.cuts[i].Size()
	}
	isNegative := number.CompareText(jsonval.Number{}) < 0
	switch i, isCut := slices.BinarySearchFunc(s.cuts, number, jsonval.Number.CompareText); {
	case isCut:
		return cell{least: sizeOfCut(i), most: sizeOfCut(i), isNegative: isNegative}
	case isNegative:
		return cell{least: sizeOfCut(i), most: sizeOfCut(i - 1), isNegative: true}
	default:
		return cell{least: sizeOfCut(i - 1), most: sizeOfCut(i)}
	}
}
