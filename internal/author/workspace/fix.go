package workspace

import (
	"maps"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// One fix may reveal another error, so fixing is repeated, up to this many times.
const maxFixRounds = 10

// safeEdits are those of a report's safe fixes that do not get in each other's way.
func safeEdits(report diag.Report) (edits []diag.Edit) {
	var fixes []diag.Fix
	for _, d := range report.Diagnostics {
		if len(d.Fixes) == 1 && d.Fixes[0].IsSafe {
			fixes = append(fixes, d.Fixes[0])
		}
	}
	slices.SortStableFunc(fixes, func(a, b diag.Fix) int { return a.Edits[0].Span.Start - b.Edits[0].Span.Start })
	for _, fix := range fixes {
		if len(edits) == 0 || edits[len(edits)-1].Span.End < fix.Edits[0].Span.Start {
			edits = append(edits, fix.Edits...)
		}
	}
	return edits
}

// Fixed is a report's file after every safe fix, including the fixes for errors that earlier fixes reveal. The workspace stays as it is.
func (w *Workspace) Fixed(report diag.Report, kind Kind) *source.File {
	file := report.File
	if safeEdits(report) == nil {
		return file
	}
	trial := w.With(file)
	for range maxFixRounds {
		edits := safeEdits(report)
		if edits == nil {
			break
		}
		file = file.Edited(diag.Fix{Edits: edits}.Apply(file.Text))
		trial.SetBuffer(file)
		reports, _ := trial.Check(file.Path, kind) // a buffer is always readable
		report = reports[0]
	}
	return file
}

// With is another workspace with the same buffers and one more, in which an edit can be tried out.
func (w *Workspace) With(file *source.File) *Workspace {
	trial := New(w.Saved())
	maps.Copy(trial.buffers.Open, w.buffers.Open)
	trial.SetBuffer(file)
	return trial
}
