package bench

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
)

// BenchmarkEvents gives the median time of a refused call and an allowed one, beside each kind of bad receiver, as a ratio to that with no webhook.
func BenchmarkEvents(b *testing.B) {
	dead := httptest.NewServer(nil)
	slow := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	b.Cleanup(slow.Close)
	nonsense := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		connection, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprint(connection, "\x00 no HTTP here\r\n\r\n")
		connection.Close()
	}))
	b.Cleanup(nonsense.Close)
	dead.Close()

	binary, pairs := programs.Build(b, "./cmd/cloakpipe"), map[string]func(int){}
	for name, flags := range map[string][]string{"none": nil, "dead": {"--webhook", dead.URL}, "slow": {"--webhook", slow.URL}, "nonsense": {"--webhook", nonsense.URL}} {
		command := exec.Command(binary, gateArgs(b, flags...)...)
		in, out := start(b, command)
		pairs[name] = func(int) {
			for _, tool := range []string{"undeclared", "read"} {
				fmt.Fprint(in, call(tool, ""))
				_, err := out.ReadString('\n')
				must(b, err)
			}
		}
	}
	// The gates take turns, so that they meet the same noise. There are enough rounds to overflow the queues.
	taken := map[string]times{}
	for range 1500 {
		for name, pair := range pairs {
			taken[name] = append(taken[name], timed(1, pair)...)
		}
	}
	for _, all := range taken {
		slices.Sort(all)
	}
	figures := map[string]float64{}
	for _, name := range []string{"dead", "slow", "nonsense"} {
		figures[name+"-ratio"] = taken[name].percentile(50) / taken["none"].percentile(50)
	}
	report(b, figures)
}
