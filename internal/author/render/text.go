package render

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Palette colours text for a terminal, if it is true.
type Palette bool

// Colour is an SGR parameter.
type Colour string

// The colours.
const (
	Bold   Colour = "1"
	Red    Colour = "1;31"
	Green  Colour = "1;32"
	Yellow Colour = "1;33"
	Blue   Colour = "1;34"
)

var severityColours = map[diag.Severity]Colour{diag.Error: Red, diag.Warning: Yellow, diag.Info: Blue}

// Paint is text in a colour.
func (p Palette) Paint(colour Colour, text string) string {
	if !p {
		return text
	}
	return "\x1b[" + string(colour) + "m" + text + "\x1b[0m"
}

// Path is a file's path, safe for a terminal and for a CI log, which takes a line that starts with :: as a command.
func Path(path string) string {
	if strings.HasPrefix(strings.TrimSpace(path), "::") {
		path = "./" + path
	}
	return diag.Printable(filepath.ToSlash(path))
}

// Text writes each diagnostic with its source line underlined, and what to do about it.
func Text(w io.Writer, reports []diag.Report, palette Palette) error {
	for _, report := range reports {
		for _, d := range report.Diagnostics {
			if _, err := io.WriteString(w, describe(report.File, d, palette)); err != nil {
				return err
			}
		}
	}
	return nil
}

// block is the text of one diagnostic.
type block struct {
	strings.Builder
	Palette
	gutter int
}

func describe(file *source.File, d diag.Diagnostic, palette Palette) string {
	lastLine := file.LineOf(d.Span.End)
	for _, related := range d.Related {
		lastLine = max(lastLine, related.FileOr(file).LineOf(related.Span.End))
	}
	b := &block{Palette: palette, gutter: len(strconv.Itoa(lastLine + 1))}
	at, colour := positionOf(file, d.Span.Start), severityColours[d.Severity]
	fmt.Fprintf(b, "%s %s %s\n", b.Paint(Bold, fmt.Sprintf("%s:%d:%d:", Path(file.Path), at.Line, at.Column)),
		b.Paint(colour, fmt.Sprintf("%s[%s]:", d.Severity, d.Code)), b.Paint(Bold, d.Message))
	b.excerpt(file, d.Span, "^", colour, "")
	for _, related := range d.Related {
		in := related.FileOr(file)
		if in.Path != file.Path {
			start := positionOf(in, related.Span.Start)
			fmt.Fprintf(b, " %*s %s %s:%d:%d\n", b.gutter, "", b.Paint(Blue, ">"), Path(in.Path), start.Line, start.Column)
		}
		b.excerpt(in, related.Span, "-", Blue, related.Message)
	}
	for _, fix := range d.Fixes {
		b.help(fix.Title)
		if line, fits := fixedLine(file, fix); fits {
			b.row(strconv.Itoa(file.LineOf(fix.Edits[0].Span.Start)+1), line.before+b.Paint(Green, line.marked)+line.after)
		}
	}
	if info, _ := d.Code.Info(); len(d.Fixes) == 0 {
		b.help(info.Advice)
	}
	if d.Reference != "" {
		fmt.Fprintf(b, " %*s %s Tovio's reference calls this %s\n", b.gutter, "", b.Paint(Blue, "= note:"), d.Reference)
	}
	return b.String() + "\n"
}

func (b *block) row(number, text string) {
	fmt.Fprintln(b, strings.TrimRight(b.Paint(Blue, fmt.Sprintf(" %*s |", b.gutter, number))+" "+text, " "))
}

func (b *block) help(text string) {
	fmt.Fprintf(b, " %*s %s %s\n", b.gutter, "", b.Paint(Blue, "= help:"), text)
}

// A longer range shows its first lines only.
const maxExcerptLines = 3

func (b *block) excerpt(file *source.File, span source.Span, mark string, colour Colour, label string) {
	first, last := file.LineOf(span.Start), file.LineOf(max(span.End-1, span.Start))
	for number := first; number <= min(last, first+maxExcerptLines-1); number++ {
		line := file.Line(number)
		part := source.Span{Start: min(max(span.Start, line.Start), line.End), End: min(span.End, line.End)}
		if number > first {
			part.Start = part.End - len(strings.TrimLeft(part.In(file.Text), " \t"))
		}
		shown := clip(file.Text[line.Start:part.Start], part.In(file.Text), file.Text[part.End:line.End])
		b.row(strconv.Itoa(number+1), shown.before+shown.marked+shown.after)
		if number == first || shown.marked != "" {
			underline := strings.TrimSpace(strings.Repeat(mark, max(cells(shown.marked), 1)) + " " + label)
			b.row("", strings.Repeat(" ", cells(shown.before))+b.Paint(colour, underline))
		}
	}
}

// fixedLine is the line that a fix changes, as it will be. A fix over several lines is not shown.
func fixedLine(file *source.File, fix diag.Fix) (shownLine, bool) {
	changed := fix.Edits[0].Span.To(fix.Edits[len(fix.Edits)-1].Span)
	line := file.Line(file.LineOf(changed.Start))
	text := diag.Diagnostic{Fixes: []diag.Fix{fix}}.Shift(-changed.Start).Fixes[0].Apply(changed.In(file.Text))
	if changed.End > line.End || strings.Contains(text, "\n") {
		return shownLine{}, false
	}
	return clip(file.Text[line.Start:changed.Start], text, file.Text[changed.End:line.End]), true
}

// Counted is a count with its noun, such as "no tests" or "2 tests".
func Counted(count int, noun string) string {
	switch count {
	case 0:
		return "no " + noun + "s"
	case 1:
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

// SortReports orders reports by their paths, in the same way on every system.
func SortReports(reports []diag.Report) {
	slices.SortFunc(reports, func(a, b diag.Report) int {
		return strings.Compare(filepath.ToSlash(a.File.Path), filepath.ToSlash(b.File.Path))
	})
}
