package render

import (
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Patch is a unified diff of two versions of a file. What a terminal would act on is escaped, apart from tabs and line ends.
func Patch(before, after *source.File) string {
	var patch strings.Builder
	for line := range strings.Lines(string(diff.Diff(Path(before.Path), []byte(before.Text), Path(after.Path), []byte(after.Text)))) {
		text := strings.TrimRight(line, "\r\n")
		parts := strings.Split(text, "\t")
		for i, part := range parts {
			parts[i] = diag.Printable(part)
		}
		patch.WriteString(strings.Join(parts, "\t") + line[len(text):])
	}
	return patch.String()
}
