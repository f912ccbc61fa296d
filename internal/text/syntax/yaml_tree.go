package syntax

import (
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
	yamltoken "github.com/goccy/go-yaml/token"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// treeBuilder converts goccy's tree to ours, and rejects invalid YAML that goccy accepts.
type treeBuilder struct {
	chunk   *chunk
	emitted []parserToken
	failure *failure // the first
}

func (b *treeBuilder) fail(failed *failure) {
	if b.failure == nil {
		b.failure = failed
	}
}

func (b *treeBuilder) parserToken(t *yamltoken.Token) *parserToken {
	return &b.emitted[t.Position.Offset]
}

func (b *treeBuilder) node(parsed ast.Node) *Node {
	switch parsed := parsed.(type) {
	case *ast.MappingNode:
		return b.mapping(parsed)
	case *ast.SequenceNode:
		return b.list(parsed)
	default:
		return b.scalar(b.parserToken(parsed.GetToken()))
	}
}

func (b *treeBuilder) list(parsed *ast.SequenceNode) *Node {
	n := &Node{Kind: List, Items: make([]*Node, len(parsed.Values))}
	for i, item := range parsed.Values {
		n.Items[i] = b.node(item)
	}
	if parsed.IsFlowStyle {
		return b.flow(n, parsed.Start, parsed.End)
	}
	for i, entry := range parsed.Entries {
		dash := b.parserToken(entry.Start)
		if len(dash.own) > 0 {
			b.fail(failf(dash.span, "a list's first `-` must stand on the line below its anchor or tag"))
		}
		if i > 0 {
			b.checkOwnLine(n.Items[i-1], dash.span)
		}
	}
	return b.block(n, b.parserToken(parsed.Start), n.Items[len(n.Items)-1])
}

func (b *treeBuilder) mapping(parsed *ast.MappingNode) *Node {
	entries := parsed.Values
	if !parsed.IsFlowStyle {
		entries = append(b.parserToken(entries[0].Key.GetToken()).earlier, entries...)
	}
	n := &Node{Kind: Map, Pairs: make([]Pair, len(entries))}
	for i, entry := range entries {
		key := b.parserToken(entry.Key.GetToken())
		if key.kind != scalarToken {
			b.fail(missingKey(b.parserToken(entry.Start).span))
		}
		if inner, isMap := entry.Value.(*ast.MappingNode); isMap && key.inFlow && !inner.IsFlowStyle {
			b.fail(missingComma(b.parserToken(inner.Start).span))
		}
		n.Pairs[i] = Pair{Key: b.scalar(key), Value: b.node(entry.Value)}
		if n.Pairs[i].Key.Kind == Broken {
			b.fail(&failure{Diagnostic: b.chunk.errors[len(b.chunk.errors)-1]})
		}
		if i > 0 && !parsed.IsFlowStyle {
			b.checkOwnLine(n.Pairs[i-1].Value, key.span)
		}
	}
	if parsed.IsFlowStyle {
		return b.flow(n, parsed.Start, parsed.End)
	}
	return b.block(n, b.parserToken(entries[0].Key.GetToken()), n.Pairs[len(n.Pairs)-1].Value)
}

// checkOwnLine refuses an entry that follows a closing quote or bracket on its line. goccy only looks at the entry's column.
func (b *treeBuilder) checkOwnLine(before *Node, entry source.Span) {
	end := before.span.End
	if end > 0 && end <= entry.Start && !strings.Contains(b.chunk.text[end-1:entry.Start], "\n") && strings.IndexByte(`'"]}`, b.chunk.text[end-1]) >= 0 {
		b.fail(failf(entry, "this follows the end of the value before it; start it on a line of its own"))
	}
}

func (b *treeBuilder) flow(n *Node, opener, closer *yamltoken.Token) *Node {
	first := b.parserToken(opener)
	if after := b.emitted[opener.Position.Offset+1]; after.kind == commaToken {
		b.fail(strayComma(after.span))
	}
	n.Style, n.inFlow, n.chunk, n.span = Flow, first.inFlow, b.chunk, first.span.To(b.parserToken(closer).span)
	return b.withProperties(n, first.own)
}

func (b *treeBuilder) block(n *Node, first *parserToken, last *Node) *Node {
	n.Style, n.inFlow, n.chunk, n.span = Block, first.inFlow, b.chunk, first.span.To(last.span)
	return b.withProperties(n, first.outer)
}

func (b *treeBuilder) scalar(t *parserToken) *Node {
	n := &Node{Kind: String, Style: t.style, inFlow: t.inFlow, chunk: b.chunk, span: t.span}
	switch {
	case t.style == Block && t.inFlow:
		b.fail(needsQuotes(b.chunk.text, t.span.Start))
	case t.style == Block:
		b.fail(b.chunk.readBlock(n, t.parent))
	case t.style == Plain:
		b.plain(n)
	default:
		b.fail(keyInsideString(b.chunk.text, t.span, t.parent))
		b.chunk.readInline(n)
	}
	return b.withProperties(n, t.own)
}

func (b *treeBuilder) plain(n *Node) {
	b.fail(checkPlain(b.chunk.text, n.span, n.inFlow))
	b.chunk.readInline(n)
	n.typePlain()
}

func (n *Node) typePlain() {
	if name, isAlias := strings.CutPrefix(n.Text, "*"); isAlias {
		n.Kind, n.Text = Alias, name
	} else {
		n.Kind = PlainKind(n.Text)
	}
}

func (b *treeBuilder) withProperties(n *Node, properties []token) *Node {
	text := b.chunk.text
	for i, property := range properties {
		written := property.span.In(text)
		switch {
		case written == "&" || strings.ContainsAny(written, flowIndicators) && written[0] == '&':
			b.fail(needsQuotes(text, property.span.Start))
		case written[0] == '&' && strings.HasSuffix(written, ":"):
			b.fail(failf(property.span, "an anchor stands after the key that it is for, as in `key: &name`; if this is a key, put it in quotes"))
		case n.Kind == Alias:
			b.fail(failf(property.span, "an alias cannot have an anchor or a tag of its own"))
		case slices.ContainsFunc(properties[:i], func(t token) bool { return text[t.span.Start] == written[0] }):
			b.fail(failf(property.span, "a value can have only one anchor and one tag"))
		case written[0] == '&':
			n.setAnchor(source.Span{Start: property.span.Start + 1, End: property.span.End})
		case n.Kind != Broken:
			b.applyTag(n, property.span)
		}
	}
	return n
}

var coreTags = map[string]Kind{
	"!!null": Null, "!!bool": Bool, "!!int": Number, "!!float": Number, "!!str": String, "!!seq": List, "!!map": Map,
}

func (b *treeBuilder) applyTag(n *Node, span source.Span) {
	tag := span.In(b.chunk.text)
	kind, known := coreTags[tag]
	switch {
	case !known:
		b.chunk.errorf(diag.Syntax, span, "%s is no tag of YAML's core schema, which has !!str, !!int, !!float, !!bool, !!null, !!seq and !!map; "+
			"if this is text, put it in quotes", diag.Quote(tag))
		kind = Broken
	case !fitsTag(n, tag):
		b.chunk.errorf(diag.Syntax, span, "the value after the tag %s is not of that type", tag)
		kind = Broken
	}
	if kind == Broken && !n.IsScalar() {
		return // its anchors still count
	}
	n.Kind = kind
}

func fitsTag(n *Node, tag string) bool {
	switch {
	case !n.IsScalar():
		return n.Kind == coreTags[tag]
	case tag == "!!int":
		return integerForm().MatchString(n.Text)
	case tag == "!!float":
		return floatForm().MatchString(n.Text)
	}
	return tag == "!!str" || PlainKind(n.Text) == coreTags[tag]
}
