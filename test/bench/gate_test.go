package bench

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/postgres"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
)

var lastID atomic.Int64

func call(tool, meta string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":{"n":%[1]d}%[3]s}}`+"\n", lastID.Add(1), tool, meta)
}

func gateArgs(b *testing.B, flags ...string) []string {
	folder := b.TempDir()
	write(b, filepath.Join(folder, "p.cedar"), "permit (principal, action, resource) when { resource.args.n > 0 && context.counters.read_1h < 100000000 };")
	manifest := write(b, filepath.Join(folder, "m.yaml"), "{ release: r, version: v, policy: p.cedar, tools: { read: &t { args: { n: { type: integer, required: true } } }, "+
		"write: { <<: *t, effect: write, idempotency_key: '{n}' } } }")
	b.Setenv("CLOAKPIPE_HOME", folder)
	return slices.Concat([]string{"gate", "--manifest", manifest}, flags, []string{"--", os.Args[0], "toolserver"})
}

// overStdio returns a function that makes calls, with a given number in flight.
func overStdio(b *testing.B, command *exec.Cmd) func(tool string, count, inFlight int) {
	in, out := start(b, command)
	return func(tool string, count, inFlight int) {
		for i := range count + inFlight - 1 {
			if i < count {
				fmt.Fprint(in, call(tool, ""))
			}
			if i < inFlight-1 {
				continue
			}
			if answer, _ := out.ReadString('\n'); !strings.Contains(answer, `"result"`) {
				b.Error(answer)
				return
			}
		}
	}
}

func syncedWrite(b *testing.B) float64 {
	file, err := os.Create(filepath.Join(b.TempDir(), "floor"))
	must(b, err)
	defer file.Close()
	return timed(500, func(int) {
		_, err := file.Write(make([]byte, 4096))
		must(b, errors.Join(err, file.Sync()))
	}).percentile(50)
}

// BenchmarkGate gives a call's median time through one gate, and the calls a second of all gates, each with 64 in flight.
func BenchmarkGate(b *testing.B) {
	binary := programs.Build(b, "./cmd/cloakpipe")
	for name, count := range map[string]int{"SQLite": 1, "PostgreSQL": 1, "PostgreSQL,3": 3} {
		b.Run(name, func(b *testing.B) {
			args, direct := gateArgs(b), overStdio(b, exec.Command(os.Args[0], "toolserver"))
			if name != "SQLite" {
				args = gateArgs(b, "--db", postgres.Start(b).URL)
			}
			var gates []func(string, int, int)
			for range count {
				gates = append(gates, overStdio(b, exec.Command(binary, args...)))
				gates[len(gates)-1]("read", 10, 1)
			}
			figures := map[string]float64{"sync-ms": syncedWrite(b), "direct-ms": timed(1000, func(int) { direct("read", 1, 1) }).percentile(50)}
			for _, tool := range []string{"read", "write"} {
				const calls = 9000
				figures[tool+"-ms"] = timed(1000, func(int) { gates[0](tool, 1, 1) }).percentile(50)
				figures[tool+"s/s"] = calls * 1000 / timed(1, func(int) {
					var agents sync.WaitGroup
					for _, gate := range gates {
						agents.Go(func() { gate(tool, calls/count, 64) })
					}
					agents.Wait()
				})[0]
			}
			report(b, figures)
		})
	}
}

type agent struct {
	*testing.B
	client *http.Client
	url    string
	header http.Header
}

func listening(b *testing.B, command *exec.Cmd, port string) agent {
	start(b, command)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if connection, err := net.Dial("tcp", "127.0.0.1:"+port); err == nil {
			connection.Close()
			break
		}
	}
	return agent{B: b, client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1000}}, url: "http://127.0.0.1:" + port + "/mcp",
		header: http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}}
}

// post gives the session's id, if the answer has one.
func (a agent) post(body string) string {
	request, _ := http.NewRequest(http.MethodPost, a.url, strings.NewReader(body))
	request.Header = a.header
	response, err := a.client.Do(request)
	if err != nil {
		a.Error(err)
		return ""
	}
	defer response.Body.Close()
	if answer, _ := io.ReadAll(response.Body); strings.Contains(body, `"id"`) && !bytes.Contains(answer, []byte(`"result"`)) {
		a.Errorf("%s", answer)
	}
	return response.Header.Get(mcp.SessionHeader)
}

func (a agent) inSession() times {
	a.header.Set(mcp.SessionHeader, a.post(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"b","version":"1"}}}`))
	a.post(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	timed(200, func(int) { a.post(call("read", "")) })
	return timed(2000, func(int) { a.post(call("read", "")) })
}

// BenchmarkHTTP compares one session's calls with calls through mcp-proxy, which checks and records nothing.
// It then measures 1,000 concurrent stateless clients.
func BenchmarkHTTP(b *testing.B) {
	port, peerPort := programs.FreePort(b), programs.FreePort(b)
	gate := exec.Command(programs.Build(b, "./cmd/cloakpipe"), gateArgs(b, "--listen", "127.0.0.1:"+port)...)
	a := listening(b, gate, port)
	ours := a.inSession()
	theirs := listening(b, exec.Command(peer(b, "mcp-proxy"), "--host", "127.0.0.1", "--port", peerPort, "--server", "stream", "--", os.Args[0], "toolserver"), peerPort).inSession()
	maps.Copy(a.header, http.Header{mcp.VersionHeader: {mcp.FirstModernVersion}, "Mcp-Method": {mcp.CallTool}, "Mcp-Name": {"read"}})
	crowd := timed(1, func(int) {
		var clients sync.WaitGroup
		for range 1000 {
			clients.Go(func() {
				for range 30 {
					a.post(call("read", `,"_meta":{"`+mcp.VersionKey+`":"`+mcp.FirstModernVersion+`"}`))
				}
			})
		}
		clients.Wait()
	})[0]
	report(b, map[string]float64{
		"p50-ms": ours.percentile(50), "p99-ms": ours.percentile(99), "p50-ratio": theirs.percentile(50) / ours.percentile(50), "p99-ratio": theirs.percentile(99) / ours.percentile(99),
		"crowd-calls/s": 30_000 * 1000 / crowd, "crowd-MB": peakMB(b, gate.Process),
	})
}
