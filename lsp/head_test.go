package lsp

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const (
	sharingManifest = "release: r\nversion: v\ninclude: [shared.cloakpipe.rules.yaml]\npolicy: p.cedar\ntools:\n  pay:\n    args:\n      n: { type: integer, max: 100 }\n"
	sharedTools     = "tools:\n  find:\n    args:\n      n: { type: integer, max: 5 }\n"
	permitsAll      = "permit (principal, action, resource);\n"
	sharedName      = "shared.cloakpipe.rules.yaml"
)

func (e *editor) git(args ...string) string {
	e.Helper()
	command := exec.Command("git", append([]string{"-C", e.folder, "-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...)
	command.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	output, err := command.CombinedOutput()
	if err != nil {
		e.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func startUncommitted(t *testing.T) *editor {
	e := start(t, `{"workspace": {"codeLens": {"refreshSupport": true}}}`, map[string]string{manifestName: sharingManifest, sharedName: sharedTools, "p.cedar": permitsAll})
	e.open(manifestName, sharingManifest)
	return e
}

func (e *editor) commit() {
	e.git("init", "-q")
	e.git("add", ".")
	e.git("commit", "-qm", "a change")
}

// hasLenses asks again on a slow machine, where a request may get the comparison before the last.
func (e *editor) hasLenses(name, want string) {
	e.Helper()
	got := "?"
	for i := 0; i < 10 && got != want; i++ {
		var lenses []struct {
			Range   wireRange
			Command struct{ Title string }
		}
		if err := json.Unmarshal(e.call("textDocument/codeLens", e.document(name)).Result, &lenses); err != nil {
			e.Fatal(err)
		}
		got = ""
		for _, lens := range lenses {
			got += fmt.Sprintf("%d %s;", lens.Range.Start.Line, lens.Command.Title)
		}
	}
	if got != want {
		e.Fatalf("the lenses are %q, not %q", got, want)
	}
}

func TestTheLensFollowsEditsAndCommits(t *testing.T) {
	const wider = `wider: deny → allow for {"n":101};`
	e := startUncommitted(t)
	e.edit(manifestName, 2, 7, 31, 32, "5")
	e.hasLenses(manifestName, "")
	e.git("init", "-q")
	e.hasLenses(manifestName, "")
	e.commit()
	e.hasLenses(manifestName, "5 "+wider)
	e.edit(manifestName, 3, 1, 0, 0, "oops: 1\n")
	e.hasLenses(manifestName, "6 "+wider)
	e.open(manifestName, sharingManifest)
	e.hasLenses(manifestName, "")

	e.open(sharedName, strings.Replace(sharedTools, "5", "4", 1))
	e.hasLenses(sharedName, `1 narrower: allow → deny for {"n":5};`)
	e.hasLenses(manifestName, `4 narrower: find: allow → deny for {"n":5};`)
	e.notify("textDocument/didClose", e.document(sharedName))
	e.open("p.cedar", permitsAll+`forbid (principal, action == Action::"pay", resource) when { resource.args has n && resource.args.n == 7 };`)
	e.hasLenses(manifestName, `5 narrower: allow → deny for {"n":7};`)
	e.notify("textDocument/didClose", e.document("p.cedar"))

	raised := strings.Replace(sharingManifest, "100", "500", 1)
	e.open(manifestName, raised)
	e.write(manifestName, raised)
	e.commit()
	e.hasLenses(manifestName, "")
	e.unread = nil
	e.git("reset", "-q", "--soft", "HEAD~")
	e.await(func(m message) bool { return m.Method == "workspace/codeLens/refresh" })
	e.hasLenses(manifestName, "5 "+wider)
}

func TestARepositorysConfigurationRunsNoProgram(t *testing.T) {
	e := startUncommitted(t)
	e.write(".gitattributes", "* filter=f diff=f\n")
	e.commit()
	trace := filepath.Join(t.TempDir(), "ran")
	e.git("config", "core.repositoryFormatVersion", "1")
	for key, value := range map[string]string{"remote.origin.url": t.TempDir(), "remote.origin.promisor": "true", "extensions.partialClone": "origin"} {
		e.git("config", key, value)
	}
	policy := e.git("rev-parse", "HEAD:p.cedar")
	e.git("branch", "other")
	for _, key := range []string{"core.fsmonitor", "core.pager", "filter.f.clean", "filter.f.smudge", "diff.f.textconv", "remote.origin.uploadpack"} {
		e.git("config", key, "touch "+trace+"; false")
	}
	e.edit(manifestName, 2, 7, 31, 32, "5")
	e.hasLenses(manifestName, `5 wider: deny → allow for {"n":101};`)
	// A partial clone would now fetch the policy.
	if err := os.Remove(filepath.Join(e.folder, ".git", "objects", policy[:2], policy[2:])); err != nil {
		t.Fatal(err)
	}
	e.write(".git/HEAD", "ref: refs/heads/other\n")
	e.hasLenses(manifestName, "")
	if _, err := os.Stat(trace); err == nil {
		t.Error("a program that the repository names has run")
	}
}
