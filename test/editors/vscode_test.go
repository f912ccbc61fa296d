package editors

import (
	"context"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
)

func TestVSCode(t *testing.T) {
	node, codeServer, browser := programs.Find(t, "node"), programs.Find(t, "code-server"), programs.Find(t, "chromium")
	extension, built := programs.Packages(t, "vscode"), t.TempDir()
	// Each step has a time limit of its own. The whole may take as long as `go test` allows, less the time to clean up.
	ctx := t.Context()
	if deadline, ok := t.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-10*time.Second))
		defer cancel()
	}
	run := func(args ...string) {
		script := exec.CommandContext(ctx, node, args...)
		script.Dir, script.WaitDelay = extension, time.Second
		if output, err := script.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", args[0], err, output)
		}
	}
	run("scripts/package.mjs", "--out", built)
	vsix, _ := filepath.Glob(filepath.Join(built, "*.vsix"))
	run("test/session.mjs", codeServer, browser, vsix[0], programs.CopyExample(t, "reference"), programs.CopyExample(t, "support-agent"), t.TempDir())
}
