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

func TestNeovimShowsWhatAnEditWidensAndWritesTests(t *testing.T) {
	runNeovimScript(t, "neovim_review.lua")
}

func TestNeovimCountsCapturedCallsAndWidensARule(t *testing.T) {
	runNeovimScript(t, "neovim_captures.lua")
}

// runNeovimScript works in a copy of the reference example.
func runNeovimScript(t *testing.T, name string) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	script, _ := filepath.Abs("testdata/" + name)
	nvim := exec.CommandContext(ctx, programs.Find(t, "nvim"), "--headless", "--clean", "-n",
		"--cmd", "set runtimepath^="+programs.Root(), "--cmd", `lua vim.lsp.enable("cloakpipe")`, "-S", script)
	nvim.Dir, nvim.Env = programs.CopyExample(t, "reference"), append(isolated(t), "GIT_CONFIG_GLOBAL="+os.DevNull)
	output, err := nvim.CombinedOutput()
	t.Logf("%s", output)
	if err != nil || !strings.Contains(string(output), "all steps passed") {
		t.Fatal(err)
	}
}
