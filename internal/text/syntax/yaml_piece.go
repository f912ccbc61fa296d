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
func parseWhole(text string, start int) *piece {
	p := &piece{text: text, start: start}
	if p.root, p.failure = p.readYAML(); p.failure != nil {
		p.root, p.faults = p.brokenAt(source.At(0)), nil
	}
	return p
}

// parseEntries reads one or more entries of a block mapping. The root is always a Map.
func parseEntries(text string) *piece {
	p := &piece{text: text}
	p.root, p.failure = p.readYAML()
	if p.failure == nil && (p.root.Kind != Map || p.root.Style != Block || p.root.anchor != "") {
		p.failure = blameEarlierCause(text, nil, missingColon(text, skipSpace(text, 0)))
	}
	if p.failure != nil {
		p.salvage()
	}
	return p
}

func (p *piece) readYAML() (*Node, *failure) {
	if at := strings.IndexFunc(p.text, isControl); at >= 0 {
		return nil, failf(oneByte(at), `YAML cannot hold the control character U+%04X; remove it, or write \x%02[1]X inside double quotes`, p.text[at])
	}
	if len(p.text) > pieceCensusSize {
		if why, past := census(p.text); past {
			return nil, &failure{Diagnostic: why}
		}
	}
	tokens := tokenize(p.text)
	root, failed := p.readTokens(tokens)
	if failed != nil {
		return nil, blameEarlierCause(p.text, tokens, failed)
	}
	return root, nil
}

func isControl(r rune) bool { return r < ' ' && !isSpace(byte(r)) }

func (p *piece) readTokens(tokens []token) (*Node, *failure) {
	if len(tokens) == 0 {
		return &Node{Kind: Null, piece: p}, nil
	}
	o := outlines.Get().(*outline)
	defer o.recycle()
	o.text = p.text
	if failed := o.read(tokens); failed != nil {
		return nil, failed
	}
	parsed, failed := o.parse(o.input)
	if failed != nil {
		return nil, failed
	}
	builder := treeBuilder{piece: p, parts: o.parts}
	root := builder.node(parsed)
	return root, builder.failure
}

func (o *outline) parse(input yamltoken.Tokens) (ast.Node, *failure) {
	file, err := parser.Parse(input, 0, parser.AllowDuplicateMapKey())
	if err == nil {
		return file.Docs[0].Body, nil
	}
	at := input[len(input)-1]
	if placed := (interface{ GetToken() *yamltoken.Token })(nil); errors.As(err, &placed) && placed.GetToken() != nil {
		at = placed.GetToken()
	}
	return nil, explainUnexpected(o.text, o.parts, at.Position.Offset)
}

// A key that fits on a line, and the colon after it.
var keyStart = lazy.Regexp(`^("[^"\\]*"|'[^']*'|[^\s"'#&*!|>%@,\[\]{}?:-][^#:]*?)[ \t]*:(\s|$)`)

// salvage keeps the key that a failed piece starts with, so that what it names still counts as declared.
func (p *piece) salvage() {
	p.faults = nil
	p.root = &Node{Kind: Map, Style: Block, Uncertain: true, piece: p}
	line := restOfLine(p.text, skipSpace(p.text, 0))
	found := keyStart().FindStringSubmatchIndex(line.In(p.text))
	if found == nil {
		return
	}
	key := &Node{Kind: String, piece: p, span: source.Span{Start: found[2], End: found[3]}.Shift(line.Start)}
	key.Style = map[byte]Style{'"': DoubleQuoted, '\'': SingleQuoted}[p.text[line.Start]]
	p.readInline(key)
	value := source.Span{Start: key.span.End, End: len(strings.TrimRight(p.text, whiteSpace))}
	// Where the key takes the blame it may be anything, and is not held against the format as well.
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
