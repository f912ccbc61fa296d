package mcp

import (
	"bytes"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

// AnswerScanner finds out which request a line answers when the line is not valid JSON,
// so that the request can fail instead of waiting for ever. Its zero value is ready for use.
type AnswerScanner struct {
	// unfinished is an answer that was interrupted before its id, by a raw line break in one of its strings.
	unfinished *topLevel
}

// Answered is called for each of consecutive lines that are not messages. It returns "" unless the line clearly answers a request.
func (s *AnswerScanner) Answered(line []byte) Key {
	line = bytes.TrimSpace(bytes.TrimPrefix(line, byteOrderMark))
	candidates := []*topLevel{s.unfinished}
	if bytes.HasPrefix(line, []byte("{")) {
		candidates = append(candidates, new(topLevel))
	}
	s.unfinished = nil
	for _, o := range candidates {
		if o == nil || !o.add(line) {
			continue
		}
		if members := o.members(); isAnswer(members) || lacksOnlyResult(members) {
			s.unfinished = nil
			return KeyOf(members.Get("id"))
		}
		if s.unfinished == nil && o.isInString && o.depth > 1 {
			s.unfinished = o
		}
	}
	return ""
}

// lacksOnlyResult holds for what JavaScript writes for `result: undefined`.
func lacksOnlyResult(o Object) bool {
	return len(o) == 2 && o.Get("jsonrpc") != nil && o.Get("id") != nil
}

// topLevel is the top level of an object, as JSON. Nested objects and arrays are left empty.
type topLevel struct {
	text       []byte
	depth      int
	isInString bool
}

var notFinite = lazy.Regexp(`^-?(NaN|Infinity)`)

// add reports false if something follows the object's end.
func (o *topLevel) add(line []byte) bool {
	for i := 0; i < len(line); i++ {
		if o.depth == 0 && o.text != nil {
			return false
		}
		c := line[i]
		switch {
		case o.isInString && c == '\\':
			o.keep(line[i:min(i+2, len(line))]...)
			i++
		case c == '"':
			o.isInString = !o.isInString
			o.keep(c)
		case o.isInString:
			o.keep(max(c, ' '))
		case c == '{' || c == '[':
			o.open(c)
		case c == '}' || c == ']':
			o.keep(c)
			o.depth--
		case o.depth == 1 && notFinite().Match(line[i:]):
			o.keep([]byte("null")...)
			i += len(notFinite().Find(line[i:])) - 1
		default:
			o.keep(c)
		}
	}
	return true
}

func (o *topLevel) keep(text ...byte) {
	if o.depth <= 1 {
		o.text = append(o.text, text...)
	}
}

func (o *topLevel) open(bracket byte) {
	switch {
	case o.depth == 0:
		o.keep(bracket)
	case bracket == '{':
		o.keep('{', '}')
	default:
		o.keep('[', ']')
	}
	o.depth++
}

// members is nil for an object that breaks off at its top level, where its id may be incomplete.
func (o *topLevel) members() Object {
	if o.depth > 1 {
		return Members(append(slices.Clip(o.text), '}'))
	}
	return Members(o.text)
}
