package manifest

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// Holds reports whether n is written in the tool, and has not come through an alias or a `use`.
func (t *Tool) Holds(n *syntax.Node) bool {
	return n.File() == t.File() && n.Span().Start >= t.Args.Key.Span().Start && n.Span().Start < t.Written.Span().End
}

// CanEdit reports whether a mapping is written in the tool, where a change to it reaches nothing else.
func (t *Tool) CanEdit(mapping *syntax.Node) bool {
	return mapping != nil && mapping.Kind == syntax.Map && t.Holds(mapping) && !hasAnchorOver(t.Written, mapping)
}

// OwnsKey reports whether a key is written in the tool, where a change to it reaches nothing else.
func (t *Tool) OwnsKey(key *syntax.Node) bool { return t.Holds(key) && !hasAnchorOver(t.Written, key) }

// hasAnchorOver reports whether inner, or a mapping from outer down to it, has an anchor.
func hasAnchorOver(outer, inner *syntax.Node) bool {
	if _, has := outer.Anchor(); has {
		return true
	}
	return outer != inner && slices.ContainsFunc(outer.Pairs, func(pair syntax.Pair) bool {
		return pair.Value.Span().Covers(inner.Span()) && hasAnchorOver(pair.Value, inner)
	})
}

// Requiring gives the edits that make an argument, and each object around it, required. It gives none if they would count for another rule too.
func (t *Tool) Requiring(path []string) (edits []diag.Edit) {
	var keys []string
	r := t.Args
	for depth, name := range path {
		r, keys = r.Member(name), append(keys, MembersKey(depth == 0), name)
		if r == nil {
			return nil
		}
		if r.Required {
			continue
		}
		written := r.Written
		if t.Written.Lookup(append(keys, "use")...) != nil {
			written = t.Written.Lookup(keys...) // r.Written is the named rule's
		}
		if !t.CanEdit(written) {
			return nil
		}
		edits = append(edits, requiring(written))
	}
	// An inner mapping ends first, even where both end at one offset.
	slices.Reverse(edits)
	slices.SortStableFunc(edits, func(a, b diag.Edit) int { return a.Span.Start - b.Span.Start })
	return edits
}

func requiring(mapping *syntax.Node) diag.Edit {
	for _, pair := range mapping.Pairs {
		if pair.Key.Text == "required" {
			return pair.Replaced("true")
		}
	}
	return mapping.Append(mapping.File(), syntax.Sample("required: true"))
}

// WithRequiringFix offers to make an argument required, if Requiring can and d is in the tool's own text, at n.
func (t *Tool) WithRequiringFix(d diag.Diagnostic, n *syntax.Node, path []string) diag.Diagnostic {
	if edits := t.Requiring(path); edits != nil && t.Holds(n) {
		return d.WithFix("make "+diag.Quote(strings.Join(path, "."))+" required", edits...)
	}
	return d
}

// WithEffectFixes offers to give each of some effects to a tool that names none.
func (t *Tool) WithEffectFixes(d diag.Diagnostic, effects ...Effect) diag.Diagnostic {
	if !t.CanEdit(t.Written) {
		return d
	}
	for _, effect := range effects {
		entry := "effect: " + string(effect)
		d = d.WithFix("add `"+entry+"`", t.Written.Append(t.File(), syntax.Sample(entry)))
	}
	return d
}
