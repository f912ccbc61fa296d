// Package diag defines diagnostics (the errors and warnings about a file), their fixes, and the list of their codes.
package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Severity says whether a diagnostic stops the gate. Only an Error does.
type Severity string

// The severities, as JSON output spells them.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Info    Severity = "info"
)

// Diagnostic is one problem in one file.
type Diagnostic struct {
	Code     Code
	Severity Severity
	Span     source.Span
	// Message is one line that stands by itself. Text from the file goes in through Quote.
	Message string
	// Reference is the id that the format's own documentation gives the problem, if it has one.
	Reference string
	// Witness is an example of a value that the gate would allow, if the message says that there is one.
	Witness *string
	// Calls, in place of a Witness, are JSON for a sequence of calls that the gate would allow.
	Calls   []byte
	Related []Related
	// Fixes are alternatives.
	Fixes []Fix
}

// Related is another place that explains a diagnostic.
type Related struct {
	// File is nil for the diagnostic's own file.
	File    *source.File
	Span    source.Span
	Message string
}

// Fix is a change to the file that resolves a diagnostic.
type Fix struct {
	Title string
	// Edits are in order and do not overlap.
	Edits []Edit
	// IsSafe means that the fix cannot change what the gate allows or what the author meant, so it may be applied without review.
	IsSafe bool
}

// Edit replaces a span with text.
type Edit struct {
	Span source.Span
	Text string
}

// Errorf makes an error.
func Errorf(code Code, span source.Span, format string, args ...any) Diagnostic {
	return Diagnostic{Code: code, Severity: Error, Span: span, Message: fmt.Sprintf(format, args...)}
}

// Warnf makes a warning.
func Warnf(code Code, span source.Span, format string, args ...any) Diagnostic {
	return Diagnostic{Code: code, Severity: Warning, Span: span, Message: fmt.Sprintf(format, args...)}
}

// WithSafeFix returns d with one more fix, which IsSafe.
func (d Diagnostic) WithSafeFix(title string, edits ...Edit) Diagnostic {
	d.Fixes = append(slices.Clip(d.Fixes), Fix{Title: title, Edits: edits, IsSafe: true})
	return d
}

// SafeIf returns d with its fix marked IsSafe, if it has only one and the author's intent is clear.
func (d Diagnostic) SafeIf(isClear bool) Diagnostic {
	if isClear && len(d.Fixes) == 1 {
		d.Fixes = []Fix{{Title: d.Fixes[0].Title, Edits: d.Fixes[0].Edits, IsSafe: true}}
	}
	return d
}

// WithGuesses returns d with "did you mean …?" after its message, if there is a similar name to suggest.
func (d Diagnostic) WithGuesses(near ...string) Diagnostic {
	if len(near) > 0 {
		d.Message += "; did you mean " + QuotedList(near, "or") + "?"
	}
	return d
}

// WithFix returns d with one more fix.
func (d Diagnostic) WithFix(title string, edits ...Edit) Diagnostic {
	d.Fixes = append(slices.Clip(d.Fixes), Fix{Title: title, Edits: edits})
	return d
}

// Widening ends the title of a fix after which the gate may allow a call that it refused.
const Widening = ", which may allow more calls"

// WithWideningFix returns d with one more fix, whose title says that it is Widening.
func (d Diagnostic) WithWideningFix(title string, edits ...Edit) Diagnostic {
	return d.WithFix(title+Widening, edits...)
}

// WithRelated returns d with one more related place.
func (d Diagnostic) WithRelated(span source.Span, message string) Diagnostic {
	d.Related = append(slices.Clip(d.Related), Related{Span: span, Message: message})
	return d
}

// WithRelatedIn returns d with one more related place, in a file that may be another than its own.
func (d Diagnostic) WithRelatedIn(file *source.File, span source.Span, message string) Diagnostic {
	d.Related = append(slices.Clip(d.Related), Related{File: file, Span: span, Message: message})
	return d
}

// FileOr is the file of the place, given that of its diagnostic.
func (r Related) FileOr(own *source.File) *source.File { return cmp.Or(r.File, own) }

// Shift returns a copy of d with every span in its own file moved by offset bytes.
func (d Diagnostic) Shift(offset int) Diagnostic {
	moved := d
	moved.Span, moved.Related, moved.Fixes = d.Span.Shift(offset), nil, nil
	for _, related := range d.Related {
		if related.File == nil {
			related.Span = related.Span.Shift(offset)
		}
		moved.Related = append(moved.Related, related)
	}
	for _, fix := range d.Fixes {
		edits := slices.Clone(fix.Edits)
		for i := range edits {
			edits[i].Span = edits[i].Span.Shift(offset)
		}
		moved.Fixes = append(moved.Fixes, Fix{Title: fix.Title, Edits: edits, IsSafe: fix.IsSafe})
	}
	return moved
}

// Apply returns text with the fix made.
func (f Fix) Apply(text string) string {
	var fixed strings.Builder
	done := 0
	for _, edit := range f.Edits {
		fixed.WriteString(text[done:edit.Span.Start])
		fixed.WriteString(edit.Text)
		done = edit.Span.End
	}
	return fixed.String() + text[done:]
}

// Report is all that is wrong with one file.
type Report struct {
	File        *source.File
	Diagnostics []Diagnostic
}

// NewReport sorts diagnostics by position. A file that exceeds a limit was not read completely,
// so only that error is kept.
func NewReport(file *source.File, diagnostics []Diagnostic) Report {
	slices.SortStableFunc(diagnostics, func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Span.Start, b.Span.Start), cmp.Compare(a.Span.End, b.Span.End))
	})
	if i := slices.IndexFunc(diagnostics, func(d Diagnostic) bool { return d.Code == TooLarge }); i >= 0 {
		diagnostics = diagnostics[i : i+1]
	}
	return Report{File: file, Diagnostics: diagnostics}
}

// Has reports whether any of some diagnostics has a code.
func Has(diagnostics []Diagnostic, code Code) bool {
	return slices.ContainsFunc(diagnostics, func(d Diagnostic) bool { return d.Code == code })
}

// Count is the number of diagnostics of one severity.
func Count(severity Severity, reports ...Report) int {
	count := 0
	for _, report := range reports {
		for _, d := range report.Diagnostics {
			if d.Severity == severity {
				count++
			}
		}
	}
	return count
}
