package syntax

import (
	"sort"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// run says where one part of a string's value comes from.
type run struct {
	value, from source.Span
	// verbatim: byte for byte. Else it is an escape or a line break, which has no parts.
	verbatim bool
}

// stringBuilder makes a string's value and the runs that map it back.
type stringBuilder struct {
	text  string
	value []byte
	runs  []run
}

// keep copies text[start:end] to the value.
func (b *stringBuilder) keep(start, end int) {
	if start < end {
		b.put(b.text[start:end], source.Span{Start: start, End: end})
		b.runs[len(b.runs)-1].verbatim = true
	}
}

// put adds the value that from stands for.
func (b *stringBuilder) put(value string, from source.Span) {
	if value != "" {
		b.runs = append(b.runs, run{value: source.Span{Start: len(b.value), End: len(b.value) + len(value)}, from: from})
		b.value = append(b.value, value...)
	}
}

func (b *stringBuilder) finish(n *Node) { n.Text, n.runs = string(b.value), b.runs }

// Locate maps a range of a scalar's Text to the characters in the file that spell it.
// If Text is empty, that is the whole scalar.
func (n *Node) Locate(part source.Span) source.Span {
	if n.Text == "" {
		return n.Span()
	}
	if n.runs == nil {
		return part.Shift(n.piece.start + n.content().Start)
	}
	start := n.runAt(part.Start).place(part.Start)
	if part.Len() == 0 {
		return source.At(start + n.piece.start)
	}
	last := n.runAt(part.End - 1)
	end := last.from.End
	if last.verbatim {
		end = last.place(part.End)
	}
	return source.Span{Start: start, End: end}.Shift(n.piece.start)
}

// TextSpan is the place of a scalar's Text, without quotes or a block's header.
func (n *Node) TextSpan() source.Span { return n.Locate(source.Span{End: len(n.Text)}) }

// ValueSpan is where a fault in the pair's value is shown: on the value, or on the key if nothing is written.
func (p Pair) ValueSpan() source.Span {
	if p.Key != nil && p.Value.IsEmpty() {
		return p.Key.Span()
	}
	return p.Value.Span()
}

func (n *Node) content() source.Span {
	if n.Style == SingleQuoted || n.Style == DoubleQuoted {
		if n.unclosed {
			return source.Span{Start: n.span.Start + 1, End: n.span.End}
		}
		return source.Span{Start: n.span.Start + 1, End: n.span.End - 1}
	}
	return n.span
}

func (n *Node) runAt(offset int) run {
	return n.runs[sort.Search(len(n.runs)-1, func(i int) bool { return offset < n.runs[i].value.End })]
}

func (r run) place(offset int) int {
	switch {
	case offset == r.value.End:
		return r.from.End
	case r.verbatim:
		return r.from.Start + offset - r.value.Start
	}
	return r.from.Start
}
