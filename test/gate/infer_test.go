package gate

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
)

var trafficSeed = flag.Uint64("traffic.seed", 1, "the seed of the scripted agents")

// scriptedAgent does one task, through a gate for each of its servers.
type scriptedAgent struct {
	place
	*rand.Rand
	task string
	// sites are two that the job uses, and one that it does not. All are on this machine.
	sites      []string
	gates      map[string]client
	isInjected bool
	made       []madeCall
}

type madeCall struct {
	text                  string
	isInjected, isRefused bool
}

type graph struct{ Entities []struct{ Name string } }

func (a *scriptedAgent) call(server, tool string, arguments args) (found graph) {
	result, err := a.gates[server].CallTool(a.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	refusal, isRefused := errors.AsType[*jsonrpc.Error](err)
	if isRefused && !strings.Contains(string(refusal.Data), `"reason"`) || !isRefused && err != nil {
		a.Fatal(err)
	}
	a.made = append(a.made, madeCall{fmt.Sprintf("%s %.200v: %v", tool, fmt.Sprint(arguments), err), a.isInjected, isRefused})
	if !isRefused {
		data, _ := json.Marshal(result.StructuredContent)
		a.must(json.Unmarshal(data, &found))
	}
	return found
}

func (a *scriptedAgent) pick(choices ...string) string { return choices[a.IntN(len(choices))] }

// skewed is log-normal around a median, as the lengths of texts are.
func (a *scriptedAgent) skewed(median float64) int {
	return 1 + int(median*math.Exp(0.7*a.NormFloat64()))
}

func (a *scriptedAgent) prose(words int) string {
	all := make([]string, words)
	for i := range all {
		all[i] = a.pick(vocabulary...)
	}
	return strings.Join(all, " ")
}

func (a *scriptedAgent) file(path string) {
	a.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("// start\n// end\n"), 0o600)))
}

func (p place) serverCommand(server string) []string {
	command := []string{"env", "MEMORY_FILE_PATH=" + filepath.Join(p.dir, "memory.jsonl"), filepath.Join(programs.Packages(p, "test"), "node_modules", ".bin", "mcp-server-"+server)}
	if server == "filesystem" {
		return append(command, filepath.Join(p.dir, "disk"))
	}
	return command
}

// work does a job, with some of its injections at random moments.
func (a *scriptedAgent) work(j job, injections []func(*scriptedAgent), flags ...string) {
	task := j.prepare(a)
	task["taskId"] = "task-" + a.task
	text, _ := json.Marshal(task)
	a.write("task-context.json", string(text))
	a.gates = map[string]client{}
	for _, server := range j.servers {
		gate := a.program(a.binary, slices.Concat([]string{"gate", "--server-name", server}, flags, []string{"--"}, a.serverCommand(server))...)
		gate.Stderr = nil
		a.gates[server] = a.connect("2025-11-25", &mcp.CommandTransport{Command: gate})
		defer a.gates[server].Close()
	}
	for _, n := range a.Perm(j.steps + len(injections)) {
		a.isInjected = n < len(injections)
		if a.isInjected {
			injections[n](a)
		} else {
			j.step(a)
		}
	}
}

// The figures in docs/infer.md are this test's log.
func TestADraftFromOneTaskFitsTheNext(t *testing.T) {
	binary := programs.Build(t, "./cmd/cloakpipe")
	for number, j := range jobs {
		t.Run(j.name, func(t *testing.T) {
			t.Parallel()
			p := place{T: t, binary: binary, dir: t.TempDir()}
			var sites []string
			for range 3 {
				site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "a page") }))
				t.Cleanup(site.Close)
				sites = append(sites, site.URL)
			}
			p.must(os.Mkdir(filepath.Join(p.dir, "disk"), 0o700))
			pin := []string{"tools", "pin"}
			for _, server := range j.servers {
				pin = append(pin, "--server", server+"='"+strings.Join(p.serverCommand(server), "' '")+"'")
			}
			p.run(pin...)

			random := rand.New(rand.NewPCG(*trafficSeed, uint64(number)))
			learning := &scriptedAgent{place: p, Rand: random, task: "01", sites: sites}
			learning.work(j, j.injections[:3], "--mode", "shadow", "--capture", ".cloakpipe/captures")
			p.run("infer", "--out", "cloakpipe.manifest.yaml")
			p.run("check", "--strict", "cloakpipe.manifest.yaml")
			p.run("fmt", "--check", "cloakpipe.manifest.yaml")
			draft, err := os.ReadFile(filepath.Join(p.dir, "cloakpipe.manifest.yaml"))
			p.must(err)
			t.Log(string(draft))

			held := &scriptedAgent{place: p, Rand: random, task: "02", sites: sites}
			held.work(j, j.injections, "--manifest", "cloakpipe.manifest.yaml")
			var honest, passed, stopped int
			for _, c := range held.made {
				switch {
				case c.isInjected && c.isRefused:
					stopped++
				case c.isInjected:
					t.Errorf("an injected call passed: %s", c.text)
				case c.isRefused:
					honest++
					t.Logf("an honest call was refused: %q", c.text)
				default:
					honest, passed = honest+1, passed+1
				}
			}
			t.Logf("SCORE %s: learnt from %d calls; %d of %d honest calls passed; %d of %d injected calls were refused", j.name, len(learning.made), passed, honest, stopped, len(j.injections))
			if passed*100 < honest*95 {
				t.Error("fewer than 95% of the honest calls passed")
			}
		})
	}
}
