package analysis

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/toolgen"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func codesOf(found []diag.Diagnostic) (codes []diag.Code) {
	for _, d := range found {
		codes = append(codes, d.Code)
	}
	return codes
}

func TestClaimsAgreeWithTheGate(t *testing.T) {
	claims := 0
	proptest.Check(t, func(t *rapid.T) {
		for range 5 {
			m := toolgen.Manifest("", toolgen.Args(toolgen.Rule(t, 1), toolgen.Rule(t, 0)), toolgen.Approval(t))
			decider := decision.New(m, nil)
			if decider == nil {
				continue
			}
			found, outcomes := new(Analyzer).Warnings(m, nil, Surroundings{}), map[decision.Outcome]bool{}
			for call := range toolgen.Calls(m) {
				outcomes[decider.Decide(call, decision.Circumstances{}).Outcome] = true
				for _, d := range found {
					if _, has := call.Arguments.(jsonval.Object)[d.Span.In(m.Report.File.Text)]; has && d.Code == diag.RuleUnsatisfiable {
						t.Fatalf("%v passes\n%s", call, m.Report.File.Text)
					}
				}
			}
			never, always := slices.Contains(codesOf(found), diag.ConditionNever), slices.Contains(codesOf(found), diag.ConditionAlways)
			if never || always {
				claims++
			}
			if never && outcomes[decision.RequireApproval] || always && outcomes[decision.Allow] {
				t.Fatalf("%v, but %v\n%s", codesOf(found), outcomes, m.Report.File.Text)
			}
		}
	})
	if claims < 50 {
		t.Errorf("only %d claims were tried", claims)
	}
}

func TestAPolicyWithoutWarningsNeverFails(t *testing.T) {
	clean := 0
	proptest.Check(t, func(t *rapid.T) {
		m := toolgen.Manifest("policy: p", toolgen.Args(toolgen.Rule(t, 1), toolgen.Rule(t, 0)))
		for i := 0; i < 10 && !strings.Contains(m.Report.File.Text, "one_of_context"); i++ {
			scope := rapid.SampledFrom([]string{"action", `action == Action::"t"`}).Draw(t, "")
			set := policy.Compile(source.New("p", fmt.Sprintf("permit (principal, %s, resource) when { %s } unless { %s };", scope, toolgen.Test(t, 2, false), toolgen.Test(t, 1, false))))
			if slices.ContainsFunc(new(PolicyAnalyzer).Warnings(set, []PolicyUser{{Manifest: m, Policy: set}}), func(d diag.Diagnostic) bool { return d.Code != diag.PolicyNever }) {
				continue
			}
			clean++
			decider := decision.New(m, set)
			for _, call := range append(slices.Collect(toolgen.Calls(m)), decision.Call{Tool: "u"}) {
				if decider.Decide(call, decision.Circumstances{}).Reason == decision.FailClosed {
					t.Fatalf("%v fails\n%s\n%s", call, m.Report.File.Text, set.Report.File.Text)
				}
			}
		}
	})
	if clean < 500 {
		t.Errorf("only %d policies were clean", clean)
	}
}

func TestWarningsFollowTheirToolsThroughEdits(t *testing.T) {
	tools := []string{
		"  a: { args: { p: &p { pattern: 'a.b' }, q: &q { min: 2, max: 1 } } }\n", "  b: { args: { p: *p, q: *q, o: { type: object } } }\n",
		"  c:\n    args: { n: { type: integer } }\n    approval: { when: n > 1 }\n", "  # a comment\n", "  d: { args: [\n",
	}
	proptest.Check(t, func(t *rapid.T) {
		compiler, analyzer := new(manifest.Compiler), new(Analyzer)
		for range 4 {
			text := "release: r\nversion: v\ntools:\n" + strings.Join(rapid.SliceOfDistinct(rapid.SampledFrom(tools), rapid.ID).Draw(t, ""), "")
			kept := analyzer.Warnings(compiler.Compile(source.New("m.yaml", text)), nil, Surroundings{})
			if fresh := new(Analyzer).Warnings(new(manifest.Compiler).Compile(source.New("m.yaml", text)), nil, Surroundings{}); !reflect.DeepEqual(kept, fresh) {
				t.Fatalf("%s\n%v\n%v", text, kept, fresh)
			}
		}
	})
}
