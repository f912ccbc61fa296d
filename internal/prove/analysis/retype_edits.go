package analysis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// retyping is the plan for the fixes that give a rule a type. Unless it isLocal, its edits are made anew for each version
// of the file, because through an anchor they depend on other tools.
type retyping struct {
	meantType
	rule, pattern *syntax.Node
	isSearch      bool
	// isRedundant: the pattern matches every value of the type, so dropping it allows nothing more.
	isRedundant bool
	// placeholder, unless it is empty, is the part of the pattern that the type takes over.
	placeholder source.Span
}

// offer adds the fixes to d. The first keeps whatever the pattern restricts. None is safe, since each refuses calls that passed.
func (r *retyping) offer(d diag.Diagnostic, m *manifest.Manifest) diag.Diagnostic {
	if r == nil {
		return d
	}
	file, rules := r.pattern.File(), r.rulesToEdit(m)
	if rules == nil {
		return d
	}
	typeKey := "`type: " + r.name + "`"
	added, replaced := r.edits(file, rules, false), r.edits(file, rules, true)
	canReplace := r.saysAll && !slices.ContainsFunc(rules, func(mapping *syntax.Node) bool { return r.patternMustStay(file, mapping) })
	switch {
	case r.isSearch:
		return d.WithFix("add "+typeKey+", which the task's values must then pass too", added...)
	case r.placeholder.Len() > 0 && canReplace:
		return d.WithWideningFix("replace the pattern with "+typeKey, replaced...)
	case r.placeholder.Len() > 0 && !r.saysAll && !strings.HasPrefix(r.pattern.Text[r.placeholder.End:], "/.*"):
		return d // with `.*` for the placeholder, the rest of the pattern would match at any depth
	case r.placeholder.Len() > 0:
		return d.WithWideningFix("move the placeholder to "+typeKey, inOrder(append(added, r.pattern.Rewrite(diag.Edit{Span: r.placeholder, Text: ".*"})...))...)
	case canReplace && r.isRedundant:
		return d.WithFix("replace the pattern with "+typeKey, replaced...)
	}
	d = d.WithFix("add "+typeKey+", and keep the pattern", added...)
	if canReplace {
		d = d.WithWideningFix("replace the pattern with "+typeKey, replaced...)
	}
	return d
}

func (r *retyping) key() string {
	if r.isSearch {
		return "or_pattern"
	}
	return "pattern"
}

// patternPair is the pattern's entry, if it is written in the mapping itself.
func (r *retyping) patternPair(mapping *syntax.Node) (pair syntax.Pair, has bool) {
	pair, has = ownPair(mapping, r.key())
	return pair, has && pair.Value.Resolve() == r.pattern
}

func ownPair(mapping *syntax.Node, key string) (syntax.Pair, bool) {
	for _, pair := range mapping.Pairs {
		if pair.Key.Kind == syntax.String && pair.Key.Text == key {
			return pair, true
		}
	}
	return syntax.Pair{}, false
}

// isLocal reports whether the pattern is written in its rule, and no alias can lead to either.
func (r *retyping) isLocal() bool {
	pair, isOwn := r.patternPair(r.rule)
	return isOwn && pair.Value == r.pattern && !hasAnchor(r.rule) && !hasAnchor(r.pattern)
}

// rulesToEdit are the mappings in which the pattern, or an alias of it, is written. It is nil if a type there could break a rule.
func (r *retyping) rulesToEdit(m *manifest.Manifest) (rules []*syntax.Node) {
	candidates := []*syntax.Node{r.rule}
	if !r.isLocal() {
		for _, each := range m.Files() {
			if each.Report.File == r.pattern.File() {
				candidates = mappingsIn(each.Root, nil)
			}
		}
	}
	for _, mapping := range candidates {
		if _, has := r.patternPair(mapping); has {
			rules = append(rules, mapping)
		}
	}
	for _, mapping := range candidates {
		isEdited := slices.Contains(rules, mapping)
		if isEdited && !takesType(mapping) || !isEdited && mergesAny(mapping, rules) && r.overridesType(mapping, rules) {
			return nil
		}
	}
	return rules
}

func hasAnchor(n *syntax.Node) bool {
	_, has := n.Anchor()
	return has
}

// mappingsIn appends the mappings that are written in n, without following aliases.
func mappingsIn(n *syntax.Node, found []*syntax.Node) []*syntax.Node {
	if n.Kind == syntax.Map {
		found = append(found, n)
	}
	for _, pair := range n.Pairs {
		found = mappingsIn(pair.Value, found)
	}
	for _, item := range n.Items {
		found = mappingsIn(item, found)
	}
	return found
}

// takesType reports whether a mapping has no `type`, or a `type: string` that no alias can share.
func takesType(mapping *syntax.Node) bool {
	impliesType := func(key string) bool { return mapping.Lookup(key) != nil }
	if slices.ContainsFunc([]string{"under", "except", "hosts", "schemes", "domains", "commands"}, impliesType) {
		return false
	}
	typ := mapping.Lookup("type")
	own, isOwn := ownPair(mapping, "type")
	return typ == nil || typ.Text == "string" && !(isOwn && (hasAnchor(own.Value) || own.Value.Style == syntax.Block))
}

// mergesAny reports whether a mapping's merge keys lead to one of some others.
func mergesAny(mapping *syntax.Node, others []*syntax.Node) bool {
	for _, pair := range mapping.Pairs {
		if !pair.IsMerge() {
			continue
		}
		for _, from := range append([]*syntax.Node{pair.Value}, pair.Value.Resolve().Items...) {
			if slices.Contains(others, from.Resolve()) || mergesAny(from.Resolve(), others) {
				return true
			}
		}
	}
	return false
}

// overridesType reports whether a mapping that merges the rule has its own idea of the value, with which the new keys would clash.
func (r *retyping) overridesType(mapping *syntax.Node, rules []*syntax.Node) bool {
	hasSameType := slices.ContainsFunc(rules, func(edited *syntax.Node) bool { return edited.Lookup("type") == mapping.Lookup("type") })
	return !hasSameType || mapping.Lookup(r.key()) != r.pattern
}

// patternMustStay: removing the entry would lose an anchor or a comment, or uncover a merged pattern.
func (r *retyping) patternMustStay(file *source.File, mapping *syntax.Node) bool {
	pair, _ := r.patternPair(mapping)
	beforeValue := source.Span{Start: pair.Key.Span().End, End: pair.Value.Span().Start}.In(file.Text)
	return hasAnchor(r.pattern) || r.pattern.Style == syntax.Block || mapping.Merges("pattern") || strings.Contains(beforeValue, "#")
}

// edits writes the type into each rule, beside the pattern or in its place.
func (r *retyping) edits(file *source.File, rules []*syntax.Node, replacesPattern bool) (edits []diag.Edit) {
	for _, mapping := range rules {
		var lines []string
		if typ, has := ownPair(mapping, "type"); has {
			edits = append(edits, typ.Replaced(mapping.Layout().Spell(r.name)))
		} else {
			lines = append(lines, "type: "+r.name)
		}
		lines = append(lines, r.keywordLines()...)
		if lines == nil {
			continue
		}
		sample := syntax.Sample(strings.Join(lines, "\n"))
		if pair, _ := r.patternPair(mapping); replacesPattern {
			edits = append(edits, mapping.ReplacePair(file, pair, sample))
		} else {
			edits = append(edits, mapping.Append(file, sample))
		}
	}
	return inOrder(edits)
}

func (r *retyping) keywordLines() (lines []string) {
	for _, keyword := range r.keywords {
		var quoted []string
		for _, entry := range keyword.entries {
			quoted = append(quoted, syntax.Layout{JSON: true}.Spell(entry))
		}
		if quoted != nil {
			lines = append(lines, keyword.key+": ["+strings.Join(quoted, ", ")+"]")
		}
	}
	return lines
}

func inOrder(edits []diag.Edit) []diag.Edit {
	slices.SortStableFunc(edits, func(a, b diag.Edit) int { return cmp.Compare(a.Span.Start, b.Span.Start) })
	return edits
}
