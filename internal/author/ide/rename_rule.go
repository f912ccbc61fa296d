package ide

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

func (r *renaming) checkRuleNameFree(name string) error {
	if other := r.release.Manifest.NamedRule(name); other != nil {
		return fmt.Errorf("there is already a rule %s, %s", diag.Quote(name), r.where(other.Rule.Key.File(), other.Rule.Key.Span().Start))
	}
	for _, file := range r.filesUsing() {
		for _, use := range file.Uses {
			if use.Node.Text == name {
				return fmt.Errorf("the `use` %s already names %s, and would start to mean this rule", r.where(use.Node.File(), use.Node.Span().Start), diag.Quote(name))
			}
		}
	}
	return nil
}

// checkNoUseHidden looks, in each file with an error, for a `use` of the name that the compiler has not seen.
func (r *renaming) checkNoUseHidden() error {
	for _, m := range r.filesUsing() {
		if diag.Count(diag.Error, m.Report) == 0 {
			continue
		}
		file := m.Report.File
		written := regexp.MustCompile(`\buse["']?\s*:\s*["']?(` + regexp.QuoteMeta(r.tool.Name) + `)([^\w-]|$)`)
		for _, match := range written.FindAllStringSubmatchIndex(file.Text, -1) {
			start := match[2]
			if !slices.ContainsFunc(m.Uses, func(use manifest.Use) bool { return use.Node.Span().Touches(start) }) {
				return r.group.hiddenBy(file, start)
			}
		}
	}
	return nil
}

// checkRuleAliases finds an alias that repeats the name in a place where it is no rule's name. An alias of a whole `use` is harmless.
func (r *renaming) checkRuleAliases() error {
	isRenamed := map[*syntax.Node]bool{}
	for _, m := range r.mentions() {
		isRenamed[m.node] = true
	}
	for _, file := range r.filesUsing() {
		if r.group.aliasesIn(file) == nil {
			continue
		}
		for _, entry := range file.Root.Entries() {
			slot := shape.Slot{Type: file.Format.Root}.Child(entry)
			n := repeatedElsewhere(entry.Value.Resolve(), slot, entry.Key.Text == rulesKey, isRenamed)
			if n == nil {
				continue
			}
			if alias := aliasOver(r.group.aliasesIn(file), n.Span()); alias != nil {
				return r.sharedByAlias(alias)
			}
		}
	}
	return r.checkNotMerged()
}

// repeatedElsewhere follows aliases, and finds a renamed node that is neither the value of a `use` nor a key of `rules`. It may be nil.
func repeatedElsewhere(n *syntax.Node, slot shape.Slot, isRules bool, isRenamed map[*syntax.Node]bool) *syntax.Node {
	if isRenamed[n] && slot.Holds() != manifest.HoldsRule {
		return n
	}
	entries := slices.Clone(n.Entries())
	for _, item := range n.Items {
		entries = append(entries, syntax.Pair{Value: item})
	}
	for _, entry := range entries {
		if entry.Key != nil && isRenamed[entry.Key.Resolve()] && !isRules {
			return entry.Key.Resolve()
		}
		if found := repeatedElsewhere(entry.Value.Resolve(), slot.Child(entry), false, isRenamed); found != nil {
			return found
		}
	}
	return nil
}
