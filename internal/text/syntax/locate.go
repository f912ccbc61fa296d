package syntax

import (
	"sort"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// segment maps one part of a string's value to the source text that spells it.
type segment struct {
	value, from source.Span
	// verbatim means that the value is a copy of the source. Otherwise it is an escape or a line break, which cannot be divided.
	verbatim bool
}

// stringBuilder builds a string's value and the segments that map it back to the source.
type stringBuilder struct {
	text     string
	value    []byte
	segments []segment
}

// keep copies text[start:end] to the value.
func (b *stringBuilder) keep(start, end int) {
	if start < end {
		b.put(b.text[start:end], source.Span{Start: start, End: end})
		b.segments[len(b.segments)-1].verbatim = true
	}
}

// put adds the value that from stands for.
func (b *stringBuilder) put(value string, from source.Span) {
	if value != "" {
		b.segments = append(b.segments, segment{value: source.Span{Start: len(b.value), End: len(b.value) + len(value)}, from: from})
		b.value = append(b.value, value...)
	}
}

func (b *stringBuilder) finish(n *Node) { n.Text, n.ownExtras().segments = string(b.value), b.segments }

// Locate maps a range of a scalar's Text to the characters in the file that spell it.
// If Text is empty, that is the whole scalar.
func (n *Node) Locate(part source.Span) source.Span {
	if n.Text == "" {
		return n.Span()
	}
	if n.extras().segments == nil {
		return part.Shift(n.chunk.start + n.content().Start)
	}
	start := n.segmentAt(part.Start).place(part.Start)
	if part.Len() == 0 {
		return source.At(start + n.chunk.start)
	}
	last := n.segmentAt(part.End - 1)
	end := last.from.End
	if last.verbatim {
		end = last.place(part.End)
	}
	return source.Span{Start: start, End: end}.Shift(n.chunk.start)
}

// TextSpan is the place of a scalar's Text, without quotes or a block's header.
func (n *Node) TextSpan() source.Span { return n.Locate(source.Span{End: len(n.Text)}) }

// ValueSpan is where an error in the pair's value is shown: on the value, or on the key if nothing is written.
func (p Pair) ValueSpan() source.Span {
	if p.Key != nil && p.Value.IsEmpty() {
		return p.Key.Span()
	}
	return p.Value.Span()
}

func (n *Node) content() source.Span {
	if n.Style == SingleQuoted || n.Style == DoubleQuoted {
		if n.Unclosed() {
			return source.Span{Start: n.span.Start + 1, End: n.span.End}
		}
		return source.Span{Start: n.span.Start + 1, End: n.span.End - 1}
	}
	return n.span
}

func (n *Node) segmentAt(offset int) segment {
	segments := n.extras().segments
	return segments[sort.Search(len(segments)-1, func(i int) bool { return offset < segments[i].value.End })]
}

func (r segment) place(offset int) int {
	switch {
	case offset == r.value.End:
		return r.from.End
	case r.verbatim:
		return r.from.Start + offset - r.value.Start
	}
	return r.from.Start
}
