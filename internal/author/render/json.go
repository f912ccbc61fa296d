// Package render writes diagnostics for people and for programs.
package render

import (
	"fmt"
	"io"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// JSONReport marshals as `--format json` prints diagnostics.
type JSONReport struct {
	Valid       bool             `json:"valid"`
	Diagnostics []jsonDiagnostic `json:"diagnostics"`
}

type jsonDiagnostic struct {
	File     string        `json:"file"`
	Code     diag.Code     `json:"code"`
	Severity diag.Severity `json:"severity"`
	Message  string        `json:"message"`
	jsonRange
	Reference string        `json:"reference,omitempty"`
	Witness   any           `json:"witness,omitzero"`
	Related   []jsonRelated `json:"related,omitempty"`
	Fixes     []jsonFix     `json:"fixes,omitempty"`
}

type jsonRelated struct {
	File    string `json:"file"`
	Message string `json:"message"`
	jsonRange
}

type jsonFix struct {
	Title string     `json:"title"`
	Edits []jsonEdit `json:"edits"`
}

type jsonEdit struct {
	jsonRange
	Text string `json:"text"`
}

type jsonRange struct {
	Start position `json:"start"`
	End   position `json:"end"`
}

// position counts from 1, and columns in code points.
type position struct {
	Line   int `json:"line"`
	Column int `json:"column"`
}

func positionOf(file *source.File, offset int) position {
	p := file.Position(offset, source.CodePoints)
	return position{Line: p.Line + 1, Column: p.Column + 1}
}

func rangeOf(file *source.File, span source.Span) jsonRange {
	return jsonRange{Start: positionOf(file, span.Start), End: positionOf(file, span.End)}
}

// JSON writes reports as one JSON object.
func JSON(w io.Writer, reports []diag.Report) error { return Value(w, ForJSON(reports)) }

// ForJSON is for a result that holds more than diagnostics.
func ForJSON(reports []diag.Report) JSONReport {
	out := JSONReport{Valid: diag.Count(diag.Error, reports...) == 0}
	for _, report := range reports {
		for _, d := range report.Diagnostics {
			out.Diagnostics = append(out.Diagnostics, jsonFor(report.File, d))
		}
	}
	return out
}

// witnessOf is a string, a sequence of calls or nil.
func witnessOf(d diag.Diagnostic) any {
	switch {
	case d.Calls != nil:
		return jsontext.Value(d.Calls)
	case d.Witness != nil:
		return *d.Witness
	}
	return nil
}

func jsonFor(file *source.File, d diag.Diagnostic) jsonDiagnostic {
	path := filepath.ToSlash(file.Path)
	out := jsonDiagnostic{File: path, Code: d.Code, Severity: d.Severity, Message: d.Message, Reference: d.Reference, Witness: witnessOf(d), jsonRange: rangeOf(file, d.Span)}
	for _, related := range d.Related {
		in := related.FileOr(file)
		out.Related = append(out.Related, jsonRelated{File: filepath.ToSlash(in.Path), Message: related.Message, jsonRange: rangeOf(in, related.Span)})
	}
	for _, fix := range d.Fixes {
		edits := make([]jsonEdit, len(fix.Edits))
		for i, edit := range fix.Edits {
			edits[i] = jsonEdit{jsonRange: rangeOf(file, edit.Span), Text: edit.Text}
		}
		out.Fixes = append(out.Fixes, jsonFix{Title: fix.Title, Edits: edits})
	}
	return out
}

// Value writes any command's JSON result. A file's name need not be UTF-8, and is no reason to fail.
func Value(w io.Writer, value any) error {
	text, err := json.Marshal(value, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	if err == nil {
		_, err = fmt.Fprintln(w, jsonval.Inert(string(text)))
	}
	return err
}
