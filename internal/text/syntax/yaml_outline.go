package syntax

import (
	"slices"
	"sync"

	"github.com/goccy/go-yaml/ast"
	yamltoken "github.com/goccy/go-yaml/token"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// goccy's parser copies a block mapping's entries once for each key, so it gets no more keys than this at a time.
const keysPerBatch = 64

// outline makes a piece's tokens fit for goccy's parser. It bounds the depth, on which the parser recurses.
// It takes anchors and tags aside, and writes out each value that is left out: the parser would take
// what follows for it, or insert it in linear time.
type outline struct {
	text  string
	parts []part
	// input is for the parser. A token's Offset is the index of its part.
	input yamltoken.Tokens
	// room is where the tokens of input lie.
	room []placedToken

	blocks     []openBlock
	flows      []token
	properties []token // that wait for their node
	wantsValue bool
	previous   token
	// afterExplicitKey: the last part is a `? key`, whose colon starts the next line.
	afterExplicitKey bool
}

type placedToken struct {
	yamltoken.Token
	position yamltoken.Position
}

// outlines are used again, since their arrays are a fifth of all that a compile allocates.
var outlines = sync.Pool{New: func() any { return new(outline) }}

func (o *outline) recycle() {
	if len(o.text) <= pieceCensusSize {
		*o = outline{parts: o.parts[:0], input: o.input[:0], room: o.room[:0]}
		outlines.Put(o)
	}
}

// part is a token that the parser gets, with what it does not.
type part struct {
	token
	// own are the properties of its node, and outer those of the block collection that it starts.
	own, outer []token
	// parent is the column of the block collection that it stands in, or -1.
	parent int
	// earlier are the entries that a key's mapping has before it, where they were parsed as a batch.
	earlier []*ast.MappingValueNode
}

// openBlock is a block mapping or list that is being read.
type openBlock struct {
	column int
	isList bool
	// batch is where in input the mapping's unparsed keys start.
	batch, keys int
}

func (o *outline) read(tokens []token) *failure {
	o.parts, o.input, o.room = slices.Grow(o.parts, len(tokens)+2), slices.Grow(o.input, len(tokens)+2), slices.Grow(o.room, len(tokens)+2)
	for i, t := range tokens {
		var failed *failure
		switch {
		case t.kind == invalidToken:
			failed = explainInvalid(o.text, t)
		case t.inFlow:
			failed = o.inFlow(t, tokens[i+1:])
		default:
			failed = o.inBlock(t, tokens[i+1:])
		}
		if failed != nil {
			return failed
		}
		o.previous = t
	}
	if len(o.flows) > 0 {
		failed := unclosedBracket(o.text, o.flows[len(o.flows)-1].span.Start)
		failed.unfinished = o.previous.kind != scalarToken && o.previous.kind != closeToken
		return failed
	}
	o.fillValue()
	return nil
}

func (o *outline) inBlock(t token, rest []token) *failure {
	if t.startsLine {
		if failed := tabIndent(o.text, t); failed != nil {
			return failed
		}
		if top := o.top(); t.column < top.column || t.column == top.column && (t.kind != dashToken || top.isList) {
			o.fillValue()
		}
	}
	switch {
	case o.previous.kind == questionToken && t.kind == scalarToken:
		return o.explicitKey(t, rest)
	case t.kind == questionToken:
		if !t.startsLine && o.previous.kind != dashToken || len(rest) == 0 || rest[0].kind != scalarToken || rest[0].startsLine {
			return complexKey(t)
		}
		return o.enter(t, false)
	case t.kind == colonToken && t.startsLine && !o.afterExplicitKey:
		return missingKey(t.span)
	case t.kind == closeToken:
		return failf(t.span, "this `]` closes nothing; if it is text, put the text in quotes")
	case t.kind == dashToken:
		if failed := o.enter(t, true); failed != nil {
			return failed
		}
		o.emitEntry(t)
	case t.kind == scalarToken && len(rest) > 0 && rest[0].kind == colonToken && !rest[0].startsLine:
		return o.implicitKey(t, rest[0])
	default:
		return o.add(t)
	}
	return nil
}

func (o *outline) implicitKey(key, colon token) *failure {
	if colon.line != key.line {
		return explainLongKey(o.text, key, colon)
	}
	for _, property := range o.properties {
		if property.line == key.line && property.column < key.column {
			key.column, key.startsLine = property.column, property.startsLine
		}
	}
	if failed := o.enter(key, false); failed != nil {
		return failed
	}
	return o.emitKey(key)
}

// explicitKey reads `? key` as `key:`. YAML writers use that form for long keys.
func (o *outline) explicitKey(key token, rest []token) *failure {
	hasColon := len(rest) > 0 && rest[0].kind == colonToken && rest[0].column >= o.previous.column
	if hasColon && rest[0].column != o.previous.column {
		return complexKey(o.previous)
	}
	key.column = o.previous.column
	failed := o.emitKey(key)
	if o.afterExplicitKey = hasColon; !hasColon {
		o.emit(token{kind: colonToken, span: source.At(key.span.End), line: key.line, column: key.column + 1})
	}
	return failed
}

func (o *outline) inFlow(t token, rest []token) *failure {
	startsKey := o.text[o.flows[len(o.flows)-1].span.Start] == '{' && (o.last().kind == openToken || o.last().kind == commaToken)
	switch t.kind {
	case questionToken:
		if !startsKey || len(rest) == 0 || rest[0].kind != scalarToken {
			return complexKey(t)
		}
		return nil
	case dashToken:
		return failf(t.span, "a `- ` item cannot stand inside [ ] or { }, where commas part the items; if the `-` is text, put it in quotes")
	case commaToken, closeToken:
		o.fillValue()
	case scalarToken:
		if startsKey && len(rest) > 0 && (rest[0].kind == commaToken || rest[0].kind == closeToken) {
			o.emit(t)
			t = token{kind: colonToken, span: source.At(t.span.End), inFlow: true} // a key alone has an empty value
		}
	case emptyToken, propertyToken, colonToken, openToken, invalidToken:
	}
	return o.add(t)
}

// add takes a token that starts no entry of a block collection.
func (o *outline) add(t token) *failure {
	if t.kind == propertyToken {
		if o.properties = append(o.properties, t); len(o.properties) > 4 {
			return failf(t.span, "a value can have only one anchor and one tag")
		}
		return nil
	}
	if t.kind == colonToken && len(o.properties) > 0 {
		return missingKey(t.span)
	}
	o.emit(t)
	if t.kind == openToken {
		o.flows = append(o.flows, t)
		return o.checkDepth(t)
	}
	if t.kind == closeToken {
		opener := o.flows[len(o.flows)-1].span.Start
		if o.flows = o.flows[:len(o.flows)-1]; closerOf[o.text[opener]] != o.text[t.span.Start] {
			return mismatchedBracket(o.text, opener, t.span.Start)
		}
	}
	return nil
}

// enter makes the block collection that t is an entry of the innermost one.
func (o *outline) enter(t token, isList bool) *failure {
	for top := o.top(); top.column > t.column || top.column == t.column && top.isList && !isList; top = o.top() {
		o.blocks = o.blocks[:len(o.blocks)-1]
	}
	if top := o.top(); top.column != t.column || top.isList != isList {
		o.blocks = append(o.blocks, openBlock{column: t.column, isList: isList, batch: len(o.input)})
	}
	return o.checkDepth(t)
}

func (o *outline) checkDepth(t token) *failure {
	if len(o.blocks)+len(o.flows) > maxDepth {
		return &failure{Diagnostic: tooDeep(t.span)}
	}
	return nil
}

func (o *outline) top() openBlock {
	if len(o.blocks) == 0 {
		return openBlock{column: -1}
	}
	return o.blocks[len(o.blocks)-1]
}

func (o *outline) last() *part { return &o.parts[len(o.parts)-1] }

// emitKey first parses the keys before this one, if they make a full batch.
func (o *outline) emitKey(key token) *failure {
	block := &o.blocks[len(o.blocks)-1]
	if block.keys++; block.keys <= keysPerBatch {
		o.emitEntry(key)
		return nil
	}
	parsed, failed := o.parse(o.input[block.batch:])
	if failed != nil {
		return failed
	}
	first := &o.parts[o.input[block.batch].Position.Offset]
	earlier := append(first.earlier, parsed.(*ast.MappingNode).Values...) //nolint:gocritic // the entries move on to key
	first.earlier, o.input, block.keys = nil, o.input[:block.batch], 1
	o.emitEntry(key)
	o.last().earlier = earlier
	return nil
}

// emitEntry emits a key or a dash. Properties on the lines above it are its collection's.
func (o *outline) emitEntry(t token) {
	o.emit(t)
	entry := o.last()
	for len(entry.own) > 0 && entry.own[0].line < t.line {
		entry.outer, entry.own = append(entry.outer, entry.own[0]), entry.own[1:]
	}
}

// fillValue ends a value that has not begun.
func (o *outline) fillValue() {
	if o.wantsValue || len(o.properties) > 0 {
		o.emit(token{kind: emptyToken, inFlow: len(o.flows) > 0, span: source.At(max(o.previous.span.End, o.lastEnd())),
			line: o.previous.line, column: o.previous.column + o.previous.span.Len() + 1})
	}
}

func (o *outline) lastEnd() int {
	if len(o.parts) == 0 {
		return 0
	}
	return o.last().span.End
}

var indicatorTypes = [...]yamltoken.Type{
	',': yamltoken.CollectEntryType, '-': yamltoken.SequenceEntryType,
	'[': yamltoken.SequenceStartType, ']': yamltoken.SequenceEndType, '{': yamltoken.MappingStartType, '}': yamltoken.MappingEndType,
}

func (o *outline) emit(t token) {
	o.room = append(o.room, placedToken{position: yamltoken.Position{Offset: len(o.parts), Line: t.line + 1, Column: t.column + 1}})
	input, position := &o.room[len(o.room)-1].Token, &o.room[len(o.room)-1].position
	if t.inFlow {
		// Layout means nothing here, but the parser looks at it, so it sees one long line.
		last := o.input[len(o.input)-1].Position
		position.Line, position.Column = last.Line, last.Column+1
	}
	input.Type, input.Position = yamltoken.StringType, position
	if t.kind == colonToken {
		input.Type = yamltoken.MappingValueType
	} else if t.kind != scalarToken && t.kind != emptyToken {
		input.Type = indicatorTypes[o.text[t.span.Start]]
	}
	o.input = append(o.input, input)
	o.parts = append(o.parts, part{token: t, own: o.properties, parent: o.top().column})
	o.properties, o.wantsValue, o.afterExplicitKey = nil, t.kind == colonToken || t.kind == dashToken, false
}
