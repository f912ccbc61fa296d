package syntax

import (
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// ParseJSON reads strict JSON from UTF-8 text.
func ParseJSON(text string) *Document { return newResolver(nil).resolveWhole(readJSON(text)) }

func readJSON(text string) *chunk {
	c := &chunk{text: text, json: true}
	r := jsonReader{chunk: c, decoder: jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true))}
	c.root, c.failure = r.document()
	if c.failure != nil {
		c.root = c.brokenAt(source.At(0))
	}
	return c
}

type jsonReader struct {
	chunk   *chunk
	decoder *jsontext.Decoder
	open    []*Node
	nodes   int
}

func (r *jsonReader) document() (*Node, *failure) {
	text := r.chunk.text
	if skipSpace(text, 0) == len(text) {
		return nil, failf(source.At(0), "the file is empty, which is not JSON; start with `{}`")
	}
	root, failed := r.value()
	if failed != nil {
		return nil, failed
	}
	if _, err := r.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, failf(restOfLine(text, skipSpace(text, root.span.End)),
			"text follows the end of the JSON document; look for one closing bracket too many before it")
	}
	return root, nil
}

// value reads a value, or gives nil at a closing bracket.
func (r *jsonReader) value() (*Node, *failure) {
	start := int(r.decoder.InputOffset())
	token, err := r.decoder.ReadToken()
	if err != nil {
		return nil, r.explain(start, err)
	}
	n := &Node{chunk: r.chunk, inFlow: true, span: source.Span{End: int(r.decoder.InputOffset())}}
	n.span.Start = n.span.End - len(strings.TrimLeft(r.chunk.text[start:n.span.End], whiteSpace+",:"))
	if token.Kind() == '}' || token.Kind() == ']' {
		return nil, nil
	}
	r.nodes++
	if r.nodes > maxNodes {
		return nil, &failure{Diagnostic: tooManyNodes(n.span)}
	}
	switch token.Kind() {
	case '{':
		n.Kind = Map
		return n, r.children(n)
	case '[':
		n.Kind = List
		return n, r.children(n)
	case '"':
		n.Kind, n.Style = String, DoubleQuoted
		r.chunk.readInline(n)
	default:
		n.Text = n.Written()
		n.Kind = PlainKind(n.Text)
	}
	return n, nil
}

func (r *jsonReader) children(n *Node) *failure {
	r.open = append(r.open, n)
	if len(r.open) > maxDepth {
		return &failure{Diagnostic: tooDeep(n.span)}
	}
	for {
		child, failed := r.value()
		if failed != nil {
			return failed
		}
		if child == nil {
			n.Style, n.span.End = Flow, int(r.decoder.InputOffset())
			r.open = r.open[:len(r.open)-1]
			return nil
		}
		if n.Kind == List {
			n.Items = append(n.Items, child)
			continue
		}
		value, failed := r.value()
		if failed != nil {
			return failed
		}
		n.Pairs = append(n.Pairs, Pair{Key: child, Value: value})
	}
}
