package policy

import (
	"slices"
	"strings"

	"github.com/cedar-policy/cedar-go/types"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang"
)

// Marks are those that the policy adds to a task when it holds. A forbid adds none, since its call is never forwarded.
func (p *Policy) Marks() []string {
	annotation, _ := p.Annotation("marks")
	if marks := strings.Fields(annotation.Text); len(marks) > 0 && p.Permits() {
		return marks
	}
	return nil
}

// Marks are all that the policies can add, sorted. A nil Set has none.
func (s *Set) Marks() []string {
	if s == nil {
		return nil
	}
	return marksOf(s.Policies)
}

func marksOf(policies []*Policy) (marks []string) {
	for _, p := range policies {
		marks = append(marks, p.Marks()...)
	}
	slices.Sort(marks)
	return slices.Compact(marks)
}

// markErrors finds what `when_marked` could never name, such as a comma between two marks.
func (p *Policy) markErrors() []diag.Diagnostic {
	marks := p.Marks()
	i := slices.IndexFunc(marks, func(mark string) bool { return !lang.IsMark(mark) })
	if i < 0 {
		return nil
	}
	annotation, _ := p.Annotation("marks")
	wrong := diag.Errorf(diag.InvalidValue, annotation.Span, "%s; `@marks` has spaces between its marks", lang.NotAMark(marks[i]))
	tidy := strings.Fields(strings.ToLower(strings.ReplaceAll(annotation.Text, ",", " ")))
	if tidy := strings.Join(tidy, " "); !slices.ContainsFunc(strings.Split(tidy, " "), func(mark string) bool { return !lang.IsMark(mark) }) {
		wrong = wrong.WithFix("change to "+diag.Quote(tidy), diag.Edit{Span: annotation.Span, Text: tidy})
	}
	return []diag.Diagnostic{wrong}
}

// ReadsMarks reports whether the policy looks at context.marks.
func (p *Policy) ReadsMarks() bool { return readsOf(p).marks != nil }

// ReadsMarks reports whether a policy for a tool looks at context.marks.
func (a *Authorizer) ReadsMarks(tool string) bool { return a.scopeOf(tool).readsMarks }

// SetsMarks reports whether a permit for a tool has @marks.
func (a *Authorizer) SetsMarks(tool string) bool { return a.scopeOf(tool).setsMarks }

// MarksFor are all that the permits for a tool can add, sorted.
func (a *Authorizer) MarksFor(tool string) []string {
	var policies []*Policy
	for _, p := range a.scopeOf(tool).policies {
		policies = append(policies, p.Policy)
	}
	return marksOf(policies)
}

func markSet(marks []string) types.Set {
	keys := make([]types.Value, len(marks))
	for i, mark := range marks {
		keys[i] = keyOf(types.String(mark))
	}
	return types.NewSet(keys...)
}
