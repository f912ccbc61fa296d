package lang

import "github.com/cloakpipe-tools/cloakpipe/internal/text/diag"

// Errors are the syntax errors in one string, from left to right, each with at most one fix.
type Errors []diag.Diagnostic

// First returns the one error that is reported, or nil. Its fix corrects the other errors too,
// or applying it would only reveal the next. If one of them has no fix, it has none.
func (f Errors) First() *diag.Diagnostic {
	if len(f) == 0 {
		return nil
	}
	first := f[0]
	first.Fixes = nil
	var edits []diag.Edit
	isSafe := true
	for _, problem := range f {
		if len(problem.Fixes) == 0 {
			return &first
		}
		edits = append(edits, problem.Fixes[0].Edits...)
		isSafe = isSafe && problem.Fixes[0].IsSafe
	}
	title := f[0].Fixes[0].Title
	if len(f) > 1 {
		title += ", and fix the other errors in this string"
	}
	return new(first.WithFix(title, edits...).SafeIf(isSafe))
}
