// Package bench times the built program beside a peer, in one run. `make bench` runs it; it needs Linux, for /proc.
package bench

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/toolserver"
)

// The test binary is also the tool server.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "toolserver" {
		toolserver.Serve(os.Stdin, os.Stdout, func(*mcp.Message) {})
		return
	}
	os.Exit(m.Run())
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func write(b *testing.B, path, text string) string {
	must(b, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
	return path
}

func peer(b *testing.B, name string) string {
	return filepath.Join(programs.Packages(b, "test"), "node_modules", ".bin", name)
}

// times are in milliseconds, and sorted.
type times []float64

func timed(rounds int, action func(round int)) (all times) {
	for round := range rounds {
		start := time.Now()
		action(round)
		all = append(all, time.Since(start).Seconds()*1000)
	}
	slices.Sort(all)
	return all
}

func (t times) percentile(p int) float64 { return t[(len(t)-1)*p/100] }

func peakMB(b *testing.B, process *os.Process) float64 {
	peak, err := readPeakMB(process)
	must(b, err)
	return peak
}

func readPeakMB(process *os.Process) (peak float64, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Pid))
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	_, scanErr := fmt.Sscan(line, &peak)
	return peak / 1024, errors.Join(err, scanErr)
}

func report(b *testing.B, figures map[string]float64) {
	b.ReportMetric(0, "ns/op")
	for unit, figure := range figures {
		b.ReportMetric(figure, unit)
	}
}

func start(b *testing.B, command *exec.Cmd) (io.WriteCloser, *bufio.Reader) {
	in, inErr := command.StdinPipe()
	out, outErr := command.StdoutPipe()
	must(b, errors.Join(inErr, outErr, command.Start()))
	b.Cleanup(func() {
		_ = command.Process.Signal(syscall.SIGTERM)
		_ = command.Wait()
	})
	return in, bufio.NewReader(out)
}
