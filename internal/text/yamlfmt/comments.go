package yamlfmt

// holdComment takes a comment outside brackets. One on a line of its own goes, for now, with the collection that it is indented in.
func (n *nesting) holdComment(t *token) {
	above := n.lastComment
	n.lastComment = t
	if t.before != nil {
		return
	}
	for _, b := range n.blocks {
		if b.oldColumn <= t.oldColumn {
			t.indent.offset = b.column
		}
	}
	if top := n.innermost(); len(n.blocks) > 0 && t.oldColumn > top.oldColumn && n.awaitsValue() {
		t.indent.offset = top.column + step
	}
	n.waiting = append(n.waiting, heldComment{token: t, above: above})
}

func (n *nesting) awaitsValue() bool {
	return n.last.kind == colon || n.last.kind == dash || n.last.kind == property
}

// heldComment is a comment on a line of its own, and the comment before it if no code is between them.
type heldComment struct {
	*token
	above *token
	// next starts the next line of code. It is nil at the end of the file.
	next *token
}

// placeComments indents each comment like the line of code below it, unless it was indented further.
// Then it stays with the collection above it, or under the comment that it continues.
func (n *nesting) placeComments() {
	for _, c := range n.waiting {
		next := c.next
		if next == nil {
			next = &token{}
		}
		head := c.continued()
		switch {
		case c.oldColumn <= next.oldColumn:
			c.indent = next.indent
		case head != nil:
			c.indent, head.isContinued = indent{from: head}, true
		default:
			c.indent.offset = max(c.indent.offset, next.indent.offset)
		}
	}
}

// continued is the comment after some code that c goes on with, in the same column.
func (c heldComment) continued() *token {
	switch {
	case c.above == nil || c.breaks > 1 || c.above.oldColumn != c.oldColumn:
		return nil
	case c.above.before != nil:
		return c.above
	}
	return c.above.indent.from
}

// noteCode tells the comments that wait for it which token starts the next line of code.
func (n *nesting) noteCode(t *token) {
	for i := len(n.waiting) - 1; i >= 0 && n.waiting[i].next == nil; i-- {
		n.waiting[i].next = t
	}
	n.last, n.lastComment = t, nil
}
