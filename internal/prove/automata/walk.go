package automata

import "encoding/binary"

// arrival is a state, and the best way into it from the layer before.
type arrival struct {
	state, from int32
	letter      rune
}

// layers hold the states that strings of each length lead to. They soon repeat, so a great length costs little.
type layers struct {
	// known[0] is the start.
	known [][]arrival
	// firstAt finds an earlier layer with the same states.
	firstAt map[string]int
	// period is 0 until the last layer repeats an earlier one.
	period int
}

// layer is the one for strings of a length.
func (p *product) layer(length int) []arrival {
	if p.known == nil {
		p.known, p.firstAt = [][]arrival{{{}}}, map[string]int{}
	}
	for p.period == 0 && len(p.known) <= length {
		if p.budget.IsSpent() {
			return nil
		}
		next := p.advance(p.known[len(p.known)-1], map[int32]bool{})
		var key []byte
		for _, a := range next {
			key = binary.LittleEndian.AppendUint32(key, uint32(a.state))
		}
		if earlier, has := p.firstAt[string(key)]; has {
			p.period = len(p.known) - earlier
		}
		p.firstAt[string(key)], p.known = len(p.known), append(p.known, next)
	}
	if last := len(p.known) - 1; length > last {
		length = last - p.period + 1 + (length-last-1)%p.period
	}
	return p.known[length]
}

// advance gives the states one letter on that have not been seen, the most legible way first.
func (p *product) advance(layer []arrival, seen map[int32]bool) (next []arrival) {
	for i, a := range layer {
		for letter, to := range p.successors(a.state) {
			if to != dead && !seen[to] {
				next, seen[to] = append(next, arrival{state: to, from: int32(i), letter: p.letters[letter]}), true
			}
		}
		if p.budget.IsSpent() {
			return nil
		}
	}
	return next
}

// visit yields each state that a string of those lengths leads to, by its shortest, until yield says false.
func (p *product) visit(lengths Lengths, yield func(matches uint64, spell func() string) bool) {
	if lengths.Min > lengths.Max || p.budget.IsSpent() {
		return
	}
	beyond, seen := [][]arrival{p.layer(lengths.Min)}, map[int32]bool{}
	for _, a := range beyond[0] {
		seen[a.state] = true
	}
	for length := lengths.Min; !p.budget.IsSpent(); length++ {
		layer := beyond[length-lengths.Min]
		for i, a := range layer {
			if !yield(p.states[a.state].matches, func() string { return p.spell(beyond, length, int32(i)) }) {
				return
			}
		}
		if len(layer) == 0 || length == lengths.Max {
			return
		}
		beyond = append(beyond, p.advance(layer, seen))
	}
}

// spell walks back from an arrival in the last of some layers.
func (p *product) spell(last [][]arrival, length int, index int32) string {
	if !p.budget.Spend(length) {
		return ""
	}
	letters := make([]rune, length)
	for i := range length {
		var a arrival
		if i < len(last) {
			a = last[len(last)-1-i][index]
		} else {
			a = p.layer(length - i)[index]
		}
		letters[length-1-i], index = a.letter, a.from
	}
	return string(letters)
}
