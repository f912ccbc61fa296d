// Package editors tests the language server in real editors.
package editors

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
)

// isolated is an environment in which an editor finds our binary, and nothing of the user's.
func isolated(t *testing.T) []string {
	environment := append(os.Environ(), "PATH="+filepath.Dir(programs.Build(t, "./cmd/cloakpipe"))+string(os.PathListSeparator)+os.Getenv("PATH"))
	for _, kind := range []string{"CONFIG", "DATA", "STATE", "CACHE"} {
		environment = append(environment, "XDG_"+kind+"_HOME="+t.TempDir())
	}
	return environment
}

func TestNeovim(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	script, _ := filepath.Abs("testdata/neovim.lua")
	nvim := exec.CommandContext(ctx, programs.Find(t, "nvim"), "--headless", "--clean", "-n",
		"--cmd", "set runtimepath^="+programs.Root(), "--cmd", `lua vim.lsp.enable("cloakpipe")`, "-S", script)
	nvim.Dir, nvim.Env = programs.CopyExample(t, "reference"), isolated(t)
	if err := os.Rename(programs.CopyExample(t, "license-check"), filepath.Join(nvim.Dir, "plugin")); err != nil {
		t.Fatal(err)
	}
	if output, err := nvim.CombinedOutput(); err != nil || !strings.Contains(string(output), "all steps passed") {
		t.Fatalf("%v\n%s", err, output)
	}
}
