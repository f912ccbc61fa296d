package yamlfmt

import (
	"strings"
	"unicode/utf8"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

const (
	blanks     = " \t\r"
	whiteSpace = blanks + "\n"
)

// reader cuts a text into tokens. The tree says where the scalars are, and what lies between them is punctuation and comments.
type reader struct {
	text   string
	tokens []*token
	// at is the end of the last token, and column is its column.
	at, column int
	nesting
}

func read(text string, root *syntax.Node) []*token {
	r := &reader{text: text}
	r.node(root, false)
	r.punctuation(len(text))
	r.placeComments()
	return r.tokens
}

func (r *reader) node(n *syntax.Node, isKey bool) {
	for _, item := range n.Items {
		r.node(item, false)
	}
	for _, pair := range n.Pairs {
		r.node(pair.Key, true)
		r.node(pair.Value, false)
	}
	if n.Kind == syntax.List || n.Kind == syntax.Map || n.IsEmpty() {
		return
	}
	r.punctuation(n.Span().Start)
	if n.Style == syntax.Block {
		r.blockScalar(n)
	} else {
		r.inlineScalar(n, isKey && len(r.flows) == 0)
	}
}

// add makes a token of a span.
func (r *reader) add(k kind, span source.Span) *token {
	t := &token{kind: k, span: span, text: span.In(r.text)}
	gap := r.text[r.at:span.Start]
	t.breaks = strings.Count(gap, "\n")
	switch {
	case len(r.tokens) == 0:
		t.breaks, r.column = 0, 0
	case t.breaks == 0:
		t.before = r.tokens[len(r.tokens)-1]
	default:
		r.column = 0
	}
	t.oldColumn = r.column + len(gap) - strings.LastIndexByte(gap, '\n') - 1
	r.at, r.column = span.End, t.oldColumn+utf8.RuneCountInString(t.text)
	r.tokens = append(r.tokens, t)
	return t
}

// addPlaced is add for a token that is not inside a scalar, so that the blank lines above it mean nothing.
func (r *reader) addPlaced(k kind, span source.Span) *token {
	t := r.add(k, span)
	t.breaks = min(t.breaks, 2)
	r.place(t)
	return t
}

var indicators = map[string]kind{"-": dash, "?": question, ":": colon, ",": comma, "[": opener, "{": opener, "]": closer, "}": closer}

// punctuation reads up to end.
func (r *reader) punctuation(end int) {
	for r.at < end {
		rest := strings.TrimLeft(r.text[r.at:end], whiteSpace)
		if rest == "" {
			return
		}
		word := firstWord(rest)
		k, isIndicator := indicators[word]
		switch {
		case isIndicator:
		case word[0] == '#':
			k = comment
		case word[0] == '&' || word[0] == '!':
			k = property
		default:
			k = marker
		}
		start := end - len(rest)
		r.addPlaced(k, source.Span{Start: start, End: start + len(word)})
	}
}

func firstWord(text string) string {
	if text[0] == '#' {
		line, _, _ := strings.Cut(text, "\n")
		return strings.TrimRight(line, blanks)
	}
	if _, isIndicator := indicators[text[:1]]; isIndicator && !strings.HasPrefix(text, "---") {
		return text[:1]
	}
	if end := strings.IndexAny(text, whiteSpace+",[]{}"); end >= 0 {
		return text[:end]
	}
	return text
}

// inlineScalar reads a plain or quoted scalar. The white space around its line breaks is no part of its value.
func (r *reader) inlineScalar(n *syntax.Node, isBlockKey bool) {
	lines := inlineLines(n)
	k := scalar
	if n.Kind == syntax.Alias {
		k = alias
	}
	first := r.addPlaced(k, lines[0])
	if isBlockKey {
		r.enterKey(first)
	}
	var further []*token
	for _, line := range lines[1:] {
		further = append(further, r.add(scalar, line))
	}
	r.placeFurtherLines(first, further)
}

func inlineLines(n *syntax.Node) (lines []source.Span) {
	start := n.Span().Start
	for line := range strings.SplitSeq(n.Written(), "\n") {
		indented := strings.TrimLeft(line, blanks)
		kept := strings.TrimRight(indented, blanks)
		if n.Style == syntax.DoubleQuoted && strings.HasSuffix(kept, `\`) {
			kept = strings.TrimSuffix(indented, "\r") // the backslash may escape a space
		}
		if kept != "" {
			lines = append(lines, source.Span{End: len(kept)}.Shift(start+len(line)-len(indented)))
		}
		start += len(line) + 1
	}
	return lines
}

// blockScalar reads a | or > scalar, whose lines move together.
func (r *reader) blockScalar(n *syntax.Node) {
	start, owner := n.Span().Start, r.innermost()
	header, lines := syntax.BlockText(r.text, start, owner.oldColumn)
	t := r.addPlaced(scalar, source.Span{Start: start, End: start + len(header)})
	if digit := strings.IndexAny(header, "123456789"); digit >= 0 {
		t.text = header[:digit] + string(rune('0'+step)) + header[digit+1:]
	}
	rest, _, _ := strings.Cut(r.text[r.at:], "\n")
	r.punctuation(r.at + len(rest))
	for i, line := range lines {
		// A + keeps the blank lines at the end, so an empty token holds them.
		if line.Len() > 0 || i == len(lines)-1 && strings.Contains(header, "+") {
			r.add(scalar, line).indent.offset = owner.column + step
			r.lastComment = nil
		}
	}
}
