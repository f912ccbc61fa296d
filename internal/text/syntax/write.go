package syntax

import (
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Layout is how new text must be written at some place.
type Layout struct{ JSON, TOML, Flow bool }

// Layout is that of what is put inside n or, for a scalar, in its place.
func (n *Node) Layout() Layout {
	return Layout{JSON: n.chunk.json, TOML: n.chunk.toml, Flow: n.chunk.json || n.inFlow || n.Style == Flow}
}

// Spell writes a string, in quotes if it needs them.
func (l Layout) Spell(text string) string {
	switch {
	case l.canBePlain(text):
		return text
	case l.JSON, l.TOML:
		return doubleQuote(text)
	}
	return quoteYAML(text)
}

// Writer writes a snippet, which Sample has parsed from YAML, in the layout of the file that it is inserted into.
type Writer struct {
	Layout
	// Newline starts a line at the indentation of the first.
	Newline string
	// Wrap, if set, wraps each key and scalar after it has been spelt.
	Wrap func(n *Node, spelt string) string
}

// Entries writes a mapping's entries, with no brackets around them.
func (w Writer) Entries(n *Node) string {
	written := make([]string, len(n.Pairs))
	for i, pair := range n.Pairs {
		written[i] = w.value(pair.Key) + ":"
		inner := w
		inner.Newline += "  "
		switch isBlock := !w.Flow && pair.Value.Style == Block; {
		case isBlock && pair.Value.Kind == Map:
			written[i] += inner.Newline + inner.Entries(pair.Value)
		case isBlock && pair.Value.Kind == List:
			written[i] += inner.items(pair.Value.Items)
		default:
			written[i] += " " + w.value(pair.Value)
		}
	}
	if w.Flow {
		return strings.Join(written, ", ")
	}
	return strings.Join(written, w.Newline)
}

func (w Writer) value(n *Node) string {
	spelt := n.Text
	switch n.Kind {
	case Map:
		w.Flow = true
		if len(n.Pairs) == 0 {
			return "{}"
		}
		return "{ " + w.Entries(n) + " }"
	case List:
		items := make([]string, len(n.Items))
		for i, item := range n.Items {
			w.Flow = true
			items[i] = w.value(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case String:
		spelt = w.Spell(n.Text)
	default:
	}
	if w.Wrap != nil {
		return w.Wrap(n, spelt)
	}
	return spelt
}

// Sample parses a YAML snippet that is built into this program.
func Sample(yaml string) *Node { return new(Parser).Parse(source.New("", yaml)).Root }

// Append adds a sample's entries at the end of a mapping.
func (n *Node) Append(file *source.File, sample *Node) diag.Edit {
	w := Writer{Layout: n.Layout()}
	if len(n.Pairs) == 0 {
		return diag.Edit{Span: source.At(n.Span().Start + len("{")), Text: " " + w.Entries(sample) + " "}
	}
	last := n.Pairs[len(n.Pairs)-1].Span()
	line := file.Line(file.LineOf(last.Start))
	indent := file.Text[line.Start:skipSpace(file.Text, line.Start)]
	w.Newline = file.Newline() + indent
	switch {
	case !w.Flow:
		w.Newline = file.Newline() + strings.Repeat(" ", keyColumn(line.In(file.Text)))
		end := file.LineOf(last.End)
		for n.keepsBlankLines() && end+2 < file.LineCount() && strings.TrimSpace(file.Line(end+1).In(file.Text)) == "" {
			end++
		}
		return diag.Edit{Span: source.At(file.Line(end).End), Text: w.Newline + w.Entries(sample)}
	case line.Start+len(indent) == last.Start:
		return diag.Edit{Span: source.At(last.End), Text: "," + w.Newline + w.Entries(sample)}
	}
	return diag.Edit{Span: source.At(last.End), Text: ", " + w.Entries(sample)}
}

// keyColumn is where the key of a line in block style starts, after any dashes of the lists that it is in.
func keyColumn(line string) int {
	key := strings.TrimLeft(line, " ")
	for strings.HasPrefix(key, "- ") {
		key = strings.TrimLeft(key[1:], " ")
	}
	return len(line) - len(key)
}

// ReplacePair puts a sample's entries in place of one of a mapping's own.
func (n *Node) ReplacePair(file *source.File, pair Pair, sample *Node) diag.Edit {
	span := pair.Span()
	column := keyColumn(file.Line(file.LineOf(span.Start)).In(file.Text))
	w := Writer{Layout: n.Layout(), Newline: file.Newline() + strings.Repeat(" ", column)}
	return diag.Edit{Span: span, Text: w.Entries(sample)}
}

// keepsBlankLines reports whether n ends in a block scalar, such as |+, of which the blank lines after it are a part.
func (n *Node) keepsBlankLines() bool {
	switch {
	case n.Style != Block:
		return false
	case len(n.Pairs) > 0:
		return n.Pairs[len(n.Pairs)-1].Value.keepsBlankLines()
	case len(n.Items) > 0:
		return n.Items[len(n.Items)-1].keepsBlankLines()
	}
	return strings.HasSuffix(n.Text, "\n\n")
}

// Splice puts text in place of a span that is inside a scalar or, as TextBefore allows, just after it.
// A plain scalar that needs quotes for that gets them. It is not ok if the scalar's style cannot take text.
func (n *Node) Splice(file *source.File, span source.Span, text string) (edit diag.Edit, ok bool) {
	if n.Style != Plain {
		escaped, ok := n.escape(text)
		return diag.Edit{Span: span, Text: escaped}, ok
	}
	whole := source.Span{Start: min(n.Span().Start, span.Start), End: max(n.Span().End, span.End)}
	value := strings.TrimLeft(file.Text[whole.Start:span.Start], whiteSpace) + text + file.Text[span.End:whole.End]
	if n.Layout().canBePlain(strings.Join(strings.Fields(value), " ")) {
		return diag.Edit{Span: span, Text: text}, true
	}
	return diag.Edit{Span: whole, Text: n.quote(value)}, !strings.Contains(whole.In(file.Text), "\n")
}

// Unclosed reports whether a string or flow collection in a recovered tree has no closing quote or bracket.
func (n *Node) Unclosed() bool { return n.extras().unclosed }
