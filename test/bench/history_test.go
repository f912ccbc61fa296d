package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/postgres"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
)

const limitedTools = `release: r
version: v
tools:
  read: &read { args: { n: { type: integer, required: true } } }
  write: &write { <<: *read, effect: write, idempotency_key: "{n}" }
  limited_read: { <<: *read, marks: [m], limits: &limits [{ sum: n, max: 1e18, per: task }, { max: 100000000, per: 24h }] }
  limited_write: { <<: *write, marks: [m], limits: *limits }
  send: { when_marked: [{ marks: [m] }] }
`

// BenchmarkLimits gives the time of a call under two limits and a mark, as a multiple of that of a call without.
// The two take turns, one at a time and then with 64 in flight.
func BenchmarkLimits(b *testing.B) {
	binary := programs.Build(b, "./cmd/cloakpipe")
	for _, name := range []string{"SQLite", "PostgreSQL"} {
		b.Run(name, func(b *testing.B) {
			folder := b.TempDir()
			b.Setenv("CLOAKPIPE_HOME", folder)
			b.Setenv("CLOAKPIPE_TASK_CONTEXT", write(b, filepath.Join(folder, "task.json"), `{"taskId": "t"}`))
			if name == "PostgreSQL" {
				b.Setenv("CLOAKPIPE_DB", postgres.Start(b).URL)
			}
			gate := overStdio(b, exec.Command(binary, "gate", "--manifest", write(b, filepath.Join(folder, "m.yaml"), limitedTools), "--", os.Args[0], "toolserver"))
			ratio := func(tool string, rounds, count, inFlight int) float64 {
				ratios := make(times, rounds)
				for i := range ratios {
					ratios[i] = timed(1, func(int) { gate("limited_"+tool, count, inFlight) })[0] / timed(1, func(int) { gate(tool, count, inFlight) })[0]
				}
				slices.Sort(ratios)
				return ratios.percentile(50)
			}
			figures := map[string]float64{}
			for _, tool := range []string{"read", "write"} {
				figures[tool+"-ratio"], figures[tool+"s-ratio"] = ratio(tool, 1000, 1, 1), ratio(tool, 15, 256, 64)
			}
			report(b, figures)
		})
	}
}
