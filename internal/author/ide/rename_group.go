package ide

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// renameGroup is all the targets that share a declaration, and so can only be renamed together.
type renameGroup struct {
	*search
	oldName string
	// word finds the old name in a text that could not be parsed.
	word    *regexp.Regexp
	members []*renaming
	// inRelease has the members by the file of their release.
	inRelease map[*source.File][]*renaming
	peers     map[*source.File][]*workspace.Release
	aliases   map[*manifest.Manifest][]*syntax.Node
}

func emptyRenameGroup(w *workspace.Workspace, oldName string) *renameGroup {
	return &renameGroup{
		search: newSearch(w), oldName: oldName, word: regexp.MustCompile(`(^|\W)` + regexp.QuoteMeta(oldName) + `(_1h|_24h)?(\W|$)`),
		inRelease: map[*source.File][]*renaming{}, peers: map[*source.File][]*workspace.Release{}, aliases: map[*manifest.Manifest][]*syntax.Node{},
	}
}

func newRenameGroup(named *name) (*renameGroup, error) {
	if named == nil || len(named.targets) == 0 {
		return nil, ErrNoName
	}
	first := named.targets[0]
	g := emptyRenameGroup(first.workspace, first.declaration().Text)
	for _, t := range g.sharers(first) {
		r := &renaming{target: t, group: g}
		if t.isInPolicies() {
			r.references = g.referencesFor(t.release)
		}
		g.members = append(g.members, r)
		g.inRelease[t.file()] = append(g.inRelease[t.file()], r)
	}
	for _, r := range g.members {
		if err := r.check(); err != nil {
			return nil, g.explain(r, err)
		}
	}
	return g, g.checkNoIncludeHidden()
}

// explain adds to a refusal the file that it is about, if that is not the one in which the rename was asked for.
func (g *renameGroup) explain(r *renaming, refusal error) error {
	from := g.members[0].file()
	if r.file() == from {
		return refusal
	}
	path, err := filepath.Rel(filepath.Dir(from.Path), r.file().Path)
	if err != nil {
		path = r.file().Path
	}
	return fmt.Errorf("in %s, which shares this name, %w", diag.Printable(filepath.ToSlash(path)), refusal)
}

// peersOf are the releases that name a policy file.
func (g *renameGroup) peersOf(policy *source.File) []*workspace.Release {
	if _, isKnown := g.peers[policy]; !isKnown {
		g.peers[policy] = releasesNaming(g.workspace, policy.Path, g.allReleases())
	}
	return g.peers[policy]
}

func (g *renameGroup) aliasesIn(file *manifest.Manifest) []*syntax.Node {
	if _, isKnown := g.aliases[file]; !isKnown {
		g.aliases[file] = file.Root.Aliases()
	}
	return g.aliases[file]
}

// merge gives each file one list of edits, in order and without repeats.
func (g *renameGroup) merge(edits []FileEdit) (merged []FileEdit, err error) {
	index := map[string]int{}
	for _, edit := range edits {
		identity := g.identity(edit.File)
		if _, has := index[identity]; !has {
			index[identity] = len(merged)
			merged = append(merged, FileEdit{File: edit.File})
		}
		merged[index[identity]].Edits = append(merged[index[identity]].Edits, edit.Edits...)
	}
	for _, release := range g.releases {
		for _, report := range release.Reports {
			if i, isEdited := index[g.identity(report.File)]; isEdited && merged[i].File.Text != report.File.Text {
				return nil, fmt.Errorf("%s has unsaved changes, but another file reads its saved text through a link; save it first", diag.Printable(filepath.Base(merged[i].File.Path)))
			}
		}
	}
	for i, file := range merged {
		slices.SortFunc(file.Edits, func(a, b diag.Edit) int { return cmp.Compare(a.Span.Start, b.Span.Start) })
		distinct := slices.Compact(file.Edits)
		for j := 1; j < len(distinct); j++ {
			if distinct[j].Span.Start < distinct[j-1].Span.End {
				return nil, fmt.Errorf("the value at %s has the old name twice, and would need quotes with the new name; put it in quotes first", placeIn(file.File, distinct[j].Span.Start))
			}
		}
		merged[i].Edits = distinct
	}
	return merged, nil
}
