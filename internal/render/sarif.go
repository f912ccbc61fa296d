package render

import (
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/source"
)

// object is a part of a SARIF log, which nests too deeply for a Go type each.
type object = map[string]any

var (
	sarifLevels = map[diag.Severity]string{diag.Error: "error", diag.Warning: "warning", diag.Info: "note"}
	// In a SARIF message, square brackets start a link.
	linkEscapes = strings.NewReplacer("[", `\[`, "]", `\]`)
)

// SARIF writes reports as a log in SARIF 2.1.0, with a rule for each code that they hold.
func SARIF(w io.Writer, reports []diag.Report, version string) error {
	var codes []diag.Code
	var rules, results []object
	for _, report := range reports {
		for _, d := range report.Diagnostics {
			if info, _ := d.Code.Info(); !slices.Contains(codes, d.Code) {
				codes = append(codes, d.Code)
				rules = append(rules, object{"id": d.Code, "shortDescription": object{"text": info.When}, "help": object{"text": info.Advice}})
			}
			results = append(results, sarifResult(report.File, d, slices.Index(codes, d.Code)))
		}
	}
	return Value(w, object{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": []object{{
		"tool": object{"driver": object{"name": "cloakpipe", "version": version, "rules": rules}}, "columnKind": "unicodeCodePoints", "results": results,
	}}})
}

func sarifResult(file *source.File, d diag.Diagnostic, ruleIndex int) object {
	address := &url.URL{Path: filepath.ToSlash(file.Path)}
	if filepath.IsAbs(file.Path) {
		address.Scheme, address.Path = "file", "/"+strings.TrimPrefix(address.Path, "/")
	}
	artifact := object{"uri": address.String()}
	region := func(span source.Span) object {
		at := rangeOf(file, span)
		return object{"startLine": at.Start.Line, "startColumn": at.Start.Column, "endLine": at.End.Line, "endColumn": at.End.Column}
	}
	location := func(span source.Span) object {
		return object{"physicalLocation": object{"artifactLocation": artifact, "region": region(span)}}
	}
	message := func(text string) object { return object{"text": linkEscapes.Replace(text)} }
	var related, fixes []object
	for _, each := range d.Related {
		related = append(related, location(each.Span))
		related[len(related)-1]["message"] = message(each.Message)
	}
	for _, fix := range d.Fixes {
		var replacements []object
		for _, edit := range fix.Edits {
			replacements = append(replacements, object{"deletedRegion": region(edit.Span), "insertedContent": object{"text": edit.Text}})
		}
		fixes = append(fixes, object{"description": message(fix.Title), "artifactChanges": []object{{"artifactLocation": artifact, "replacements": replacements}}})
	}
	result := object{
		"ruleId": d.Code, "ruleIndex": ruleIndex, "level": sarifLevels[d.Severity], "message": message(d.Message),
		"locations": []object{location(d.Span)}, "relatedLocations": related, "fixes": fixes,
	}
	if d.Witness != nil {
		result["properties"] = object{"witness": *d.Witness}
	}
	return result
}
