package ide

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

func (g *renameGroup) hiddenBy(file *source.File, offset int) error {
	return fmt.Errorf("the error at %s may hide a use of %s; fix the error first", placeIn(file, offset), diag.Quote(g.oldName))
}

// checkNothingHidden refuses where an error may hide a use of the name, which would be left behind and quietly stop applying.
func (r *renaming) checkNothingHidden() error {
	for _, file := range r.release.Manifest.Files() {
		if err := r.checkPathsRead(file); err != nil {
			return err
		}
	}
	if err := r.checkNothingHiddenInTool(); err != nil {
		return err
	}
	for _, named := range r.release.PolicyPaths {
		if err := r.checkNothingHiddenInPolicy(named); err != nil {
			return err
		}
	}
	return nil
}

// checkPathsRead finds an error that may hide one of the policies or rules files that a file names.
func (r *renaming) checkPathsRead(m *manifest.Manifest) error {
	file := m.Report.File
	if m.Root.IsJSON() && hasUnclosed(m.Root) {
		return r.group.hiddenBy(file, m.Report.Diagnostics[0].Span.Start)
	}
	for _, include := range m.Includes {
		if include.File == nil {
			return r.group.hiddenBy(file, include.Node.Span().Start)
		}
	}
	for _, key := range []string{"policy", "include"} {
		read := len(m.Policies)
		if key == "include" {
			read = len(m.Includes)
		}
		entry, has := m.Root.Entry(key)
		if !has || entry.Value.IsEmpty() {
			continue
		}
		if value := entry.Value.Resolve(); read < len(value.Items) || read == 0 && value.Kind != syntax.List {
			return r.group.hiddenBy(file, entry.Key.Span().Start)
		}
	}
	return nil
}

func (r *renaming) checkNothingHiddenInTool() error {
	if r.path == nil {
		return nil
	}
	m, declared := r.fileOf(r.tool.Args.Key), r.declaration()
	file := m.Report.File
	tool := entriesAt(syntax.CursorAt(file, m.Root, r.tool.Args.Key.Span().Start))
	for _, d := range m.Report.Diagnostics {
		isOnDeclaration := declared.File() == file && d.Span.Covers(declared.Span())
		if d.Code == diag.WrongType && len(tool) > 0 && tool[len(tool)-1].Value.Span().Covers(d.Span) &&
			!isOnDeclaration && r.group.word.MatchString(d.Span.In(file.Text)) {
			return r.group.hiddenBy(file, d.Span.Start)
		}
	}
	return nil
}

func (r *renaming) checkPolicyRead(named workspace.PolicyPath) error {
	if named.Set == nil {
		if _, err := r.workspace.Saved().Stat(named.Path); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return r.group.hiddenBy(named.Node.File(), named.Node.Span().Start)
	}
	file := named.Set.Report.File
	if why, isUnreadable := diag.Unreadable(file, diag.PolicySyntax); isUnreadable {
		return r.group.hiddenBy(file, why.Span.Start)
	}
	return nil
}

func (r *renaming) checkNothingHiddenInPolicy(named workspace.PolicyPath) error {
	if err := r.checkPolicyRead(named); err != nil || named.Set == nil {
		return err
	}
	file := named.Set.Report.File
	for _, p := range named.Set.Policies {
		if !p.Broken {
			continue
		}
		for _, at := range r.group.word.FindAllStringIndex(p.Span.In(file.Text), -1) {
			if span := (source.Span{Start: at[0], End: at[1]}).Shift(p.Span.Start); !r.isReferenceAt(file, span) {
				return r.group.hiddenBy(file, span.End-1)
			}
		}
	}
	return nil
}

// checkNoIncludeHidden finds a file with an error that has the name of a rules file being changed, yet is not known to include one of that name.
func (g *renameGroup) checkNoIncludeHidden() error {
	var names []string
	for _, r := range g.members {
		for _, file := range r.release.Manifest.Files() {
			if file.IsRulesFile() && (file.Report.File == r.file() || file.Report.File == r.declaration().File()) {
				names = append(names, filepath.Base(file.Report.File.Path))
			}
		}
	}
	if names == nil {
		return nil
	}
	slices.Sort(names)
	names = slices.Compact(names)
	for _, release := range g.allReleases() {
		m, file := release.Manifest, release.Manifest.Report.File
		firstError := slices.IndexFunc(m.Report.Diagnostics, func(d diag.Diagnostic) bool { return d.Severity == diag.Error })
		if firstError < 0 || g.inRelease[file] != nil {
			continue
		}
		for _, name := range names {
			isIncluded := slices.ContainsFunc(m.Includes, func(include manifest.Include) bool { return filepath.Base(include.Path) == name })
			if !isIncluded && strings.Contains(file.Text, name) {
				return g.hiddenBy(file, m.Report.Diagnostics[firstError].Span.Start)
			}
		}
	}
	return nil
}

func (r *renaming) isReferenceAt(file *source.File, span source.Span) bool {
	return slices.ContainsFunc(r.references, func(ref reference) bool {
		return ref.policy.File == file && ref.Names[0].Span.To(ref.Names[len(ref.Names)-1].Span).Meets(span)
	})
}

// hasUnclosed reports whether a recovered tree has had to guess where something ends.
func hasUnclosed(n *syntax.Node) bool {
	return n.Unclosed() || slices.ContainsFunc(n.Items, hasUnclosed) ||
		slices.ContainsFunc(n.Pairs, func(pair syntax.Pair) bool { return hasUnclosed(pair.Value) })
}
