package render

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/explain"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// object is a part of a SARIF log, which nests too deeply for a Go type each.
type object = map[string]any

var (
	sarifLevels = map[diag.Severity]string{diag.Error: "error", diag.Warning: "warning", diag.Info: "note"}
	// In a SARIF message, square brackets start a link, unless an odd number of backslashes stands before them.
	bracket = lazy.Regexp(`(\\*)([\[\]])`)
)

// SARIF writes reports as a log in SARIF 2.1.0, with a rule for each code that they hold.
func SARIF(w io.Writer, reports []diag.Report, version string, inRepository RepositoryPath) error {
	var codes []diag.Code
	var rules, results []object
	for _, report := range reports {
		uri := sarifURI(inRepository(report.File.Path))
		fingerprints := fingerprintsOf(report, uri)
		for i, d := range report.Diagnostics {
			if !slices.Contains(codes, d.Code) {
				codes = append(codes, d.Code)
				rules = append(rules, sarifRule(d.Code))
			}
			result := sarifResult(report.File, uri, d, inRepository)
			result["ruleIndex"] = slices.Index(codes, d.Code)
			// GitHub reads no other key.
			result["partialFingerprints"] = object{"primaryLocationLineHash": fingerprints[i]}
			results = append(results, result)
		}
	}
	return Value(w, object{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": []object{{
		"tool": object{"driver": object{"name": "cloakpipe", "version": version, "rules": rules}}, "columnKind": "unicodeCodePoints", "results": results,
	}}})
}

func sarifRule(code diag.Code) object {
	lesson, _ := explain.Of(code) // every code has one
	return object{
		"id":               code,
		"shortDescription": object{"text": lesson.When},
		"fullDescription":  object{"text": lesson.When + " " + lesson.Why},
		"help":             object{"text": lesson.String() + "\nWhat to do: " + lesson.Advice + "."},
	}
}

// fingerprintsOf identifies each diagnostic by its code and the text that it is on, so that it stays the same when lines move.
// Equal ones are numbered in the order of the file.
func fingerprintsOf(report diag.Report, uri string) []string {
	file := report.File
	var fingerprints []string
	seen := map[string]int{}
	lineHashes := map[int][sha256.Size]byte{} // one line may be a whole JSON file
	for _, d := range report.Diagnostics {
		line := file.LineOf(d.Span.Start)
		if _, has := lineHashes[line]; !has {
			lineHashes[line] = sha256.Sum256([]byte(strings.TrimSpace(file.Line(line).In(file.Text))))
		}
		// The message is left out, since it may name a line or list other names.
		marked, _, _ := strings.Cut(d.Span.In(file.Text), "\n")
		sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %x %q", uri, d.Code, lineHashes[line], strings.TrimSpace(marked)))
		hash := hex.EncodeToString(sum[:8])
		seen[hash]++
		fingerprints = append(fingerprints, fmt.Sprintf("%s:%d", hash, seen[hash]))
	}
	return fingerprints
}

func sarifURI(path string) string {
	address := &url.URL{Path: filepath.ToSlash(path)}
	if filepath.IsAbs(path) {
		address.Scheme, address.Path = "file", "/"+strings.TrimPrefix(address.Path, "/")
	}
	return address.String()
}

func sarifResult(file *source.File, uri string, d diag.Diagnostic, inRepository RepositoryPath) object {
	artifact := object{"uri": uri}
	region := func(file *source.File, span source.Span) object {
		at := rangeOf(file, span)
		return object{"startLine": at.Start.Line, "startColumn": at.Start.Column, "endLine": at.End.Line, "endColumn": at.End.Column}
	}
	location := func(file *source.File, uri string, span source.Span) object {
		return object{"physicalLocation": object{"artifactLocation": object{"uri": uri}, "region": region(file, span)}}
	}
	message := func(text string) object { return object{"text": bracket().ReplaceAllString(text, `$1$1\$2`)} }
	var related, fixes []object
	for _, each := range d.Related {
		in := each.FileOr(file)
		related = append(related, location(in, sarifURI(inRepository(in.Path)), each.Span))
		related[len(related)-1]["message"] = message(each.Message)
	}
	for _, fix := range d.Fixes {
		var replacements []object
		for _, edit := range fix.Edits {
			replacements = append(replacements, object{"deletedRegion": region(file, edit.Span), "insertedContent": object{"text": edit.Text}})
		}
		fixes = append(fixes, object{"description": message(fix.Title), "artifactChanges": []object{{"artifactLocation": artifact, "replacements": replacements}}})
	}
	result := object{
		"ruleId": d.Code, "level": sarifLevels[d.Severity], "message": message(d.Message),
		"locations": []object{location(file, uri, d.Span)}, "relatedLocations": related, "fixes": fixes,
	}
	if witness := witnessOf(d); witness != nil {
		result["properties"] = object{"witness": witness}
	}
	return result
}
