package ide

import (
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/text/diag"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/source"
)

func TestOnlyWhatIsMeantAsAnArgumentCanBeDeclared(t *testing.T) {
	for path, want := range map[string]bool{
		"size": true, "task": true, "context": true, "resource.id": true, "user.name": true,
		"task.x": false, "Task.x": false, "args.x": false, "arguments.x": false, "resource.args.x": false, "context.x": false, "context.time.unix": false,
		"ticket.id": false, "ticket.other": false, "tikcet.id": false, "tier": false, "user.role": false,
	} {
		for _, use := range []string{"approval: { when: ‸PATH == 1 }", "idempotency_key: '{‸PATH}'", "approval: { show: [‸PATH] }", "record: [‸PATH]"} {
			if strings.Contains(use, "[") && want && strings.Contains(path, ".") {
				continue // `show` and `record` take no member
			}
			given := yaml(tool("args: { user: { type: object } }\neffect: write\n" + strings.Replace(use, "PATH", path, 1)))
			given["/w/task-context.json"] = `{"ticket": {"id": 1}, "tier": 1, "user": {"role": 1}}`
			f := load(given, "\n")
			declares := false
			for _, action := range f.document.Actions(f.whole()) {
				declares = declares || strings.HasPrefix(action.Title, "declare")
			}
			if declares != want {
				t.Errorf("%s in %s: want %t", path, use, want)
			}
		}
	}
}

func TestACreatedPolicyPermitsNothing(t *testing.T) {
	f := load(yaml(tool("effect: ‸read")), "\n")
	created := f.document.Actions(f.whole())[0].Edit
	f.SetBuffer(source.New(created.File.Path, apply("", created.Edits...)))
	release, _ := f.Release(yamlName)
	if found := release.Review()[0].Diagnostics; release.HasErrors() || len(release.Policy.Policies) > 0 || found[0].Code != diag.PolicyToolUnpermitted {
		t.Error(release.Review())
	}
}

func TestAnEditorMayMakeOnlySafeFixesUnseen(t *testing.T) {
	for text, want := range map[string]bool{"efect: ‸read": true, "args: { a: { pattern: ‸^T- } }": false, "args: { a: { pattern: ‸'*.md' } }": false} {
		given := yaml(tool(text))
		given[policyName] = "permit (principal, action, resource);"
		f := load(given, "\n")
		if first := f.document.Actions(f.whole())[0]; first.IsSafe != want {
			t.Errorf("%s: %q", text, first.Title)
		}
	}
}
