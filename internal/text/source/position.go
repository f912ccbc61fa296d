package source

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Unit is what a column counts.
type Unit int

// The units that outputs count columns in.
const (
	Bytes Unit = iota
	CodePoints
	UTF16
)

// Position is a line and a column, both from 0.
type Position struct {
	Line, Column int
}

// Position converts a byte offset.
func (f *File) Position(offset int, unit Unit) Position {
	line := f.LineOf(offset)
	start := f.lineStart(line)
	if offset-start <= checkpointStep {
		return Position{Line: line, Column: measure(width{}, f.Text[start:offset])[unit]}
	}
	return Position{Line: line, Column: f.widthBefore(offset)[unit] - f.widthBefore(start)[unit]}
}

// Offset converts a position. One past the end of its line, or of the file, is that end;
// one inside a character is that character's start.
func (f *File) Offset(position Position, unit Unit) int {
	if position.Line >= f.LineCount() {
		return len(f.Text)
	}
	line := f.Line(max(position.Line, 0))
	offset, column := line.Start, 0
	for offset < line.End {
		_, size := utf8.DecodeRuneInString(f.Text[offset:])
		column += measure(width{}, f.Text[offset:offset+size])[unit]
		if column > position.Column {
			break
		}
		offset += size
	}
	return offset
}

// LineCount counts the empty line after a final line break too.
func (f *File) LineCount() int { return f.LineOf(len(f.Text)) + 1 }

// LineOf is the line, from 0, that holds offset.
func (f *File) LineOf(offset int) int {
	offset = min(max(offset, 0), len(f.Text))
	block := offset / lineBlock
	return f.lineCounts()[block] + strings.Count(f.Text[block*lineBlock:offset], "\n")
}

// Line is the span of a line without its line break.
func (f *File) Line(line int) Span {
	start := f.lineStart(line)
	if line == f.LineCount()-1 {
		return Span{Start: start, End: len(f.Text)}
	}
	content := strings.TrimSuffix(f.Text[start:f.lineStart(line+1)-1], "\r")
	return Span{Start: start, End: start + len(content)}
}

func (f *File) lineStart(line int) int {
	counts := f.lineCounts()
	after, _ := slices.BinarySearch(counts, line)
	block := max(after-1, 0)
	offset := block * lineBlock
	for range line - counts[block] {
		offset += strings.IndexByte(f.Text[offset:], '\n') + 1
	}
	return offset
}

// Line breaks are counted in blocks of this many bytes. That is several times quicker than finding each, and every edit needs it done again.
const lineBlock = 256

// countLines gives the number of line breaks before each block.
func (f *File) countLines() []int {
	counts := make([]int, 1+len(f.Text)/lineBlock)
	for i := 1; i < len(counts); i++ {
		counts[i] = counts[i-1] + strings.Count(f.Text[(i-1)*lineBlock:i*lineBlock], "\n")
	}
	return counts
}

// width is the length of some text in each Unit.
type width [3]int

// Checkpoints keep a column cheap on a very long line, such as minified JSON with many errors.
const checkpointStep = 1024

func (f *File) findCheckpoints() []width {
	points := []width{{}}
	for start := 0; start+checkpointStep <= len(f.Text); start += checkpointStep {
		points = append(points, measure(points[len(points)-1], f.Text[start:start+checkpointStep]))
	}
	return points
}

func (f *File) widthBefore(offset int) width {
	point := offset / checkpointStep
	return measure(f.checkpoints()[point], f.Text[point*checkpointStep:offset])
}

// measure adds text to sum. It goes by lead bytes, so text may start or end inside a character.
func measure(sum width, text string) width {
	sum[Bytes] += len(text)
	for i := range len(text) {
		if utf8.RuneStart(text[i]) {
			sum[CodePoints]++
			sum[UTF16]++
		}
		if text[i] >= 0xF0 {
			sum[UTF16]++
		}
	}
	return sum
}
