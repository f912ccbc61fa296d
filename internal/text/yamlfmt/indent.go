package yamlfmt

import "slices"

// nesting follows the collections that are open, and decides the indentation of each line.
type nesting struct {
	blocks []block
	flows  []*flow
	// last is the latest token other than a comment, and lastComment the latest comment if it came after that.
	last, lastComment *token
	// base is the indentation from which a bracket or a string on the current line indents its further lines.
	base indent
	// waiting are comments on lines of their own, whose place depends on the next line of code.
	waiting []heldComment
}

// block is a block mapping or list.
type block struct {
	oldColumn, column int
	isList            bool
}

// flow is a collection in brackets.
type flow struct {
	opener *token
	// first is the start of its first entry, if that is on the line of its opener.
	first *token
	base  indent
	// lines start with one of its own entries or comments, and all are those and the lines of what it holds.
	lines, all []*token
}

func (n *nesting) innermost() block {
	if len(n.blocks) == 0 {
		return block{oldColumn: -1, column: -step}
	}
	return n.blocks[len(n.blocks)-1]
}

func (n *nesting) place(t *token) {
	switch {
	case len(n.flows) > 0:
		n.placeInFlow(t)
	case t.kind == comment:
		n.holdComment(t)
	case t.kind == marker: // it stays at the margin
	case t.kind == dash, t.kind == question, t.kind == colon && t.before == nil:
		n.enter(t)
		n.base = n.base.deeper()
	case t.before == nil:
		t.indent.offset = n.innermost().column + step
		n.base = t.indent
	}
	t.depth = len(n.blocks) + len(n.flows)
	if t.kind == opener {
		n.flows = append(n.flows, &flow{opener: t, base: n.base})
	}
	if t.kind != comment {
		n.noteCode(t)
	}
}

// enterKey starts an entry at a key, or at its anchor or tag.
func (n *nesting) enterKey(key *token) {
	for key.before != nil && key.before.kind == property {
		key = key.before
	}
	if key.before == nil || key.before.kind != question {
		n.enter(key)
	}
}

// enter makes the block collection that t starts an entry of the innermost one.
func (n *nesting) enter(t *token) {
	isList := t.kind == dash
	for top := n.innermost(); top.oldColumn > t.oldColumn || top.oldColumn == t.oldColumn && top.isList && !isList; top = n.innermost() {
		n.blocks = n.blocks[:len(n.blocks)-1]
	}
	if top := n.innermost(); top.oldColumn != t.oldColumn || top.isList != isList {
		n.blocks = append(n.blocks, block{oldColumn: t.oldColumn, column: top.column + step, isList: isList})
	}
	t.isEntry, t.indent = true, indent{offset: n.innermost().column}
	n.base = t.indent
}

func (n *nesting) placeInFlow(t *token) {
	f := n.flows[len(n.flows)-1]
	if t.before == f.opener && t.kind != comment {
		f.first = t
	}
	if t.before == nil {
		t.indent = f.base
		if t.kind != closer {
			t.indent = f.base.deeper()
		}
		f.lines = append(f.lines, t)
	}
	if t.before == nil && t.kind != comment {
		n.base = indent{from: t}
		n.noteFlowLine(t)
	}
	if t.kind == closer {
		f.keepHanging()
		n.flows = n.flows[:len(n.flows)-1]
	}
}

func (n *nesting) noteFlowLine(t *token) {
	for _, f := range n.flows {
		f.all = append(f.all, t)
	}
}

// keepHanging keeps the entries under the first one, if they were all lined up there.
func (f *flow) keepHanging() {
	if f.first == nil || len(f.all) == 0 ||
		slices.ContainsFunc(f.all, func(t *token) bool { return t.oldColumn < f.first.oldColumn }) ||
		slices.ContainsFunc(f.lines, func(t *token) bool { return t.kind == closer || t.kind != comment && t.oldColumn != f.first.oldColumn }) {
		return
	}
	for _, t := range f.lines {
		t.indent = indent{from: f.first}
	}
}

// placeFurtherLines indents the lines of a plain or quoted scalar after its first. If they were lined up under that, they stay so.
func (n *nesting) placeFurtherLines(first *token, further []*token) {
	if len(further) == 0 {
		return
	}
	at := indent{offset: n.innermost().column + step}
	if len(n.flows) > 0 {
		at = n.base.deeper()
	}
	offset := further[0].oldColumn - first.oldColumn
	isUnder := offset == 0 || offset == 1 && (first.text[0] == '"' || first.text[0] == '\'')
	if isUnder && !slices.ContainsFunc(further, func(t *token) bool { return t.oldColumn != further[0].oldColumn }) {
		at = indent{from: first, offset: offset}
	}
	for _, t := range further {
		t.indent = at
		n.noteFlowLine(t)
	}
}
