package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
)

// BenchmarkLedger gives how many times as fast verifying is on all cores as on one.
func BenchmarkLedger(b *testing.B) {
	const entries = 50_000
	binary, home := programs.Build(b, "./cmd/cloakpipe"), b.TempDir()
	b.Setenv("CLOAKPIPE_HOME", home)
	recordTasks(b, filepath.Join(home, "gate.db"), filepath.Join(home, "gate.key"), entries)
	verify := func(environment ...string) float64 {
		return timed(3, func(int) {
			command := exec.Command(binary, "ledger", "verify")
			command.Env = append(os.Environ(), environment...)
			must(b, command.Run())
		}).percentile(50)
	}
	one, all := verify("GOMAXPROCS=1"), verify()
	report(b, map[string]float64{"entries/s": entries / all * 1000, "all-cores-ratio": one / all})
}
