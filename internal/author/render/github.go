package render

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

var (
	messageEscapes  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	propertyEscapes = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	githubCommands  = map[diag.Severity]string{diag.Error: "error", diag.Warning: "warning", diag.Info: "notice"}
)

// RepositoryPath gives a file's path from the root of its repository, since a code host knows no other path.
type RepositoryPath func(path string) string

// GitHub writes each diagnostic as a workflow command, which GitHub Actions shows on the line.
func GitHub(w io.Writer, reports []diag.Report, inRepository RepositoryPath) error {
	for _, report := range reports {
		path := inRepository(report.File.Path)
		for _, d := range report.Diagnostics {
			at := rangeOf(report.File, d.Span)
			place := fmt.Sprintf("line=%d,endLine=%d", at.Start.Line, at.End.Line)
			if at.Start.Line == at.End.Line {
				place += fmt.Sprintf(",col=%d,endColumn=%d", at.Start.Column, at.End.Column)
			}
			if _, err := fmt.Fprintf(w, "::%s file=%s,%s,title=%s::%s\n", githubCommands[d.Severity],
				diag.Printable(propertyEscapes.Replace(filepath.ToSlash(path))), place, d.Code, messageEscapes.Replace(d.Message)); err != nil {
				return err
			}
		}
	}
	return nil
}
