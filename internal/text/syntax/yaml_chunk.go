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
	p := &chunk{text: text, start: start}
	p.root, p.failure = p.readYAML()
	if p.failure != nil {
		p.root, p.errors = p.brokenAt(source.At(0)), nil
	}
	return p
}

// parseEntries reads one or more entries of a block mapping. The root is always a Map.
func parseEntries(text string) *chunk {
	p := &chunk{text: text}
	p.root, p.failure = p.readYAML()
	if p.failure == nil && (p.root.Kind != Map || p.root.Style != Block || p.root.anchor != "") {
		p.failure = preferEarlierCause(text, nil, missingColon(text, skipSpace(text, 0)))
	}
	if p.failure != nil {
		p.keepFirstKey()
	}
	return p
}

func (p *chunk) readYAML() (*Node, *failure) {
	if at := strings.IndexFunc(p.text, isControl); at >= 0 {
		return nil, failf(oneByte(at), `YAML cannot hold the control character U+%04X; remove it, or write \x%02[1]X inside double quotes`, p.text[at])
	}
	if len(p.text) > chunkPrecheckSize {
		if why, past := precheckLimits(p.text); past {
			return nil, &failure{Diagnostic: why}
		}
	}
	tokens := tokenize(p.text)
	root, failed := p.readTokens(tokens)
	if failed != nil {
		return nil, preferEarlierCause(p.text, tokens, failed)
	}
	return root, nil
}

func isControl(r rune) bool { return r < ' ' && !isSpace(byte(r)) }

func (p *chunk) readTokens(tokens []token) (*Node, *failure) {
	if len(tokens) == 0 {
		return &Node{Kind: Null, chunk: p}, nil
	}
	n := normalizers.Get().(*normalizer)
	defer n.recycle()
	n.text = p.text
	if failed := n.read(tokens); failed != nil {
		return nil, failed
	}
	parsed, failed := n.parse(n.input)
	if failed != nil {
		return nil, failed
	}
	builder := treeBuilder{chunk: p, emitted: n.emitted}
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
func (p *chunk) keepFirstKey() {
	p.errors = nil
	p.root = &Node{Kind: Map, Style: Block, Uncertain: true, chunk: p}
	line := restOfLine(p.text, skipSpace(p.text, 0))
	found := keyStart().FindStringSubmatchIndex(line.In(p.text))
	if found == nil {
		return
	}
	key := &Node{Kind: String, chunk: p, span: source.Span{Start: found[2], End: found[3]}.Shift(line.Start)}
	key.Style = map[byte]Style{'"': DoubleQuoted, '\'': SingleQuoted}[p.text[line.Start]]
	p.readInline(key)
	value := source.Span{Start: key.span.End, End: len(strings.TrimRight(p.text, whiteSpace))}
	// If the error is in the key itself, drop the key, or it would also be reported as unknown.
	if p.failure.Span.Start > key.span.End {
		p.root.Pairs, p.root.Uncertain = []Pair{{Key: key, Value: p.brokenAt(value)}}, false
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
