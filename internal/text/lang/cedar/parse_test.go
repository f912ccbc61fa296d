package cedar

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/marked"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
)

const head = "permit (principal, action, resource)"

func when(condition string) string { return head + " when { " + condition + " };" }

func TestErrors(t *testing.T) {
	for _, problem := range []marked.SyntaxError{
		{Text: "«allow» (principal, action, resource);", Says: "permit", Fixed: head + ";"},
		{Text: "permit (principal, «actoin», resource);", Says: "action", Fixed: head + ";"},
		{Text: "permit (principal, action«)»;", Says: "`,`"},
		{Text: `permit (principal, action «=» Action::"a", resource);`, Says: "==", Fixed: `permit (principal, action == Action::"a", resource);`},
		{Text: `permit (principal, action == «"a"», resource);`, Says: "Action::"},
		{Text: `permit (principal, action == Action::«a», resource);`, Says: "double quotes"},
		{Text: "permit (principal, action, resource«)» // end", Says: "`;`", Fixed: head + "; // end"},
		{Text: head + " «permit» (principal, action, resource);", Says: "before this one", Fixed: head + "; " + head + ";"},
		{Text: "permit (principal, action, resource«)»\n" + head + ";", Says: "`;`", Fixed: head + ";\n" + head + ";"},
		{Text: head + " when { context«.»\n" + head + ";", Says: "unfinished"},
		{Text: "@«id»(\"a\")\n@id(\"b\") " + head + ";", Says: "twice"},
		{Text: "@id(\"a\")\npermit («actoin», action, resource);", Says: "principal"},
		{Text: head + " «wehn» { true };", Says: "when", Fixed: when("true")},
		{Text: "«#» note\n" + head + ";", Says: "//", Fixed: "// note\n" + head + ";"},
		{Text: head + "; «/*» open", Says: "never closed"},
		{Text: `@id("a") @«id»("b") ` + head + ";", Says: "twice"},
		{Text: "@id(«a»)\n" + head + ";", Says: "double quotes"},
		{Text: when("true «and» true"), Says: "&&", Fixed: when("true && true")},
		{Text: when("true«;» true"), Says: "`}`"},
		{Text: when("(true «}»"), Says: "`)`"},
		{Text: when("«amount» > 1"), Says: "resource.args.name"},
		{Text: when("«contxt».a"), Says: "context", Fixed: when("context.a")},
		{Text: when("resource.args.dry-«run»"), Says: "hyphen"},
		{Text: when("resource.args.«if»"), Says: "reserved"},
		{Text: when("context.a > «1.5»"), Says: "decimal"},
		{Text: when("context.a > «9223372036854775808»"), Says: "64 bits"},
		{Text: when("context.a == «'»x'"), Says: "double quotes"},
		{Text: when(`"é«\d»" == ""`), Says: "no escape"},
		{Text: when(`"«\*»" == ""`), Says: "no escape"},
		{Text: head + " when { context.a == «\"x };»\n", Says: "closing quote"},
		{Text: when(`context.a.«startsWith»("x")`), Says: "like"},
		{Text: when(`context.a.«contains»()`), Says: "one value"},
		{Text: when(`«lessThan»(1, 2)`), Says: "after a dot"},
		{Text: when(`{a: 1, "«a»": 2}.a`), Says: "twice"},
		{Text: head + " when { 1 «<»", Says: "file ends"},
		{Text: "x " + strings.Repeat("[", 64) + "«(»", Says: "64 levels"},
		{Text: when(strings.Repeat("if true then 1 else ", 63) + "«if» true then 1 else 1"), Says: "64 levels"},
		{Text: when(strings.Repeat("!", 1000) + "«!»true"), Says: "1,000"},
	} {
		err := problem.Check(func(text string) *diag.Diagnostic {
			_, errors := Parse(text)
			if len(errors) > 1 {
				t.Errorf("%s: errors follow from the first: %v", text, errors)
			}
			if errors == nil {
				return nil
			}
			return &errors[0]
		})
		if err != nil {
			t.Error(err)
		}
	}
}

func TestEachPolicyIsReadByItself(t *testing.T) {
	text, want := marked.Strip(when("1 + «}»") + "\n" + when(strings.Repeat("(", 63)+"1"+strings.Repeat(")", 63)) + "\n«forbidd» (principal, action, resource);\n" + head + ";")
	policies, errors := Parse(text)
	if len(errors) != 2 || errors[0].Span != want[0] || errors[1].Span != want[1] {
		t.Errorf("errors: %v", errors)
	}
	var broken []bool
	for _, policy := range policies {
		broken = append(broken, policy.Broken)
	}
	if fmt.Sprint(broken) != "[true false true false]" {
		t.Errorf("broken: %v", broken)
	}
}

func TestAHalfTypedPolicyKeepsItsScopeAndNames(t *testing.T) {
	text, want := marked.Strip(`forbid (principal, action == Tool::"«t»", resource) when { resource.args["«a b»"].«c» >`)
	policies, _ := Parse(text)
	path := policies[0].Clauses[0].Body.Operands[0].Path()
	if policies[0].Action.Operands[1].Name.Span != want[0] || !HasPrefix(path, "resource", "args", "a b", "c") || path[2].Span != want[1] || path[3].Span != want[2] {
		t.Errorf("path %v in %+v", path, policies[0])
	}
}
