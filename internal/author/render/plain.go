package render

import "strings"

// WithoutMarkdown is our own Markdown as plain text. It undoes Code, and drops the marks of bold text and the fences of code blocks.
func WithoutMarkdown(markdown string) string {
	var plain strings.Builder
	isInBlock := false
	for line := range strings.Lines(markdown) {
		switch {
		case strings.HasPrefix(line, "```") && !strings.Contains(strings.TrimLeft(line, "`"), "`"):
			isInBlock = !isInBlock
		case isInBlock:
			plain.WriteString(line)
		default:
			writePlainLine(&plain, line)
		}
	}
	return plain.String()
}

func writePlainLine(plain *strings.Builder, line string) {
	for line != "" {
		prose, _, _ := strings.Cut(line, "`")
		plain.WriteString(strings.ReplaceAll(prose, "**", ""))
		line = line[len(prose):]
		fence := line[:len(line)-len(strings.TrimLeft(line, "`"))]
		code, rest, _ := strings.Cut(line[len(fence):], fence)
		if len(fence) > 1 {
			code = strings.TrimSuffix(strings.TrimPrefix(code, " "), " ")
		}
		plain.WriteString(code)
		line = rest
	}
}
