package workspace

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/prove/suite"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// Move is a file or a folder that is about to get another path.
type Move struct{ From, To string }

// PathEdits are the edits, in order, to the paths that are written in one file.
type PathEdits struct {
	File  *source.File
	Edits []diag.Edit
}

// EditsForMoves keeps each path in the known or open files leading to the same file. The edits are to be made before the moves.
func (w *Workspace) EditsForMoves(moves []Move) (all []PathEdits) {
	m := mover{workspace: w, moves: moves}
	for _, move := range moves {
		m.actualFrom = append(m.actualFrom, m.actual(move.From))
	}
	for _, kind := range []Kind{Manifest, Rules, Tests} {
		for _, path := range w.paths(kind) {
			e, err := w.current(path)
			// An edit through a link would change a file that stands elsewhere.
			if info, _ := w.Saved().Lstat(path); err != nil || info != nil && info.Mode()&fs.ModeSymlink != 0 {
				continue
			}
			if edits := m.edits(e.file, kind); edits != nil {
				all = append(all, PathEdits{File: e.file, Edits: edits})
			}
		}
	}
	return all
}

type mover struct {
	workspace *Workspace
	moves     []Move
	// actualFrom has each move's From, with every link among its folders followed.
	actualFrom []string
}

func (m mover) actual(path string) string {
	return filepath.Join(m.workspace.identity(filepath.Dir(path)), filepath.Base(path))
}

func (m mover) edits(file *source.File, kind Kind) (edits []diag.Edit) {
	var written []*syntax.Node
	if kind == Tests {
		root := new(syntax.Parser).Recovered(file).Root
		entry, has := root.Entry("manifest")
		if !has {
			return m.nameManifest(file, root)
		}
		written = append(written, entry.Value)
	} else if compiled, err := m.workspace.compile(file.Path); err == nil {
		recovered := compiled.Recovered()
		written = slices.Clone(recovered.Policies)
		for _, include := range recovered.Includes {
			written = append(written, include.Node)
		}
	}
	for _, n := range written {
		if path := m.respell(file.Path, n.Text); n.Kind == syntax.String && n.Text != "" && path != n.Text {
			edits = append(edits, n.ReplaceText(path)...)
		}
	}
	slices.SortFunc(edits, func(a, b diag.Edit) int { return a.Span.Start - b.Span.Start })
	return slices.Compact(edits) // an alias and its anchor are one string
}

// nameManifest is for a file of tests that names no manifest, and is parted from the one beside it.
func (m mover) nameManifest(file *source.File, root *syntax.Node) []diag.Edit {
	path := m.respell(file.Path, suite.DefaultManifest)
	if _, err := m.workspace.current(m.workspace.Beside(file.Path, suite.DefaultManifest)); err != nil || path == suite.DefaultManifest || len(root.Pairs) == 0 {
		return nil
	}
	start := root.Pairs[0].Key.Span().Start
	separator := file.Newline() + strings.Repeat(" ", file.Position(start, source.Bytes).Column)
	if root.Layout().Flow {
		separator = ", "
	}
	return []diag.Edit{{Span: source.At(start), Text: "manifest: " + root.Layout().Spell(path) + separator}}
}

// respell gives a path that is written in a file as it must be written after the moves.
func (m mover) respell(naming, written string) string {
	target := m.workspace.Beside(naming, written)
	newNaming, newTarget := m.moved(naming), m.moved(target)
	if newNaming == naming && newTarget == target || filepath.Join(filepath.Dir(newNaming), written) == newTarget && !filepath.IsAbs(written) {
		return written
	}
	relative, err := filepath.Rel(filepath.Dir(newNaming), newTarget)
	switch {
	case filepath.IsAbs(written) && newTarget == target:
		return written
	case filepath.IsAbs(written) || err != nil: // another drive has no relative path
		return filepath.ToSlash(newTarget)
	case strings.HasPrefix(written, "./") && filepath.IsLocal(relative):
		return "./" + filepath.ToSlash(relative)
	}
	return filepath.ToSlash(relative)
}

// moved is where a file will be.
func (m mover) moved(path string) string {
	actual := m.actual(path)
	for i, move := range m.moves {
		if below, isMoved := under(move.From, path); isMoved {
			return filepath.Join(move.To, below)
		}
		if below, isMoved := under(m.actualFrom[i], actual); isMoved {
			return filepath.Join(move.To, below)
		}
	}
	return path
}

func under(folder, path string) (below string, isUnder bool) {
	below, err := filepath.Rel(folder, path)
	return below, err == nil && filepath.IsLocal(below)
}
