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
