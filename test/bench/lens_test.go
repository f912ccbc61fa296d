package bench

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/compile/capture"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/sample"
)

// BenchmarkLens gives the time until an edit's diagnostics where every tool differs from git's HEAD, over that outside a repository.
// Both clients ask for lenses after each keystroke, and the two servers take turns.
func BenchmarkLens(b *testing.B) {
	const tools = 200
	command := []string{programs.Build(b, "./cmd/cloakpipe"), "lsp"}
	var editors [2]*editor
	for i := range editors {
		folder := b.TempDir()
		write(b, filepath.Join(folder, "policy.cedar"), sample.Policy(tools))
		write(b, filepath.Join(folder, "cloakpipe.manifest.yaml"), sample.Manifest(tools, 1, false))
		for _, args := range [][]string{{"init"}, {"add", "."}, {"-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-m", "first"}}[:3*i] {
			must(b, exec.Command("git", append([]string{"-C", folder}, args...)...).Run())
		}
		editors[i] = openWithoutErrors(b, command, folder, tools)
	}
	all := typeInTurns(editors, tools, true)
	report(b, map[string]float64{"edit": all[1].percentile(50), "git/plain": all[1].percentile(50) / all[0].percentile(50)})
}

// BenchmarkCapturedCalls does the same with 100,000 captured calls, of which a tenth are refused. It also gives the time until the first lens,
// the server's memory, and the share of a core that it uses when idle.
func BenchmarkCapturedCalls(b *testing.B) {
	const tools, calls, idle = 200, 100_000, 10 * time.Second
	command := []string{programs.Build(b, "./cmd/cloakpipe"), "lsp"}
	var editors [2]*editor
	for i := range editors {
		folder := b.TempDir()
		write(b, filepath.Join(folder, "policy.cedar"), sample.Policy(tools))
		if i == 1 {
			must(b, os.MkdirAll(filepath.Join(folder, ".cloakpipe/captures"), 0o700))
			write(b, filepath.Join(folder, ".cloakpipe/captures/run.jsonl"), sampleCapture(tools, calls))
		}
		editors[i] = openWithoutErrors(b, command, folder, tools)
	}
	e := editors[1]
	figures := map[string]float64{"lens": timed(1, func(int) { e.awaitLens("450 of 500 captured calls pass") })[0]}
	// The replay follows each edit either way. A client that asks also has 200 lenses to read before the next diagnostics.
	for name, asksForLenses := range map[string]bool{"captures/plain": false, "with-lenses/plain": true} {
		all := typeInTurns(editors, tools, asksForLenses)
		figures[name] = all[1].percentile(50) / all[0].percentile(50)
	}
	e.replace(sample.FirstToolLine+5, len("      note: { type: string, max_len: "), len("      note: { type: string, max_len: 20"), "")
	e.awaitLens("0 of 500 captured calls pass")
	before := processorTime(b, e.process)
	time.Sleep(idle)
	figures["idle-%"] = 100 * float64(processorTime(b, e.process)-before) / float64(idle)
	figures["MB"], figures["MB/plain"] = peakMB(b, e.process), peakMB(b, e.process)/peakMB(b, editors[0].process)
	report(b, figures)
}

// sampleCapture has a task for each round of calls to all the tools of sample.Manifest.
func sampleCapture(tools, calls int) string {
	text := capture.AppendHeader(nil, "shop")
	for n := range calls {
		tool, round := n%tools, n/tools
		order, cents := fmt.Sprintf("O%d-%06d", tool, round), 1
		if round%10 == 0 {
			cents = 5000 + round
		}
		text = capture.AppendTask(text, object{"taskId": strconv.Itoa(round), "order": object{"id": order, "email": "a@example.com"}})
		call := capture.Call{Method: capture.CallTool, Name: "order_" + strconv.Itoa(tool), Time: time.Unix(int64(n), 0)}
		text = capture.AppendCall(text, n+1, call, fmt.Appendf(nil, `{"order":%q,"email":"a@example.com","cents":%d,"note":"as agreed"}`, order, cents))
	}
	return string(text)
}

// awaitLens asks until some lens starts with a title.
func (e *editor) awaitLens(title string) {
	for isThere, start := false, time.Now(); !isThere; {
		if time.Since(start) > 3*time.Minute {
			e.Fatalf("no lens says %q", title)
		}
		e.send(object{"id": 1, "method": "textDocument/codeLens", "params": object{"textDocument": object{"uri": e.document}}})
		e.await(func(m message) bool {
			isThere = bytes.Contains(m.Result, []byte(`"title":"`+title))
			return m.Method == ""
		})
	}
}

func openWithoutErrors(b *testing.B, command []string, folder string, tools int) *editor {
	e := open(b, command, folder, sample.Manifest(tools, 0, false))
	e.replace(sample.FirstToolLine+tools*sample.ToolLines, 0, len("stray: 1"), "")
	e.awaitErrors(0)
	return e
}

// typeInTurns gives each server's times from an edit to its diagnostics, sorted.
func typeInTurns(editors [2]*editor, tools int, asksForLenses bool) (all [2]times) {
	const rounds = 200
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
			if asksForLenses {
				e.send(object{"id": 2 + round, "method": "textDocument/codeLens", "params": object{"textDocument": object{"uri": e.document}}})
			}
			time.Sleep(time.Duration(round%5) * 10 * time.Millisecond) // so that edits meet each stage of the work on them
		}
	}
	slices.Sort(all[0])
	slices.Sort(all[1])
	return all
}
