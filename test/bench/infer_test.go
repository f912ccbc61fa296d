package bench

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
)

// BenchmarkCapture gives the median time of a call through a gate that captures, as a ratio to one that is only in shadow mode.
func BenchmarkCapture(b *testing.B) {
	binary, task := programs.Build(b, "./cmd/cloakpipe"), write(b, filepath.Join(b.TempDir(), "task.json"), `{"taskId": "t"}`)
	var gates []func(string, int, int)
	for _, flags := range [][]string{nil, {"--capture", b.TempDir()}} {
		gates = append(gates, overStdio(b, exec.Command(binary, gateArgs(b, append(flags, "--mode", "shadow", "--task-context", task)...)...)))
	}
	figures := map[string]float64{}
	for _, tool := range []string{"read", "write"} {
		var taken [2]times
		// The gates take turns, so that they meet the same noise.
		for round := range 6000 {
			taken[round%2] = append(taken[round%2], timed(1, func(int) { gates[round%2](tool, 1, 1) })...)
		}
		slices.Sort(taken[0])
		slices.Sort(taken[1])
		figures[tool+"-ratio"] = taken[1].percentile(50) / taken[0].percentile(50)
	}
	report(b, figures)
}

// writeCapture has reads, writes, mail and refunds in equal parts, with a new task after each hundred calls.
func writeCapture(b *testing.B, calls int) (folder string) {
	var text strings.Builder
	text.WriteString(`{"capture":1,"server":"default"}` + "\n")
	for n := range calls {
		if n%100 == 0 {
			fmt.Fprintf(&text, `{"task":{"taskId":"t-%d"}}`+"\n", n)
		}
		fmt.Fprintf(&text, `{"call":%d,"time":%q,`, n+1, time.Unix(int64(n), 0).UTC().Format(time.RFC3339))
		fmt.Fprintf(&text, []string{
			`"name":"find","arguments":{"path":"/srv/app/part%[2]d/f%[1]d.go","head":%[2]d}%.0[3]s`,
			`"name":"write","arguments":{"path":"/srv/app/out/%[2]d/f%[1]d.md","content":"%[3]s"}`,
			`"name":"send","arguments":{"to":["u%[1]d@corp.example","boss@corp.example"],"subject":"Report %[2]d","body":"%[3]s"}`,
			`"name":"refund","arguments":{"order":"O-%[1]d","amount":%[2]d.5},"held":[{"value":"O-%[1]d","server":"default","tool":"find","path":"id"}]%.0[3]s`,
		}[n%4]+"}\n", n, n%97, strings.Repeat("some words ", n%200))
	}
	return filepath.Dir(write(b, filepath.Join(b.TempDir(), "a.jsonl"), text.String()))
}

// BenchmarkInfer gives the time and the peak memory for 100,000 calls, and the ratio of that time to four times that for 25,000.
func BenchmarkInfer(b *testing.B) {
	binary, figures := programs.Build(b, "./cmd/cloakpipe"), map[string]float64{}
	for _, calls := range []int{25_000, 100_000} {
		folder := writeCapture(b, calls)
		for _, flag := range []string{"out", "diff"} {
			seconds, peak := watch(b, exec.Command(binary, "infer", folder, "--"+flag, filepath.Join(folder, "m.yaml")))
			if earlier := figures[flag+"-s"]; earlier > 0 {
				figures[flag+"-growth"] = seconds / (4 * earlier)
			}
			figures[flag+"-s"], figures[flag+"-MB"] = seconds, peak
		}
	}
	report(b, figures)
}

// watch runs a command, and gives its processor time. It polls for the peak memory, since the kernel's count starts at that of this process.
func watch(b *testing.B, command *exec.Cmd) (seconds, peak float64) {
	must(b, command.Start())
	ended := make(chan error)
	go func() { ended <- command.Wait() }()
	for {
		select {
		case err := <-ended:
			must(b, err)
			return (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds(), peak
		case <-time.After(10 * time.Millisecond):
			if now, err := readPeakMB(command.Process); err == nil { // it may just have ended
				peak = now
			}
		}
	}
}
