package ide

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/manifest"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/rule"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/proptest"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/toolgen"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/yamlgen"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/syntax"
)

// genRefactorable has a rule that recurs and a named rule. It is in JSON, or in YAML of any style with comments, anchors and merge keys.
func genRefactorable(t *rapid.T) *source.File {
	recurring := toolgen.Rule(t, 2)
	uses := rapid.SampledFrom([]string{"{ use: n }", "{ use: n, required: true, hint: Ask. }", "{ use: n, nullable: false }", "{ any_of: [{ use: n }, { type: boolean }] }", "{ max: 1 }"})
	value := syntax.Sample(fmt.Sprintf(top+"rules: { n: %s }\ntools:\n  t: { args: { a: %s, b: %s } }\n  u: { args: { a: { items: %[2]s }, b: %[4]s } }\n",
		toolgen.Rule(t, 2), recurring, uses.Draw(t, "use"), uses.Draw(t, "use"))).Value().(jsonval.Object)
	if rapid.IntRange(0, 4).Draw(t, "language") == 4 {
		return source.New(jsonName, string(jsonval.Exact(value)))
	}
	return source.New(yamlName, yamlgen.Document(t, value))
}

func TestARefactoringKeepsEveryRuleAndComment(t *testing.T) {
	made, refused := map[RefactoringKind]int{}, 0
	proptest.Check(t, func(t *rapid.T) {
		file := genRefactorable(t)
		before := new(manifest.Compiler).Compile(file)
		if diag.Count(diag.Error, before.Report) > 0 {
			t.Skip()
		}
		f := load(nil, "\n")
		f.SetBuffer(file)
		keys := []*syntax.Node{before.Rules[0].Rule.Key}
		for pending := before.Tools[0].Args.Inner(); len(pending) > 0; pending = append(pending[1:], pending[0].Inner()...) {
			keys = append(keys, pending[0].Key)
		}
		for _, offer := range Refactorings(Open(f.Workspace, file.Path), rapid.SampledFrom(keys).Draw(t, "key").Span().Start) {
			if offer.Refusal != nil {
				refused++
				// Only comments and sharing can be in the way.
				if !strings.ContainsAny(file.Text, "#*") {
					t.Fatalf("%s: %v in\n%s", offer.Title, offer.Refusal, file.Text)
				}
				continue
			}
			made[offer.Kind]++
			edited := source.New(file.Path, diag.Fix{Edits: offer.Edit.Edits}.Apply(file.Text))
			if problem := differenceAfter(before, edited); problem != "" {
				t.Fatalf("%s: %s in\n%s\nfrom\n%s", offer.Title, problem, edited.Text, file.Text)
			}
		}
	})
	if min(made[Extract], made[Inline], made[Rewrite]) < 30 {
		t.Errorf("too few were tried: %v, and %d refused", made, refused)
	}
}

func differenceAfter(before *manifest.Manifest, edited *source.File) string {
	after, old := new(manifest.Compiler).Compile(edited), before.Report.File
	if diag.Count(diag.Error, after.Report) > 0 {
		return after.Report.Diagnostics[0].Message
	}
	for _, tool := range before.Tools {
		if !rule.Equal(tool.Args, after.Tool(tool.Name).Args) {
			return "the rules of " + tool.Name + " differ"
		}
	}
	if len(new(syntax.Parser).Parse(edited).Comments()) < len(new(syntax.Parser).Parse(old).Comments()) {
		return "a comment is lost"
	}
	if old.Newline() == "\r\n" && strings.Count(edited.Text, "\n") != strings.Count(edited.Text, "\r\n") {
		return "a line end differs"
	}
	return ""
}
