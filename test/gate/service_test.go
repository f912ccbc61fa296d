package gate

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/postgres"
	"github.com/cloakpipe-tools/cloakpipe/internal/testkit/programs"
)

// service is a gate that listens.
type service struct {
	*exec.Cmd
	url string
}

func (p place) start(command *exec.Cmd) {
	p.must(command.Start())
	p.Cleanup(func() {
		_ = command.Process.Signal(syscall.SIGTERM)
		_ = command.Wait()
	})
}

func (p place) listenOn(port string, args ...string) service {
	s := service{Cmd: p.program(p.binary, append([]string{"gate", "--listen", "127.0.0.1:" + port}, args...)...), url: "http://127.0.0.1:" + port + "/mcp"}
	log, err := os.OpenFile(filepath.Join(p.dir, "gate.log"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	p.must(err)
	defer log.Close()
	s.Stderr = log
	p.start(s.Cmd)
	return s
}

func (p place) listen(args ...string) service {
	s := p.listenOn(programs.FreePort(p), args...)
	p.eventually("the gate is up", func() bool { return s.health() == http.StatusOK })
	return s
}

func statusOf(url string) int {
	response, err := http.Get(url)
	if err != nil {
		return 0
	}
	response.Body.Close()
	return response.StatusCode
}

func (s service) health() int { return statusOf(strings.TrimSuffix(s.url, "mcp") + "health") }

func (p place) serveEverything(binary, version string) string {
	address := "127.0.0.1:" + programs.FreePort(p)
	p.start(p.program(binary, "-http", address, fmt.Sprint("-stateless=", version >= "2026")))
	p.eventually("the server is up", func() bool { return statusOf("http://"+address) != 0 })
	return "http://" + address + "/mcp"
}

// conformance gives each check's status, by scenario and id.
func (p place) conformance(url, version string) map[string]string {
	results := p.TempDir()
	run := p.program(programs.Node(p, 22), filepath.Join(programs.Packages(p, "test"), "node_modules/.bin/conformance"),
		"server", "--url", url, "--requirements", version, "--output-dir", results)
	run.Stderr = nil
	_ = run.Run() // the server fails some by itself
	statuses := map[string]string{}
	paths, _ := filepath.Glob(filepath.Join(results, "*", "checks.json"))
	for _, path := range paths {
		var checks []struct{ ID, Status string }
		text, err := os.ReadFile(path)
		p.must(errors.Join(err, json.Unmarshal(text, &checks)))
		scenario := regexp.MustCompile(`^server-|-\d{4}-\d\d-\d\dT.*`).ReplaceAllString(filepath.Base(filepath.Dir(path)), "")
		for _, check := range checks {
			if check.Status != "INFO" {
				statuses[scenario+" "+check.ID] += check.Status + " "
			}
		}
	}
	return statuses
}

func TestConformanceIsTheServersOwn(t *testing.T) {
	binary, everything := programs.Build(t, "./cmd/cloakpipe"), programs.Build(t, everythingServer)
	documented, err := os.ReadFile(filepath.Join(programs.Root(), "docs", "deploy.md"))
	for _, version := range []string{"2025-11-25", "2026-07-28"} {
		t.Run(version, func(t *testing.T) {
			p := newPlace(t, binary)
			p.must(err)
			p.run("init", "--manifest", "all.yaml", "--", everything)
			draft, err := os.ReadFile(filepath.Join(p.dir, "all.yaml"))
			p.must(err)
			opened := strings.NewReplacer("approval: {}", "", "effect: write", "effect: read", "repeat: run", "", "required: true", "required: false",
				"\nresources:\n", "\nmethods: [unknown/method]\nresources:\n  - { type: string }\n")
			p.write("all.yaml", opened.Replace(string(draft)))
			straight := p.conformance(p.serveEverything(everything, version), version)
			if passed := strings.Count(fmt.Sprint(straight), "SUCCESS"); passed < 35 {
				t.Fatalf("only %d checks passed without the gate", passed)
			}
			for flag, server := range map[string]string{"--upstream": everything, "--upstream-url": p.serveEverything(everything, version)} {
				through := p.conformance(p.listen("--manifest", "all.yaml", flag, server).url, version)
				for check := range maps.Keys(merged(straight, through)) {
					if straight[check] != through[check] && !strings.Contains(string(documented), "`"+strings.Fields(check)[1]+"`") {
						t.Errorf("with %s, %s is %q, and without the gate %q", flag, check, through[check], straight[check])
					}
				}
			}
		})
	}
}

func merged(a, b map[string]string) map[string]string {
	all := maps.Clone(a)
	maps.Copy(all, b)
	return all
}

func post(url, body string) string {
	response, err := http.Post(url, "application/json", strings.NewReader(body))
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return string(answer)
}

func TestThreeGatesShareOnePostgreSQL(t *testing.T) {
	const budget = 1500
	p, database := newPlace(t, programs.Build(t, "./cmd/cloakpipe")), postgres.Start(t)
	flags := []string{"--db", database.URL}
	args := slices.Concat(flags, p.setUpPayments(budget))
	ports, gates := []string{programs.FreePort(t), programs.FreePort(t), programs.FreePort(t)}, make([]service, 3)
	for i, port := range ports {
		gates[i] = p.listenOn(port, args...)
	}
	awaitHealth := func(want int) {
		for _, gate := range gates {
			p.eventually(fmt.Sprint("health is ", want), func() bool { return gate.health() == want })
		}
	}
	awaitHealth(http.StatusOK)

	// The agents retry each other's payments, at any gate. Payments are released in steps, so that some are in flight at each failure.
	var limit, next atomic.Int64
	var denied atomic.Bool
	var agents sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	defer agents.Wait()
	defer stop()
	for agent := range 12 {
		agents.Go(func() {
			for random := rand.New(rand.NewPCG(2, uint64(agent))); ctx.Err() == nil; {
				id := min(next.Add(1)/2, limit.Load()) - random.Int64N(5)
				next.Store(min(next.Load(), 2*limit.Load()))
				if strings.Contains(post("http://127.0.0.1:"+ports[random.IntN(3)]+"/mcp", payment(1, fmt.Sprint(id))), "policy_denied") {
					denied.Store(true)
				}
			}
		})
	}
	for round := range 12 {
		limit.Add(100)
		p.eventually("the payments are under way", func() bool { return next.Load() > 2*limit.Load()-150 })
		if round%4 == 3 {
			database.Crash()
			awaitHealth(http.StatusServiceUnavailable)
			database.Resume()
		} else {
			_ = gates[round%3].Process.Kill()
			_ = gates[round%3].Wait()
			gates[round%3] = p.listenOn(ports[round%3], args...)
		}
		awaitHealth(http.StatusOK)
	}
	limit.Store(1e6)
	p.eventually("the budget is used up", denied.Load)
	stop()
	agents.Wait()
	if ran := p.checkPayments(budget, flags...); ran < budget*3/4 {
		t.Error("too little ran to show anything")
	}
	if log, _ := os.ReadFile(filepath.Join(p.dir, "gate.log")); bytes.Contains(log, []byte(postgres.Password)) || !bytes.Contains(log, []byte("cannot use the database")) {
		t.Error("the log has the password, or no word of the outage")
	}
}

// The manual's commands are run as written, except for their paths.
func TestTheProductionSetUp(t *testing.T) {
	p := newPlace(t, programs.Build(t, "./cmd/cloakpipe"))
	page, err := os.ReadFile(filepath.Join(programs.Root(), "docs", "deploy.md"))
	p.must(err)
	upstream, port := p.serveEverything(programs.Build(t, everythingServer), "2026"), programs.FreePort(t)
	p.run("init", "--force", "--upstream-url", upstream)
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(page), 2)
	p.start(p.program("sh", "-ec", strings.NewReplacer(
		"postgres://gate@db.internal/gate?sslmode=verify-full", postgres.Start(t).URL, "/run/secrets/", "", "0.0.0.0:8931", "127.0.0.1:"+port,
		"https://crm.internal/mcp", upstream, "cloakpipe gate", "CRM_AUTHORIZATION=x exec "+p.binary+" gate", "cloakpipe release", p.binary+" release",
		"openssl rand -hex 32", "echo sesame",
	).Replace(blocks[0][1]+blocks[1][1])))
	gate := service{url: "http://127.0.0.1:" + port + "/mcp"}
	p.eventually("the gate is up", func() bool { return gate.health() == http.StatusOK })
	request, _ := http.NewRequest(http.MethodPost, gate.url, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"test_simple_text"}}`))
	request.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer sesame"},
		"Cloakpipe-Task": {strings.TrimSpace(p.run("task", "sign", "--manifest", "cloakpipe.manifest.yaml", "--key", "orchestrator.key"))}}
	response, err := http.DefaultClient.Do(request)
	p.must(err)
	defer response.Body.Close()
	if answer, _ := io.ReadAll(response.Body); !bytes.Contains(answer, []byte("approval_required")) {
		t.Errorf("%s", answer)
	}
}
