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

// normalizer prepares a chunk's tokens for goccy's parser. It limits the depth, because the parser is recursive.
// It removes anchors and tags, and inserts a token for each omitted value. Without that token, the parser would
// take the next one for the value, or spend linear time on inserting its own.
type normalizer struct {
	text    string
	emitted []parserToken
	// input is what the parser gets. Each token's Offset is its index in emitted.
	input yamltoken.Tokens
	// storage holds the tokens that input points to, which saves an allocation for each.
	storage []placedToken

	blocks     []openBlock
	flows      []token
	properties []token // anchors and tags whose node has not come yet
	wantsValue bool
	previous   token
	// afterExplicitKey means that the last token is a `? key`, whose colon starts the next line.
	afterExplicitKey bool
}

type placedToken struct {
	yamltoken.Token
	position yamltoken.Position
}

// normalizers are pooled, because their arrays would be a fifth of all that a compile allocates.
var normalizers = sync.Pool{New: func() any { return new(normalizer) }}

func (n *normalizer) recycle() {
	if len(n.text) <= chunkPrecheckSize {
		*n = normalizer{emitted: n.emitted[:0], input: n.input[:0], storage: n.storage[:0]}
		normalizers.Put(n)
	}
}

// parserToken is a token that is passed to the parser, with the information that is kept from the parser.
type parserToken struct {
	token
	// own are the anchor and tag of its node, and outer those of the block collection that it starts.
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

// endsEntryAt reports whether t cannot belong to the value of the block's latest entry. A list may be indented no more than its key.
func (b openBlock) endsEntryAt(t token) bool {
	return t.startsLine && (t.column < b.column || t.column == b.column && (t.kind != dashToken || b.isList))
}

func (n *normalizer) read(tokens []token) *failure {
	n.emitted, n.input, n.storage = slices.Grow(n.emitted, len(tokens)+2), slices.Grow(n.input, len(tokens)+2), slices.Grow(n.storage, len(tokens)+2)
	for i, t := range tokens {
		var failed *failure
		switch {
		case t.kind == invalidToken:
			failed = explainInvalid(n.text, t)
		case t.inFlow:
			failed = n.inFlow(t, tokens[i+1:])
		default:
			failed = n.inBlock(t, tokens[i+1:])
		}
		if failed != nil {
			return failed
		}
		n.previous = t
	}
	if len(n.flows) > 0 {
		failed := unclosedBracket(n.text, n.flows[len(n.flows)-1].span.Start)
		failed.unfinished = n.previous.kind != scalarToken && n.previous.kind != closeToken
		return failed
	}
	n.fillValue()
	return nil
}

func (n *normalizer) inBlock(t token, rest []token) *failure {
	if t.startsLine {
		if failed := tabIndent(n.text, t); failed != nil {
			return failed
		}
		if n.top().endsEntryAt(t) {
			n.fillValue()
		}
	}
	switch {
	case n.previous.kind == questionToken && t.kind == scalarToken:
		return n.explicitKey(t, rest)
	case t.kind == questionToken:
		if !t.startsLine && n.previous.kind != dashToken || len(rest) == 0 || rest[0].kind != scalarToken || rest[0].startsLine {
			return complexKey(t)
		}
		return n.enter(t, false)
	case t.kind == colonToken && t.startsLine && !n.afterExplicitKey:
		return missingKey(t.span)
	case t.kind == closeToken:
		return failf(t.span, "this `]` closes nothing; if it is text, put the text in quotes")
	case t.kind == dashToken:
		if failed := n.enter(t, true); failed != nil {
			return failed
		}
		n.emitEntry(t)
	case t.kind == scalarToken && len(rest) > 0 && rest[0].kind == colonToken && !rest[0].startsLine:
		return n.implicitKey(t, rest[0])
	default:
		return n.add(t)
	}
	return nil
}

func (n *normalizer) implicitKey(key, colon token) *failure {
	if colon.line != key.line {
		return explainLongKey(n.text, key, colon)
	}
	for _, property := range n.properties {
		if property.line == key.line && property.column < key.column {
			key.column, key.startsLine = property.column, property.startsLine
		}
	}
	if failed := n.enter(key, false); failed != nil {
		return failed
	}
	return n.emitKey(key)
}

// explicitKey reads `? key` as `key:`. YAML writers use that form for long keys.
func (n *normalizer) explicitKey(key token, rest []token) *failure {
	hasColon := len(rest) > 0 && rest[0].kind == colonToken && rest[0].column >= n.previous.column
	if hasColon && rest[0].column != n.previous.column {
		return complexKey(n.previous)
	}
	if !hasColon && len(rest) > 0 && rest[0].kind != invalidToken && !n.top().endsEntryAt(rest[0]) {
		return failf(restOfLine(n.text, rest[0].span.Start), "the value of a `? key` must come after a `:` that stands below the `?`")
	}
	key.column = n.previous.column
	failed := n.emitKey(key)
	n.afterExplicitKey = hasColon
	if !hasColon {
		n.emit(token{kind: colonToken, span: source.At(key.span.End), line: key.line, column: key.column + 1})
	}
	return failed
}

func (n *normalizer) inFlow(t token, rest []token) *failure {
	startsKey := n.text[n.flows[len(n.flows)-1].span.Start] == '{' && (n.last().kind == openToken || n.last().kind == commaToken)
	switch t.kind {
	case questionToken:
		if !startsKey || len(rest) == 0 || rest[0].kind != scalarToken {
			return complexKey(t)
		}
		return nil
	case dashToken:
		return failf(t.span, "a `- ` item is not allowed inside [ ] or { }, where commas separate the items; if the `-` is text, put it in quotes")
	case commaToken, closeToken:
		n.fillValue()
	case scalarToken:
		if startsKey && len(rest) > 0 && (rest[0].kind == commaToken || rest[0].kind == closeToken) {
			n.emit(t)
			t = token{kind: colonToken, span: source.At(t.span.End), inFlow: true} // a key alone has an empty value
		}
	case emptyToken, propertyToken, colonToken, openToken, invalidToken:
	}
	return n.add(t)
}

// add takes a token that starts no entry of a block collection.
func (n *normalizer) add(t token) *failure {
	if t.kind == propertyToken {
		n.properties = append(n.properties, t)
		if len(n.properties) > 4 {
			return failf(t.span, "a value can have only one anchor and one tag")
		}
		return nil
	}
	if t.kind == colonToken && len(n.properties) > 0 {
		return missingKey(t.span)
	}
	n.emit(t)
	if t.kind == openToken {
		n.flows = append(n.flows, t)
		return n.checkDepth(t)
	}
	if t.kind == closeToken {
		opener := n.flows[len(n.flows)-1].span.Start
		n.flows = n.flows[:len(n.flows)-1]
		if closerOf[n.text[opener]] != n.text[t.span.Start] {
			return mismatchedBracket(n.text, opener, t.span.Start)
		}
	}
	return nil
}

// enter makes the block collection that t is an entry of the innermost one.
func (n *normalizer) enter(t token, isList bool) *failure {
	for top := n.top(); top.column > t.column || top.column == t.column && top.isList && !isList; top = n.top() {
		n.blocks = n.blocks[:len(n.blocks)-1]
	}
	if top := n.top(); top.column != t.column || top.isList != isList {
		n.blocks = append(n.blocks, openBlock{column: t.column, isList: isList, batch: len(n.input)})
	}
	return n.checkDepth(t)
}

func (n *normalizer) checkDepth(t token) *failure {
	if len(n.blocks)+len(n.flows) > maxDepth {
		return &failure{Diagnostic: tooDeep(t.span)}
	}
	return nil
}

func (n *normalizer) top() openBlock {
	if len(n.blocks) == 0 {
		return openBlock{column: -1}
	}
	return n.blocks[len(n.blocks)-1]
}

func (n *normalizer) last() *parserToken { return &n.emitted[len(n.emitted)-1] }

// emitKey first parses the keys before this one, if they make a full batch.
func (n *normalizer) emitKey(key token) *failure {
	block := &n.blocks[len(n.blocks)-1]
	block.keys++
	if block.keys <= keysPerBatch {
		n.emitEntry(key)
		return nil
	}
	parsed, failed := n.parse(n.input[block.batch:])
	if failed != nil {
		return failed
	}
	first := &n.emitted[n.input[block.batch].Position.Offset]
	earlier := append(first.earlier, parsed.(*ast.MappingNode).Values...) //nolint:gocritic // the entries move on to key
	first.earlier, n.input, block.keys = nil, n.input[:block.batch], 1
	n.emitEntry(key)
	n.last().earlier = earlier
	return nil
}

// emitEntry emits a key or a dash. Properties on the lines above it are its collection's.
func (n *normalizer) emitEntry(t token) {
	n.emit(t)
	entry := n.last()
	for len(entry.own) > 0 && entry.own[0].line < t.line {
		entry.outer, entry.own = append(entry.outer, entry.own[0]), entry.own[1:]
	}
}

// fillValue inserts an empty token if a value was expected and none was written.
func (n *normalizer) fillValue() {
	if n.wantsValue || len(n.properties) > 0 {
		n.emit(token{kind: emptyToken, inFlow: len(n.flows) > 0, span: source.At(max(n.previous.span.End, n.lastEnd())),
			line: n.previous.line, column: n.previous.column + n.previous.span.Len() + 1})
	}
}

func (n *normalizer) lastEnd() int {
	if len(n.emitted) == 0 {
		return 0
	}
	return n.last().span.End
}

var indicatorTypes = [...]yamltoken.Type{
	',': yamltoken.CollectEntryType, '-': yamltoken.SequenceEntryType,
	'[': yamltoken.SequenceStartType, ']': yamltoken.SequenceEndType, '{': yamltoken.MappingStartType, '}': yamltoken.MappingEndType,
}

func (n *normalizer) emit(t token) {
	n.storage = append(n.storage, placedToken{position: yamltoken.Position{Offset: len(n.emitted), Line: t.line + 1, Column: t.column + 1}})
	input, position := &n.storage[len(n.storage)-1].Token, &n.storage[len(n.storage)-1].position
	if t.inFlow {
		// Layout means nothing here, but the parser looks at it, so it sees one long line.
		last := n.input[len(n.input)-1].Position
		position.Line, position.Column = last.Line, last.Column+1
	}
	input.Type, input.Position = yamltoken.StringType, position
	if t.kind == colonToken {
		input.Type = yamltoken.MappingValueType
	} else if t.kind != scalarToken && t.kind != emptyToken {
		input.Type = indicatorTypes[n.text[t.span.Start]]
	}
	n.input = append(n.input, input)
	n.emitted = append(n.emitted, parserToken{token: t, own: n.properties, parent: n.top().column})
	n.properties, n.wantsValue, n.afterExplicitKey = nil, t.kind == colonToken || t.kind == dashToken, false
}
