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

// These stand in a path for the items of an array, and for the unlisted members of an object. No file can spell them.
const (
	eachItem  = "\xff"
	eachOther = "\xfe"
)

// mentionsIn lists a tool's mentions. It reads tokens, so it finds them in a string with an error too.
func mentionsIn(tool *manifest.Tool) []mention {
	mentions := append(declarations(nil, tool.Args, nil), limitMentions(tool)...)
	add := func(n *syntax.Node, span source.Span, holds string) {
		mentions = append(mentions, pathMentions(tool, n, lang.PathAt(n.Text, span), holds)...)
	}
	if key := tool.IdempotencyKey; key != nil {
		for _, token := range template.Tokens(key.Node.Text) {
			if token.Kind == template.Argument {
				add(key.Node, token.Span, manifest.HoldsTemplate)
			}
		}
	}
	for _, recorded := range tool.Record {
		mentions = append(mentions, wholeOf(recorded, []string{recorded.Text}, manifest.HoldsArgument))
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

func pathMentions(tool *manifest.Tool, n *syntax.Node, path lang.Path, holds string) (found []mention) {
	for i, name := range path.Names {
		if name != "" {
			found = append(found, mention{node: n, part: path.Segment(i), path: declaredPath(tool, path.Names[:i+1]), holds: holds, hasMore: i+1 < len(path.Names)})
		}
	}
	return found
}

func declarations(found []mention, r *rule.Rule, path []string) []mention {
	if r.Items != nil {
		found = declarations(found, r.Items, append(slices.Clip(path), eachItem))
	}
	if r.Others != nil {
		found = declarations(found, r.Others, append(slices.Clip(path), eachOther))
	}
	for _, alternative := range r.AnyOf {
		found = declarations(found, alternative, path)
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
	for i := 0; r != nil && i < len(path); i++ {
		r = ruleUnder(r, path[i])
	}
	return r
}

func ruleUnder(r *rule.Rule, step string) *rule.Rule {
	switch step {
	case eachItem:
		r = r.ForItem()
	case eachOther:
		r = r.ForMember(step)
	default:
		r = r.Member(step)
	}
	if r == rule.Anything {
		return nil
	}
	return r
}

// declaredPath has eachOther for each name that a map's rule covers, so that `labels.a.color` and `labels.b.color` name one member.
// The last name stays, since it is the one that is mentioned.
func declaredPath(tool *manifest.Tool, names []string) []string {
	path, r := slices.Clone(names), tool.Args
	for i := 0; r != nil && i < len(path)-1; i++ {
		if ruleUnder(r, path[i]) == nil && path[i] != eachItem && ruleUnder(r, eachOther) != nil {
			path[i] = eachOther
		}
		r = ruleUnder(r, path[i])
	}
	return path
}

// rulesIn are r and all the rules inside it.
func rulesIn(r *rule.Rule) []*rule.Rule {
	rules := []*rule.Rule{r}
	for i := 0; i < len(rules); i++ {
		rules = append(rules, rules[i].Inner()...)
	}
	return rules
}

func conditionPaths(tool *manifest.Tool) (paths [][]string) {
	if when := tool.Approval.When; when != nil {
		for _, comparison := range when.Parsed.Comparisons {
			paths = append(paths, comparison.Path.Names)
		}
	}
	return paths
}
