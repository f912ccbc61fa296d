package ide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/prove/analysis"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/files"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// Action is a quick fix.
type Action struct {
	Title      string
	Diagnostic diag.Diagnostic
	Edit       FileEdit
	// IsSafe is true if `check --fix` would apply it, so an editor may apply it without asking.
	IsSafe bool
}

// actionsFor offers, for each diagnostic, its own fixes, then any that the function more adds, and then a comment that ignores it.
// root is nil for a Cedar file.
func actionsFor(report diag.Report, root *syntax.Node, within source.Span, more func(diag.Diagnostic) []Action) (actions []Action) {
	for _, d := range report.Diagnostics {
		if !d.Span.Meets(within) {
			continue
		}
		for _, fix := range d.Fixes {
			actions = append(actions, Action{Title: fix.Title, Diagnostic: d, Edit: FileEdit{File: report.File, Edits: fix.Edits}, IsSafe: len(d.Fixes) == 1 && fix.IsSafe})
		}
		if more != nil {
			actions = append(actions, more(d)...)
		}
		if edit, can := (analysis.Commented{File: report.File, Root: root}).Silence(d); can {
			actions = append(actions, Action{Title: "ignore this warning here (" + string(d.Code) + ")", Diagnostic: d, Edit: FileEdit{File: report.File, Edits: []diag.Edit{edit}}})
		}
	}
	return actions
}

func (g *gateManifest) Actions(within source.Span) []Action {
	return actionsFor(g.review(), g.root, within, func(d diag.Diagnostic) []Action {
		switch d.Code {
		case diag.UndeclaredArgument:
			return g.declareArgument(d)
		case diag.PolicyUnreadable:
			return g.createPolicy(d)
		default:
			return nil
		}
	})
}

// review has, for a rules file, the warnings that its includers draw there too.
func (g *gateManifest) review() diag.Report {
	if g.compiled.Manifest.IsRulesFile() {
		return g.workspace.ReviewDependants(g.file.Path)[0]
	}
	return g.workspace.ReviewManifest(g.compiled)
}

// FixAll is what `check --fix` would make of a file, as one edit. ok is false if nothing would change.
func FixAll(w *workspace.Workspace, path string) (edit FileEdit, ok bool) {
	kind := cmp.Or(w.Kind(path), workspace.Policy)
	reports, _ := w.Check(path, kind)
	if reports == nil {
		return edit, false
	}
	file := reports[0].File
	old, fixed := file.Text, w.Fixed(reports[0], kind).Text
	// Whole lines are kept or replaced, so that no character is cut.
	before, after := strings.SplitAfter(old, "\n"), strings.SplitAfter(fixed, "\n")
	span := source.Span{End: len(old)}
	for len(before) > 0 && len(after) > 0 && before[0] == after[0] {
		span.Start += len(before[0])
		before, after = before[1:], after[1:]
	}
	for len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
		span.End -= len(before[len(before)-1])
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	return FileEdit{File: file, Edits: []diag.Edit{{Span: span, Text: strings.Join(after, "")}}}, fixed != old
}

func (g *gateManifest) createPolicy(d diag.Diagnostic) []Action {
	at := slices.IndexFunc(g.release.PolicyPaths, func(named workspace.PolicyPath) bool {
		return named.Node.File() == g.file && named.Node.TextSpan() == d.Span
	})
	if at < 0 {
		return nil
	}
	named := g.release.PolicyPaths[at]
	if !files.IsMissing(g.workspace.Saved(), named.Path) || strings.Contains(named.Node.Text, `\`) {
		return nil
	}
	text := "// Every call is refused until a policy in this file allows it." + g.file.Newline()
	edit := FileEdit{File: source.New(named.Path, ""), Edits: []diag.Edit{{Text: text}}, IsNew: true}
	return []Action{{Title: "create the policy file, which allows no call yet", Diagnostic: d, Edit: edit}}
}

func (g *gateManifest) declareArgument(d diag.Diagnostic) []Action {
	c := g.cursor(d.Span.End)
	tool := g.toolAt(c.Path)
	if tool == nil || !g.meansAnArgument(tool, d) {
		return nil
	}
	at, is := mentionAt(tool, c)
	last, depth := tool.Args.Follow(at.path)
	if !is || depth == len(at.path) || last.Type != rule.Object || depth > 0 && (last.Written == nil || !isWrittenIn(tool, last.Written)) {
		return nil
	}
	spell, entry := syntax.Layout{Flow: true}.Spell, manifest.RuleSample(typeComparedWith(tool, at.path))
	for _, name := range slices.Backward(at.path[depth+1:]) {
		entry = fmt.Sprintf("{ required: true, %s: { %s: %s } }", manifest.MembersKey(false), spell(name), entry)
	}
	entry = spell(at.path[depth]) + ": " + entry

	// A mapping that is shared by an anchor or an alias belongs to other tools too.
	owner := entriesAt(g.cursor(last.Key.Span().Start))
	if len(owner) == 0 {
		return nil
	}
	mapping, key := owner[len(owner)-1].Value, manifest.MembersKey(depth == 0)
	if members, has := mapping.Entry(key); has {
		mapping = members.Value
	} else {
		entry = key + ":\n  " + entry
	}
	if mapping.Kind != syntax.Map || aliasOver(g.root.Aliases(), mapping.Span()) != nil {
		return nil
	}
	edit := FileEdit{File: g.file, Edits: []diag.Edit{mapping.Append(g.file, syntax.Sample(entry))}}
	return []Action{{Title: "declare the argument " + diag.Quote(strings.Join(at.path, ".")) + ", whose value the model chooses", Diagnostic: d, Edit: edit}}
}

// isWrittenIn is false for a node that has come through an alias or a `use`.
func isWrittenIn(tool *manifest.Tool, n *syntax.Node) bool {
	return n.File() == tool.File() && tool.Written.Span().Covers(n.Span())
}

// meansAnArgument is false for a path that is meant as the task's, or has a prefix such as `args.`.
// Declaring such a path as an argument would let the model choose a value that the author thinks is trusted, or is another argument.
func (g *gateManifest) meansAnArgument(tool *manifest.Tool, d diag.Diagnostic) bool {
	return slices.ContainsFunc(tool.Undeclared, func(r manifest.Reference) bool {
		return r.Span() == d.Span && !r.Dotted().HasOriginPrefix() && analysis.TaskPathMeant(tool, r, taskSampleFor(g.workspace, g.file.Path)) == nil
	})
}

// typeComparedWith is the type of the value that a condition compares a path with. The default is a string.
func typeComparedWith(tool *manifest.Tool, path []string) rule.Type {
	typ := rule.String
	if tool.Approval != nil && tool.Approval.When != nil {
		for _, comparison := range tool.Approval.When.Parsed.Comparisons {
			if slices.Equal(comparison.Path.Names, path) && typ != rule.Number {
				typ = rule.TypeOf(comparison.Literal)
			}
		}
	}
	return typ
}
