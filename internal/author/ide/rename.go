package ide

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/condition"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/template"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// ErrNoName says that there is nothing to rename at a place.
var ErrNoName = errors.New("only an argument, a tool, a prompt or the release can be renamed")

// PrepareRename gives the name at offset and its span, or the reason why it cannot be renamed.
func PrepareRename(d Document, offset int) (current string, span source.Span, err error) {
	named := d.nameAt(offset)
	r, err := newRenaming(named)
	if err != nil {
		return "", span, err
	}
	return r.declaration().Text, named.span, nil
}

// Rename gives the edits that change a name everywhere, or the reason why they would change more than that.
func Rename(d Document, offset int, newName string) ([]FileEdit, error) {
	r, err := newRenaming(d.nameAt(offset))
	if err != nil || newName == r.declaration().Text {
		return nil, err
	}
	if err := cmp.Or(r.checkFree(newName), r.checkSpelling(newName), r.checkFreeInPolicy(newName)); err != nil {
		return nil, err
	}
	edits := []FileEdit{{File: r.file(), Edits: r.manifestEdits(newName)}}
	inPolicy, err := r.policyEdits(newName)
	if inPolicy != nil {
		edits = append(edits, FileEdit{File: r.release.Policy.Report.File, Edits: inPolicy})
	}
	inTests, testsErr := r.testEdits(newName)
	err = cmp.Or(err, testsErr)
	if err != nil {
		return nil, err
	}
	return append(edits, inTests...), nil
}

// renaming is a target that is being renamed.
type renaming struct {
	target
	// peers are its release and the others that name the same policy.
	peers []target
	// references are all the references in that policy.
	references []reference
}

func newRenaming(named *name) (*renaming, error) {
	if named == nil || len(named.targets) == 0 {
		return nil, ErrNoName
	}
	r := &renaming{target: named.targets[0]}
	if err := r.checkOneFile(); err != nil {
		return nil, err
	}
	if r.isPrompt {
		return r, cmp.Or(r.checkAnchors(), r.checkWholeValues())
	}
	if set := r.release.Policy; set != nil {
		r.references = referencesIn(set)
		for _, release := range recoveredReleasesOf(r.workspace, set.Report.File.Path) {
			r.peers = append(r.peers, target{release: release})
		}
	}
	return r, cmp.Or(r.checkNothingHidden(), r.checkAnchors(), r.checkWholeValues(), r.checkSharedPolicy(r.declaration().Text))
}

// checkOneFile refuses a name that other manifests may share, or that several policy files may use.
func (r *renaming) checkOneFile() error {
	declared := r.declaration()
	if declared.File() != r.file() {
		return fmt.Errorf("%s is declared in %s, which other manifests may include", diag.Quote(declared.Text), diag.Printable(filepath.Base(declared.File().Path)))
	}
	if len(r.release.PolicyPaths) > 1 && !r.isPrompt {
		return fmt.Errorf("%s may be used in several policy files", diag.Quote(declared.Text))
	}
	isInNamedRule := slices.ContainsFunc(r.release.Manifest.Rules, func(named *manifest.NamedRule) bool {
		return named.Rule.Written.File() == r.file() && named.Rule.Written.Span().Covers(declared.Span())
	})
	if isInNamedRule {
		return fmt.Errorf("%s is declared in a named rule, which other tools may use", diag.Quote(declared.Text))
	}
	return nil
}

func (r *renaming) parentPath() []string { return r.path[:len(r.path)-1] }

// pathAs is the target's path with another last name.
func (r *renaming) pathAs(name string) []string { return append(slices.Clip(r.parentPath()), name) }

func lineOf(file *source.File, offset int) int { return file.LineOf(offset) + 1 }

// aliasOver is an alias that repeats the text at span somewhere else, or nil.
func aliasOver(aliases []*syntax.Node, span source.Span) *syntax.Node {
	for _, alias := range aliases {
		if alias.Resolve().Span().Covers(span) || alias.Span().Covers(span) {
			return alias
		}
	}
	return nil
}

func (r *renaming) checkAnchors() error {
	root, declared := r.release.Manifest.Root, r.declaration()
	aliases := root.Aliases()
	for _, m := range r.mentions() {
		if alias := aliasOver(aliases, m.node.Span()); alias != nil {
			return fmt.Errorf("%s is shared through the alias %s on line %d, so renaming it would change that place too; write it out first",
				diag.Quote(declared.Text), diag.Quote(alias.Written()), lineOf(r.file(), alias.Span().Start))
		}
	}
	if c := syntax.CursorAt(r.file(), root, declared.Span().Start); c.Side == syntax.AtKey && c.Parent.Merges(declared.Text) {
		return fmt.Errorf("%s overrides an entry that `<<` merges in, which would come back under the old name", diag.Quote(declared.Text))
	}
	return nil
}

// checkWholeValues finds where an object is compared as a whole, with a value whose members keep their names.
func (r *renaming) checkWholeValues() error {
	for depth := range r.path {
		if outer := ruleAt(r.tool, r.path[:depth]); slices.ContainsFunc(outer.Alternatives(), isComparedWhole) {
			return fmt.Errorf("%s is compared as a whole, with values whose members would keep the old name", diag.Quote(outer.Key.Text))
		}
	}
	return r.checkWholeValuesInPolicy()
}

func isComparedWhole(r *rule.Rule) bool {
	return (r.Values() != nil || r.Context != nil) && (r.CanBe(rule.Object) || r.CanBe(rule.Array))
}

func (r *renaming) checkFree(name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return errors.New("a name cannot be blank")
	case r.tool == nil:
	case r.path == nil && r.isPrompt && r.release.Manifest.Prompt(name) != nil:
		return fmt.Errorf("there is already a prompt %s", diag.Quote(name))
	case r.path == nil && !r.isPrompt && r.release.Manifest.Tool(name) != nil:
		return fmt.Errorf("there is already a tool %s", diag.Quote(name))
	case r.path == nil:
	case ruleAt(r.tool, r.pathAs(name)) != nil:
		return fmt.Errorf("%s already has %s", diag.Quote(ruleAt(r.tool, r.parentPath()).Key.Text), diag.Quote(name))
	case slices.ContainsFunc(mentionsIn(r.tool), func(m mention) bool { return slices.Equal(m.path, r.pathAs(name)) }):
		return fmt.Errorf("the tool already reads something else as %s", diag.Quote(name))
	}
	return nil
}

func (r *renaming) checkSpelling(name string) error {
	for _, m := range r.mentions() {
		isFirst, why := len(m.path) == 1, ""
		switch {
		case m.holds != manifest.HoldsTemplate && m.holds != manifest.HoldsCondition:
		case !lang.IsName(name):
			why = "a name there has only the letters a to z, digits, `_` and `-`"
		case m.holds == manifest.HoldsCondition && isFirst && !condition.CanStartPath(name):
			why = "a name there starts with a letter or `_`"
		case m.holds == manifest.HoldsTemplate && isFirst && m.hasMore && name+"." == template.TaskPrefix:
			why = "that would be the task context"
		}
		if why != "" {
			return fmt.Errorf("the %s on line %d cannot spell %s: %s", m.holds, lineOf(r.file(), m.span().Start), diag.Quote(name), why)
		}
	}
	return nil
}

func (r *renaming) manifestEdits(name string) (edits []diag.Edit) {
	inValues := map[*syntax.Node][]diag.Edit{}
	for _, m := range r.mentions() {
		inValues[m.node] = append(inValues[m.node], diag.Edit{Span: m.part, Text: name})
	}
	for n, inValue := range inValues {
		edits = append(edits, n.Rewrite(inValue...)...)
	}
	slices.SortFunc(edits, func(a, b diag.Edit) int { return cmp.Compare(a.Span.Start, b.Span.Start) })
	return edits
}
