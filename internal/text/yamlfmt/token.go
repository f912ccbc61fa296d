package yamlfmt

import (
	"unicode/utf8"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// step is the indentation of one level.
const step = 2

type kind uint8

const (
	scalar kind = iota // or one line of one
	alias
	property // an anchor or a tag
	comment
	dash
	question
	colon
	comma
	opener
	closer
	marker // `---`, `...` or a word of a directive
)

// token is a piece of one line. Columns count characters from 0.
type token struct {
	kind kind
	span source.Span
	text string
	// before is the token before it on its line, or nil.
	before *token
	// breaks is the number of line ends to write before it.
	breaks int
	// isEntry marks the start of an entry of a block collection, whose column is part of the file's meaning.
	isEntry bool
	// depth is the number of collections around it.
	depth     int
	oldColumn int
	// indent places the first token of a line, and column any other.
	indent indent
	column int
	// isContinued marks a comment that goes on in the same column of the next line.
	isContinued bool
}

// indent is a column, counted from that of another token or else from the margin.
type indent struct {
	from   *token
	offset int
}

func (i indent) deeper() indent { return indent{from: i.from, offset: i.offset + step} }

func (t *token) start() int {
	switch {
	case t.before != nil:
		return t.column
	case t.indent.from != nil:
		return t.indent.from.start() + t.indent.offset
	}
	return t.indent.offset
}

func (t *token) width() int  { return utf8.RuneCountInString(t.text) }
func (t *token) end() int    { return t.start() + t.width() }
func (t *token) oldEnd() int { return t.oldColumn + t.width() }

// spaces is the number to write before the token.
func (t *token) spaces() int {
	switch {
	case t.text == "":
		return 0
	case t.before == nil:
		return t.start()
	}
	return t.column - t.before.end()
}

// gap is the number of spaces between a token and the one before it, where they line nothing up.
func (t *token) gap() int {
	before := t.before
	switch {
	case t.kind == comment, before.kind == property, before.kind == colon:
		return 1
	case t.kind == colon && before.kind == alias: // a name may end in a colon
		return 1
	case before.kind == scalar && before.text == "-": // a space would make it the start of an item
		return 0
	case t.kind == colon, t.kind == comma, before.kind == opener && (before.text == "[" || t.kind == closer), t.kind == closer && t.text == "]":
		return 0
	}
	return 1
}
