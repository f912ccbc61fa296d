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
var ErrNoName = errors.New("only an argument, a tool, a prompt, a named rule, a mark, an anchor or the release can be renamed")

// PrepareRename gives the name at offset and its span, or the reason why it cannot be renamed.
func PrepareRename(d Document, offset int) (current string, span source.Span, err error) {
	named := d.nameAt(offset)
	if named.isAnchor() {
		return named.span.In(d.File().Text), named.span, nil
	}
	if named != nil && named.mark != nil {
		_, _, err = named.mark.renameGroup()
		return named.mark.name, named.span, err
	}
	all, err := newRenameGroup(named)
	if err != nil {
		return "", span, err
	}
	return all.oldName, named.span, nil
}

// Rename gives the edits that change a name everywhere, or the reason why they would change more than that.
func Rename(d Document, offset int, newName string) ([]FileEdit, error) {
	named := d.nameAt(offset)
	if named.isAnchor() {
		return renameAnchor(named, newName)
	}
	if named != nil && named.mark != nil {
		return named.mark.rename(newName)
	}
	all, err := newRenameGroup(named)
	if err != nil || newName == all.oldName {
		return nil, err
	}
	var edits []FileEdit
	for _, r := range all.members {
		own, err := r.edits(newName)
		if err != nil {
			return nil, all.explain(r, err)
		}
		edits = append(edits, own...)
	}
	return all.merge(edits)
}

// renaming is one target that is being renamed.
type renaming struct {
	target
	group *renameGroup
	// references are all those in its release's policies, if a policy can name it.
	references []reference
}

// check finds what forbids a rename, whatever the new name.
func (r *renaming) check() error {
	switch {
	case r.isNamedRule():
		return cmp.Or(r.checkNoUseHidden(), r.checkRuleAliases())
	case !r.isInPolicies():
		return cmp.Or(r.checkAnchors(), r.checkWholeValues(), r.checkRulesInClaims())
	}
	return cmp.Or(r.checkNothingHidden(), r.checkAnchors(), r.checkWholeValues(), r.checkToolMentions(), r.checkRulesInClaims(), r.checkSharedPolicy(r.group.oldName))
}

func (r *renaming) edits(name string) ([]FileEdit, error) {
	if err := cmp.Or(r.checkFree(name), r.checkSpelling(name), r.checkOperands(name), r.checkToolNotMentioned(name), r.checkFreeInPolicy(name)); err != nil {
		return nil, err
	}
	inPolicies, policyErr := r.policyEdits(name)
	inTests, testsErr := r.testEdits(name)
	keepingName, serverErr := r.nameOnServerEdits(name)
	return slices.Concat(r.manifestEdits(name), keepingName, inPolicies, inTests), cmp.Or(policyErr, testsErr, serverErr)
}

// fileOf is the manifest or the included file in which a node is written.
func (t target) fileOf(n *syntax.Node) *manifest.Manifest {
	files := t.release.Manifest.Files()
	return files[slices.IndexFunc(files, func(file *manifest.Manifest) bool { return file.Report.File == n.File() })]
}

func (r *renaming) parentPath() []string { return r.path[:len(r.path)-1] }

// pathAs is the target's path with another last name.
func (r *renaming) pathAs(name string) []string { return append(slices.Clip(r.parentPath()), name) }

func lineOf(file *source.File, offset int) int { return file.LineOf(offset) + 1 }

// placeIn is a file's name and a line, for a message.
func placeIn(file *source.File, offset int) string {
	return fmt.Sprintf("%s:%d", diag.Printable(filepath.Base(file.Path)), lineOf(file, offset))
}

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
	for _, m := range r.mentions() {
		if alias := aliasOver(r.group.aliasesIn(r.fileOf(m.node)), m.node.Span()); alias != nil && m.holds != manifest.HoldsTool {
			return r.sharedByAlias(alias)
		}
	}
	return r.checkNotMerged()
}

func (r *renaming) sharedByAlias(alias *syntax.Node) error {
	return fmt.Errorf("%s is shared through the alias %s %s, so renaming it would change that place too; replace the alias with a copy first",
		diag.Quote(r.group.oldName), diag.Quote(alias.Written()), r.where(alias.File(), alias.Span().Start))
}

// where names the file only if it is not the release's own.
func (r *renaming) where(file *source.File, offset int) string {
	if file == r.file() {
		return fmt.Sprintf("on line %d", lineOf(file, offset))
	}
	return "at " + placeIn(file, offset)
}

func (r *renaming) checkNotMerged() error {
	for _, m := range r.mentions() {
		if m.holds != "" {
			continue
		}
		if c := syntax.CursorAt(m.node.File(), r.fileOf(m.node).Root, m.node.Span().Start); c.Side == syntax.AtKey && c.Parent.Merges(m.node.Text) {
			return fmt.Errorf("%s overrides an entry that `<<` merges in, and that entry would come back after the rename", diag.Quote(m.node.Text))
		}
	}
	return nil
}

// checkWholeValues finds where an object is compared as a whole, with a value whose members keep their names.
func (r *renaming) checkWholeValues() error {
	for depth := range r.path {
		if outer := ruleAt(r.tool, r.path[:depth]); slices.ContainsFunc(outer.Alternatives(), isComparedWhole) {
			return fmt.Errorf("%s is compared as a whole with listed values or the task context, where the member would keep its old name", diag.Quote(outer.Key.Text))
		}
	}
	return r.checkWholeValuesInPolicy()
}

func isComparedWhole(r *rule.Rule) bool {
	return (r.Values() != nil || r.IsBound() || r.Sources != nil) && (r.CanBe(rule.Object) || r.CanBe(rule.Array))
}

func (r *renaming) checkFree(name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return errors.New("a name cannot be blank")
	case r.tool == nil:
	case r.isNamedRule():
		return r.checkRuleNameFree(name)
	case r.path == nil && r.isPrompt && r.release.Manifest.Prompt(name) != nil:
		return fmt.Errorf("there is already a prompt %s", diag.Quote(name))
	case r.path == nil && !r.isPrompt && r.release.Manifest.Tool(name) != nil:
		return fmt.Errorf("there is already a tool %s", diag.Quote(name))
	case r.path == nil:
	case ruleAt(r.tool, r.pathAs(name)) != nil:
		return fmt.Errorf("%s already has an argument or a member called %s", diag.Quote(ruleAt(r.tool, r.parentPath()).Key.Text), diag.Quote(name))
	case slices.ContainsFunc(mentionsIn(r.tool), func(m mention) bool { return slices.Equal(m.path, r.pathAs(name)) }):
		return fmt.Errorf("the tool already mentions %s without declaring it, and that mention would start to mean this argument", diag.Quote(name))
	}
	return nil
}

func (r *renaming) checkSpelling(name string) error {
	for _, m := range r.mentions() {
		isFirst, why := len(m.path) == 1, ""
		switch {
		case m.holds != manifest.HoldsTemplate && m.holds != manifest.HoldsCondition:
		case !lang.IsName(name):
			why = "a name there may have only the letters a to z, digits, `_` and `-`"
		case m.holds == manifest.HoldsCondition && isFirst && !condition.CanStartPath(name):
			why = "a name there must start with a letter or `_`"
		case m.holds == manifest.HoldsTemplate && isFirst && m.hasMore && name+"." == template.TaskPrefix:
			why = "that name means the task context there"
		}
		if why != "" {
			return fmt.Errorf("the %s %s cannot use the name %s, because %s", m.holds, r.where(m.node.File(), m.span().Start), diag.Quote(name), why)
		}
	}
	return nil
}

func (r *renaming) manifestEdits(name string) (edits []FileEdit) {
	var nodes []*syntax.Node
	inValues := map[*syntax.Node][]diag.Edit{}
	for _, m := range r.mentions() {
		edit := diag.Edit{Span: m.part, Text: name}
		if inValues[m.node] == nil {
			nodes = append(nodes, m.node)
		}
		if !slices.Contains(inValues[m.node], edit) {
			inValues[m.node] = append(inValues[m.node], edit)
		}
	}
	for _, n := range nodes {
		edits = append(edits, FileEdit{File: n.File(), Edits: n.Rewrite(inValues[n]...)})
	}
	return edits
}
