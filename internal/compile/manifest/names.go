package manifest

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/spell"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// This file checks the names of tools and marks that one tool takes from others. A rules file leaves that to the manifests that include it,
// since they may declare what it names.

// Sources are the entries of `one_of_result` that some tool, resource or prompt has. An entry that is shared may come more than once.
func (m *Manifest) Sources() (sources []rule.Source) {
	for _, tool := range m.Tools {
		sources = append(sources, tool.Sources...)
	}
	for _, r := range m.Resources {
		sources = append(sources, r.AllSources()...)
	}
	for _, prompt := range m.Prompts {
		sources = append(sources, prompt.Args.AllSources()...)
	}
	return sources
}

func (c compiler) checkToolNames(m *Manifest) {
	if m.IsRulesFile() || m.Uncertain {
		return
	}
	var names []*syntax.Node
	for _, tool := range m.Tools {
		names = append(names, tool.After...)
	}
	sources := m.Sources()
	for _, named := range m.Rules {
		sources = append(sources, named.Rule.AllSources()...)
	}
	for _, source := range sources {
		names = append(names, source.ToolNode)
	}
	isReported := map[*syntax.Node]bool{}
	for _, name := range names {
		if m.Tool(name.Text) == nil && !isReported[name] {
			isReported[name] = true
			c.ReportOnce(name, m.unknownName(diag.UndeclaredTool, name, "the manifest declares no tool "+diag.Quote(name.Text), m.ToolNamesToOffer()))
		}
	}
}

// ToolNamesToOffer are those among which to look for the one that a misspelt name was meant to be.
func (m *Manifest) ToolNamesToOffer() (names []string) {
	for _, tool := range m.Tools[:min(len(m.Tools), maxNamesToOffer)] {
		names = append(names, tool.Name)
	}
	return names
}

// Marks are those that its tools set, sorted.
func (m *Manifest) Marks() (marks []string) {
	for _, tool := range m.Tools {
		for _, mark := range tool.Marks {
			marks = append(marks, mark.Text)
		}
	}
	slices.Sort(marks)
	return slices.Compact(marks)
}

// UnknownMarks are the errors for the marks in `when_marked` that neither a tool sets, nor the policies, which set ofPolicies.
func (m *Manifest) UnknownMarks(ofPolicies []string) (found []diag.Diagnostic) {
	if m.IsRulesFile() || m.Uncertain || !slices.ContainsFunc(m.Tools, func(tool *Tool) bool { return tool.WhenMarked != nil }) ||
		slices.ContainsFunc(m.Tools, func(tool *Tool) bool { return tool.MayHideMarks }) {
		return nil
	}
	known := slices.Concat(m.Marks(), ofPolicies)
	slices.Sort(known)
	known = slices.Compact(known)
	isReported := map[*syntax.Node]bool{}
	for _, tool := range m.Tools {
		for _, flow := range tool.WhenMarked {
			for _, mark := range flow.Marks {
				if _, isKnown := slices.BinarySearch(known, mark.Text); !isKnown && !isReported[mark] {
					isReported[mark] = true
					message := "no tool or policy sets the mark " + diag.Quote(mark.Text)
					found = append(found, m.unknownName(diag.UnknownMark, mark, message, known[:min(len(known), maxNamesToOffer)]))
				}
			}
		}
	}
	return found
}

// unknownName is on the name or, if an included file has that, on the path that includes it.
func (m *Manifest) unknownName(code diag.Code, name *syntax.Node, message string, known []string) diag.Diagnostic {
	near := spell.Nearest(name.Text, known)
	if i := slices.IndexFunc(m.Included, func(file *Manifest) bool { return file.Report.File == name.File() }); i >= 0 {
		return diag.Errorf(code, m.IncludeOf(m.Included[i]).TextSpan(), "%s, which %s names", message, baseName(name)).
			WithRelatedIn(name.File(), name.TextSpan(), "it is named here").WithGuesses(near...)
	}
	d := diag.Errorf(code, name.TextSpan(), "%s", message)
	for _, meant := range near {
		d = d.WithFix("change to "+diag.Quote(meant), name.ReplaceText(meant)...)
	}
	return d.WithGuesses(near...)
}
