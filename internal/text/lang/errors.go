package lang

import "github.com/cloakpipe-tools/cloakpipe/internal/text/diag"

// Errors are the syntax errors in one string, from left to right, each with at most one fix.
type Errors []diag.Diagnostic

// First is the one error that is reported, or nil. Its fix mends the others too, since it would
// else only bring the next to light; if one of them has no fix, it has none.
func (f Errors) First() *diag.Diagnostic {
	if len(f) == 0 {
		return nil
	}
	first := f[0]
	first.Fixes = nil
	var edits []diag.Edit
	isSafe := true
	for _, fault := range f {
		if len(fault.Fixes) == 0 {
			return &first
		}
		edits = append(edits, fault.Fixes[0].Edits...)
		isSafe = isSafe && fault.Fixes[0].IsSafe
	}
	title := f[0].Fixes[0].Title
	if len(f) > 1 {
		title += ", and mend the rest"
	}
	return new(first.WithFix(title, edits...).SafeIf(isSafe))
}
