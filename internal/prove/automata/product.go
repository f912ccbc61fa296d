package automata

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
)

// product runs several patterns at once, as one deterministic automaton whose states are made as they are reached.
type product struct {
	budget *Budget
	// programs are those that must match, those that must not, and the rest. Each has its bit in a state's matches.
	programs           []program
	required, excluded int
	// seesNeighbours: some program has \b, \B, or a ^ or $ that stands for a line's end.
	seesNeighbours bool
	letters        []rune
	states         []*state
	numbers        map[string]int32
	// visited marks, for each instruction, the last closure that took it in.
	visited  [][]int
	closures int
	layers
}

type program struct {
	*syntax.Prog
	isSearch bool
	// restarts: a match may begin at any character.
	restarts bool
}

// thread is a program's number, and a place in it.
type thread uint32

const (
	placeBits = 24
	// found is the place of a search that has had its match.
	found       = 1<<placeBits - 1
	maxPatterns = 60
	dead        = -1
	// Making a state takes about as long as so many steps.
	stateCost = 60
)

func threadOf(program int, place uint32) thread { return thread(program)<<placeBits | thread(place) }

func (t thread) split() (program int, place uint32) { return int(t >> placeBits), uint32(t & found) }

type state struct {
	threads []thread
	// before stands for the last character, and is -1 at the start.
	before rune
	// matches has a bit for each program that matches if the string ends here.
	matches uint64
	// next has a state or dead for each letter, once it has been asked for.
	next []int32
}

func newProduct(budget *Budget, required, excluded, observed []Pattern) *product {
	p := &product{budget: budget, required: len(required), excluded: len(excluded), numbers: map[string]int32{}}
	var start []thread
	for i, pattern := range slices.Concat(required, excluded, observed) {
		prog := compile(budget, pattern.Text)
		if prog == nil || i == maxPatterns {
			budget.Abandon()
			return p
		}
		p.programs = append(p.programs, program{Prog: prog, isSearch: pattern.IsSearch, restarts: pattern.IsSearch && prog.StartCond()&syntax.EmptyBeginText == 0})
		p.visited, start = append(p.visited, make([]int, len(prog.Inst))), append(start, threadOf(i, uint32(prog.Start)))
		p.seesNeighbours = p.seesNeighbours || slices.ContainsFunc(prog.Inst, func(inst syntax.Inst) bool {
			return inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg)&^(syntax.EmptyBeginText|syntax.EmptyEndText) != 0
		})
	}
	p.letters = alphabet(budget, p.programs, p.seesNeighbours)
	p.number(start, -1)
	return p
}

// compile counts the repeats before it unrolls them.
func compile(budget *Budget, text string) *syntax.Prog {
	if !budget.Spend(10 * len(text)) {
		return nil
	}
	tree, err := syntax.Parse(text, syntax.Perl)
	if err != nil || !budget.Spend(20*size(tree)) {
		return nil
	}
	prog, _ := syntax.Compile(tree.Simplify()) // it has no error to give
	return prog
}

func size(tree *syntax.Regexp) int {
	sum := 1
	if tree.Op == syntax.OpLiteral {
		sum = len(tree.Rune)
	}
	for _, part := range tree.Sub {
		sum += size(part)
	}
	if tree.Op == syntax.OpRepeat {
		sum *= max(tree.Min, tree.Max, 1)
	}
	return sum
}

// number gives the state for some threads, which it may change.
func (p *product) number(threads []thread, before rune) int32 {
	slices.Sort(threads)
	threads = slices.Compact(threads)
	var room [128]byte
	key := append(room[:0], byte(before))
	for _, t := range threads {
		key = binary.LittleEndian.AppendUint32(key, uint32(t))
	}
	if known, has := p.numbers[string(key)]; has {
		return known
	}
	p.budget.Spend(stateCost)
	s := &state{threads: slices.Clone(threads), before: before}
	_, s.matches = p.closure(s, -1)
	p.numbers[string(key)], p.states = int32(len(p.states)), append(p.states, s)
	return int32(len(p.states) - 1)
}

// closure follows all that takes no character, given the one that comes next. It gives the threads that wait for one.
func (p *product) closure(s *state, next rune) (waiting []thread, matches uint64) {
	p.closures++
	holds, pending := syntax.EmptyOpContext(s.before, next), slices.Clone(s.threads)
	for len(pending) > 0 {
		t := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		p.budget.Spend(1)
		i, place := t.split()
		if place == found {
			matches |= 1 << i
			continue
		}
		if p.visited[i][place] == p.closures {
			continue
		}
		p.visited[i][place] = p.closures
		switch inst := &p.programs[i].Inst[place]; inst.Op {
		case syntax.InstMatch:
			matches |= 1 << i
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, threadOf(i, inst.Out), threadOf(i, inst.Arg))
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holds == 0 {
				pending = append(pending, threadOf(i, inst.Out))
			}
		case syntax.InstNop, syntax.InstCapture:
			pending = append(pending, threadOf(i, inst.Out))
		case syntax.InstFail:
		default:
			waiting = append(waiting, t)
		}
	}
	return waiting, matches
}

// kindOf is a character that anchors cannot tell from r.
func (p *product) kindOf(r rune) rune {
	switch {
	case p.seesNeighbours && r == '\n':
		return r
	case p.seesNeighbours && syntax.IsWordChar(r):
		return 'a'
	}
	return ' '
}

func (p *product) successors(from int32) []int32 {
	s := p.states[from]
	p.budget.Spend(len(p.letters))
	if s.next != nil {
		return s.next
	}
	var waiting, threads []thread
	var matches uint64
	kind := rune(-1)
	for _, letter := range p.letters {
		if p.kindOf(letter) != kind {
			kind = p.kindOf(letter)
			waiting, matches = p.closure(s, kind)
		}
		if !p.budget.Spend(2*len(waiting) + len(p.programs)) {
			return nil
		}
		var isAlive bool
		threads, isAlive = p.step(threads[:0], waiting, matches, letter)
		if isAlive {
			s.next = append(s.next, p.number(threads, kind))
		} else {
			s.next = append(s.next, dead)
		}
	}
	return s.next
}

// step moves over one letter. The result is not alive if no longer string can be what is asked for.
func (p *product) step(threads, waiting []thread, matches uint64, letter rune) (_ []thread, isAlive bool) {
	var running, settled uint64
	for i, each := range p.programs {
		switch {
		case each.isSearch && matches&(1<<i) != 0:
			threads, settled = append(threads, threadOf(i, found)), settled|1<<i
		case each.restarts:
			threads, running = append(threads, threadOf(i, uint32(each.Start))), running|1<<i
		}
	}
	for _, t := range waiting {
		i, place := t.split()
		if inst := &p.programs[i].Inst[place]; settled&(1<<i) == 0 && inst.MatchRune(letter) {
			threads, running = append(threads, threadOf(i, inst.Out)), running|1<<i
		}
	}
	required, excluded := uint64(1)<<p.required-1, (uint64(1)<<p.excluded-1)<<p.required
	return threads, (running|settled)&required == required && settled&excluded == 0
}
