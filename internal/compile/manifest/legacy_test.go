package manifest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/formatted"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func compileText(text string) *Manifest { return new(Compiler).Compile(source.New("m.yaml", text)) }

func contractOf(tools string) *Manifest {
	return compileText("apiVersion: cloakpipe.co/v1alpha1\nkind: ToolContract\nmetadata: { name: c }\nspec:\n  tools: " + tools)
}

func releaseOf(spec string) *Manifest {
	return compileText("apiVersion: cloakpipe.co/v1alpha1\nkind: AgentRelease\nmetadata: { agent: é, version: 1 }\nspec: " + spec)
}

func binding(contracts ...*Manifest) *Manifest {
	refs := ""
	for _, contract := range contracts {
		refs += fmt.Sprintf("{ ref: %q },", contract.Reference())
	}
	return releaseOf("{ tools: [{ ref: 'tool:t@1' }], policies: [" + refs + "] }")
}

func errorsOf(m *Manifest) (codes string) {
	for _, d := range m.Report.Diagnostics {
		if d.Severity == diag.Error {
			codes += string(d.Code)
		}
	}
	return codes
}

func TestLegacyErrors(t *testing.T) {
	one, other := contractOf("{ t: {} }"), contractOf("{ t: { sideEffect: true } }")
	for m, want := range map[*Manifest]diag.Code{
		contractOf("{ t: { arguments: { a: { type: 'null' } }, required: [b] } }"): diag.UndeclaredArgument,
		contractOf("{ t: { arguments: { a: { minItems: 1, maxLength: 2 } } } }"):   diag.RuleMismatch,
		contractOf("{ t: { arguments: { a: {} } } }"):                              diag.RuleUnrestricted,
		contractOf("{ t: { arguments: { a: { bindTo: task..a } } } }"):             diag.ContextPath,
		contractOf("{ t: { arguments: { a: { required: true } } } }"):              diag.WrongType,
		releaseOf("{ tools: [{ ref: t }] }"):                                       diag.InvalidValue,
		releaseOf("{ tools: [{ ref: 'tool:t@1' }, { ref: 'tool:t@2' }] }"):         diag.InvalidValue,
		releaseOf("{ tools: [{}] }"):                                               diag.MissingKey,
		compileText("release: r\nversion: v\napiVersion: cloakpipe.co/v1alpha1"):   diag.UnknownKey,
		binding(one).Bind(nil):                                                     diag.ContractBinding, binding().Bind([]*Manifest{one}): diag.ContractBinding,
		binding(one, other).Bind([]*Manifest{one, other}): diag.ContractBinding, binding(one).Bind([]*Manifest{one, one}): "",
	} {
		if errorsOf(m) != string(want) {
			t.Errorf("%s\n%v", m.Report.File.Text, m.Report.Diagnostics)
		}
	}
}

func TestAReleaseDigestIgnoresOrderAndComposition(t *testing.T) {
	a := releaseOf("{ tools: [{ ref: 'tool:a@1' }, { ref: 'tool:é@1' }], parameters: { é: 1 } }")
	b := releaseOf("{ tools: [{ ref: 'tool:e\u0301@1' }, { ref: 'tool:a@1' }], parameters: { e\u0301: 1.0 }, retrieval: null, prompts: [] }")
	if a.Digest() != b.Digest() || a.Digest() == releaseOf("{}").Digest() {
		t.Error(a.Digest(), b.Digest())
	}
}

type legacyGenerator struct{ *rand.Rand }

func (g legacyGenerator) pick(from ...string) string { return from[g.IntN(len(from))] }

func (g legacyGenerator) rule(depth int) string {
	scalars := []string{
		"type: 'null'", "type: 'null', enum: [1]", "type: 'null', const: 1", "enum: [1, 'a: b', null, {a: 1}]", "bindTo: task.x", "bindTo: task.task.x",
		"maxLength: 1", `pattern: 'a|\d'`, "type: integer, minimum: 1",
	}
	if depth == 0 || g.IntN(3) == 0 {
		return "{ " + g.pick(scalars...) + " }"
	}
	if g.IntN(4) == 0 {
		return "{ maxItems: 1, items: " + g.rule(depth-1) + " }"
	}
	return fmt.Sprintf("{ properties: { a: %s, 'no': %s }%s%s%s%s }", g.rule(depth-1), g.rule(depth-1), g.pick("", ", required: ['no']"), g.pick("", ", additionalProperties: true"),
		g.pick("", ", minProperties: 1", ", minProperties: 2", ", minProperties: 3"), g.pick("", "", ", maxProperties: 0", ", maxProperties: 1", ", maxProperties: 2"))
}

func (g legacyGenerator) value(depth int) string {
	if depth == 0 || g.IntN(3) == 0 {
		return g.pick("null", "1", `"a"`, `"a: b"`, "[]", "[1]")
	}
	var members []string
	for _, name := range []string{"a", "no", "z"} {
		if g.IntN(2) == 0 {
			members = append(members, fmt.Sprintf("%q: %s", name, g.value(depth-1)))
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

func TestAMigratedManifestAllowsNothingNew(t *testing.T) {
	g, allowed := legacyGenerator{rand.New(rand.NewPCG(1, 1))}, 0
	task := jsonval.Object{"x": "a", "task": jsonval.Object{"x": nil}}
	for range 1000 {
		contract := contractOf("{ t: { arguments: { a: " + g.rule(2) + " } } }")
		old := binding(contract).Bind([]*Manifest{contract})
		yaml, notes := old.Migrate()
		migrated := compileText(yaml)
		if errorsOf(contract)+errorsOf(old)+errorsOf(migrated) != "" {
			t.Fatalf("%s\n%s\n%v", contract.Report.File.Text, yaml, migrated.Report.Diagnostics)
		}
		if err := formatted.Check(migrated.Report.File); err != nil {
			t.Fatal(err)
		}
		for range 100 {
			call, _ := jsonval.Parse(`{"a":` + g.value(2) + "}")
			before, after := old.Tool("t").Args.Check(call, task) == nil, migrated.Tool("t").Args.Check(call, task) == nil
			if after && !before || before != after && notes == nil {
				t.Fatalf("%s\n%s\n%s", contract.Report.File.Text, yaml, jsonval.Canonical(call))
			}
			if after {
				allowed++
			}
		}
	}
	if allowed < 1000 {
		t.Errorf("only %d calls were allowed", allowed)
	}
}

func TestBindToWantsAWholeArray(t *testing.T) {
	args, task := contractOf("{ t: { arguments: { a: { bindTo: task.x } } } }").Tool("t").Args, jsonval.Object{"x": jsonval.Array{"a"}}
	if args.Check(jsonval.Object{"a": task["x"]}, task) != nil || args.Check(jsonval.Object{"a": "a"}, task) == nil {
		t.Fail()
	}
}
