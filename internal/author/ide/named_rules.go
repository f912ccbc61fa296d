package ide

import (
	"path/filepath"
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/render"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/analysis"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

const rulesKey = "rules"

// asTool lets a named rule's members be found as a tool's arguments are.
func asTool(named *manifest.NamedRule) *manifest.Tool {
	return &manifest.Tool{Name: named.Name, Args: named.Rule, Written: named.Rule.Written}
}

// namedRuleAt is the named rule that a path from the root leads into, as a tool, or nil.
func (g *gateManifest) namedRuleAt(path []syntax.Pair) *manifest.Tool {
	if len(path) < 2 || path[0].Key == nil || path[0].Key.Text != rulesKey || path[1].Key == nil {
		return nil
	}
	if named := g.release.Manifest.NamedRule(path[1].Key.Text); named != nil {
		return asTool(named)
	}
	return nil
}

// nameOfRule is the name at the cursor if that is the value of a `use`, the key of a named rule or a member of one.
func (g *gateManifest) nameOfRule(c syntax.Cursor) *name {
	path := entriesAt(c)
	found := target{workspace: g.workspace, release: g.release, tool: g.namedRuleAt(path), isRule: true}
	switch {
	case c.Side == syntax.AtValue && g.format.SlotAt(path).Holds() == manifest.HoldsRule:
		named := g.release.Manifest.NamedRule(c.Node.Text)
		if named == nil {
			return nil
		}
		found.tool = asTool(named)
	case found.tool == nil:
		return nil
	case c.Node != found.tool.Args.Key:
		member, isMember := mentionAt(found.tool, c)
		if !isMember || ruleAt(found.tool, member.path) == nil {
			return nil
		}
		found.path = member.path
	}
	return &name{span: c.Node.TextSpan(), targets: []target{found}}
}

// isNamedRule is false for a member of a named rule.
func (t target) isNamedRule() bool { return t.isRule && t.path == nil }

// filesUsing are the files of the release in which the target's name stands for it.
func (t target) filesUsing() []*manifest.Manifest {
	return slices.DeleteFunc(t.release.Manifest.Files(), func(file *manifest.Manifest) bool {
		named := file.NamedRule(t.tool.Name)
		return named == nil || named.Rule != t.tool.Args
	})
}

// uses are the `use` keys that name the target.
func (t target) uses() (found []mention) {
	for _, file := range t.filesUsing() {
		for _, use := range file.Uses {
			if use.Node.Text == t.tool.Name {
				found = append(found, wholeOf(use.Node, nil, manifest.HoldsRule))
			}
		}
	}
	return found
}

// describeNamedRule says which values pass, and where the rule is defined if that is not in the manifest's own file.
func describeNamedRule(r *rule.Rule, in *manifest.Manifest) string {
	text := code(r.Key.Text) + " is a rule for " + kindOfValue(r) + "."
	if r.Required {
		text += " A value is required, unless a `use` says otherwise."
	}
	if file := r.Key.File(); file != in.Report.File {
		text += " It is defined in " + code(filepath.Base(file.Path)) + "."
	}
	return paragraphs(text, bullets(demands(r)), anyPassingValue(r), describeHint(r))
}

// anyPassingValue is "" where demands has given a value already.
func anyPassingValue(r *rule.Rule) string {
	if r.Uncertain || manifest.StringTypeOf(r) != "" {
		return ""
	}
	if example, found := analysis.Example(r); found && r.Check(example, nil) == nil {
		return describePassing(example)
	}
	if value, found := analysis.PassingValue(r); found {
		return describePassing(value)
	}
	return ""
}

// Finding a value that passes takes time, so only this many offers get a description.
const maxDescribedRules = 50

// completeRuleName leaves out the rule that is being written, which cannot use itself.
func (g *gateManifest) completeRuleName(at typing) (offers []Completion) {
	if !at.isText() {
		return nil
	}
	m, around := g.release.Manifest, g.namedRuleAt(at.Path)
	for i, name := range m.RuleNames() {
		r := m.NamedRule(name).Rule
		if around != nil && around.Name == name {
			continue
		}
		offer := Completion{Label: name, Kind: KindType, Detail: namedRuleSummary(r)}
		if i < maxDescribedRules {
			offer.Doc = describeNamedRule(r, m)
		}
		offers = append(offers, at.whole(offer))
	}
	return offers
}

// namedRuleSummary does not say "optional", which is for each `use` to decide.
func namedRuleSummary(r *rule.Rule) string {
	required := *r
	required.Required = true
	return ruleSummary(&required)
}

func (g *gateManifest) explainUse(_ syntax.Cursor, value *syntax.Node) string {
	if named := g.release.Manifest.NamedRule(value.Text); named != nil {
		return describeNamedRule(named.Rule, g.release.Manifest)
	}
	return ""
}

func (g *gateManifest) detailRules(rules []Symbol) []Symbol {
	for i, symbol := range rules {
		rules[i].Kind = KindType
		if named := g.release.Manifest.NamedRule(symbol.Name); named != nil {
			rules[i].Detail = namedRuleSummary(named.Rule)
			detailArguments(symbol.Children, named.Rule)
		}
	}
	return rules
}

func describePassing(value jsonval.Value) string {
	return "For example, " + code(render.Shortened(asJSON(value), maxDescription)) + " passes."
}
