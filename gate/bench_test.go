package gate

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/cloakpipe-tools/cloakpipe/internal/author/workspace"
	"github.com/cloakpipe-tools/cloakpipe/internal/compile/decision"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/disk"
	"github.com/cloakpipe-tools/cloakpipe/internal/host/mcp"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/toolserver"
	"github.com/cloakpipe-tools/cloakpipe/internal/text/jsonval"
)

// BenchmarkCall reports a call's cost in synced writes, and the heap afterwards. With -benchtime 1000000x it shows that neither grows.
func BenchmarkCall(b *testing.B) {
	for _, tool := range []string{"read", "pay"} {
		for _, inFlight := range []int{1, 64} {
			b.Run(fmt.Sprintf("%s/%d", tool, inFlight), func(b *testing.B) {
				s := newSite(b, budget("read", 1<<40))
				exchange := s.overPipes(tool, inFlight)
				synced, early := syncedWrite(s), exchange(1000)
				b.ResetTimer()
				exchange(b.N)
				b.StopTimer()
				var memory runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&memory)
				late := exchange(1000)
				b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(synced), "syncs/op")
				b.ReportMetric(float64(late)/float64(early), "late/early")
				b.ReportMetric(float64(memory.HeapAlloc)/(1<<20), "heap-MB")
			})
		}
	}
}

func syncedWrite(s *site) time.Duration {
	file, err := os.Create(s.path("floor"))
	s.must(err)
	defer file.Close()
	start := time.Now()
	for range 200 {
		_, err = file.Write(make([]byte, 4096))
		s.must(err)
		s.must(file.Sync())
	}
	return time.Since(start) / 200
}

// overPipes gives a function that makes calls and times them.
func (s *site) overPipes(tool string, inFlight int) func(count int) time.Duration {
	pipe := func() (*os.File, *os.File) {
		r, w, err := os.Pipe()
		s.must(err)
		s.Cleanup(func() { w.Close() })
		return r, w
	}
	in, toGate := pipe()
	fromGate, out := pipe()
	serverIn, toServer := pipe()
	fromServer, serverOut := pipe()
	go toolserver.Serve(serverIn, serverOut, func(*mcp.Message) {})
	go s.open().Serve(s.Context(), in, out, Stream(struct { //nolint:errcheck // a failure shows as a missing answer
		io.Reader
		io.WriteCloser
	}{fromServer, toServer}), []byte(aTask))
	answers, sent := bufio.NewScanner(fromGate), 0
	return func(count int) time.Duration {
		start := time.Now()
		for i := range count + inFlight - 1 {
			sent++
			if i < count {
				fmt.Fprintln(toGate, callText(sent, tool, fmt.Sprintf(`{"id":"%d"}`, sent)))
			}
			if i >= inFlight-1 && (!answers.Scan() || mcp.Members(answers.Bytes()).Get("result") == nil) {
				s.Fatal(answers.Text())
			}
		}
		return time.Since(start)
	}
}

func BenchmarkRulesAndPolicy(b *testing.B) {
	release, err := workspace.LoadRelease(disk.FS, programs.Root()+"/examples/reference/cloakpipe.manifest.yaml")
	if err != nil {
		b.Fatal(err)
	}
	decider, task := release.Decider(), jsonval.Object{"ticket": jsonval.Object{"id": "T-1042"}}
	for b.Loop() {
		arguments, _ := jsonval.Parse(`{"ticket_id": "T-1042", "amount": 40}`)
		if v := decider.Decide(decision.Call{Tool: "issue_refund", Arguments: arguments, Task: task}, decision.Circumstances{}); v.Outcome != decision.Allow {
			b.Fatal(v)
		}
	}
}
