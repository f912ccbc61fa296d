// Package analysis finds what a manifest or its policy lets through, or stops, against its author's wish.
// It says only what it can show: where its budget runs out it is silent.
package analysis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/toolset"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/automata"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/parallel"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// The steps that one tool's warnings may take: some tens of milliseconds.
const toolBudget = 2_000_000

// Surroundings are the files beside a manifest. Each is nil if it is not there, and the same pointer while it is unchanged.
type Surroundings struct {
	Task *jsonval.Object
	Lock *toolset.Lock
}

// Analyzer looks at successive versions of one manifest, and again only at the tools that have changed. The zero value is ready.
type Analyzer struct {
	around Surroundings
	tools  map[*manifest.Tool][]finding
}

// finding is a warning that can follow its node through the file.
type finding struct {
	diag.Diagnostic
	node *syntax.Node
	// start is where node was.
	start int
	// about, if set, is a node that gets this warning only once, however many aliases lead to it.
	about *syntax.Node
}

// Warnings are a manifest's, before any is ignored. set is its policy, or nil.
func (a *Analyzer) Warnings(m *manifest.Manifest, set *policy.Set, around Surroundings) []diag.Diagnostic {
	if m.IsLegacy() {
		return nil
	}
	if a.tools == nil || around != a.around {
		a.around, a.tools = around, make(map[*manifest.Tool][]finding, len(m.Tools))
	}
	a.inspectNew(m)
	type identity struct {
		code  diag.Code
		span  source.Span
		about *syntax.Node
	}
	warnings, said := slices.Concat(versionNumber(m), unpermittedTools(m, set)), map[identity]bool{}
	add := func(findings []finding) {
		for _, found := range findings {
			d := keepingPolicy(found.Shift(found.node.Span().Start-found.start), found.node, set)
			id := identity{code: d.Code, span: d.Span}
			if found.about != nil {
				id = identity{code: d.Code, about: found.about}
			}
			if !said[id] {
				warnings, said[id] = append(warnings, d), true
			}
		}
	}
	for _, tool := range m.Tools {
		add(a.tools[tool])
	}
	add(inspectResources(m, around))
	add(inspectPrompts(m, around))
	return warnings
}

func (a *Analyzer) inspectNew(m *manifest.Manifest) {
	var unknown []*manifest.Tool
	for _, tool := range m.Tools {
		if _, isKnown := a.tools[tool]; !isKnown {
			unknown = append(unknown, tool)
		}
	}
	for i, found := range parallel.Map(unknown, func(tool *manifest.Tool) []finding { return inspect(m, tool, a.around) }) {
		a.tools[unknown[i]] = found
	}
	// Each edit leaves one old version of a tool behind.
	if len(a.tools) > len(m.Tools)+len(m.Tools)/8 {
		current := make(map[*manifest.Tool][]finding, len(m.Tools))
		for _, tool := range m.Tools {
			current[tool] = a.tools[tool]
		}
		a.tools = current
	}
}

// inspection is the work on one tool, one prompt or one resource's rule.
type inspection struct {
	Surroundings
	file *source.File
	// tool is nil for a resource.
	tool   *manifest.Tool
	budget *automata.Budget
	found  []finding
}

// argument is a rule with what the rules around it add.
type argument struct {
	*rule.Rule
	// name is its own or else that of the nearest member around it.
	name string
	// union is set for an alternative, and is the outermost rule for the same value.
	union *rule.Rule
	// isConfined: a rule around it lists whole values, binds them to the task or is inexact, so a witness for this rule alone may not get through.
	isConfined bool
	// isURI: it is a resource's rule, which has no name, and which no value with a `..` segment passes.
	isURI bool
}

// Each check gives one warning, or a few related ones.
var (
	toolChecks = []func(*inspection){checkCondition, checkTemplate, checkAgainstServer}
	ruleChecks = []func(*inspection, argument){checkSatisfiable, checkEmptyObject, checkContextPaths, checkFolderPlaceholders, checkPatterns}
)

func inspect(m *manifest.Manifest, tool *manifest.Tool, around Surroundings) []finding {
	in := &inspection{Surroundings: around, file: m.Report.File, tool: tool, budget: automata.NewBudget(toolBudget)}
	for _, check := range toolChecks {
		check(in)
	}
	in.inside(argument{Rule: tool.Args})
	return in.found
}

func (in *inspection) inside(parent argument) {
	if len(parent.Inner()) == 0 {
		return
	}
	model := parent.Model(nil)
	isConfined := parent.isConfined || model.Values != nil || model.IsInexact || parent.Context != nil
	visit := func(r *rule.Rule, name string) {
		a := argument{Rule: r, name: name, isConfined: isConfined}
		in.checkRule(a)
		in.inside(a)
	}
	for _, member := range parent.Members {
		visit(member, member.Key.Text)
	}
	if parent.Items != nil {
		visit(parent.Items, parent.name)
	}
	if parent.Others != nil {
		visit(parent.Others, parent.name)
	}
	for _, alternative := range parent.AnyOf {
		a := argument{Rule: alternative, name: parent.name, isConfined: isConfined, union: cmp.Or(parent.union, parent.Rule)}
		in.checkRule(a)
		in.inside(a)
	}
}

func (in *inspection) checkRule(a argument) {
	if a.Uncertain {
		return
	}
	for _, check := range ruleChecks {
		check(in, a)
	}
}

// share is the budget for one question, so that a hard one leaves some for the rest.
func (in *inspection) share() *automata.Budget { return in.budget.Share(toolBudget / 5) }

// report takes a warning whose places are all in the same stretch of text as n.
func (in *inspection) report(n *syntax.Node, d diag.Diagnostic) {
	in.found = append(in.found, finding{Diagnostic: d, node: n, start: n.Span().Start})
}

// isOwn reports whether n is written in the tool, and has not come through an alias.
func (in *inspection) isOwn(n *syntax.Node) bool {
	return n.Span().Start >= in.tool.Args.Key.Span().Start
}

// hasAnchorOver reports whether inner, or a mapping from outer down to it, has an anchor: an edit there may reach other rules.
func hasAnchorOver(outer, inner *syntax.Node) bool {
	if _, has := outer.Anchor(); has {
		return true
	}
	return outer != inner && slices.ContainsFunc(outer.Pairs, func(pair syntax.Pair) bool {
		return pair.Value.Span().Covers(inner.Span()) && hasAnchorOver(pair.Value, inner)
	})
}

func versionNumber(m *manifest.Manifest) []diag.Diagnostic {
	n := m.Root.Lookup("version")
	if n == nil || n.Kind != syntax.Number || m.Version == "" || m.Version == n.Text {
		return nil
	}
	d, file := diag.Warnf(diag.VersionNumber, n.Span(), "as a number, the version %s is %s", diag.Quote(n.Text), diag.Quote(m.Version)), m.Report.File
	if isTagged := strings.Contains(file.Text[file.Line(file.LineOf(d.Span.Start)).Start:d.Span.Start], "!!"); !isTagged {
		d = d.WithSafeFix("put it in quotes", n.Quoted())
	}
	return []diag.Diagnostic{d}
}
