package syntax

import (
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// recoveryParser guesses the tree of half-typed YAML or JSON, for an editor. It never fails and reports nothing:
// a lone word is taken for a key, an open quote ends with its line, and indentation closes an open bracket.
// Its tree must never be used to decide a call or to report a diagnostic.
type recoveryParser struct {
	chunk *chunk
	text  string
	depth int
	// closers are those of the open flow collections.
	closers []byte
	// byIndent means that a flow collection also ends at a line that is indented no further than its first.
	// leftOpen records that some collection had no closing bracket.
	byIndent, leftOpen bool
	recoveryPosition
}

type recoveryPosition struct{ at, lineStart, indent int }

// recoverTree returns the chunk that replaces a failed one in a recovered tree.
func (c *chunk) recoverTree(read func(*recoveryParser) *Node) *chunk {
	if c.recovered == nil {
		c.recovered = &chunk{text: c.text, json: c.json}
		for _, byIndent := range []bool{false, true} {
			r := &recoveryParser{chunk: c.recovered, text: c.text, byIndent: byIndent, recoveryPosition: recoveryPosition{indent: indentAt(c.text, 0)}}
			root := read(r)
			// In JSON, indentation may be absent. If going by it leaves text unread, keep the first attempt.
			r.skipBlank()
			if !byIndent || r.ended() || !c.json {
				c.recovered.root = root
			}
			if !r.leftOpen {
				break
			}
		}
		c.recovered.errors = nil
	}
	c.recovered.start = c.start
	return c.recovered
}

func (r *recoveryParser) document() *Node { return r.value(-1, false) }

func (r *recoveryParser) entries() *Node { return r.mapping(-1) }

func indentAt(text string, lineStart int) int {
	return len(text[lineStart:]) - len(strings.TrimLeft(text[lineStart:], " \t"))
}

func (r *recoveryParser) moveTo(offset int) {
	if last := strings.LastIndexByte(r.text[r.at:offset], '\n'); last >= 0 {
		r.lineStart = r.at + last + 1
		r.indent = indentAt(r.text, r.lineStart)
	}
	r.at = offset
}

func (r *recoveryParser) skipBlank() { r.moveTo(skipComments(r.text, r.at)) }

func (r *recoveryParser) ended() bool { return r.at == len(r.text) }

func (r *recoveryParser) column() int { return r.at - r.lineStart }

func (r *recoveryParser) startsLine() bool { return r.column() == r.indent }

func (r *recoveryParser) atDash() bool { return startsWithWord(r.text[r.at:], "-") }

func (r *recoveryParser) atOneOf(signs string) bool {
	return !r.ended() && strings.IndexByte(signs, r.text[r.at]) >= 0
}

func (r *recoveryParser) node(kind Kind, style Style) *Node {
	return &Node{Kind: kind, Style: style, inFlow: len(r.closers) > 0, chunk: r.chunk, span: source.At(r.at)}
}

// value reads what follows a colon or a dash. parent is the column of the block entry that it is in.
func (r *recoveryParser) value(parent int, isItem bool) *Node {
	n, anchor := r.node(Null, Plain), source.Span{}
	outside := func() bool {
		return r.ended() || r.startsLine() && (r.column() < parent || r.column() == parent && (isItem || !r.atDash()))
	}
	r.skipBlank()
	for ; !outside() && r.atOneOf("&!"); r.skipBlank() {
		word := source.Span{Start: r.at + 1, End: r.at + 1}
		for !spaceAt(r.text, word.End) && strings.IndexByte(flowIndicators, r.text[word.End]) < 0 {
			word.End++
		}
		if r.atOneOf("&") {
			anchor = word
		}
		r.moveTo(word.End)
		n.span = source.At(word.End)
	}
	r.depth++
	if r.depth > maxDepth {
		r.moveTo(len(r.text))
	}
	switch {
	case outside(), r.atOneOf(",]}"):
	case r.atOneOf("[{"):
		n = r.flow(parent)
	case n.inFlow && r.atKey():
	case n.inFlow:
		n = r.scalar(parent)
	case r.atOneOf("|>"):
		n = r.blockScalar(parent)
	case r.atDash():
		n = r.list()
	case (r.startsLine() || isItem) && r.atMapping():
		n = r.mapping(parent)
	default:
		n = r.continued(r.scalar(parent), parent)
	}
	r.depth--
	if anchor.Len() > 0 {
		n.setAnchor(anchor)
	}
	return n
}

// atMapping reports whether a block mapping starts here. A lone word above a key counts as a half-typed key.
func (r *recoveryParser) atMapping() bool {
	defer func(back recoveryPosition) { r.recoveryPosition = back }(r.recoveryPosition)
	if r.atKey() {
		return true
	}
	column := r.column()
	r.moveTo(nextLine(r.text, r.at))
	r.skipBlank()
	return r.column() == column && r.atKey()
}

func (r *recoveryParser) mapping(parent int) *Node {
	n := r.node(Map, Block)
	r.skipBlank()
	for ; !r.ended() && (!r.startsLine() || r.column() > parent); r.skipBlank() {
		if !r.startsLine() && n.Pairs != nil || r.atDash() || r.atOneOf(flowIndicators+":") {
			r.moveTo(nextLine(r.text, r.at))
			continue
		}
		column := r.column()
		key := r.key(column)
		n.Pairs = append(n.Pairs, Pair{Key: key, Value: r.value(column, false)})
		n.span = n.Pairs[0].Key.span.To(n.Pairs[len(n.Pairs)-1].Value.span)
	}
	return n
}

func (r *recoveryParser) list() *Node {
	n := r.node(List, Block)
	for column := r.column(); r.column() == column && r.atDash(); r.skipBlank() {
		r.moveTo(r.at + 1)
		item := r.value(column, true)
		n.Items, n.span.End = append(n.Items, item), item.span.End
	}
	return n
}

func (r *recoveryParser) flow(parent int) *Node {
	n, closer := r.node(List, Flow), closerOf[r.text[r.at]]
	if closer == '}' {
		n.Kind = Map
	}
	if r.byIndent {
		parent = max(parent, r.indent)
	}
	r.closers = append(r.closers, closer)
	defer func() { r.closers = r.closers[:len(r.closers)-1] }()
	r.moveTo(r.at + 1)
	for {
		n.span.End = max(n.span.End, len(strings.TrimRight(r.text[:r.at], whiteSpace)))
		r.skipBlank()
		closes := r.atOneOf(string(closer))
		switch {
		case r.ended(), r.startsLine() && (r.column() < parent || r.column() == parent && !closes), !closes && r.atOneOf(string(r.closers)):
			n.ownExtras().unclosed, r.leftOpen = true, true
			return n
		case closes:
			r.moveTo(r.at + 1)
			n.span.End = r.at
			return n
		case r.atOneOf(",:]}"):
			r.moveTo(r.at + 1)
		default:
			r.flowEntry(n, parent)
		}
	}
}

func (r *recoveryParser) flowEntry(n *Node, parent int) {
	switch {
	case r.atOneOf("[{") && n.Kind == Map:
		r.value(parent, true) // it has no key
	case n.Kind == List && !r.atOneOf("[{") && r.atKey():
		r.key(parent)
	case n.Kind == List:
		item := r.value(parent, true)
		n.Items, n.span.End = append(n.Items, item), item.span.End
	default:
		hasColon := r.atKey()
		pair := Pair{Key: r.key(parent), Value: r.node(Null, Plain)}
		if hasColon {
			pair.Value = r.value(parent, true)
		}
		n.Pairs, n.span.End = append(n.Pairs, pair), pair.Value.span.End
	}
}
