package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/postgres"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
)

// BenchmarkDistantDatabase gives the side effects a second of three gates, each with 64 in flight, under two limits and a mark.
// A proxy adds 2 ms to each round trip to their PostgreSQL.
func BenchmarkDistantDatabase(b *testing.B) {
	const gates, calls = 3, 12_000
	binary := programs.Build(b, "./cmd/cloakpipe")
	for _, name := range []string{"direct", "PgBouncer"} {
		b.Run(name, func(b *testing.B) {
			folder, server := b.TempDir(), postgres.Start(b)
			location := server.URL
			if name == "PgBouncer" {
				location = server.Pooled(b, "transaction")
			}
			link := server.Distant(location, 2*time.Millisecond)
			b.Setenv("CLOAKPIPE_HOME", folder)
			b.Setenv("CLOAKPIPE_DB", link.URL)
			b.Setenv("CLOAKPIPE_TASK_CONTEXT", write(b, filepath.Join(folder, "task.json"), `{"taskId": "t"}`))
			manifest := write(b, filepath.Join(folder, "m.yaml"), limitedTools)
			var all []func(string, int, int)
			for range gates {
				all = append(all, overStdio(b, exec.Command(binary, "gate", "--manifest", manifest, "--", os.Args[0], "toolserver")))
				all[len(all)-1]("limited_write", 10, 1)
			}
			alone := timed(100, func(int) { all[0]("limited_write", 1, 1) }).percentile(50)
			before := link.RoundTrips.Load()
			took := timed(1, func(int) {
				var agents sync.WaitGroup
				for _, gate := range all {
					agents.Go(func() { gate("limited_write", calls/gates, 64) })
				}
				agents.Wait()
			})[0]
			report(b, map[string]float64{"write-ms": alone, "writes/s": calls * 1000 / took, "round-trips/write": float64(link.RoundTrips.Load()-before) / calls})
		})
	}
}
