// Package yamlfmt gives a YAML file one layout. It changes only white space and a block scalar's indentation indicator.
// It never joins or splits a line, so a comment that silences a warning stays beside the same text.
//
// The reader cuts the text into tokens, and decides the indentation of each line. Then align places the tokens
// within the lines, and the result is parsed and compared with the original.
package yamlfmt

import (
	"errors"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// Result is a formatted file.
type Result struct {
	// File has the encoding of the original.
	File *source.File
	// Edits lead from the original's text to File's. There are none if it was formatted already.
	Edits []diag.Edit
}

// SyntaxError is why a file that does not parse is not formatted.
type SyntaxError struct{ Report diag.Report }

func (e SyntaxError) Error() string { return e.Report.Diagnostics[0].Message }

var (
	errEncoding = errors.New("it has bytes that do not fit its byte-order mark, and they would be lost; save it as UTF-8")
	errChanged  = errors.New("the formatted text would not be read with the same values and comments")
)

// Format lays out a YAML file. JSON stays as it is, and so does a file that is one scalar, as almost any other text would be.
func Format(file *source.File) (Result, error) {
	unchanged := Result{File: file}
	document := new(syntax.Parser).Parse(file)
	switch {
	case len(document.Diagnostics) > 0:
		return unchanged, SyntaxError{diag.NewReport(file, document.Diagnostics)}
	case document.Root.IsJSON(), document.Root.IsScalar() && !document.Root.IsEmpty():
		return unchanged, nil
	}
	tokens := read(file.Text, document.Root)
	align(tokens)
	edits := spacing(file, tokens)
	if len(edits) == 0 {
		return unchanged, nil
	}
	if !survivesSaving(file) {
		return unchanged, errEncoding
	}
	formatted := file.Edited(withOwnLineEnds(file, diag.Fix{Edits: edits}.Apply(file.Text)))
	if !isSameDocument(document, new(syntax.Parser).Parse(formatted), file, formatted) {
		return unchanged, errChanged
	}
	return Result{File: formatted, Edits: edits}, nil
}

// survivesSaving is false if reading the file has replaced bytes that could not be decoded.
func survivesSaving(file *source.File) bool {
	return strings.ReplaceAll(file.Edited(file.Text).Saved, "\r", "\n") == strings.ReplaceAll(file.Saved, "\r", "\n")
}

// withOwnLineEnds gives back the lone carriage returns that a file's Text shows as line feeds.
func withOwnLineEnds(file *source.File, text string) string {
	if strings.Contains(file.Text, "\n") && !strings.Contains(file.Saved, "\n") {
		return strings.ReplaceAll(text, "\n", "\r")
	}
	return text
}

func isSameDocument(before, after *syntax.Document, old, formatted *source.File) bool {
	return len(after.Diagnostics) == 0 && isSameNode(before.Root, after.Root) &&
		slices.EqualFunc(before.Comments(), after.Comments(), func(a, b source.Span) bool { return a.In(old.Text) == b.In(formatted.Text) })
}

// isSameNode compares what is written, which settles the value and so the digest, without expanding an alias.
func isSameNode(a, b *syntax.Node) bool {
	return a.Kind == b.Kind && a.Style == b.Style && a.Text == b.Text && anchorOf(a) == anchorOf(b) &&
		slices.EqualFunc(a.Items, b.Items, isSameNode) &&
		slices.EqualFunc(a.Pairs, b.Pairs, func(a, b syntax.Pair) bool { return isSameNode(a.Key, b.Key) && isSameNode(a.Value, b.Value) })
}

func anchorOf(n *syntax.Node) string {
	if name, has := n.Anchor(); has {
		return name.In(n.File().Text)
	}
	return ""
}

// spacing is the edits that put each token in its place.
func spacing(file *source.File, tokens []*token) (edits []diag.Edit) {
	newline, end := file.Newline(), 0
	replace := func(span source.Span, text string) {
		if span.In(file.Text) != text {
			edits = append(edits, narrowed(file.Text, diag.Edit{Span: span, Text: text}))
		}
	}
	for _, t := range tokens {
		replace(source.Span{Start: end, End: t.span.End}, strings.Repeat(newline, t.breaks)+strings.Repeat(" ", t.spaces())+t.text)
		end = t.span.End
	}
	if len(tokens) == 0 {
		newline = ""
	}
	replace(source.Span{Start: end, End: len(file.Text)}, newline)
	return edits
}

// narrowed leaves out what an edit keeps at either end, but does not cut a CRLF in two.
func narrowed(text string, edit diag.Edit) diag.Edit {
	for edit.Span.Len() > 0 && edit.Text != "" && text[edit.Span.End-1] == edit.Text[len(edit.Text)-1] {
		if strings.HasSuffix(edit.Span.In(text), "\r\n") != strings.HasSuffix(edit.Text, "\r\n") {
			break
		}
		edit.Span.End--
		edit.Text = edit.Text[:len(edit.Text)-1]
	}
	for edit.Span.Len() > 0 && edit.Text != "" && text[edit.Span.Start] == edit.Text[0] {
		edit.Span.Start++
		edit.Text = edit.Text[1:]
	}
	return edit
}
