package ide

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/condition"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/template"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// mention is a place in a manifest that names an argument, or one of its members.
type mention struct {
	node *syntax.Node
	// part is the name in the node's Text.
	part source.Span
	// path ends in that name.
	path []string
	// holds is the language of the node, and "" for the key that declares the name.
	holds string
	// hasMore is true if more names follow in the same path.
	hasMore bool
}

func (m mention) span() source.Span { return m.node.Locate(m.part) }

func wholeOf(n *syntax.Node, path []string, holds string) mention {
	return mention{node: n, part: source.Span{End: len(n.Text)}, path: path, holds: holds}
}

// eachItem stands in a path for the items of an array. No file can spell it.
const eachItem = "\xff"

// mentionsIn lists a tool's mentions. It reads tokens, so it finds them in a string with an error too.
func mentionsIn(tool *manifest.Tool) []mention {
	mentions := declarations(nil, tool.Args, nil)
	add := func(n *syntax.Node, span source.Span, holds string) {
		path := lang.PathAt(n.Text, span)
		for i, name := range path.Names {
			if name != "" {
				mentions = append(mentions, mention{node: n, part: path.Segment(i), path: path.Names[:i+1], holds: holds, hasMore: i+1 < len(path.Names)})
			}
		}
	}
	if key := tool.IdempotencyKey; key != nil {
		for _, token := range template.Tokens(key.Node.Text) {
			if token.Kind == template.Argument {
				add(key.Node, token.Span, manifest.HoldsTemplate)
			}
		}
	}
	if tool.Approval == nil {
		return mentions
	}
	if when := tool.Approval.When; when != nil {
		tokens := condition.Tokens(when.Node.Text)
		for i, role := range condition.Roles(tokens) {
			if role == condition.AsPath {
				add(when.Node, tokens[i].Span, manifest.HoldsCondition)
			}
		}
	}
	for _, shown := range tool.Approval.Show {
		mentions = append(mentions, wholeOf(shown, []string{shown.Text}, manifest.HoldsArgument))
	}
	return mentions
}

func declarations(found []mention, r *rule.Rule, path []string) []mention {
	if r.Items != nil {
		found = declarations(found, r.Items, append(slices.Clip(path), eachItem))
	}
	for _, member := range r.Members {
		inner := append(slices.Clip(path), member.Key.Text)
		found = declarations(append(found, wholeOf(member.Key, inner, "")), member, inner)
	}
	return found
}

// ruleAt is the rule that a mention's path leads to, or nil.
func ruleAt(tool *manifest.Tool, path []string) *rule.Rule {
	r := tool.Args
	for _, name := range path {
		if name == eachItem {
			r = r.Items
		} else {
			r = r.Member(name)
		}
		if r == nil {
			return nil
		}
	}
	return r
}

func conditionPaths(tool *manifest.Tool) (paths [][]string) {
	if when := tool.Approval.When; when != nil {
		for _, comparison := range when.Parsed.Comparisons {
			paths = append(paths, comparison.Path.Names)
		}
	}
	return paths
}
