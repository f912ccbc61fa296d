package ide

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lazy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// inline writes a named rule out in place of one `use` or, from the rule's name, in place of each in this file.
func (r *refactorer) inline(at site, offset int) []Refactoring {
	named, places, title := r.usedAt(at), []site{at}, "inline the rule %s"
	if at.isNamedRule() && at.entry().Key.Span().Touches(offset) {
		named, title = r.manifest.NamedRule(at.entry().Key.Text), "inline the rule %s wherever this file uses it"
		places = slices.DeleteFunc(slices.Clone(r.sites), func(s site) bool { return r.usedAt(s) != named })
	}
	if named == nil || named.Rule.Uncertain || len(places) == 0 {
		return nil
	}
	title = fmt.Sprintf(title, diag.Quote(named.Name))
	if r.isSilencedElsewhere(named) {
		return []Refactoring{{Title: title, Kind: Inline, Refusal: errIgnoreLost}}
	}
	var edits []diag.Edit
	for _, place := range places {
		edits = append(edits, r.writeOut(named, place))
	}
	// If the definition is still used, or its comments have not been copied, this is refused and the definition stays.
	if removal, can := r.removal(named); can {
		if removed := r.offer(Inline, title, append(slices.Clone(edits), removal)...); removed.Refusal == nil {
			return []Refactoring{removed}
		}
	}
	return []Refactoring{r.offer(Inline, title, edits...)}
}

var ignoreComment = lazy.Regexp(`#\s*cloakpipe:`)

// isSilencedElsewhere reports whether a rule of another file has an `ignore` comment, which is not copied.
func (r *refactorer) isSilencedElsewhere(named *manifest.NamedRule) bool {
	file := named.Rule.Key.File()
	if file == r.file {
		return false
	}
	above, last := max(file.LineOf(named.Rule.Key.Span().Start)-1, 0), file.LineOf(r.definitionOf(named).Span().End)
	start := file.Line(above).Start
	if !strings.HasPrefix(strings.TrimSpace(file.Line(above).In(file.Text)), "#") {
		start = named.Rule.Key.Span().Start
	}
	return ignoreComment().MatchString(file.Text[start:file.Line(last).End])
}

// isUsedElsewhere reports whether another file, such as one with claims, names a rule.
func (r *refactorer) isUsedElsewhere(named *manifest.NamedRule) bool {
	return slices.ContainsFunc(UsageAt(r.document, named.Rule.Key.TextSpan().Start).Uses, func(at Location) bool { return at.File != r.file })
}

// usedAt is the named rule that a rule stands for, or nil.
func (r *refactorer) usedAt(at site) *manifest.NamedRule {
	if use := at.node().Lookup(useKey); use != nil {
		return r.manifest.NamedRule(use.Text)
	}
	return nil
}

func (r *refactorer) writeOut(named *manifest.NamedRule, at site) diag.Edit {
	definition := r.definitionOf(named)
	isAlternative := len(at) > 1 && at.entry().Key == nil && at[len(at)-2].Key.Text == "any_of"
	entries := slices.DeleteFunc(slices.Clone(definition.Entries()), func(entry syntax.Pair) bool {
		return entry.Key.Text != useKey && at.node().Lookup(entry.Key.Text) != nil
	})
	for _, own := range at.node().Entries() {
		if own.Key.Text != useKey {
			entries = append(entries, own)
		}
	}
	// A named rule may bring `required` into an alternative, but it may not be written there.
	entries = slices.DeleteFunc(entries, func(entry syntax.Pair) bool { return isAlternative && entry.Key.Text == requiredKey })
	c := copier{refactorer: r, expandsAliases: true, dropsAnchors: true}
	return c.replace(at.entry(), entries, at.node().Style == syntax.Block || definition.Style == syntax.Block)
}

func (r *refactorer) definitionOf(named *manifest.NamedRule) *syntax.Node {
	files := r.manifest.Files()
	owner := slices.IndexFunc(files, func(m *manifest.Manifest) bool { return slices.Contains(m.Rules, named) })
	return files[owner].Root.Lookup(rulesKey, named.Name)
}

// removal takes one of a manifest's own named rules out, and `rules` too if that is the only one. A rules file keeps its rules for other files.
func (r *refactorer) removal(named *manifest.NamedRule) (edit diag.Edit, can bool) {
	at := slices.IndexFunc(r.sites, func(s site) bool { return s.isNamedRule() && s.entry().Key == named.Rule.Key })
	if at < 0 || r.manifest.IsRulesFile() || diag.Count(diag.Error, r.manifest.Report) > 0 || r.isUsedElsewhere(named) {
		return edit, false
	}
	gone := r.sites[at].entry()
	if len(gone.parent.Pairs) == 1 {
		gone = r.sites[at][0]
	}
	if r.commentsOf(gone.Value, syntax.Above) != nil {
		return edit, false // they would come to stand above something else
	}
	span, siblings := gone.Span(), gone.parent.Pairs
	switch index := slices.Index(siblings, gone.Pair); {
	case !gone.parent.Layout().Flow:
		span = r.linesOf(span)
	case index+1 < len(siblings):
		span.End = siblings[index+1].Span().Start
	default:
		span.Start = siblings[index-1].Span().End
	}
	return diag.Edit{Span: span}, true
}

// linesOf is the whole lines that a span is on, and one blank line after them if there is one before them too.
func (r *refactorer) linesOf(span source.Span) source.Span {
	first, next := r.file.LineOf(span.Start), r.file.LineOf(span.End)+1
	if next < r.file.LineCount() && r.file.Line(next).Len() == 0 && (first == 0 || r.file.Line(first-1).Len() == 0) {
		next++
	}
	if next >= r.file.LineCount() {
		return source.Span{Start: r.file.Line(first).Start, End: len(r.file.Text)}
	}
	return source.Span{Start: r.file.Line(first).Start, End: r.file.Line(next).Start}
}
