package lang

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
)

var mark = lazy.Regexp(`^[a-z][a-z0-9_-]*$`)

// IsMark reports whether text can be a label that a task carries.
func IsMark(text string) bool { return mark().MatchString(text) }

// NotAMark is the message for a text that cannot.
func NotAMark(text string) string {
	return diag.Quote(text) + " cannot be a mark, which starts with a lower-case letter and goes on with those, digits, `_` and `-`"
}
