package compare

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/prove/change"
)

const (
	manifestName = "cloakpipe.manifest.yaml"
	top          = "release: r\nversion: v\n"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

// commit records all that is in a folder. A repository inside it is recorded as a submodule.
func commit(t *testing.T, folder string) {
	t.Helper()
	for _, command := range []string{"init", "add .", "-c user.name=t -c user.email=t@example.com -c commit.gpgsign=false commit -m t"} {
		if said, err := exec.Command("git", strings.Fields("-C "+folder+" "+command)...).CombinedOutput(); err != nil {
			t.Fatalf("git %s: %s", command, said)
		}
	}
}

func wantSinceHead(t *testing.T, want change.Direction) {
	t.Helper()
	changes, err := WithBase("HEAD", []string{"."}, func(message string) { t.Error(message) })
	if err != nil || change.Verdict(changes) != want {
		t.Errorf("want %s, got %+v, %v", want, changes, err)
	}
}

func TestARulesFilesPathsStartAtItsRealFolderInARevision(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "p.cedar", "permit (principal, action, resource);")
	write(t, "x/p.cedar", "forbid (principal, action, resource);")
	write(t, "x/s/cloakpipe.rules.yaml", "policy: ../p.cedar")
	write(t, manifestName, top+"tools: { t: {} }\ninclude: [s/cloakpipe.rules.yaml]")
	must(t, os.Symlink("x/s", "s"))
	must(t, os.Symlink("../s/cloakpipe.rules.yaml", "x/cloakpipe.rules.yaml"))
	write(t, "other.cloakpipe.yaml", top+"tools: { t: {} }\ninclude: [x/cloakpipe.rules.yaml]")
	commit(t, ".")
	wantSinceHead(t, change.Same)

	must(t, os.Remove("s"))
	write(t, "s/cloakpipe.rules.yaml", "policy: ../x/p.cedar")
	wantSinceHead(t, change.Same)
}

func TestASubmoduleIsReadAtItsRecordedCommit(t *testing.T) {
	const rules = "common/inner/cloakpipe.rules.yaml"
	t.Chdir(t.TempDir())
	write(t, rules, "tools: { t: {} }")
	must(t, os.Symlink("inner/cloakpipe.rules.yaml", "common/cloakpipe.rules.yaml"))
	write(t, "agent/"+manifestName, top+"include: [../common/cloakpipe.rules.yaml]")
	for _, folder := range []string{"common/inner", "common", "."} {
		commit(t, folder)
	}
	t.Chdir("agent")
	wantSinceHead(t, change.Same)

	write(t, "../"+rules, "tools: { t: {}, u: {} }")
	commit(t, "../common/inner")
	wantSinceHead(t, change.Wider)

	must(t, os.RemoveAll("../common/inner/.git"))
	_, withBase := WithBase("HEAD", []string{"."}, func(string) {})
	_, named := Named("HEAD:./"+manifestName, manifestName, func(string) {})
	for _, err := range []error{withBase, named} {
		if err == nil || !strings.Contains(err.Error(), "submodule") || !strings.Contains(err.Error(), "common/inner") {
			t.Errorf("got %v", err)
		}
	}
}
