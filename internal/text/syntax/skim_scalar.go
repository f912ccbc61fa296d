package syntax

import (
	"strings"
	"unicode"
)

// atKey reports whether a scalar and a colon come next.
func (s *skimmer) atKey() bool {
	if s.ended() {
		return false
	}
	end, _ := s.scalarEnd(len(s.text))
	return strings.HasPrefix(strings.TrimLeft(s.text[end:], " \t"), ":")
}

// key reads a key, and its colon if it has one.
func (s *skimmer) key(parent int) *Node {
	hasColon := s.atKey()
	key := s.scalar(parent)
	if key.Kind = String; hasColon {
		s.moveTo(skipSpace(s.text, s.at) + 1)
	}
	return key
}

func (s *skimmer) scalar(parent int) *Node {
	n := s.node(String, Plain)
	switch s.text[s.at] {
	case '"':
		n.Style = DoubleQuoted
	case '\'':
		n.Style = SingleQuoted
	}
	n.span.End, n.unclosed = s.scalarEnd(parent)
	s.moveTo(n.span.End)
	s.piece.readInline(n)
	if n.Kind = String; n.Style == Plain {
		n.typePlain()
	}
	return n
}

func (s *skimmer) scalarEnd(parent int) (end int, unclosed bool) {
	if s.atOneOf(`"'`) {
		return s.quotedEnd(parent)
	}
	end = s.at + 1
	for at, inFlow := end, len(s.closers) > 0; at < len(s.text); at++ {
		switch c := s.text[at]; {
		case c == '\n', c == '#' && isSpace(s.text[at-1]), inFlow && strings.IndexByte(flowIndicators, c) >= 0,
			c == ':' && (spaceAt(s.text, at+1) || inFlow && endsKey(s.text, at)):
			return end, false
		case !isSpace(c):
			end = at + 1
		}
	}
	return end, false
}

// quotedEnd follows a string over several lines only where that looks meant.
func (s *skimmer) quotedEnd(parent int) (end int, unclosed bool) {
	quote, lines := s.text[s.at], false
scan:
	for at := s.at + 1; at < len(s.text); at++ {
		switch c := s.text[at]; {
		case c == '\\' && quote == '"' && !spaceAt(s.text, at+1), c == '\'' && quote == c && strings.HasPrefix(s.text[at+1:], "'"):
			at++
		case c == quote && lines && !canFollowQuote(s.text, at+1), c == '\n' && (s.piece.json || indentAt(s.text, at+1) <= parent):
			break scan
		case c == quote && s.piece.json && at+1 < len(s.text) && unicode.IsLetter(rune(s.text[at+1])):
			// That quote opens the next string.
			return s.at + 1 + len(strings.TrimRight(s.text[s.at+1:at], whiteSpace+s.trailers())), true
		case c == quote:
			return at + 1, false
		case c == '\n':
			lines = true
		}
	}
	// The brackets and commas at the end of the line are taken to be those around the string.
	return s.at + 1 + len(strings.TrimRight(s.text[s.at+1:nextLine(s.text, s.at)], whiteSpace+s.trailers())), true
}

func (s *skimmer) trailers() string {
	if len(s.closers) == 0 {
		return ""
	}
	return "," + string(s.closers)
}

// continued adds to a plain scalar the lines below it that are indented and hold no key.
func (s *skimmer) continued(n *Node, parent int) *Node {
	end := n.span.End
	for n.Style == Plain && n.Kind != Alias {
		if s.moveTo(skipSpace(s.text, s.at)); s.ended() || !s.startsLine() || s.column() <= parent || s.atOneOf("#") || s.atKey() {
			break
		}
		end, _ = s.scalarEnd(len(s.text))
		s.moveTo(end)
	}
	if end > n.span.End {
		n.Kind, n.span.End = String, end
		s.piece.readInline(n)
	}
	return n
}

func (s *skimmer) blockScalar(parent int) *Node {
	n := s.node(String, Block)
	_, end := blockLines(s.text, nextLine(s.text, s.at), parent, -1)
	n.span.End = len(strings.TrimRight(s.text[:end], whiteSpace))
	if s.piece.readBlock(n, parent) != nil {
		n.Kind = Broken
	}
	s.moveTo(n.span.End)
	return n
}
