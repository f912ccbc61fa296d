package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/postgres"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
)

// BenchmarkHeld gives a call's median time beside 1,000 held calls, as a ratio to that in a gate that holds none.
// It also gives the share of a core that each gate uses at rest, and the longest time from an approval to its call's answer.
func BenchmarkHeld(b *testing.B) {
	binary := programs.Build(b, "./cmd/cloakpipe")
	for _, engine := range []string{"SQLite", "PostgreSQL"} {
		b.Run(engine, func(b *testing.B) {
			databases := []string{filepath.Join(b.TempDir(), "free.db"), filepath.Join(b.TempDir(), "holding.db")}
			if engine == "PostgreSQL" {
				server := postgres.Start(b)
				databases = []string{server.URL, server.NewDatabase("holding", "UTF8")}
			}
			free, holding := startHolding(b, binary, databases[0], 0), startHolding(b, binary, databases[1], 1000)
			var without, with times
			for range 2000 { // they take turns, so that they meet the same noise
				without, with = append(without, timed(1, free.read)...), append(with, timed(1, holding.read)...)
			}
			slices.Sort(without)
			slices.Sort(with)

			const rest = 5 * time.Second
			freeBefore, holdingBefore := free.cpuTime(), holding.cpuTime()
			time.Sleep(rest)
			report(b, map[string]float64{
				"p50-ratio":     with.percentile(50) / without.percentile(50),
				"free-%core":    100 * float64(free.cpuTime()-freeBefore) / float64(rest),
				"holding-%core": 100 * float64(holding.cpuTime()-holdingBefore) / float64(rest),
				"holding-MB":    peakMB(b, holding.process),
				"release-ms":    holding.slowestRelease(10),
			})
		})
	}
}

type holdingGate struct {
	*testing.B
	process *os.Process
	send    func(line string)
	// expect reads an answer, which must hold a text.
	expect func(text string)
	// run is for a command with the approver's key, on the gate's database.
	run func(args ...string) string
}

func startHolding(b *testing.B, binary, database string, held int) holdingGate {
	folder := b.TempDir()
	key, receipts := filepath.Join(folder, "approver.key"), b.TempDir()
	must(b, exec.Command(binary, "release", "keygen", "--out", key).Run())
	manifest := write(b, filepath.Join(folder, "m.yaml"), "{ release: r, version: v, tools: { read: &t { args: { n: { type: integer } } }, refund: { <<: *t, effect: write, approval: {} } } }")
	store := []string{"--db", database, "--signing-key", filepath.Join(folder, "gate.key")}
	command := exec.Command(binary, slices.Concat([]string{"gate"}, store, []string{
		"--manifest", manifest, "--task-context", write(b, filepath.Join(folder, "task.json"), `{"taskId":"t"}`),
		"--approver-key", key, "--approvals", receipts, "--approval-wait", "1h", "--", os.Args[0], "toolserver",
	})...)
	in, out := start(b, command)
	g := holdingGate{
		B: b, process: command.Process, send: func(line string) { fmt.Fprint(in, line) },
		expect: func(text string) {
			if answer, _ := out.ReadString('\n'); !strings.Contains(answer, text) {
				b.Fatal(answer)
			}
		},
		run: func(args ...string) string {
			printed, err := exec.Command(binary, slices.Concat(args, store, []string{"--key", key})...).Output()
			must(b, err)
			return string(printed)
		},
	}
	for range held {
		g.send(call("refund", ""))
	}
	g.read(0)
	return g
}

func (g holdingGate) read(int) {
	g.send(call("read", ""))
	g.expect(`"result"`)
}

func (g holdingGate) slowestRelease(count int) (slowest float64) {
	waiting := slices.DeleteFunc(strings.Fields(g.run("approvals", "list")), func(word string) bool { return !strings.HasPrefix(word, "sha256:") })
	for _, fingerprint := range waiting[:count] {
		g.run("approve", "--fingerprint", fingerprint)
		slowest = max(slowest, timed(1, func(int) { g.expect(`"result"`) })[0])
	}
	return slowest
}

// cpuTime adds the fields utime and stime, which count hundredths of a second.
func (g holdingGate) cpuTime() time.Duration {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", g.process.Pid))
	must(g.B, err)
	var user, system time.Duration
	_, err = fmt.Sscan(strings.Join(strings.Fields(string(stat))[13:15], " "), &user, &system)
	must(g.B, err)
	return (user + system) * 10 * time.Millisecond
}
