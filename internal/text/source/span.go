// Package source represents a file's text and positions in it. A position is a byte offset;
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

// Touches reports whether offset is in s or at its end, as a cursor on it is.
func (s Span) Touches(offset int) bool { return s.Start <= offset && offset <= s.End }

// Covers reports whether all of other is in s.
func (s Span) Covers(other Span) bool { return s.Start <= other.Start && other.End <= s.End }

// Meets reports whether s and other overlap or touch.
func (s Span) Meets(other Span) bool { return s.Start <= other.End && other.Start <= s.End }

// Shift moves s by offset bytes.
func (s Span) Shift(offset int) Span { return Span{Start: s.Start + offset, End: s.End + offset} }

// To is the span from the start of s to the end of last.
func (s Span) To(last Span) Span { return Span{Start: s.Start, End: last.End} }

// In is the part of text that s covers.
func (s Span) In(text string) string { return text[s.Start:s.End] }
