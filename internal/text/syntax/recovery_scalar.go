package syntax

import (
	"strings"
	"unicode"
)

// atKey reports whether a scalar and a colon come next.
func (r *recoveryParser) atKey() bool {
	if r.ended() {
		return false
	}
	end, _ := r.scalarEnd(len(r.text))
	return strings.HasPrefix(strings.TrimLeft(r.text[end:], " \t"), ":")
}

// key reads a key, and its colon if it has one.
func (r *recoveryParser) key(parent int) *Node {
	hasColon := r.atKey()
	key := r.scalar(parent)
	key.Kind = String
	if hasColon {
		r.moveTo(skipSpace(r.text, r.at) + 1)
	}
	return key
}

func (r *recoveryParser) scalar(parent int) *Node {
	n := r.node(String, Plain)
	switch r.text[r.at] {
	case '"':
		n.Style = DoubleQuoted
	case '\'':
		n.Style = SingleQuoted
	}
	n.span.End, n.ownExtras().unclosed = r.scalarEnd(parent)
	r.moveTo(n.span.End)
	r.chunk.readInline(n)
	n.Kind = String
	if n.Style == Plain {
		n.typePlain()
	}
	return n
}

func (r *recoveryParser) scalarEnd(parent int) (end int, unclosed bool) {
	if r.atOneOf(`"'`) {
		return r.quotedEnd(parent)
	}
	end = r.at + 1
	for at, inFlow := end, len(r.closers) > 0; at < len(r.text); at++ {
		c := r.text[at]
		switch {
		case c == '\n', c == '#' && isSpace(r.text[at-1]), inFlow && strings.IndexByte(flowIndicators, c) >= 0,
			c == ':' && (spaceAt(r.text, at+1) || inFlow && endsKey(r.text, at)):
			return end, false
		case !isSpace(c):
			end = at + 1
		}
	}
	return end, false
}

// quotedEnd finds the end of a quoted string. It goes past the first line only if the string looks intentionally multi-line.
func (r *recoveryParser) quotedEnd(parent int) (end int, unclosed bool) {
	quote, lines := r.text[r.at], false
scan:
	for at := r.at + 1; at < len(r.text); at++ {
		c := r.text[at]
		switch {
		case c == '\\' && quote == '"' && !spaceAt(r.text, at+1), c == '\'' && quote == c && strings.HasPrefix(r.text[at+1:], "'"):
			at++
		case c == quote && lines && !canFollowQuote(r.text, at+1), c == '\n' && (r.chunk.json || indentAt(r.text, at+1) <= parent):
			break scan
		case c == quote && r.chunk.json && at+1 < len(r.text) && unicode.IsLetter(rune(r.text[at+1])):
			// That quote opens the next string.
			return r.at + 1 + len(strings.TrimRight(r.text[r.at+1:at], whiteSpace+r.trailers())), true
		case c == quote:
			return at + 1, false
		case c == '\n':
			lines = true
		}
	}
	// The brackets and commas at the end of the line are taken to be those around the string.
	return r.at + 1 + len(strings.TrimRight(r.text[r.at+1:nextLine(r.text, r.at)], whiteSpace+r.trailers())), true
}

func (r *recoveryParser) trailers() string {
	if len(r.closers) == 0 {
		return ""
	}
	return "," + string(r.closers)
}

// continued adds to a plain scalar the lines below it that are indented and hold no key.
func (r *recoveryParser) continued(n *Node, parent int) *Node {
	end := n.span.End
	for n.Style == Plain && n.Kind != Alias {
		r.moveTo(skipSpace(r.text, r.at))
		if r.ended() || !r.startsLine() || r.column() <= parent || r.atOneOf("#") || r.atKey() {
			break
		}
		end, _ = r.scalarEnd(len(r.text))
		r.moveTo(end)
	}
	if end > n.span.End {
		n.Kind, n.span.End = String, end
		r.chunk.readInline(n)
	}
	return n
}

func (r *recoveryParser) blockScalar(parent int) *Node {
	n := r.node(String, Block)
	_, end := blockLines(r.text, nextLine(r.text, r.at), parent, -1)
	n.span.End = len(strings.TrimRight(r.text[:end], whiteSpace))
	if r.chunk.readBlock(n, parent) != nil {
		n.Kind = Broken
	}
	r.moveTo(n.span.End)
	return n
}
