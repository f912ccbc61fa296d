package docs

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
)

// readYAML decodes the first match of a pattern in one of the project's files.
func readYAML(t *testing.T, name, pattern string, into any) {
	text, err := os.ReadFile(filepath.Join(programs.Root(), name))
	if err == nil {
		err = yaml.Unmarshal(regexp.MustCompile(pattern).Find(text), into)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// pre-commit runs a hook's entry and the user's args at the root of the user's repository, in which ours is a submodule.
func TestThePreCommitHookChecksOnlyTheUsersFiles(t *testing.T) {
	var hooks []struct{ ID, Entry, Files string }
	readYAML(t, ".pre-commit-hooks.yaml", `(?s).*`, &hooks)
	var config struct {
		Repos []struct {
			Repo  string
			Hooks []struct {
				ID   string
				Args []string
			}
		}
	}
	readYAML(t, "docs/ci.md", "(?s)repos:[^`]*", &config)
	hook, documented := hooks[0], config.Repos[0]
	if documented.Hooks[0].ID != hook.ID {
		t.Fatalf("the hook is %s", hook.ID)
	}
	for _, name := range []string{"a/cloakpipe.manifest.yaml", "marked.yml", "p.cedar", "cloakpipe.tools.lock", "task-context.json", "manifest.toml"} {
		if !regexp.MustCompile(hook.Files).MatchString(name) {
			t.Errorf("a change to %s does not run the hook", name)
		}
	}
	script := fmt.Sprintf(`set -e; mkdir ours; mv examples ours
git -C ours init -q; git -C ours add .; git -C ours -c user.name=t -c user.email=t@example.com commit -qm ours
git init -q theirs; cd theirs; git -c protocol.file.allow=always submodule add -q ../ours %[1]s
cp -r %[1]s/examples/reference agents; sed -i.old s/^release/relaese/ agents/cloakpipe.manifest.yaml
%[2]s %[3]s 2>&1; git -C %[1]s status --short`, filepath.Clean(documented.Repo), hook.Entry, strings.Join(documented.Hooks[0].Args, " "))
	printed := runShell(t, filepath.Dir(programs.Build(t, "./cmd/cloakpipe")), script)
	if !regexp.MustCompile(`^fixed agents/cloakpipe.manifest.yaml\n(?:agents/.*info\[.*\n(?: .*\n)+\n)+no errors in \d files\n$`).MatchString(printed) {
		t.Error(printed)
	}
}
