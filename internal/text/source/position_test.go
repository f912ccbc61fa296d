package source

import (
	"strings"
	"testing"
	"unicode/utf16"
)

func TestPositionsInEachUnit(t *testing.T) {
	file := New("a", "\ufeffa\r\n\r"+strings.Repeat("é😀x", 500)+"\n")
	for offset, r := range file.Text {
		if r == '\n' {
			continue
		}
		before := file.Text[strings.LastIndex(file.Text[:offset], "\n")+1 : offset]
		for unit, column := range map[Unit]int{Bytes: len(before), CodePoints: len([]rune(before)), UTF16: len(utf16.Encode([]rune(before)))} {
			want := Position{Line: strings.Count(file.Text[:offset], "\n"), Column: column}
			if got := file.Position(offset, unit); got != want || file.Offset(want, unit) != offset {
				t.Fatalf("byte %d in unit %d is at %v, want %v", offset, unit, got, want)
			}
		}
	}
	if file.LineCount() != 4 || file.Offset(Position{Column: 9}, UTF16) != 1 || file.Offset(Position{Line: 9}, UTF16) != len(file.Text) {
		t.Error("a position past an end is not that end")
	}
}

func TestLinesAcrossBlocks(t *testing.T) {
	for _, length := range []int{0, 1, lineBlock - 2, lineBlock - 1, lineBlock, 3 * lineBlock} {
		file := New("a", strings.Repeat(strings.Repeat("x", length)+"\n", 2*lineBlock))
		for line := range 2 * lineBlock {
			want := Span{End: length}.Shift(line * (length + 1))
			if got := file.Line(line); got != want || file.LineOf(want.Start) != line || file.LineOf(want.End) != line {
				t.Fatalf("with lines of %d bytes, line %d is at %v, want %v", length, line, got, want)
			}
		}
		if file.Line(2*lineBlock) != At(len(file.Text)) {
			t.Errorf("with lines of %d bytes, the last is not empty", length)
		}
	}
}
