package policymodel

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/policy"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/lang/cedar"
)

// Meaning spells a policy without its comments, layout, id and the tools in its scope.
// Two with one meaning do the same to any call that both have in scope, each under its own manifest.
func Meaning(p *policy.Policy, m *manifest.Manifest) string { return meaningOf(p, m, p.Marks(), nil) }

func meaningOf(p *policy.Policy, m *manifest.Manifest, marks []string, renamed map[*cedar.Expr]string) string {
	var meaning strings.Builder
	meaning.WriteString(p.Effect.Text)
	if effectOf(p) == permittedWithApproval {
		meaning.WriteString(" with approval")
	}
	for _, mark := range slices.Compact(slices.Sorted(slices.Values(marks))) {
		fmt.Fprintf(&meaning, " marking %q", mark)
	}
	if p.Principal.Form == cedar.Is {
		spell(&meaning, p.Principal, m, nil)
	}
	if p.Resource.Form != cedar.Variable {
		spell(&meaning, p.Resource, m, nil)
	}
	for _, each := range p.Clauses {
		fmt.Fprint(&meaning, each.Unless)
		spell(&meaning, each.Body, m, renamed)
	}
	return meaning.String()
}

// spell writes an expression, with all that it can see of the manifest.
func spell(into *strings.Builder, e *cedar.Expr, m *manifest.Manifest, renamed map[*cedar.Expr]string) {
	fmt.Fprintf(into, "(%d %q", e.Form, cmp.Or(renamed[e], e.Name.Text))
	defer into.WriteByte(')')
	switch {
	case e.Form == cedar.Entity && policy.TypeOf(e) == policy.CallType:
		fmt.Fprint(into, policy.CallType, m.Digest())
	case e.Form == cedar.Entity, e.Form == cedar.Is:
		into.WriteString(string(policy.TypeOf(e)))
	default:
		for _, name := range e.Names {
			fmt.Fprintf(into, "%q", name.Text)
		}
	}
	if path := namesOf(e); path != nil {
		fmt.Fprintf(into, "%q%q", path, seenOfManifest(path, m))
		return
	}
	for _, operand := range e.Operands {
		spell(into, operand, m, renamed)
	}
}

func seenOfManifest(path []string, m *manifest.Manifest) []string {
	switch {
	case path[0] == "principal":
		return []string{m.Release}
	case path[0] != "context" || len(path) > 1 && path[1] != "counters":
		return nil
	case len(path) < 3:
		return slices.Sorted(slices.Values(m.ToolNames()))
	}
	if counter, _ := policy.ParseCounter(path[2]); m.Tool(counter.Tool) != nil {
		return []string{counter.Tool}
	}
	return nil
}
