package toolset

import (
	"errors"
	"fmt"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

const howToRestore = "restore it, or remove it and pin again"

var conflictMarker = lazy.Regexp(`(?m)^(<{7}|={7}|>{7})`)

func errorAt(file *source.File, offset int, message string) error {
	return fmt.Errorf("line %d: %s", file.LineOf(offset)+1, message)
}

// errorInMember points at a top-level member of a lock, or at its start if it has no such member.
func errorInMember(file *source.File, name, message string) error {
	if entry, has := syntax.ParseJSON(file.Text).Root.Entry(name); has {
		return errorAt(file, entry.Key.Span().Start, message)
	}
	return errorAt(file, 0, message)
}

// syntaxError says where a lock stops being JSON.
func syntaxError(file *source.File) error {
	if strings.TrimSpace(file.Text) == "" {
		return errors.New("it is empty; " + howToRestore)
	}
	if marker := conflictMarker().FindStringIndex(file.Text); marker != nil {
		return errorAt(file, marker[0], "it holds a merge conflict; take either side, and pin again")
	}
	for _, d := range syntax.ParseJSON(file.Text).Diagnostics {
		if d.Severity == diag.Error {
			// What follows a semicolon is advice for a file that people write.
			what, _, _ := strings.Cut(d.Message, "; ")
			return errorAt(file, d.Span.Start, what+"; "+howToRestore)
		}
	}
	return errors.New("it is not JSON; " + howToRestore)
}
