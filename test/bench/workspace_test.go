package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/sample"
)

// processorTime is how long all the threads of a process have run.
func processorTime(b *testing.B, process *os.Process) (total time.Duration) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", process.Pid))
	must(b, err)
	for _, thread := range threads {
		figures, err := os.ReadFile(thread)
		must(b, err)
		var running time.Duration
		_, err = fmt.Sscan(string(figures), &running)
		must(b, err)
		total += running
	}
	return total
}

// BenchmarkWorkspace opens one manifest beside 1,000 others, each with a folder and a policy of its own.
// It reports the share of a core that the idle server uses, and an edit's time over that with no other manifest.
func BenchmarkWorkspace(b *testing.B) {
	const manifests, tools, idle = 1000, 20, 20 * time.Second
	command, alone, folder := []string{programs.Build(b, "./cmd/cloakpipe"), "lsp"}, b.TempDir(), b.TempDir()
	text, last := sample.Manifest(tools, 0, false), ""
	for n := range manifests {
		own := filepath.Join(folder, fmt.Sprintf("agent%04d", n))
		write(b, filepath.Join(own, "policy.cedar"), sample.Policy(tools))
		last = write(b, filepath.Join(own, "cloakpipe.manifest.yaml"), text)
	}
	changeLast := func(e *editor, errors int) {
		write(b, last, text+strings.Repeat("stray: 1\n", errors))
		e.awaitErrorsIn("file://"+last, errors)
	}
	write(b, filepath.Join(alone, "policy.cedar"), sample.Policy(tools))
	write(b, filepath.Join(folder, "policy.cedar"), sample.Policy(tools))
	edits := func(e *editor) float64 {
		return timed(100, func(round int) { e.keystroke(round, tools) }).percentile(50)
	}
	var e *editor
	single, figures := open(b, command, alone, text), map[string]float64{}
	figures["start-ms"] = timed(1, func(int) { e = open(b, command, folder, text) })[0]
	figures["busy-edit/alone"] = edits(e) / edits(single)
	figures["all-checked-ms"] = timed(1, func(int) { e.call("workspace/diagnostic", object{"previousResultIds": []object{}}) })[0]
	figures["edit/alone"] = edits(e) / edits(single)
	figures["noticed-ms"] = timed(4, func(round int) { changeLast(e, 1-round%2) }).percentile(100)
	before := processorTime(b, e.process)
	time.Sleep(idle)
	figures["idle-%"] = 100 * float64(processorTime(b, e.process)-before) / float64(idle)
	figures["MB"] = peakMB(b, e.process)
	report(b, figures)
}
