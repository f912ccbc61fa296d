package syntax

import (
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// blockLine is one line of a block scalar.
type blockLine struct {
	// content is what follows the indentation; lineBreak is empty on a last line that has none.
	content, lineBreak source.Span
}

// The lexer also lets headers such as `|+-` pass.
var blockHeader = lazy.Regexp(`^[|>]([-+]?[1-9]?|[1-9][-+])$`)

// readBlock gives a | or > scalar its Text. parent is the column of the key or dash that it belongs to.
func (c *chunk) readBlock(n *Node, parent int) *failure {
	header, lines, end := blockAt(c.text, n.span.Start, parent)
	if !blockHeader().MatchString(header) {
		return failf(source.Span{End: len(header)}.Shift(n.span.Start), "a block's `%c` takes at most one `+` or `-`, and one digit from 1 to 9", header[0])
	}
	if stray := skipSpace(c.text, end); stray < n.span.End {
		return failf(restOfLine(c.text, stray), "this line is indented less than the text of the block that it is in")
	}
	b := stringBuilder{text: c.text}
	last := -1
	for i, line := range lines {
		if line.content.Len() == 0 {
			continue
		}
		breaks := lines[max(last, 0):i]
		if header[0] == '>' && last >= 0 && b.folds(lines[last]) && b.folds(line) {
			breaks = breaks[1:]
			if len(breaks) == 0 {
				b.put(" ", lines[last].lineBreak)
			}
		}
		b.putBreaks(breaks)
		b.keep(line.content.Start, line.content.End)
		last = i
	}
	switch {
	case strings.Contains(header, "+"):
		b.putBreaks(lines[max(last, 0):])
	case !strings.Contains(header, "-") && last >= 0:
		// Also where the file's final line break is missing, so that saving it either way gives one value.
		b.putBreaks(lines[last : last+1])
	}
	b.finish(n)
	return nil
}

// BlockText splits the block scalar at offset into its header, such as `|-`, and each line's text after the indentation.
// The blank lines at its end are included. parent is the column of its key or dash, or -1.
func BlockText(text string, offset, parent int) (header string, lines []source.Span) {
	header, read, _ := blockAt(text, offset, parent)
	for _, line := range read {
		lines = append(lines, line.content)
	}
	return header, lines
}

func blockAt(text string, offset, parent int) (header string, lines []blockLine, end int) {
	headerLine := lineAt(text, offset)
	header = strings.Fields(text[offset:headerLine.End])[0]
	indent := -1
	if at := strings.IndexAny(header, "123456789"); at >= 0 {
		indent = max(parent, 0) + int(header[at]-'0')
	}
	lines, end = blockLines(text, nextLine(text, headerLine.End), parent, indent)
	return header, lines, end
}

// blockLines reads a block's lines from start. Without a given indent, its first text sets one.
func blockLines(text string, start, parent, indent int) (lines []blockLine, end int) {
	for start < len(text) {
		line, next := lineAt(text, start), nextLine(text, start)
		spaces := indentOf(line.In(text))
		blank := spaces == line.Len()
		if indent < 0 && !blank && spaces > parent {
			indent = spaces
		}
		content := source.At(line.End)
		if indent >= 0 && spaces >= indent {
			content.Start = line.Start + indent
		} else if skipSpace(text[:line.End], start) < line.End {
			break
		}
		lines = append(lines, blockLine{content: content, lineBreak: source.Span{Start: line.End, End: next}})
		start = next
	}
	return lines, start
}

// folds reports whether a > block joins the line to its neighbours: not if it is indented further.
func (b *stringBuilder) folds(line blockLine) bool { return !isSpace(b.text[line.content.Start]) }

func (b *stringBuilder) putBreaks(lines []blockLine) {
	for _, line := range lines {
		b.put("\n", line.lineBreak)
	}
}
