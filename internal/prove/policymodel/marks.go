package policymodel

import (
	"slices"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
)

// MarksRead are the strings that a policy looks for in context.marks. isAny says that it uses the set in some other way too.
func MarksRead(p *policy.Policy) (named []*cedar.Expr, isAny bool) {
	if !p.ReadsMarks() {
		return nil, false
	}
	isUnderstood := map[*cedar.Expr]bool{}
	for e := range p.All() {
		switch {
		case e.Form == cedar.Method && len(e.Operands) == 2 && e.Operands[0].Form == cedar.Access && slices.Equal(namesOf(e.Operands[0]), policy.MarksPath):
			sought := e.Operands[1:]
			if sought[0].Form == cedar.Set {
				sought = sought[0].Operands
			}
			if !slices.ContainsFunc(sought, func(each *cedar.Expr) bool { return each.Form != cedar.String }) {
				named, isUnderstood[e.Operands[0].Operands[0]] = append(named, sought...), true
			}
		case e.Form == cedar.Has, e.Form == cedar.Access && e.Name.Text != policy.MarksPath[1]:
			isUnderstood[e.Operands[0]] = true
		case e.Form == cedar.Variable && e.Name.Text == policy.MarksPath[0] && !isUnderstood[e]:
			isAny = true
		}
	}
	return named, isAny
}

// MeaningBesideMarks is Meaning without the policy's own @marks, and with other names for some of the marks that it looks for.
func MeaningBesideMarks(p *policy.Policy, m *manifest.Manifest, names map[string]string) string {
	renamed := map[*cedar.Expr]string{}
	named, _ := MarksRead(p)
	for _, mark := range named {
		renamed[mark] = names[mark.Name.Text]
	}
	return meaningOf(p, m, nil, renamed)
}
