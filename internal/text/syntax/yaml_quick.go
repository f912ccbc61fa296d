package syntax

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// quickReader reads the YAML that people usually write straight into nodes, in a tenth of the time and memory that goccy takes.
// It never reports an error. At a mistake, or at a rare form (a tag, a `?`, a tab, plain or quoted text over several lines), its methods
// give nil, and goccy reads the whole chunk. A property test holds the two to the same tree.
type quickReader struct {
	chunk *chunk
	text  string
	// at is the next byte to read, on the line that starts at lineStart.
	at, lineStart int
	depth, flows  int
	// children are those of all the open collections, so that each gets a slice of just the right length at its end.
	children []*Node
}

// readQuickly also says how far it has come.
func (c *chunk) readQuickly() (root *Node, stop int) {
	r := quickReader{chunk: c, text: c.text, children: make([]*Node, 0, min(len(c.text)/2, 32))}
	r.skipBlank()
	root = r.onOwnLine(-1)
	if root == nil || r.at < len(r.text) || c.errors != nil {
		c.errors = nil
		return nil, r.at
	}
	return root, r.at
}

func (r *quickReader) peek() byte {
	if r.at == len(r.text) {
		return '\n'
	}
	return r.text[r.at]
}

// column is -1 at the end of the text, which closes every collection.
func (r *quickReader) column() int {
	if r.at == len(r.text) {
		return -1
	}
	return r.at - r.lineStart
}

func (r *quickReader) isAtDash() bool { return startsWithWord(r.text[r.at:], "-") }

// skipBlank passes white space and comments, and reports whether that ended a line.
func (r *quickReader) skipBlank() (endedLine bool) {
	for r.at < len(r.text) {
		switch c := r.text[r.at]; {
		case c == ' ' || c == '\r':
			r.at++
		case c == '\n' || c == '#' && (r.at == 0 || isSpace(r.text[r.at-1])):
			r.at = nextLine(r.text, r.at)
			r.lineStart, endedLine = r.at, true
		default:
			return endedLine
		}
	}
	return true
}

// onOwnLine reads a value that may be a block collection. Like all that read block style, it stops at the next line's content.
// parent is the column of the collection around it.
func (r *quickReader) onOwnLine(parent int) *Node {
	if r.isAtDash() {
		return r.blockList()
	}
	column := r.column()
	n := r.inline(parent)
	switch {
	case n != nil && r.peek() == ':':
		return r.blockMap(n, column)
	case n != nil && r.skipBlank():
		return n
	}
	return nil
}

func (r *quickReader) blockMap(key *Node, column int) *Node {
	first := r.open()
	for r.depth <= maxDepth && key != nil && key.IsScalar() && startsWithWord(r.text[r.at:], ":") {
		r.at++
		value := r.afterColon(column)
		if value == nil || r.column() > column {
			return nil
		}
		r.children = append(r.children, key, value)
		if r.column() < column {
			return r.close(first, Map, Block, r.children[first].span.To(value.span))
		}
		key = r.inline(column)
	}
	return nil
}

func (r *quickReader) afterColon(column int) (n *Node) {
	colonEnd := r.at
	isBelow := r.skipBlank()
	var anchor source.Span
	if !isBelow && r.peek() == '&' {
		anchor = r.name()
		isBelow = r.skipBlank()
	}
	switch {
	case isBelow && (r.column() > column || r.column() == column && r.isAtDash()):
		n = r.onOwnLine(column)
	case isBelow && anchor.Len() == 0:
		n = r.node(Null, Plain, source.At(colonEnd))
	case isBelow:
	case r.peek() == '|' || r.peek() == '>':
		n = r.blockText(column)
	default:
		n = r.inline(column)
		if !r.skipBlank() {
			return nil
		}
	}
	return r.anchored(n, anchor)
}

func (r *quickReader) blockList() *Node {
	first, start, column := r.open(), r.at, r.column()
	for r.depth <= maxDepth {
		r.at++
		if r.skipBlank() {
			return nil
		}
		item := r.onOwnLine(column)
		if item == nil || r.column() > column {
			return nil
		}
		r.children = append(r.children, item)
		if r.column() < column || !r.isAtDash() {
			return r.close(first, List, Block, source.Span{Start: start, End: item.span.End})
		}
	}
	return nil
}

func (r *quickReader) blockText(parent int) *Node {
	header := restOfLine(r.text, r.at)
	if header.Len() > 1 && header.In(r.text)[1:] != "-" {
		return nil
	}
	_, _, end := blockAt(r.text, r.at, parent)
	n := r.node(String, Block, trimmed(r.text, source.Span{Start: r.at, End: end}))
	if strings.Contains(r.text[r.at:skipSpace(r.text, end)], "\t") || indentOf(r.text[end:]) > parent || r.chunk.readBlock(n, parent) != nil {
		return nil
	}
	r.at, r.lineStart = end, end
	r.skipBlank()
	return n
}

// inline reads a scalar, an alias or a flow collection, and stops right after it.
func (r *quickReader) inline(parent int) *Node {
	switch c := r.peek(); {
	case c == '[':
		return r.flow(List, ']', parent)
	case c == '{':
		return r.flow(Map, '}', parent)
	case c == '"':
		return r.quoted(DoubleQuoted)
	case c == '\'':
		return r.quoted(SingleQuoted)
	case c == '*':
		n := r.node(Alias, Plain, r.name())
		n.Text = n.Written()[1:]
		if n.Text == "" {
			return nil
		}
		return n
	case strings.IndexByte("?:,]}#&!|>%@`\t\n", c) >= 0 || c == '-' && (r.at+1 == len(r.text) || !isNameByte(r.text[r.at+1])):
		return nil
	}
	return r.plain()
}

func (r *quickReader) flow(kind Kind, closer byte, parent int) *Node {
	first, start := r.open(), r.at
	r.at, r.flows = r.at+1, r.flows+1
	for r.depth <= maxDepth && r.skipInFlow(parent) {
		if r.peek() == closer {
			r.at, r.flows = r.at+1, r.flows-1
			return r.close(first, kind, Flow, source.Span{Start: start, End: r.at})
		}
		if kind == Map && !r.flowKey(parent) {
			return nil
		}
		item := r.flowValue(parent)
		if item == nil || !r.skipInFlow(parent) || r.peek() != ',' && r.peek() != closer {
			return nil
		}
		r.children = append(r.children, item)
		if r.peek() == ',' {
			r.at++
		}
	}
	return nil
}

// skipInFlow is skipBlank, and reports whether what follows is indented as it should be.
func (r *quickReader) skipInFlow(parent int) bool {
	return !r.skipBlank() || r.column() > parent || r.column() == parent && (r.peek() == ']' || r.peek() == '}')
}

func (r *quickReader) flowKey(parent int) bool {
	key := r.inline(parent)
	if key == nil || !key.IsScalar() || r.peek() != ':' {
		return false
	}
	r.children, r.at = append(r.children, key), r.at+1
	return r.skipInFlow(parent)
}

func (r *quickReader) flowValue(parent int) *Node {
	var anchor source.Span
	if r.peek() == '&' {
		anchor = r.name()
		if r.peek() != ' ' || r.skipBlank() {
			return nil
		}
	}
	return r.anchored(r.inline(parent), anchor)
}

func (r *quickReader) quoted(style Style) *Node {
	start, quote := r.at, r.peek()
	for r.at++; r.peek() != '\n'; r.at++ {
		rest := r.text[r.at:]
		switch {
		case style == SingleQuoted && strings.HasPrefix(rest, "''"), style == DoubleQuoted && rest[0] == '\\' && !spaceAt(rest, 1):
			r.at++
		case rest[0] == quote:
			r.at++
			n := r.node(String, style, source.Span{Start: start, End: r.at})
			r.chunk.readInline(n)
			return n
		}
	}
	return nil
}

func (r *quickReader) plain() *Node {
	span := source.At(r.at)
	for ; !r.endsPlain(); r.at++ {
		if c := r.text[r.at]; r.flows > 0 && (c == '"' || c == '\'' || c == '?') {
			return nil
		} else if c != ' ' {
			span.End = r.at + 1
		}
	}
	r.at = span.End
	n := r.node(PlainKind(span.In(r.text)), Plain, span)
	n.Text = n.Written()
	return n
}

func (r *quickReader) endsPlain() bool {
	switch r.peek() {
	case '\n', '\r', '\t':
		return true
	case ',', '[', ']', '{', '}':
		return r.flows > 0
	case ':':
		return spaceAt(r.text, r.at+1) || r.flows > 0 && endsKey(r.text, r.at)
	case '#':
		return r.text[r.at-1] == ' '
	}
	return false
}

// name reads an anchor or an alias, with its sign. It reads only the sign if the name has unusual characters.
func (r *quickReader) name() source.Span {
	span := oneByte(r.at)
	for span.End < len(r.text) && isNameByte(r.text[span.End]) {
		span.End++
	}
	if r.text[span.End-1] == '-' || !spaceAt(r.text, span.End) && (r.flows == 0 || strings.IndexByte(",]}", r.text[span.End]) < 0) {
		span = oneByte(r.at)
	}
	r.at = span.End
	return span
}

func isNameByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '-'
}

func (r *quickReader) anchored(n *Node, anchor source.Span) *Node {
	if n == nil || anchor.Len() == 0 {
		return n
	}
	if n.Kind == Alias || anchor.Len() == 1 {
		return nil
	}
	n.setAnchor(source.Span{Start: anchor.Start + 1, End: anchor.End})
	return n
}

func (r *quickReader) node(kind Kind, style Style, span source.Span) *Node {
	return &Node{Kind: kind, Style: style, inFlow: r.flows > 0, chunk: r.chunk, span: span}
}

// open starts a collection, and gives the index of its first child.
func (r *quickReader) open() int {
	r.depth++
	return len(r.children)
}

func (r *quickReader) close(first int, kind Kind, style Style, span source.Span) *Node {
	n, own := r.node(kind, style, span), r.children[first:]
	r.children, r.depth = r.children[:first], r.depth-1
	if kind == List {
		n.Items = slices.Clone(own)
		return n
	}
	n.Pairs = make([]Pair, len(own)/2)
	for i := range n.Pairs {
		n.Pairs[i] = Pair{Key: own[2*i], Value: own[2*i+1]}
	}
	return n
}
