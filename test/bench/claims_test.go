package bench

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/sample"
)

// BenchmarkClaims gives the time from an edit to its diagnostics with 200 tools and 50 claims, as a multiple of that without claims.
// Each edit leaves the manifest sound and changes a tool that a claim is about. One claim in ten is broken.
func BenchmarkClaims(b *testing.B) {
	const tools, claims, rounds = 200, 50, 200
	command, tests := []string{programs.Build(b, "./cmd/cloakpipe"), "lsp"}, "task_context: { order: { id: O0-000001, email: a@b.example } }\nnever:\n"
	for n := range claims {
		tests += fmt.Sprintf("  - { name: claim %d, tool: order_%d, args: { cents: { min: %d } } }\n", n, n*tools/claims, min(n%10, 1)*(n*tools/claims+1)+1)
	}
	begin := func(hasClaims bool) *editor {
		folder := b.TempDir()
		write(b, filepath.Join(folder, "policy.cedar"), sample.Policy(tools))
		if hasClaims {
			write(b, filepath.Join(folder, "cloakpipe.tests.yaml"), tests)
		}
		e := open(b, command, folder, sample.Manifest(tools, 0, false))
		e.replace(sample.FirstToolLine+tools*sample.ToolLines, 0, len("stray: 1"), "")
		e.awaitErrors(0)
		return e
	}
	edit := func(e *editor, round int) float64 {
		return timed(1, func(int) {
			e.replace(sample.FirstToolLine+round%claims*tools/claims*sample.ToolLines+10, len("      ttl: "), len("      ttl: 10"), strconv.Itoa(11+round/claims))
			e.awaitErrors(0)
			// A request is answered only once all of the edit's diagnostics have been worked out.
			e.call("textDocument/hover", object{"textDocument": object{"uri": e.document}, "position": object{"line": 2, "character": 0}})
		})[0]
	}
	with, without := begin(true), begin(false)
	ratios := make(times, rounds)
	for round := range ratios {
		ratios[round] = edit(with, round) / edit(without, round)
	}
	slices.Sort(ratios)
	report(b, map[string]float64{"claims/none": ratios.percentile(50)})
}
