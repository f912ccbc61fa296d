package analysis

import (
	"slices"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/toolgen"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

func TestWarningsClaimOnlyWhatAConstraintAllows(t *testing.T) {
	for name, c := range map[string]struct {
		lines []string
		extra rule.Constraint
		want  []diag.Code
	}{
		// No value that the engine tries above 5 is a multiple of 700.
		"a condition may hold":     {[]string{"args: { a: { min: 0, required: true } }", "approval: { when: a > 5 }"}, toolgen.MultipleOf{Step: 700}, nil},
		"a condition cannot hold":  {[]string{"args: { a: { max: 5, required: true } }", "approval: { when: a > 5 }"}, toolgen.MultipleOf{Step: 700}, []diag.Code{diag.ConditionNever}},
		"some task may do":         {[]string{"args: { a: { pattern: '/x.*', max_len: 9 } }"}, toolgen.InHome{}, nil},
		"some task may hold it":    {[]string{"args: { a: { type: string, enum: [/x] } }"}, toolgen.InHome{}, nil},
		"no witness gets through":  {[]string{"args: { a: { pattern: '/srv/.*' } }"}, toolgen.InHome{}, nil},
		"a traversal is ruled out": {[]string{"args: { a: { pattern: '/srv/.*' } }"}, toolgen.Lacks{Text: ".."}, nil},
		"a traversal is left":      {[]string{"args: { a: { pattern: '/srv/.*' } }"}, toolgen.Lacks{Text: "a"}, []diag.Code{diag.PathTraversal}},
		"nothing is left":          {[]string{"args: { a: { pattern: 'ab+' } }"}, toolgen.Lacks{Text: "b"}, []diag.Code{diag.RuleUnsatisfiable}},
	} {
		m := toolgen.Manifest("", c.lines...)
		toolgen.Constrain(m, c.extra)
		if found := new(Analyzer).Warnings(m, nil, Surroundings{}); !slices.Equal(codesOf(found), c.want) {
			t.Errorf("%s: want %v, got %+v", name, c.want, found)
		}
	}
}
