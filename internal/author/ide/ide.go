// Package ide answers an editor's questions, in byte offsets. It works on recovered, so that a half-typed file
// gets answers too, and takes every key, choice and explanation from the formats' Go types.
package ide

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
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

// Open gives nil for a file that is none of ours, or cannot be read. Each kind of file has its Document.
func Open(w *workspace.Workspace, path string) Document {
	kind := w.Kind(path)
	if kind == workspace.Manifest {
		release, err := w.Release(path)
		if err != nil {
			return nil
		}
		if release.Manifest.Recovered().IsLegacy() {
			return newLegacyDocument(release.Manifest, w.ReviewManifest(release))
		}
		return newGateManifest(w, release)
	}
	if kind == workspace.Tests {
		run, err := w.Run(path)
		if err != nil {
			return nil
		}
		return newTestsFile(w, run)
	}
	if kind == workspace.Plugin {
		m, err := w.Plugin(path)
		if err != nil {
			return nil
		}
		return newPluginDocument(m)
	}
	releases := recoveredReleasesOf(w, path)
	if kind != workspace.Policy && len(releases) == 0 {
		return nil
	}
	set, err := w.Policy(path)
	if err != nil {
		return nil
	}
	return &policyFile{workspace: w, set: set, releases: releases}
}

func recovered(w *workspace.Workspace) []*workspace.Release {
	releases := w.Releases()
	for i, release := range releases {
		releases[i] = w.Recovered(release)
	}
	return releases
}

func recoveredReleasesOf(w *workspace.Workspace, policyPath string) []*workspace.Release {
	policy, err := w.Saved().Stat(policyPath)
	isThePolicy := func(path string) bool {
		other, _ := w.Saved().Stat(path) // it is nil after an error, and then not the same
		return path == policyPath || err == nil && policy.Same(other)
	}
	return slices.DeleteFunc(recovered(w), func(release *workspace.Release) bool {
		return !isThePolicy(release.PolicyPath)
	})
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
	// IsNew: the file is empty, and must be created first.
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
}
