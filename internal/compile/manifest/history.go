package manifest

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/shape"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// Flow is an entry of `when_marked`.
type Flow struct {
	Node *syntax.Node
	// Marks are the strings of its list.
	Marks []*syntax.Node
	Then  Consequence
}

// AppliesTo reports whether a task's marks include all of the entry's.
func (f Flow) AppliesTo(carried []string) bool {
	return !slices.ContainsFunc(f.Marks, func(mark *syntax.Node) bool { return !slices.Contains(carried, mark.Text) })
}

// Texts are the values of some strings, such as a tool's After or Marks.
func Texts(nodes []*syntax.Node) (texts []string) {
	for _, n := range nodes {
		texts = append(texts, n.Text)
	}
	return texts
}

// HasHistoryKeys reports whether the tool has any of the keys that speak of other calls.
func (t *Tool) HasHistoryKeys() bool {
	return t.After != nil || t.Marks != nil || t.WhenMarked != nil || t.Limits != nil || t.Sources != nil
}

// HistoryMayAskApproval reports whether a limit or an entry of `when_marked` has `then: approve`.
func (t *Tool) HistoryMayAskApproval() bool {
	return slices.ContainsFunc(t.WhenMarked, func(flow Flow) bool { return flow.Then == Approve }) ||
		slices.ContainsFunc(t.Limits, func(limit Limit) bool { return limit.Then == Approve })
}

func (c compiler) history(tool *Tool, field *shape.Field[ToolSpec]) {
	spec := &field.Value
	tool.Sources = tool.Args.AllSources()
	for _, name := range spec.After.Get() {
		if !name.Broken {
			tool.After = append(tool.After, name.Node)
		}
	}
	tool.Marks = c.marks(spec.Marks.Get())
	tool.MayHideMarks = field.Broken || field.Node.Uncertain || field.HasUnknownKey || spec.Marks.Uncertain() || len(tool.Marks) < len(spec.Marks.Get())
	for _, entry := range spec.WhenMarked.Get() {
		if marks := c.marks(entry.Value.Marks.Get()); marks != nil {
			tool.WhenMarked = append(tool.WhenMarked, Flow{Node: entry.Entry.Value, Marks: marks, Then: consequenceOf(entry.Value.Then)})
		}
	}
	for _, entry := range spec.Limits.Get() {
		if limit, isWhole := c.limit(tool, &entry); isWhole {
			tool.Limits = append(tool.Limits, limit)
		}
	}
}

func consequenceOf(field *shape.Field[Consequence]) Consequence {
	if field.Get() == Approve {
		return Approve
	}
	return Deny
}

func (c compiler) marks(entries shape.List[string]) (marks []*syntax.Node) {
	for _, entry := range entries {
		switch {
		case entry.Broken:
		case lang.IsMark(entry.Value):
			marks = append(marks, entry.Node)
		default:
			wrong := diag.Errorf(diag.InvalidValue, entry.Node.Span(), "%s", lang.NotAMark(entry.Value))
			if tidy := strings.Join(strings.Fields(strings.ToLower(entry.Value)), "_"); lang.IsMark(tidy) {
				wrong = wrong.WithFix("change to "+diag.Quote(tidy), entry.Node.ReplaceText(tidy)...)
			}
			c.Report(wrong)
		}
	}
	return marks
}

func (c compiler) sources(entries shape.List[SourceSpec]) (sources []rule.Source) {
	for _, entry := range entries {
		tool, path := entry.Value.Tool, entry.Value.Path
		if tool.HasValue() && path.HasValue() && c.checkResultPath(path.Node) {
			sources = append(sources, rule.Source{ResultPath: rule.ResultPath{Tool: tool.Value, Path: path.Value}, ToolNode: tool.Node, PathNode: path.Node})
		}
	}
	return sources
}

// checkResultPath knows the spellings of JSONPath and jq, which would compile and then never match.
func (c compiler) checkResultPath(n *syntax.Node) (isSound bool) {
	bare := strings.NewReplacer("[*]", "", "[]", "", ".*", "").Replace(strings.TrimPrefix(n.Text, "$."))
	tidy := strings.Join(strings.FieldsFunc(bare, func(r rune) bool { return r == '.' }), ".")
	var wrong diag.Diagnostic
	switch {
	case bare != n.Text || strings.ContainsAny(bare, "[]"):
		wrong = diag.Errorf(diag.InvalidValue, n.TextSpan(), "a path into a result is only names joined by dots, and goes through every item of an array by itself")
	case tidy != n.Text || tidy == "":
		wrong = diag.Errorf(diag.ContextPath, n.TextSpan(), "the path %s has an empty segment", diag.Quote(n.Text))
	default:
		return true
	}
	if tidy != "" && !strings.ContainsAny(tidy, "[]") {
		wrong = wrong.WithFix("change to "+diag.Quote(tidy), n.ReplaceText(tidy)...)
	}
	c.Report(wrong)
	return false
}

// noteSources sets HasSources, once the rules inside r are compiled.
func noteSources(r *rule.Rule) {
	has := func(inner *rule.Rule) bool { return inner != nil && inner.HasSources }
	r.HasSources = r.Sources != nil || has(r.Items) || has(r.Others) || slices.ContainsFunc(r.Members, has) || slices.ContainsFunc(r.AnyOf, has)
}
