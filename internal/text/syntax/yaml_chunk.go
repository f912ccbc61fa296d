package syntax

import (
	"errors"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	yamltoken "github.com/goccy/go-yaml/token"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// parseWhole reads a document that cannot be split.
func parseWhole(text string, start int) *chunk {
	c := &chunk{text: text, start: start}
	c.root, c.failure = c.readYAML()
	if c.failure != nil {
		c.root, c.errors = c.brokenAt(source.At(0)), nil
	}
	return c
}

// parseEntries reads one or more entries of a block mapping. The root is always a Map.
func parseEntries(text string) *chunk {
	c := &chunk{text: text}
	c.root, c.failure = c.readYAML()
	if c.failure == nil && (c.root.Kind != Map || c.root.Style != Block || c.root.anchor() != "") {
		c.failure = preferEarlierCause(text, nil, missingColon(text, skipSpace(text, 0)))
	}
	if c.failure != nil {
		c.keepFirstKey()
	}
	return c
}

func (c *chunk) readYAML() (*Node, *failure) {
	if at := strings.IndexFunc(c.text, isControl); at >= 0 {
		return nil, failf(oneByte(at), `YAML cannot hold the control character U+%04X; remove it, or write \x%02[1]X inside double quotes`, c.text[at])
	}
	nodes := 0
	if len(c.text) > chunkPrecheckSize {
		counted, why, past := precheckLimits(c.text)
		if past {
			return nil, &failure{Diagnostic: why}
		}
		nodes = counted
	}
	root, stop := c.readQuickly()
	if root != nil {
		return root, nil
	}
	if nodes > maxIrregularNodes {
		return nil, &failure{Diagnostic: tooLargeToBeIrregular(oneByte(min(stop, len(c.text)-1)))}
	}
	tokens := tokenize(c.text)
	root, failed := c.readTokens(tokens)
	if failed != nil {
		return nil, preferEarlierCause(c.text, tokens, failed)
	}
	return root, nil
}

func isControl(r rune) bool { return r < ' ' && !isSpace(byte(r)) }

func (c *chunk) readTokens(tokens []token) (*Node, *failure) {
	if len(tokens) == 0 {
		return &Node{Kind: Null, chunk: c}, nil
	}
	n := normalizers.Get().(*normalizer)
	defer n.recycle()
	n.text = c.text
	if failed := n.read(tokens); failed != nil {
		return nil, failed
	}
	parsed, failed := n.parse(n.input)
	if failed != nil {
		return nil, failed
	}
	builder := treeBuilder{chunk: c, emitted: n.emitted}
	root := builder.node(parsed)
	return root, builder.failure
}

func (n *normalizer) parse(input yamltoken.Tokens) (ast.Node, *failure) {
	file, err := parser.Parse(input, 0, parser.AllowDuplicateMapKey())
	if err == nil {
		return file.Docs[0].Body, nil
	}
	at := input[len(input)-1]
	if placed := (interface{ GetToken() *yamltoken.Token })(nil); errors.As(err, &placed) && placed.GetToken() != nil {
		at = placed.GetToken()
	}
	return nil, explainUnexpected(n.text, n.emitted, at.Position.Offset)
}

// A key that fits on a line, and the colon after it.
var keyStart = lazy.Regexp(`^("[^"\\]*"|'[^']*'|[^\s"'#&*!|>%@,\[\]{}?:-][^#:]*?)[ \t]*:(\s|$)`)

// keepFirstKey keeps the key that a failed chunk starts with, so that the name still counts as declared.
func (c *chunk) keepFirstKey() {
	c.errors = nil
	c.root = &Node{Kind: Map, Style: Block, Uncertain: true, chunk: c}
	line := restOfLine(c.text, skipSpace(c.text, 0))
	found := keyStart().FindStringSubmatchIndex(line.In(c.text))
	if found == nil {
		return
	}
	key := &Node{Kind: String, chunk: c, span: source.Span{Start: found[2], End: found[3]}.Shift(line.Start)}
	key.Style = map[byte]Style{'"': DoubleQuoted, '\'': SingleQuoted}[c.text[line.Start]]
	c.readInline(key)
	value := source.Span{Start: key.span.End, End: len(strings.TrimRight(c.text, whiteSpace))}
	// If the error is in the key itself, drop the key, or it would also be reported as unknown.
	if c.failure.Span.Start > key.span.End {
		c.root.Pairs, c.root.Uncertain = []Pair{{Key: key, Value: c.brokenAt(value)}}, false
	}
}

var anchorLike = lazy.Regexp(`&[^\s,\[\]{}]+`)

// anchorNames finds all that may be an anchor in text that cannot be parsed.
func anchorNames(text string) []string {
	names := anchorLike().FindAllString(text, -1)
	for i, name := range names {
		names[i] = name[1:]
	}
	return names
}
