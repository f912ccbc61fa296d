package solve

import "math/bits"

// sides has a bit for each of a place's rules. Inside a union there is a rule for each alternative.
type sides [maxSides / 64]uint64

const maxSides = 256

// firstSides has the lowest n bits.
func firstSides(n int) (s sides) {
	for i := range n {
		s = s.with(i)
	}
	return s
}

func (s sides) has(i int) bool { return s[i/64]&(1<<(i%64)) != 0 }

func (s sides) with(i int) sides {
	s[i/64] |= 1 << (i % 64)
	return s
}

func (s sides) without(i int) sides { return s.minus(sides{}.with(i)) }

func (s sides) minus(other sides) sides {
	for i := range s {
		s[i] &^= other[i]
	}
	return s
}

func (s sides) and(other sides) sides {
	for i := range s {
		s[i] &= other[i]
	}
	return s
}

func (s sides) isEmpty() bool { return s == sides{} }

func (s sides) meets(other sides) bool { return !s.and(other).isEmpty() }

func (s sides) count() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}
