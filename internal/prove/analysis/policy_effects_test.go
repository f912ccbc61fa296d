package analysis

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/toolgen"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func TestNoCallRefutesAWarningAboutAPolicy(t *testing.T) {
	said := map[diag.Code]int{}
	proptest.Check(t, func(t *rapid.T) {
		m := toolgen.Manifest("policy: p", toolgen.Args(toolgen.Rule(t, 0), toolgen.Rule(t, 0)))
		asking := `@approval("x") permit (principal, action == Action::"t", resource) when { ` + toolgen.Test(t, 1, false) + " };\n"
		set := policy.Compile(source.New("p", asking+toolgen.Policy(t, true)+toolgen.Policy(t, false)))
		if m.HasErrors() {
			return
		}
		for _, d := range new(PolicyAnalyzer).Warnings(set, []PolicyUser{{Manifest: m, Policy: set}}) {
			if d.Code != diag.PolicyNever && d.Code != diag.PolicyApprovalBypassed {
				continue
			}
			said[d.Code]++
			p := set.Policies[slices.IndexFunc(set.Policies, func(p *policy.Policy) bool { return p.Span.Covers(d.Span) })]
			judged := set
			if d.Code == diag.PolicyNever {
				judged = &policy.Set{Policies: []*policy.Policy{p}}
			}
			authorizer, calls := judged.For("r", m.ToolNames()), slices.Collect(toolgen.Calls(m))
			for i := 0; i < 30 && calls != nil; i++ {
				request := toolgen.Circumstances(t)
				request.Arguments = calls[i*len(calls)/30].Arguments.(jsonval.Object)
				if got := authorizer.Decide(request); got.Outcome != policy.Failed && slices.Contains(got.Policies, p) {
					t.Fatalf("%+v refutes %s of %s\n%s\n%s", request, d.Code, p.ID, m.Report.File.Text, set.Report.File.Text)
				}
			}
		}
	})
	if min(said[diag.PolicyNever], said[diag.PolicyApprovalBypassed]) < 15 {
		t.Errorf("too few warnings were tried: %v", said)
	}
}

func TestRememberedAnswersAreThoseOfAFreshReview(t *testing.T) {
	tools := []string{"  a: { args: { n: { max: 5, required: true } } }\n", "  b: { args: { n: { max: 50, required: true } } }\n", "  c: {}\n", "  d: { args: [\n"}
	file := func(text string) *policy.Set { return policy.Compile(source.New("p", text)) }
	own := file(`forbid (principal, action, resource) when { resource.args has n && resource.args.n.greaterThan(9) };
		@approval("x") permit (principal, action == Action::"a", resource);`)
	others := []*policy.Set{
		file(""), file("permit (principal, action, resource);"), file(`permit (principal == Release::"s", action, resource);`),
		file("permit (principal, action, resource) when { context.counters has c_1h };"),
	}
	proptest.Check(t, func(t *rapid.T) {
		compiler, analyzer := new(manifest.Compiler), new(PolicyAnalyzer)
		for range 4 {
			text := "release: " + rapid.SampledFrom([]string{"r", "s"}).Draw(t, "") + "\nversion: v\ntools:\n" + strings.Join(rapid.SliceOfDistinct(rapid.SampledFrom(tools), rapid.ID).Draw(t, ""), "")
			users := []PolicyUser{{Manifest: compiler.Compile(source.New("m.yaml", text)), Policy: policy.Join([]*policy.Set{rapid.SampledFrom(others).Draw(t, ""), own})}}
			if kept, fresh := analyzer.Warnings(own, users), new(PolicyAnalyzer).Warnings(own, users); !reflect.DeepEqual(kept, fresh) {
				t.Fatalf("%s\n%v\n%v", text, kept, fresh)
			}
		}
	})
}

func TestTheQuestionsAboutOneFileShareABudget(t *testing.T) {
	m := toolgen.Manifest("policy: p", "args: { n: { type: integer, required: true } }")
	isLastReviewed := func(pairs int) bool {
		var text strings.Builder
		for n := range pairs {
			fmt.Fprintf(&text, "@approval permit (principal, action == Action::\"t\", resource) when { resource.args.n == %d };\n", n+1)
			fmt.Fprintf(&text, "permit (principal, action == Action::\"t\", resource) when { resource.args.n == %d };\n", -n)
		}
		set := policy.Compile(source.New("p", text.String()+"forbid (principal, action == Action::\"t\", resource) when { resource.args.n == 1 && resource.args.n == 2 };"))
		analyzer, users := new(PolicyAnalyzer), []PolicyUser{{Manifest: m, Policy: set}}
		fresh := analyzer.Warnings(set, users)
		analyzer.latest = nil
		if remembered := analyzer.Warnings(set, users); !reflect.DeepEqual(remembered, fresh) {
			t.Errorf("remembered answers give %v, and fresh ones %v", remembered, fresh)
		}
		return diag.Has(fresh, diag.PolicyNever)
	}
	if few, many := isLastReviewed(100), isLastReviewed(3000); !few || many {
		t.Errorf("the last policy is reviewed after 100 pairs: %t; after 3,000: %t", few, many)
	}
}

// warningsForManyTools checks policies against a manifest whose tools, t0 and so on, all have the same arguments.
func warningsForManyTools(count int, args, policies string) []diag.Diagnostic {
	var tools strings.Builder
	for n := range count {
		fmt.Fprintf(&tools, "  t%d: { args: { %s } }\n", n, args)
	}
	m := new(manifest.Compiler).Compile(source.New("m.yaml", "release: r\nversion: 1.0.0\npolicy: p\ntools:\n"+tools.String()))
	set := policy.Compile(source.New("p", policies))
	return new(PolicyAnalyzer).Warnings(set, []PolicyUser{{Manifest: m, Policy: set}})
}

func TestPoliciesForAllOfManyToolsLeaveBudgetForTheLast(t *testing.T) {
	var text strings.Builder
	for n := range 50 {
		fmt.Fprintf(&text, "forbid (principal, action, resource) when { resource.args.team == \"%d\" };\n", n)
	}
	text.WriteString(`forbid (principal, action, resource) when { resource.args.team == "a" && resource.args.team == "b" };`)
	if found := warningsForManyTools(400, "team: { type: string, required: true }", text.String()); !diag.Has(found, diag.PolicyNever) {
		t.Errorf("got %v", found)
	}
}

func TestAWitnessIsFoundAfterManyToolsThatHaveNone(t *testing.T) {
	const args = "team: { type: string, required: true }, mode: { type: string, required: true }, cents: { type: integer, required: true }"
	var text strings.Builder
	text.WriteString(`permit (principal, action, resource) when { resource.args.mode == "read" }; permit (principal, action == Action::"t29", resource);`)
	for n := range 20 {
		fmt.Fprintf(&text, "forbid (principal, action, resource) when { resource.args.team == \"%d\" && resource.args.cents > %d };\n", n, 100+10*n)
	}
	text.WriteString(`forbid (principal, action, resource) when { resource.args.mode == "force" };`)
	if found := warningsForManyTools(30, args, text.String()); !diag.Has(found, diag.PolicyFreeText) {
		t.Errorf("got %v", found)
	}
}
