package workspace

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/spell"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

var errSelf = errors.New("it is this file itself")

// pathKind is what the paths under one key should lead to.
type pathKind struct {
	noun       string
	unreadable diag.Code
	// isUsualName reports whether a file's name is like that of such a file.
	isUsualName func(name string) bool
}

var (
	policyPaths = pathKind{noun: "policy", unreadable: diag.PolicyUnreadable, isUsualName: func(name string) bool { return strings.EqualFold(path.Ext(name), ".cedar") }}
	rulesPaths  = pathKind{noun: "rules file", unreadable: diag.IncludeUnreadable, isUsualName: manifest.IsRulesFile}
)

// unreadablePath names the path as it is written, so that the message is the same from any folder.
func (w *Workspace) unreadablePath(kind pathKind, written *syntax.Node, err error) diag.Diagnostic {
	d := diag.Errorf(kind.unreadable, written.TextSpan(), "the %s %s cannot be read: %s", kind.noun, diag.Quote(written.Text), files.WhyUnreadable(err))
	if strings.Contains(written.Text, `\`) {
		d.Message += "; write the path with `/`, which works on every system"
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return d
	}
	near := w.pathsLike(kind, written.File().Path, written.Text)
	for _, meant := range near {
		d = d.WithFix("change to "+diag.Quote(meant), written.ReplaceText(meant)...)
	}
	return d.WithGuesses(near...)
}

// pathsLike are the files that a missing file's path may stand for: near misses, and else files of its name in a folder nearby.
func (w *Workspace) pathsLike(kind pathKind, naming, written string) []string {
	wanted := path.Clean(strings.ReplaceAll(written, `\`, "/"))
	folder, name := path.Split(wanted)
	candidates := w.pathsUnder(kind, w.Beside(naming, "."))
	for _, other := range []string{folder, "../"} {
		entries, _ := w.Saved().ReadDir(w.Beside(naming, other)) // a folder that cannot be read has nothing to offer
		for _, entry := range entries {
			// A policy may have any name.
			hasSameEnding := kind.unreadable == diag.PolicyUnreadable && other == folder && path.Ext(entry.Name()) == path.Ext(name)
			if kind.isUsualName(entry.Name()) || hasSameEnding {
				candidates = append(candidates, other+entry.Name())
			}
		}
	}
	slices.Sort(candidates)
	candidates = slices.DeleteFunc(slices.Compact(candidates), func(candidate string) bool {
		at := w.Beside(naming, candidate)
		_, err := files.StatRegular(w.Saved(), at)
		return err != nil || at == naming
	})
	near := spell.Nearest(wanted, candidates)
	if near == nil {
		near = slices.DeleteFunc(candidates, func(candidate string) bool { return spell.Nearest(stem(name), []string{stem(candidate)}) == nil })
	}
	for i, each := range near {
		if strings.HasPrefix(written, "./") && filepath.IsLocal(each) {
			near[i] = "./" + each
		}
	}
	return near
}

func stem(file string) string {
	return strings.TrimSuffix(strings.TrimSuffix(path.Base(file), path.Ext(file)), ".cloakpipe.rules")
}

// pathsUnder lists the files of a kind in a folder and in those just under it, as paths from there.
func (w *Workspace) pathsUnder(kind pathKind, folder string) (paths []string) {
	entries, _ := w.Saved().ReadDir(folder) // a folder that cannot be read has nothing to offer
	for _, entry := range entries {
		paths = append(paths, entry.Name())
		if entry.Type().IsRegular() {
			continue
		}
		below, _ := w.Saved().ReadDir(folder + string(filepath.Separator) + entry.Name())
		for _, child := range below {
			paths = append(paths, entry.Name()+"/"+child.Name())
		}
	}
	return slices.DeleteFunc(paths, func(each string) bool { return !kind.isUsualName(each) })
}

// identity is the same for every spelling of a path.
func (w *Workspace) identity(path string) string { return w.Saved().Canonical(path) }

// isAmong reports whether some paths have one that leads to the same file as path.
func (w *Workspace) isAmong(path string, paths []string) bool {
	if len(paths) == 0 || slices.Contains(paths, path) {
		return len(paths) > 0
	}
	identity := w.identity(path)
	return slices.ContainsFunc(paths, func(other string) bool { return w.identity(other) == identity })
}
