// Package ide answers an editor's questions, in byte offsets. It works on recovered trees, so that a half-typed file
// gets answers too, and takes every key, choice and explanation from the formats' Go types.
package ide

import (
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

// Document is a file that the editor asks about. It is good until the workspace changes.
type Document interface {
	File() *source.File
	Complete(offset int) []Completion
	// Hover is Markdown about the span at offset, or "".
	Hover(offset int) (markdown string, about source.Span)
	// Actions are the quick fixes for the diagnostics that meet a span.
	Actions(within source.Span) []Action
	// Tokens are in order, and none overlap. One may run over several lines.
	Tokens(within source.Span) []Token
	Symbols() []Symbol
	// Folds are spans of several lines.
	Folds() []source.Span
	Hints(within source.Span) []Hint
	Links() []Link
	Lenses() []Lens

	// nameAt is what the name at offset stands for, or nil.
	nameAt(offset int) *name
}

// Kind is what a completion, a symbol or a token is. An editor picks an icon or a colour by it.
type Kind uint8

// The kinds.
const (
	KindKey Kind = iota
	KindChoice
	KindSnippet
	KindFile
	KindRelease
	KindTool
	KindArgument
	KindPolicy
	KindVariable
	KindMember
	KindFunction
	KindKeyword
	KindOperator
	KindType
	KindString
	KindNumber
	KindComment
	KindAnnotation
	KindRegexp
	KindMark
)

// Location is a span in some file.
type Location struct {
	File *source.File
	Span source.Span
}

// FileEdit is the edits of one file, in order.
type FileEdit struct {
	File  *source.File
	Edits []diag.Edit
	// IsNew is true for a file that must be created first.
	IsNew bool
}

// Hint is a word that the editor shows at an offset.
type Hint struct {
	Offset     int
	Label, Why string
}

// Lens is a line about tests, shown above a span.
type Lens struct {
	Span  source.Span
	Title string
}

// Link leads from a span to a file.
type Link struct {
	Span source.Span
	Path string
	// Line counts from 1. It is 0 for a link to the whole file.
	Line int
}
