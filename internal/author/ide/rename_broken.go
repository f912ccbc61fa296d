package ide

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// checkNothingHidden refuses where an error may hide a use of the name, which would be left behind and quietly stop applying.
func (r *renaming) checkNothingHidden() error {
	hidden := func(file *source.File, offset int) error {
		return fmt.Errorf("the error at %s:%d may hide a use of %s; fix that first",
			diag.Printable(filepath.Base(file.Path)), lineOf(file, offset), diag.Quote(r.declaration().Text))
	}
	m, set := r.release.Manifest, r.release.Policy
	if m.Root.IsJSON() && hasUnclosed(m.Root) {
		return hidden(r.file(), m.Report.Diagnostics[0].Span.Start)
	}
	if entry, names := m.Root.Entry("policy"); names && set == nil && !entry.Value.IsEmpty() {
		isThere := func(named workspace.PolicyPath) bool {
			_, err := r.workspace.Saved().Stat(named.Path)
			return !errors.Is(err, fs.ErrNotExist)
		}
		if m.Policies == nil || slices.ContainsFunc(r.release.PolicyPaths, isThere) {
			return hidden(r.file(), entry.Key.Span().Start)
		}
	}
	word := regexp.MustCompile(`(^|\W)` + regexp.QuoteMeta(r.declaration().Text) + `(_1h|_24h)?(\W|$)`)
	if r.path != nil {
		tool := entriesAt(syntax.CursorAt(r.file(), m.Root, r.tool.Args.Key.Span().Start))
		for _, d := range m.Report.Diagnostics {
			if d.Code == diag.WrongType && len(tool) > 0 && tool[len(tool)-1].Value.Span().Covers(d.Span) &&
				!d.Span.Covers(r.declaration().Span()) && word.MatchString(d.Span.In(r.file().Text)) {
				return hidden(r.file(), d.Span.Start)
			}
		}
	}
	if set == nil {
		return nil
	}
	if why, isUnreadable := diag.Unreadable(set.Report.File, diag.PolicySyntax); isUnreadable {
		return hidden(set.Report.File, why.Span.Start)
	}
	for _, p := range set.Policies {
		if !p.Broken {
			continue
		}
		for _, at := range word.FindAllStringIndex(p.Span.In(set.Report.File.Text), -1) {
			if span := (source.Span{Start: at[0], End: at[1]}).Shift(p.Span.Start); !r.isReferenceAt(span) {
				return hidden(set.Report.File, span.End-1)
			}
		}
	}
	return nil
}

func (r *renaming) isReferenceAt(span source.Span) bool {
	return slices.ContainsFunc(r.references, func(ref reference) bool {
		return ref.Names[0].Span.To(ref.Names[len(ref.Names)-1].Span).Meets(span)
	})
}

// hasUnclosed reports whether a recovered tree has had to guess where something ends.
func hasUnclosed(n *syntax.Node) bool {
	return n.Unclosed() || slices.ContainsFunc(n.Items, hasUnclosed) ||
		slices.ContainsFunc(n.Pairs, func(pair syntax.Pair) bool { return hasUnclosed(pair.Value) })
}
