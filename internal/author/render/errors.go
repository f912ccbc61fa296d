package render

import (
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

// Errors is an error that consists of diagnostics.
type Errors []diag.Report

func (e Errors) Error() string {
	var text strings.Builder
	_ = Text(&text, e, false) // writing to a Builder cannot fail
	return strings.TrimSpace(text.String())
}
