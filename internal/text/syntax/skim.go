package syntax

import (
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// skimmer guesses at the tree of half-typed YAML or JSON, for an editor. It never fails and reports nothing:
// a word is a key, a quote ends with its line, and indentation ends a bracket. No verdict may rest on its tree.
type skimmer struct {
	piece *piece
	text  string
	depth int
	// closers are those of the open flow collections.
	closers []byte
	// byIndent: a flow collection also ends at a line that is indented no further than the one it starts on.
	byIndent, leftOpen bool
	skimPosition
}

type skimPosition struct{ at, lineStart, indent int }

// skimmed is the piece that stands in for a failed one in a recovered tree.
func (p *piece) skimmed(read func(*skimmer) *Node) *piece {
	if p.recovered == nil {
		p.recovered = &piece{text: p.text, json: p.json}
		for _, byIndent := range []bool{false, true} {
			s := &skimmer{piece: p.recovered, text: p.text, byIndent: byIndent, skimPosition: skimPosition{indent: indentAt(p.text, 0)}}
			root := read(s)
			// Indentation that leaves text over says nothing, as in JSON that has none.
			if s.skipBlank(); !byIndent || s.ended() || !p.json {
				p.recovered.root = root
			}
			if !s.leftOpen {
				break
			}
		}
		p.recovered.faults = nil
	}
	p.recovered.start = p.start
	return p.recovered
}

func (s *skimmer) document() *Node { return s.value(-1, false) }

func (s *skimmer) entries() *Node { return s.mapping(-1) }

func indentAt(text string, lineStart int) int {
	return len(text[lineStart:]) - len(strings.TrimLeft(text[lineStart:], " \t"))
}

func (s *skimmer) moveTo(offset int) {
	if last := strings.LastIndexByte(s.text[s.at:offset], '\n'); last >= 0 {
		s.lineStart = s.at + last + 1
		s.indent = indentAt(s.text, s.lineStart)
	}
	s.at = offset
}

func (s *skimmer) skipBlank() { s.moveTo(skipComments(s.text, s.at)) }

func (s *skimmer) ended() bool { return s.at == len(s.text) }

func (s *skimmer) column() int { return s.at - s.lineStart }

func (s *skimmer) startsLine() bool { return s.column() == s.indent }

func (s *skimmer) atDash() bool { return startsWithWord(s.text[s.at:], "-") }

func (s *skimmer) atOneOf(signs string) bool {
	return !s.ended() && strings.IndexByte(signs, s.text[s.at]) >= 0
}

func (s *skimmer) node(kind Kind, style Style) *Node {
	return &Node{Kind: kind, Style: style, inFlow: len(s.closers) > 0, piece: s.piece, span: source.At(s.at)}
}

// value reads what follows a colon or a dash. parent is the column of the block entry that it is in.
func (s *skimmer) value(parent int, isItem bool) *Node {
	n, anchor := s.node(Null, Plain), source.Span{}
	outside := func() bool {
		return s.ended() || s.startsLine() && (s.column() < parent || s.column() == parent && (isItem || !s.atDash()))
	}
	for s.skipBlank(); !outside() && s.atOneOf("&!"); s.skipBlank() {
		word := source.Span{Start: s.at + 1, End: s.at + 1}
		for !spaceAt(s.text, word.End) && strings.IndexByte(flowIndicators, s.text[word.End]) < 0 {
			word.End++
		}
		if s.atOneOf("&") {
			anchor = word
		}
		s.moveTo(word.End)
		n.span = source.At(word.End)
	}
	if s.depth++; s.depth > maxDepth {
		s.moveTo(len(s.text))
	}
	switch {
	case outside(), s.atOneOf(",]}"):
	case s.atOneOf("[{"):
		n = s.flow(parent)
	case n.inFlow && s.atKey():
	case n.inFlow:
		n = s.scalar(parent)
	case s.atOneOf("|>"):
		n = s.blockScalar(parent)
	case s.atDash():
		n = s.list()
	case (s.startsLine() || isItem) && s.atMapping():
		n = s.mapping(parent)
	default:
		n = s.continued(s.scalar(parent), parent)
	}
	s.depth--
	n.anchor, n.anchorStart = anchor.In(s.text), int32(anchor.Start)
	return n
}

// atMapping takes a word above a key for a half-typed key too.
func (s *skimmer) atMapping() bool {
	defer func(back skimPosition) { s.skimPosition = back }(s.skimPosition)
	if s.atKey() {
		return true
	}
	column := s.column()
	s.moveTo(nextLine(s.text, s.at))
	s.skipBlank()
	return s.column() == column && s.atKey()
}

func (s *skimmer) mapping(parent int) *Node {
	n := s.node(Map, Block)
	for s.skipBlank(); !s.ended() && (!s.startsLine() || s.column() > parent); s.skipBlank() {
		if !s.startsLine() && n.Pairs != nil || s.atDash() || s.atOneOf(flowIndicators+":") {
			s.moveTo(nextLine(s.text, s.at))
			continue
		}
		column := s.column()
		key := s.key(column)
		n.Pairs = append(n.Pairs, Pair{Key: key, Value: s.value(column, false)})
		n.span = n.Pairs[0].Key.span.To(n.Pairs[len(n.Pairs)-1].Value.span)
	}
	return n
}

func (s *skimmer) list() *Node {
	n := s.node(List, Block)
	for column := s.column(); s.column() == column && s.atDash(); s.skipBlank() {
		s.moveTo(s.at + 1)
		item := s.value(column, true)
		n.Items, n.span.End = append(n.Items, item), item.span.End
	}
	return n
}

func (s *skimmer) flow(parent int) *Node {
	n, closer := s.node(List, Flow), closerOf[s.text[s.at]]
	if closer == '}' {
		n.Kind = Map
	}
	if s.byIndent {
		parent = max(parent, s.indent)
	}
	s.closers = append(s.closers, closer)
	defer func() { s.closers = s.closers[:len(s.closers)-1] }()
	for s.moveTo(s.at + 1); ; {
		n.span.End = max(n.span.End, len(strings.TrimRight(s.text[:s.at], whiteSpace)))
		s.skipBlank()
		closes := s.atOneOf(string(closer))
		switch {
		case s.ended(), s.startsLine() && (s.column() < parent || s.column() == parent && !closes), !closes && s.atOneOf(string(s.closers)):
			n.unclosed, s.leftOpen = true, true
			return n
		case closes:
			s.moveTo(s.at + 1)
			n.span.End = s.at
			return n
		case s.atOneOf(",:]}"):
			s.moveTo(s.at + 1)
		default:
			s.flowEntry(n, parent)
		}
	}
}

func (s *skimmer) flowEntry(n *Node, parent int) {
	switch {
	case s.atOneOf("[{") && n.Kind == Map:
		s.value(parent, true) // it has no key
	case n.Kind == List && s.atKey():
		s.key(parent)
	case n.Kind == List:
		item := s.value(parent, true)
		n.Items, n.span.End = append(n.Items, item), item.span.End
	default:
		hasColon := s.atKey()
		pair := Pair{Key: s.key(parent), Value: s.node(Null, Plain)}
		if hasColon {
			pair.Value = s.value(parent, true)
		}
		n.Pairs, n.span.End = append(n.Pairs, pair), pair.Value.span.End
	}
}
