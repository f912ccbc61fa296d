package syntax

import (
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// items writes samples as the items of a list in block style, each on a new line.
func (w Writer) items(samples []*Node) string {
	var written strings.Builder
	inner := w
	inner.Newline += "  "
	for _, sample := range samples {
		written.WriteString(w.Newline + "- ")
		if sample.Kind == Map && sample.Style == Block {
			written.WriteString(inner.Entries(sample))
		} else {
			written.WriteString(w.value(sample))
		}
	}
	return written.String()
}

// AppendItems adds samples at the end of a list.
func (n *Node) AppendItems(file *source.File, samples ...*Node) diag.Edit {
	w := Writer{Layout: n.Layout()}
	if n.Style == Flow || n.IsJSON() {
		all := w.value(&Node{Kind: List, Items: samples})
		all = all[len("[") : len(all)-len("]")]
		if len(n.Items) == 0 {
			return diag.Edit{Span: source.At(n.Span().End - len("]")), Text: all}
		}
		return diag.Edit{Span: source.At(n.Items[len(n.Items)-1].Span().End), Text: ", " + all}
	}
	last := n.Items[len(n.Items)-1]
	line := file.LineOf(last.Span().Start)
	for line > 0 && !strings.HasPrefix(strings.TrimLeft(file.Line(line).In(file.Text), " "), "-") {
		line--
	}
	dashed := file.Line(line).In(file.Text)
	w.Newline = file.Newline() + dashed[:len(dashed)-len(strings.TrimLeft(dashed, " "))]
	end := file.LineOf(last.Span().End)
	for n.keepsBlankLines() && end+2 < file.LineCount() && strings.TrimSpace(file.Line(end+1).In(file.Text)) == "" {
		end++
	}
	return diag.Edit{Span: source.At(file.Line(end).End), Text: w.items(samples)}
}

// AppendList adds an entry at the end of a mapping, whose value is a list of samples.
func (n *Node) AppendList(file *source.File, key string, samples ...*Node) diag.Edit {
	list := Pair{Key: &Node{Kind: String, Text: key}, Value: &Node{Kind: List, Style: Block, Items: samples}}
	return n.Append(file, &Node{Kind: Map, Pairs: []Pair{list}})
}
