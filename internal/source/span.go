// Package source holds text and places in it. A place is a byte offset;
// lines and columns are computed only for output.
package source

// Span is a half-open range of byte offsets.
type Span struct {
	Start, End int
}

// At is the empty span at offset.
func At(offset int) Span { return Span{Start: offset, End: offset} }

// Len is the number of bytes in s.
func (s Span) Len() int { return s.End - s.Start }

// Shift moves s by offset bytes.
func (s Span) Shift(offset int) Span { return Span{Start: s.Start + offset, End: s.End + offset} }

// To is the span from the start of s to the end of last.
func (s Span) To(last Span) Span { return Span{Start: s.Start, End: last.End} }

// In is the part of text that s covers.
func (s Span) In(text string) string { return text[s.Start:s.End] }
