package bench

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/sample"
)

// BenchmarkLens gives the time until an edit's diagnostics where every tool differs from git's HEAD, over that outside a repository.
// Both clients ask for lenses after each keystroke, and the two servers take turns.
func BenchmarkLens(b *testing.B) {
	const tools, rounds = 200, 200
	command := []string{programs.Build(b, "./cmd/cloakpipe"), "lsp"}
	var editors [2]*editor
	for i := range editors {
		folder := b.TempDir()
		write(b, filepath.Join(folder, "policy.cedar"), sample.Policy(tools))
		write(b, filepath.Join(folder, "cloakpipe.manifest.yaml"), sample.Manifest(tools, 1, false))
		for _, args := range [][]string{{"init"}, {"add", "."}, {"-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-m", "first"}}[:3*i] {
			must(b, exec.Command("git", append([]string{"-C", folder}, args...)...).Run())
		}
		editors[i] = open(b, command, folder, sample.Manifest(tools, 0, false))
		editors[i].replace(sample.FirstToolLine+tools*sample.ToolLines, 0, len("stray: 1"), "")
		editors[i].awaitErrors(0)
	}
	var all [2]times
	for round := range rounds {
		for i, e := range editors {
			line, typed, removed := lineOf(round/2, tools, 10), "z", 0
			if round%2 == 1 {
				typed, removed = "", 1
			}
			all[i] = append(all[i], timed(1, func(int) {
				e.replace(line, 6, 6+removed, typed)
				e.awaitErrors(1 - round%2)
			})...)
			e.send(object{"id": 2 + round, "method": "textDocument/codeLens", "params": object{"textDocument": object{"uri": e.document}}})
			time.Sleep(time.Duration(round%5) * 10 * time.Millisecond) // so that edits meet each stage of the comparison
		}
	}
	slices.Sort(all[0])
	slices.Sort(all[1])
	report(b, map[string]float64{"edit": all[1].percentile(50), "git/plain": all[1].percentile(50) / all[0].percentile(50)})
}
