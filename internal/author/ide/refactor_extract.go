package ide

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

const useKey, requiredKey = "use", "required"

// extract moves a rule to `rules`, and puts a `use` in its place and in that of each rule like it.
func (r *refactorer) extract(at site) []Refactoring {
	if at.isNamedRule() || at.node().Lookup(useKey) != nil {
		return nil
	}
	name, places := r.freeName(nameFor(at)), append([]site{at}, r.recurrences(at)...)
	title := "extract this rule as " + diag.Quote(name)
	if len(places) > 1 {
		title += fmt.Sprintf(", and use it in %d places", len(places))
	}
	staying := keysThatStay(places)
	stays := func(entry syntax.Pair) bool { return slices.Contains(staying, entry.Key.Text) }
	c := copier{refactorer: r, expandsAliases: true, dropsAnchors: hasMerge(at.node())}
	use := syntax.Sample(useKey + ": " + manifest.SpellName(name)).Pairs[0]
	var edits []diag.Edit
	for _, place := range places {
		own := slices.DeleteFunc(slices.Clone(place.node().Entries()), func(entry syntax.Pair) bool { return !stays(entry) })
		edits = append(edits, c.replace(place.entry(), slices.Insert(own, 0, use), place.node().Style == syntax.Block))
	}
	definition, err := c.define(name, slices.DeleteFunc(slices.Clone(at.node().Entries()), stays), at)
	if err != nil {
		return []Refactoring{{Title: title, Kind: Extract, Refusal: err}}
	}
	return []Refactoring{r.offer(Extract, title, append(edits, definition)...)}
}

func hasMerge(n *syntax.Node) bool { return slices.ContainsFunc(n.Pairs, syntax.Pair.IsMerge) }

// recurrences are the other rules that differ only in what may stand beside `use`.
// One stays as it is if it has a comment or an anchor inside, or if a merge key reads it or is in it.
func (r *refactorer) recurrences(of site) (found []site) {
	merged, want := mergedNodes(r.manifest.Root), essence(of.node())
	for _, other := range r.sites {
		n := other.node()
		if n == of.node() || other.isNamedRule() || hasMerge(n) || essence(n) != want || slices.Contains(merged, n) || len(anchoredIn(n)) > 0 {
			continue
		}
		span := n.Span()
		if n.Style == syntax.Block {
			span = r.surroundings(n)
		}
		if !slices.ContainsFunc(r.comments, func(c syntax.Comment) bool { return span.Covers(c.Span) && c.Entry.Value.Span() != n.Span() }) {
			found = append(found, other)
		}
	}
	return found
}

func essence(n *syntax.Node) string {
	value := n.Value().(jsonval.Object)
	for _, key := range manifest.KeysBesideUse {
		delete(value, key)
	}
	return string(jsonval.Exact(value))
}

// mergedNodes are the mappings that the merge keys under n read.
func mergedNodes(n *syntax.Node) (merged []*syntax.Node) {
	for _, entry := range writtenEntries(n) {
		if entry.Key != nil && entry.IsMerge() {
			for _, alias := range entry.Value.Aliases() {
				merged = append(merged, alias.Resolve())
			}
		}
		merged = append(merged, mergedNodes(entry.Value)...)
	}
	return merged
}

// keysThatStay are `required`, which is about the argument and not its value, and the keys in which the places differ.
func keysThatStay(places []site) []string {
	return slices.DeleteFunc(slices.Clone(manifest.KeysBesideUse), func(key string) bool {
		first := places[0].node().Lookup(key)
		return key != requiredKey && !slices.ContainsFunc(places, func(place site) bool {
			own := place.node().Lookup(key)
			return own == nil || first == nil || own.Text != first.Text
		})
	})
}

// nameFor takes the name of the argument or member that a rule is for, or is a part of.
func nameFor(at site) string {
	name := "resource"
	for _, s := range at {
		switch {
		case s.isNamed:
			name = cmp.Or(strings.TrimSpace(s.Key.Resolve().Text), "rule")
		case s.Key != nil && s.Key.Text == "items":
			name += "_item"
		}
	}
	return name
}

// freeName numbers a name that is defined or used already, also in a manifest that includes this file.
func (r *refactorer) freeName(wanted string) string {
	files := r.manifest.Files()
	if r.manifest.IsRulesFile() {
		for _, other := range r.workspace.ReleasesAndRulesFiles() {
			files = append(files, other.Manifest.Recovered())
		}
	}
	name := wanted
	isTaken := func(m *manifest.Manifest) bool {
		return m.Recovered().NamedRule(name) != nil || slices.ContainsFunc(m.Uses, func(use manifest.Use) bool { return use.Node.Text == name })
	}
	for i := 2; slices.ContainsFunc(files, isTaken); i++ {
		name = fmt.Sprintf("%s_%d", wanted, i)
	}
	return name
}

// define adds a named rule, in the style of the rule that it comes from, and `rules` if there is none.
func (c copier) define(name string, entries []syntax.Pair, from site) (diag.Edit, error) {
	root := c.manifest.Root
	spell := syntax.Layout{JSON: c.isJSON(), Flow: true}.Spell
	oneLine := spell(name) + ": " + c.braced(entries)
	lines := []string{oneLine}
	if from.node().Style == syntax.Block {
		lines = nested(spell(name)+":", c.lines(entries))
	}
	rules, has := root.Entry(rulesKey)
	switch {
	case !has && root.Layout().Flow:
		first := from[0].Key.Span().Start
		return diag.Edit{Span: source.At(first), Text: spell(rulesKey) + ": { " + oneLine + " }" + c.separatorAt(first)}, nil
	case !has:
		return diag.Edit{Span: source.At(c.placeForRules(from[0])), Text: strings.Join(append(nested(rulesKey+":", lines), ""), c.newlineIn(root))}, nil
	case rules.Value.Kind != syntax.Map && rules.Value.Kind != syntax.Null || c.hasErrorIn(rules.Span()):
		return diag.Edit{}, errors.New("`rules` has an error or is an alias, so no rule can be added to it")
	case len(rules.Value.Pairs) == 0 && root.Layout().Flow:
		return rules.Replaced("{ " + oneLine + " }"), nil
	case len(rules.Value.Pairs) == 0:
		return diag.Edit{Span: c.surroundings(rules.Value), Text: strings.Join(nested(c.noteOf(rules.Value), lines), c.newlineIn(root))}, nil
	case rules.Value.Layout().Flow:
		last := rules.Value.Pairs[len(rules.Value.Pairs)-1].Span()
		return diag.Edit{Span: source.At(last.End), Text: c.separatorAt(last.Start) + oneLine}, nil
	}
	newline := c.newlineIn(rules.Value)
	return diag.Edit{Span: source.At(c.file.Line(c.file.LineOf(rules.Span().End)).End), Text: newline + strings.Join(lines, newline)}, nil
}

// separatorAt parts two entries in brackets. It starts a line if the entry at offset does.
func (r *refactorer) separatorAt(offset int) string {
	if startsLine(r.file, offset) {
		return "," + r.newlineAt(offset)
	}
	return ", "
}

// placeForRules is before a top-level entry and its comments. Those above the first entry are the file's title.
func (r *refactorer) placeForRules(before step) int {
	first := slices.IndexFunc(r.comments, func(c syntax.Comment) bool {
		return c.Placement == syntax.Above && c.Entry.Value.Span() == before.Value.Span() && r.newlineAt(c.Span.Start) == r.newlineIn(before.parent)
	})
	if first < 0 || before.Key == before.parent.Pairs[0].Key {
		return before.Key.Span().Start
	}
	return r.comments[first].Span.Start
}
