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

// Analyzer looks at successive versions of one manifest, and again only at the tools and named rules that have changed. The zero value is ready.
type Analyzer struct {
	// Draft, if set, gives argument-needed-by-server its fix.
	Draft  Drafter
	around Surroundings
	tools  findings[*manifest.Tool]
	rules  findings[*manifest.NamedRule]
	splits splits
	// lastCount is the number of warnings in the last version, which tells how much room the next needs.
	lastCount int
}

// finding is a warning that can follow its node through the file.
type finding struct {
	diag.Diagnostic
	node *syntax.Node
	// start is where node was.
	start int
	// about, if set, is a node that gets this warning only once, however many aliases lead to it.
	about *syntax.Node
	// retyping, if set, gives the warning the fixes that make its rule a path, a URL, an address or a command.
	retyping *retyping
}

// moved is the warning where its node is now.
func (f *finding) moved() diag.Diagnostic {
	if start := f.node.Span().Start; start != f.start {
		f.Diagnostic, f.start = f.Shift(start-f.start), start
	}
	return f.Diagnostic
}

// identity is the same for two warnings of which only one is given.
type identity struct {
	code  diag.Code
	file  *source.File
	span  source.Span
	about *syntax.Node
}

// Warnings are those in a manifest's own file, before any is ignored. set is its policy, or nil.
func (a *Analyzer) Warnings(m *manifest.Manifest, set *policy.Set, around Surroundings) []diag.Diagnostic {
	return a.WarningsByFile(m, set, around)[m.Report.File]
}

// WarningsByFile also has those that the manifest's tools, lock and policy draw in the files that it includes.
func (a *Analyzer) WarningsByFile(m *manifest.Manifest, set *policy.Set, around Surroundings) map[*source.File][]diag.Diagnostic {
	if m.IsLegacy() {
		return nil
	}
	if around != a.around {
		*a = Analyzer{Draft: a.Draft, around: around}
	}
	a.rules.update(m.Rules, func(named *manifest.NamedRule) []finding { return inspectNamed(named, around) })
	a.tools.update(m.Tools, func(tool *manifest.Tool) []finding { return inspect(tool, around, a.Draft) })
	isUsed, saysEffects := usedRules(m), hasSideEffects(m)
	warnings := map[*source.File][]diag.Diagnostic{m.Report.File: slices.Concat(versionNumber(m), unusedRules(m, isUsed))}
	said, quota := make(map[identity]bool, a.lastCount), infoQuota{counts: map[infoKind]int{}}
	add := func(findings []finding) {
		for i := range findings {
			found := &findings[i]
			file := m.Report.File
			if m.Included != nil {
				file = found.node.File()
			}
			if quota.isSpent(file, &found.Diagnostic) || found.Code == diag.EffectMissing && !saysEffects {
				continue
			}
			if found.about != nil && found.about.File() != file {
				continue // the file that defines the rule has this warning
			}
			d := withoutHarmfulRenames(found.moved(), found.node, m, set)
			id := identity{code: d.Code, file: file, span: d.Span}
			if found.about != nil {
				id = identity{code: d.Code, about: found.about}
			}
			if !said[id] {
				if len(said) == 0 {
					warnings[file] = slices.Grow(warnings[file], a.lastCount)
				}
				warnings[file], said[id] = append(warnings[file], found.retyping.offer(d, m)), true
				quota.spend(file, &d)
			}
		}
	}
	add(unpermittedTools(m, set))
	for i, named := range m.Rules {
		if m.IsRulesFile() || !isUsed[named] {
			add(a.rules.found[i])
		} else {
			add(aboutDefinition(a.rules.found[i]))
		}
	}
	for _, found := range a.tools.found {
		add(found)
	}
	add(slices.Concat(unreachableTools(m), unusedMarks(m, set), a.splits.find(m, set, around.Task)))
	add(inspectResources(m, around))
	add(inspectPrompts(m, around))
	a.lastCount = len(said)
	return warnings
}

// findings are kept for each tool or named rule, which is the same pointer while it and the rules that it uses are unchanged.
type findings[T comparable] struct {
	// subjects and found are in step.
	subjects []T
	found    [][]finding
}

// update inspects those that are new, on all processors. An edit leaves most of them in their places, before it and after it.
func (f *findings[T]) update(current []T, inspect func(T) []finding) {
	start, oldEnd, end := 0, len(f.subjects), len(current)
	for start < min(oldEnd, end) && f.subjects[start] == current[start] {
		start++
	}
	for start < min(oldEnd, end) && f.subjects[oldEnd-1] == current[end-1] {
		oldEnd, end = oldEnd-1, end-1
	}
	known := make(map[T][]finding, oldEnd-start)
	for i := start; i < oldEnd; i++ {
		known[f.subjects[i]] = f.found[i]
	}
	f.found = slices.Replace(f.found, start, oldEnd, parallel.Map(current[start:end], func(each T) []finding {
		if found, isKnown := known[each]; isKnown {
			return found
		}
		return inspect(each)
	})...)
	f.subjects = current
}

// inspection is the work on one tool, one prompt, one named rule or one resource's rule.
type inspection struct {
	Surroundings
	file *source.File
	// tool is nil for a resource and a named rule.
	tool   *manifest.Tool
	draft  Drafter
	budget *automata.Budget
	found  []finding
	// visited keeps a rule that many uses or aliases lead to from being checked for each of them.
	visited map[occurrence]bool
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
	toolChecks = []func(*inspection){
		checkCondition, checkTemplate, checkKeyDetail, checkScope, checkSafeguards, checkEffectName, checkTTL,
		checkLimits, checkLimitGroups, checkLimitUnit, checkAgainstServer,
	}
	ruleChecks = []func(*inspection, argument){
		checkSatisfiable, checkEmptyObject, checkContextPaths, checkFolderPlaceholders, checkExceptions, checkWideEntries, checkBoundAlternatives, checkPatterns,
	}
)

func inspect(tool *manifest.Tool, around Surroundings, draft Drafter) []finding {
	in := &inspection{Surroundings: around, file: tool.File(), tool: tool, draft: draft, budget: automata.NewBudget(toolBudget)}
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
	isConfined := parent.isConfined || model.Values != nil || model.IsInexact || parent.IsBound()
	visit := func(r *rule.Rule, name string) {
		a := argument{Rule: r, name: name, isConfined: isConfined}
		if in.isFirstVisit(a) {
			in.checkRule(a)
			in.inside(a)
		}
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
