package ide

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// RefactoringKind is the group in which an editor lists a refactoring.
type RefactoringKind uint8

// The kinds of refactoring.
const (
	Extract RefactoringKind = iota
	Inline
	Rewrite
)

// Refactoring writes a rule in another way, and changes no decision.
type Refactoring struct {
	Title string
	Kind  RefactoringKind
	Edit  FileEdit
	// Refusal says why it cannot be done here. There is then no Edit.
	Refusal error
}

// Refactorings are those for the innermost rule at offset. Each is compiled before it is offered, so this is not for every keystroke.
func Refactorings(d Document, offset int) []Refactoring {
	g, isManifest := d.(*gateManifest)
	if !isManifest {
		return nil
	}
	r := &refactorer{document: d, workspace: g.workspace, release: g.compiled, manifest: g.compiled.Manifest, file: g.file}
	r.findRules(r.manifest.Root, shape.Slot{Type: r.manifest.Format.Root}, nil)
	for _, at := range slices.Backward(r.sites) {
		if at.entry().Span().Touches(offset) {
			r.comments = new(syntax.Parser).Parse(r.file).AttachedComments()
			return slices.Concat(r.extract(at), r.inline(at, offset), r.restyle(at))
		}
	}
	return nil
}

// refactorer works on the strict tree, since an edit of a guess could do anything.
type refactorer struct {
	document  Document
	workspace *workspace.Workspace
	release   *workspace.Release
	manifest  *manifest.Manifest
	file      *source.File
	comments  []syntax.Comment
	// sites are the rules without an error, each before those inside it.
	sites []site
}

// site is the path from the root to a value that is written in place.
type site []step

type step struct {
	syntax.Pair
	parent *syntax.Node
	// isNamed is true if the key is the author's choice, as an argument's is.
	isNamed bool
}

func (s site) entry() step        { return s[len(s)-1] }
func (s site) node() *syntax.Node { return s.entry().Value }
func (s site) isNamedRule() bool  { return len(s) == 2 && s[0].Key.Text == rulesKey }

func (r *refactorer) findRules(n *syntax.Node, slot shape.Slot, path site) {
	if slot.Type == nil {
		return
	}
	if slot.Type.Go == reflect.TypeFor[manifest.RuleSpec]() && len(n.Pairs) > 0 && !n.Uncertain && !r.hasErrorIn(path.entry().Span()) {
		r.sites = append(r.sites, slices.Clone(path))
	}
	for _, entry := range writtenEntries(n) {
		if entry.Key == nil || !entry.IsMerge() {
			r.findRules(entry.Value, slot.Child(entry), append(path, step{Pair: entry, parent: n, isNamed: slot.Is(shape.KindMap)}))
		}
	}
}

// writtenEntries are a mapping's pairs, or a list's items with no key.
func writtenEntries(n *syntax.Node) []syntax.Pair {
	entries := slices.Clip(n.Pairs)
	for _, item := range n.Items {
		entries = append(entries, syntax.Pair{Value: item})
	}
	return entries
}

func (r *refactorer) hasErrorIn(span source.Span) bool {
	return slices.ContainsFunc(r.manifest.Report.Diagnostics, func(d diag.Diagnostic) bool { return d.Severity == diag.Error && span.Touches(d.Span.Start) })
}

// offer makes a refactoring of some edits, or refuses it if they do more than they should.
func (r *refactorer) offer(kind RefactoringKind, title string, edits ...diag.Edit) Refactoring {
	slices.SortStableFunc(edits, func(a, b diag.Edit) int { return cmp.Compare(a.Span.Start, b.Span.Start) })
	edited := source.New(r.file.Path, diag.Fix{Edits: edits}.Apply(r.file.Text))
	if err := cmp.Or(r.checkCommentsKept(edited, edits), r.checkMeaningKept(edited)); err != nil {
		return Refactoring{Title: title, Kind: kind, Refusal: err}
	}
	return Refactoring{Title: title, Kind: kind, Edit: FileEdit{File: r.file, Edits: edits}}
}

func (r *refactorer) checkCommentsKept(edited *source.File, edits []diag.Edit) error {
	spare := map[string]int{}
	for _, span := range new(syntax.Parser).Parse(edited).Comments() {
		spare[span.In(edited.Text)]++
	}
	for _, c := range r.comments {
		spare[c.Span.In(r.file.Text)]--
	}
	for _, c := range r.comments {
		if spare[c.Span.In(r.file.Text)] < 0 && slices.ContainsFunc(edits, func(edit diag.Edit) bool { return edit.Span.Covers(c.Span) }) {
			return fmt.Errorf("the comment on line %d would be lost; move it above the rule first", lineOf(r.file, c.Span.Start))
		}
	}
	return nil
}

var (
	errOtherRule  = errors.New("this would change or break another rule, such as one that shares this text through an alias")
	errIgnoreLost = errors.New("a `cloakpipe: ignore` comment would no longer stand beside its warning")
)

func (r *refactorer) checkMeaningKept(edited *source.File) error {
	trial := r.workspace.With(edited)
	after, err := trial.Release(edited.Path)
	switch {
	case err != nil:
		return err
	case diag.Count(diag.Error, after.Reports...) != diag.Count(diag.Error, r.release.Reports...), !haveSameRules(r.manifest, after.Manifest):
		return errOtherRule
	case strings.Contains(edited.Text, "cloakpipe:") && unusedIgnores(trial, after) > unusedIgnores(r.workspace, r.release):
		return errIgnoreLost
	}
	return nil
}

func unusedIgnores(w *workspace.Workspace, release *workspace.Release) (count int) {
	for _, d := range w.ReviewManifest(release).Diagnostics {
		if d.Code == diag.UnusedIgnore {
			count++
		}
	}
	return count
}

// haveSameRules lets a named rule come or go. One that stays must be the same, since other files may use it.
func haveSameRules(before, after *manifest.Manifest) bool {
	for _, named := range before.Rules {
		if other := after.NamedRule(named.Name); other != nil && !isSameRule(named.Rule, other.Rule) {
			return false
		}
	}
	return slices.EqualFunc(before.Resources, after.Resources, isSameRule) &&
		slices.EqualFunc(before.Tools, after.Tools, func(a, b *manifest.Tool) bool { return isSameRule(a.Args, b.Args) }) &&
		slices.EqualFunc(before.Prompts, after.Prompts, func(a, b *manifest.Prompt) bool { return isSameRule(a.Args, b.Args) })
}

func isSameRule(a, b *rule.Rule) bool { return rule.Equal(a, b) && haveSameHints(a, b) }

func haveSameHints(a, b *rule.Rule) bool {
	return a.Hint == b.Hint && slices.EqualFunc(a.Inner(), b.Inner(), haveSameHints)
}
