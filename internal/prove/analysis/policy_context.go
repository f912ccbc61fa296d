package analysis

import (
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/spell"
)

// checkMarks gives policy-unknown-mark.
func (r *review) checkMarks(p *policy.Policy) {
	for e := range p.All() {
		for _, mark := range testedMarks(e) {
			known, isComplete := r.marks()
			if _, isKnown := slices.BinarySearch(known, mark.Text); isComplete && !isKnown {
				d := diag.Warnf(diag.PolicyUnknownMark, mark.Span, "no tool or policy sets the mark %s, so no task ever carries it", diag.Quote(mark.Text))
				r.report(withNearMisses(d, mark, spell.Nearest(mark.Text, known), nil))
			}
		}
	}
}

// testedMarks are the strings that a method of sets holds against context.marks.
func testedMarks(e *cedar.Expr) (marks []cedar.Name) {
	isMarks := func(operand *cedar.Expr) bool { return slices.Equal(textsOfNames(operand.Path()), policy.MarksPath) }
	if e.Form != cedar.Method || !slices.ContainsFunc(e.Operands, isMarks) {
		return nil
	}
	for _, operand := range e.Operands {
		for _, item := range append([]*cedar.Expr{operand}, operand.Operands...) {
			if item.Form == cedar.String {
				marks = append(marks, item.Name)
			}
		}
	}
	return marks
}

// marksOf are those that some manifests and their policies set. They are not complete if an error may hide one.
func marksOf(users []PolicyUser) (marks []string, isComplete bool) {
	for _, user := range users {
		if !user.knowsAllPolicies() || slices.ContainsFunc(user.Tools, func(tool *manifest.Tool) bool { return tool.MayHideMarks }) {
			return nil, false
		}
		marks = slices.Concat(marks, user.Marks(), user.Policy.Marks())
	}
	return distinct(marks), true
}

// checkTaskPaths gives context-unknown-path for a path that no sample task context has, unless the policy tests it with `has`.
func (r *review) checkTaskPaths(p *policy.Policy) {
	var samples []jsonval.Object
	for _, user := range r.users {
		if user.Task != nil && p.IsForRelease(user.Release) {
			samples = append(samples, user.Task)
		}
	}
	if samples == nil {
		return
	}
	var inner *cedar.Expr
	for e := range p.All() {
		if e.Form != cedar.Access && e.Form != cedar.Has {
			continue
		}
		path, isLongest := e.Path(), e != inner
		if e.Form == cedar.Access {
			inner = e.Operands[0]
		}
		if e.Form == cedar.Access && isLongest && cedar.HasPrefix(path, policy.TaskPath...) {
			r.checkTaskPath(p, e, samples)
		}
	}
}

func (r *review) checkTaskPath(p *policy.Policy, e *cedar.Expr, samples []jsonval.Object) {
	path := e.Path()[len(policy.TaskPath):]
	names := textsOfNames(path)
	for depth := 1; depth <= len(names); depth++ {
		if slices.ContainsFunc(samples, func(sample jsonval.Object) bool { return hasPath(sample, names[:depth]) }) {
			continue
		}
		if testsPresence(p, slices.Concat(policy.TaskPath, names[:depth])) {
			return
		}
		d := diag.Warnf(diag.ContextUnknownPath, e.Span, "task-context.json has no %s, and a call in such a task is refused as fail_closed", diag.Quote(strings.Join(names, ".")))
		meant := nearestPath(samples[0], names)
		if parts := strings.Split(meant, "."); len(parts) == len(path) && !slices.ContainsFunc(parts, func(name string) bool { return !cedar.IsIdentifier(name) }) {
			edits := make([]diag.Edit, len(path))
			for i, name := range path {
				edits[i] = diag.Edit{Span: name.Span, Text: parts[i]}
			}
			d = d.WithGuesses(meant).WithWideningFix("change to "+diag.Quote(meant), edits...)
		}
		r.report(d)
		return
	}
}

func hasPath(object jsonval.Object, names []string) bool {
	_, present := jsonval.Lookup(object, names)
	return present
}

// testsPresence reports whether a `has` in the policy goes through a path.
func testsPresence(p *policy.Policy, names []string) bool {
	for e := range p.All() {
		if path := e.Path(); e.Form == cedar.Has && cedar.HasPrefix(path, names...) && len(path)-len(e.Names) < len(names) {
			return true
		}
	}
	return false
}
